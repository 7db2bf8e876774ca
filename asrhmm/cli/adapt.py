"""`asrhmm adapt`."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from asrhmm.cli import report
from asrhmm.cli.options import Model
from asrhmm.errors import InputError
from asrhmm.settings import Decoding
from asrhmm.textfiles import read_text

if TYPE_CHECKING:
    from asrhmm.audio.files import Audio
    from asrhmm.training.corpora import Utterance

    Clip = tuple[Audio, str | None]


def adapt(
    paths: Annotated[
        list[Path],
        Argument(
            help="One speaker's recordings, folders of them, or a TSV or CSV of path and text."
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="PROFILE", help="What to write.")],
    model: Model = "hybrid",
) -> None:
    """Learn a speaker's voice. A recording's transcript may lie beside it, as NAME.txt."""
    from asrhmm.alignment import speaker
    from asrhmm.audio.samples import SAMPLE_RATE

    adaptation = speaker.Adaptation(Decoding(model).on_enough_cores().recognizer())
    for name, read in (clip for path in paths for clip in _clips(path)):
        try:
            adaptation.add(*read(), SAMPLE_RATE)
        except InputError as error:
            report(f"skipped {speaker.blame(name, error)}")
        if adaptation.has_enough:
            break
    adaptation.save(output)
    report(f"learned from {adaptation.seconds:.0f} s of speech; use it with --profile {output}")


def _clips(path: Path) -> Iterator[tuple[str, Callable[[], "Clip"]]]:
    """Each clip's name and the way to read it, which may fail for that clip alone."""
    from asrhmm.batch.inputs import find_inputs
    from asrhmm.training.corpora import read_corpus

    if path.suffix.lower() in (".tsv", ".csv"):
        corpus = read_corpus(path)
        for skipped in corpus.skipped:
            report(f"skipped {skipped}")
        yield from ((str(row.path), partial(_read_row, row)) for row in corpus.utterances)
        return
    for recording in find_inputs([str(path)]):
        if recording.problem:
            raise InputError(f"{recording.path}: {recording.problem}")
        yield recording.path, partial(_read_recording, recording.path)


def _read_row(utterance: "Utterance") -> "Clip":
    return utterance.read(), utterance.text


def _read_recording(path: str) -> "Clip":
    transcript = Path(path).with_suffix(".txt")
    return path, read_text(transcript) if transcript.is_file() else None
