"""`asrhmm align`."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Exit, Option

from asrhmm.cli import report
from asrhmm.cli.batch import Batch, OutputDir, Overwrite, Scheduler
from asrhmm.cli.options import Jobs, Model
from asrhmm.errors import InputError
from asrhmm.formats import Format
from asrhmm.settings import Decoding

if TYPE_CHECKING:
    from asrhmm.alignment.results import Alignment
    from asrhmm.batch.inputs import Input
    from asrhmm.batch.job import Outcome

_SHOWN = 40  # characters of a disagreement
_SUBTITLES = {".srt": "srt", ".vtt": "vtt", ".ass": "ass", ".ssa": "ass", ".lrc": "lrc"}


class AlignmentFormat(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    SRT = "srt"
    VTT = "vtt"
    ASS = "ass"
    LRC = "lrc"
    TEXTGRID = "textgrid"

    @property
    def extension(self) -> str:
        return f".{self}" if self in _SUBTITLES.values() else Format(self).extension


def align(
    audio: Annotated[str, Argument(help="A recording of any length, or a folder of them.")],
    text: Annotated[
        Path | None,
        Argument(
            help="A text or subtitle file, or a folder of them. Default: the one that has each"
            " recording's name and lies beside it."
        ),
    ] = None,
    model: Model = "hybrid",
    format: Annotated[
        AlignmentFormat | None,
        Option(
            *("--format", "-f"),
            case_sensitive=False,
            help="Default: for subtitles their own, and otherwise jsonl.",
        ),
    ] = None,
    words: Annotated[
        Path | None, Option(metavar="FILE", help="Your names and terms, perhaps with their pinyin.")
    ] = None,
    output_dir: OutputDir = None,
    overwrite: Overwrite = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    picture: Annotated[
        Path | None, Option(metavar="FILE.png", help="Also draw the spectrogram with its labels.")
    ] = None,
    picture_start: Annotated[float, Option(min=0, help="The second at which it begins.")] = 0.0,
    encoding: Annotated[str | None, Option(help="The text's, if it is misjudged.")] = None,
) -> None:
    """Find when each word of a text is said, how well, and where text and audio disagree."""
    from asrhmm.batch.aligning import AlignmentJob
    from asrhmm.text.user_words import read_user_words

    if picture and picture.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg"):
        raise InputError(f"{picture}: a picture's name must end in .png, .jpg, .svg or .pdf")
    inputs = _inputs(audio, text)
    several = [item.path for item in inputs] != [audio]
    if picture and several:
        raise InputError(f"{audio}: --picture draws one recording, not a folder")
    if picture and output_dir:
        raise InputError(
            "--picture cannot be combined with --output-dir, which skips finished work"
        )
    read_user_words(words or ())  # a bad list is one error, not one for each recording
    chosen = format or _own_format(inputs if output_dir or not several else ())
    decoding = Decoding(model, words=words)
    if jobs == 1 and not several and not scheduler:
        jobs = decoding.on_enough_cores().threads

    def render(path: str, outcome: "Outcome") -> str:
        from asrhmm.alignment import output

        content = output.render(cast("Alignment", outcome.alignment), chosen, path)
        is_listed = several and not output_dir and chosen is AlignmentFormat.TEXT
        return f"{path}\t{' '.join(content.split())}\n" if is_listed else content

    job = AlignmentJob(decoding, encoding=encoding)
    batch = Batch(job, inputs, chosen.extension, output_dir, overwrite)
    for item, outcome in batch.run(render, jobs, scheduler):
        if alignment := outcome.alignment:
            _report_disagreements(alignment, f"{item.path}: " * several)
            if picture:
                from asrhmm.alignment.picture import draw
                from asrhmm.audio.files import read_blocks

                draw(alignment, read_blocks(audio), picture, picture_start)
    if batch.failed:
        raise Exit(1)


def _inputs(audio: str, text: Path | None) -> list["Input"]:
    from asrhmm.batch.aligning import with_texts
    from asrhmm.batch.inputs import find_inputs

    recordings = find_inputs([audio])
    if text is None or text.is_dir():
        return with_texts(recordings, text)
    if len(recordings) > 1:
        raise InputError(f"{text}: {len(recordings)} recordings need a folder of texts, or none")
    return [replace(recordings[0], text=str(text))]


def _own_format(inputs: Sequence["Input"]) -> AlignmentFormat:
    """That of the texts, if all are one kind of subtitles."""
    kinds = {_SUBTITLES.get(Path(item.text).suffix.lower()) for item in inputs if item.text}
    return AlignmentFormat((len(kinds) == 1 and kinds.pop()) or "jsonl")


def _report_disagreements(alignment: "Alignment", prefix: str) -> None:
    for place in alignment.disagreements:
        written, heard = _quoted(place.text), _quoted(place.heard)
        times = f"{place.start:.1f}-{place.end:.1f} s"
        report(f"{prefix}{times}: the text has {written}, the audio {heard}")


def _quoted(text: str) -> str:
    return f"“{text[:_SHOWN]}{'…' * (len(text) > _SHOWN)}”" if text else "nothing"
