"""`asrhmm train acoustic` and `asrhmm train graph`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from asrhmm.cli.options import Jobs
from asrhmm.drafts import revising
from asrhmm.errors import InputError

if TYPE_CHECKING:
    from asrhmm.training.corpora import Utterance


def train_acoustic(
    corpora: Annotated[list[Path], Argument(help="Corpus folders, or TSV or CSV files.")],
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="DIR", help="The model directory to write or resume."),
    ],
    dev: Annotated[
        Path | None, Option(metavar="CORPUS", help="Speech on which to report the error rate.")
    ] = None,
    states: Annotated[int, Option(min=200, help="Tied states; more suit more speech.")] = 2400,
    gaussians: Annotated[int, Option(min=400, help="More are slower to decode.")] = 22000,
    mmi: Annotated[
        bool, Option(help="End with discriminative training; it triples the time.")
    ] = True,
    jobs: Jobs = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask cluster that shares these folders.")
    ] = None,
) -> None:
    """Train a classic model from transcribed speech. Run it again to resume."""
    from asrhmm.training.acoustic.recipe import GmmRecipe
    from asrhmm.training.acoustic.run import train_classic

    utterances = [utterance for path in corpora for utterance in _read(path, "train")]
    recipe = GmmRecipe(states=states, gaussians=gaussians, discriminative=mmi)
    held_out = _read(dev, "dev") if dev else []
    train_classic(
        utterances, output, recipe, dev=held_out, jobs=jobs, scheduler=scheduler, say=_say
    )
    print(output)


def train_graph(
    model: Annotated[
        str, Argument(metavar="DIR|hybrid|large|classic", help="The model to compile.")
    ],
    order: Annotated[
        int | None,
        Option(min=1, metavar="N", help="G holds n-grams up to this order. Default: as it is."),
    ] = None,
    ngrams: Annotated[
        int | None,
        Option(
            min=1,
            max=100_000,
            metavar="N",
            help="About how many G keeps, besides unigrams. Default: as it is.",
        ),
    ] = None,
    export: Annotated[
        Path | None, Option(metavar="DIR", help="Only write each stage there, in OpenFst's format.")
    ] = None,
) -> None:
    """Compile a model directory's decoding graph from its text model and phone HMMs."""
    from asrhmm import storage
    from asrhmm.training.assemble import assemble
    from asrhmm.training.export import export_stages

    folder = storage.model_folder(model)
    inputs: dict[str, Any] = {k: v for k, v in (("order", order), ("ngrams", ngrams)) if v}
    if export:
        _protect_word_lists(export)
        export_stages(folder, export, **inputs)
    elif folder.parent == storage.BUNDLED:
        raise InputError(
            f"{model}: is part of the package; add --export, or name your own directory"
        )
    else:
        with revising(folder) as draft:
            graph = assemble(draft, **inputs).hclg
        _say(f"{len(graph.final_costs):,} states")
    print(export or folder)


def _protect_word_lists(folder: Path) -> None:
    """The symbol tables have names that a user's own files often have."""
    for path in (folder / "words.txt", folder / "phones.txt"):
        if path.is_file() and not path.read_bytes().startswith(b"<eps> 0"):
            raise InputError(f"{path}: is not a symbol table, and would be lost")


def _read(path: Path, split: str) -> list["Utterance"]:
    from asrhmm.training.corpora import read_corpus

    corpus = read_corpus(path, split)
    for skipped in corpus.skipped:
        _say(f"skipped {skipped}")
    return corpus.utterances


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
