"""`asrhmm adapt`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from asrhmm.cli import report
from asrhmm.cli.options import Model
from asrhmm.errors import InputError
from asrhmm.settings import Decoding

if TYPE_CHECKING:
    from asrhmm.recognize.recognizer import Audio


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

    clips = (clip for path in paths for clip in _clips(path))
    seconds = speaker.adapt(Decoding(model).recognizer(), clips, output, SAMPLE_RATE)
    report(f"learned from {seconds:.0f} s of speech; use it with --profile {output}")


def _clips(path: Path) -> Iterator[tuple["Audio", str | None]]:
    from asrhmm.batch.inputs import find_inputs
    from asrhmm.textfiles import read_text
    from asrhmm.training.corpora import read_corpus

    if path.suffix.lower() in (".tsv", ".csv"):
        corpus = read_corpus(path)
        for skipped in corpus.skipped:
            report(f"skipped {skipped}")
        yield from ((utterance.read(), utterance.text) for utterance in corpus.utterances)
        return
    for recording in find_inputs([str(path)]):
        if recording.problem:
            raise InputError(f"{recording.path}: {recording.problem}")
        transcript = Path(recording.path).with_suffix(".txt")
        yield recording.path, read_text(transcript) if transcript.is_file() else None
