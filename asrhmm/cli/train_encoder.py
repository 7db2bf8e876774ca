"""`asrhmm train encoder`."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from asrhmm import storage
from asrhmm.cli import report
from asrhmm.cli.options import Jobs
from asrhmm.errors import InputError, missing_extra

if TYPE_CHECKING:
    from asrhmm.training.checkpoints import Progress

Output = Annotated[
    Path, Option("--output", "-o", metavar="DIR", help="The model directory to write or resume.")
]


def train_encoder(
    corpora: Annotated[
        list[Path],
        Argument(help="Corpus folders, or TSV or CSV files. One named twice counts twice."),
    ],
    output: Output,
    start: Annotated[
        str,
        Option(
            "--from",
            metavar="SOURCE",
            help="hybrid, large, a model directory, a safetensors file, or openai/whisper-SIZE.",
        ),
    ] = "hybrid",
    dev: Annotated[
        Path | None, Option(metavar="CORPUS", help="Speech on which to report phone errors.")
    ] = None,
    hours: Annotated[
        float | None,
        Option(min=0.001, help="Of augmented speech for a head. Default: twice the corpora's."),
    ] = None,
    width: Annotated[
        int | None, Option(min=216, help="Train a new head this wide, from random weights.")
    ] = None,
    epochs: Annotated[
        float | None, Option(min=0.001, help="Default: 4 for a head, 2 for a causal encoder.")
    ] = None,
    learning_rate: Annotated[float | None, Option(min=1e-9, help="At its peak.")] = None,
    batch_seconds: Annotated[
        float | None, Option(min=1, help="Larger is steadier; needs memory.")
    ] = None,
    keep: Annotated[
        float, Option(min=0, max=1, help="The starting weights' share in the result: forgets less.")
    ] = 0.0,
    causal: Annotated[
        bool, Option("--causal", help="Train the whole causal encoder, not a frozen one's head.")
    ] = False,
    frozen_layers: Annotated[
        int, Option(min=0, help="Leave its lowest layers alone. Implies --causal.")
    ] = 0,
    consistency: Annotated[
        float,
        Option(min=0, help="Make two noisy views of a clip agree (try 0.25). Implies --causal."),
    ] = 0.0,
    noise: Annotated[
        Path | None, Option(metavar="DIR", help="Noises to mix in. Default: white noise.")
    ] = None,
    rooms: Annotated[
        Path | None, Option(metavar="DIR", help="Impulse responses of rooms to apply.")
    ] = None,
    jobs: Jobs = 1,
) -> None:
    """Train a frozen encoder's head, or the causal encoder. Run it again to resume."""
    check_training_extra()
    from asrhmm.training.corpora import Utterance, read_corpus
    from asrhmm.training.encoder import train as causal_recipe
    from asrhmm.training.head import train as head_recipe

    def read(path: Path, split: str) -> list[Utterance]:
        corpus = read_corpus(path, split)
        for skipped in corpus.skipped:
            report(f"skipped: {skipped}")
        return corpus.utterances

    if output.is_file():
        raise InputError(f"{output}: is a file, not a directory")
    model = storage.BUNDLED / start if start in storage.BUNDLED_NAMES else Path(start)
    options: dict[str, Any] = {"start": start, "keep": keep, "noise": noise, "rooms": rooms}
    options |= {"epochs": epochs, "learning_rate": learning_rate, "batch_seconds": batch_seconds}
    recipe: Any
    train: Any
    if causal or frozen_layers or consistency or not (model / "whisper").is_dir():
        if hours or width:
            raise InputError("--hours and --width are for a head, not for the causal encoder")
        recipe, train = causal_recipe.EncoderRecipe, causal_recipe.train
        options |= {"frozen_layers": frozen_layers, "consistency": consistency}
    else:
        recipe, train = head_recipe.HeadRecipe, head_recipe.train
        options |= {"hours": hours, "width": width}
    chosen = recipe(**{name: value for name, value in options.items() if value is not None})
    utterances = [utterance for path in corpora for utterance in read(path, "train")]
    follow(train(utterances, output, chosen, dev=read(dev, "dev") if dev else (), jobs=jobs))
    print(output)


def check_training_extra() -> None:
    """Before PyTorch is imported."""
    if not all(map(find_spec, ("torch", "onnx", "safetensors", "huggingface_hub"))):
        raise missing_extra("train", "training an encoder")


def follow(steps: Iterable["Progress"]) -> None:
    """Run the steps, with a line for each and a bar on a terminal."""
    from rich import progress
    from rich.console import Console

    console, listed = Console(stderr=True, highlight=False), set[str]()
    with progress.Progress(
        console=console, transient=True, disable=not console.is_terminal, speed_estimate_period=3600
    ) as bar:
        task = bar.add_task("Training", total=None)
        for step in steps:
            for problem in sorted(set(step.problems) - listed):
                report(f"skipped: {problem}")
            listed.update(step.problems)
            bar.update(task, completed=step.done, total=step.total)
            console.print(str(step))
