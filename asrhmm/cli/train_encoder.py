"""`asrhmm train encoder`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrhmm.cli import report
from asrhmm.cli.options import Jobs
from asrhmm.errors import InputError, SetupError


def train_encoder(
    corpora: Annotated[
        list[Path],
        Argument(help="Corpus folders, or TSV or CSV files. One named twice counts twice."),
    ],
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="DIR", help="The model directory to write or resume."),
    ],
    start: Annotated[
        str,
        Option(
            "--from",
            metavar="SOURCE",
            help="hybrid, a model directory, a safetensors file, or openai/whisper-SIZE.",
        ),
    ] = "hybrid",
    dev: Annotated[
        Path | None, Option(metavar="CORPUS", help="Speech on which to report phone errors.")
    ] = None,
    epochs: Annotated[float, Option(min=0.001, help="From Whisper, about 30 are needed.")] = 2.0,
    learning_rate: Annotated[
        float | None,
        Option(min=1e-9, help="At its peak. Default: 4e-5; 1e-4 with --pair; 1.5e-4 from Whisper."),
    ] = None,
    batch_seconds: Annotated[float, Option(min=1, help="Larger is steadier; needs memory.")] = 80.0,
    frozen_layers: Annotated[
        int, Option(min=0, help="Leave the lowest layers alone: faster, and forgets less.")
    ] = 0,
    consistency: Annotated[
        float,
        Option(min=0, help="Make two noisy views of a clip agree (try 0.25); twice the time."),
    ] = 0.0,
    keep: Annotated[
        float, Option(min=0, max=1, help="The starting weights' share in the result: forgets less.")
    ] = 0.0,
    pair: Annotated[
        bool,
        Option("--pair", help="Halve an unpaired encoder's frame rate; the start teaches it."),
    ] = False,
    noise: Annotated[
        Path | None, Option(metavar="DIR", help="Noises to mix in. Default: white noise.")
    ] = None,
    rooms: Annotated[
        Path | None, Option(metavar="DIR", help="Impulse responses of rooms to apply.")
    ] = None,
    jobs: Jobs = 1,
) -> None:
    """Train a hybrid model's encoder, on a GPU if there is one. Run it again to resume."""
    if not all(map(find_spec, ("torch", "onnx", "safetensors", "huggingface_hub"))):
        raise SetupError("training the encoder needs PyTorch: pip install 'asrhmm[train]'")
    from rich.console import Console
    from rich.progress import Progress

    from asrhmm.training.assemble import assemble
    from asrhmm.training.corpora import Utterance, read_corpus
    from asrhmm.training.encoder.train import Recipe, train

    listed: set[str] = set()

    def skip(problem: str) -> None:
        if problem not in listed:
            listed.add(problem)
            report(f"skipped: {problem}")

    def read(path: Path, split: str) -> list[Utterance]:
        corpus = read_corpus(path, split)
        for skipped in corpus.skipped:
            skip(str(skipped))
        return corpus.utterances

    if output.is_file():
        raise InputError(f"{output}: is a file, not a directory")
    recipe = Recipe(
        start,
        epochs,
        learning_rate,
        batch_seconds,
        frozen_layers,
        consistency,
        keep,
        pair,
        noise,
        rooms,
    )
    utterances = [utterance for path in corpora for utterance in read(path, "train")]
    steps = train(utterances, output, recipe, dev=read(dev, "dev") if dev else (), jobs=jobs)
    console = Console(stderr=True, highlight=False)
    with Progress(
        console=console, transient=True, disable=not console.is_terminal, speed_estimate_period=3600
    ) as bar:
        task = bar.add_task("Training", total=None)
        for progress in steps:
            for problem in progress.problems:
                skip(problem)
            bar.update(task, completed=progress.done, total=progress.total)
            console.print(str(progress))
    console.print("Assembling the model")
    assemble(output)
    print(output)
