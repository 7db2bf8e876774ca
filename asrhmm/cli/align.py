"""`asrhmm align`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from asrhmm.cli import report
from asrhmm.cli.options import Model
from asrhmm.errors import InputError
from asrhmm.formats import Format, json_line, records, render
from asrhmm.settings import Decoding

_SHOWN = 40  # characters of a disagreement


def align(
    audio: Annotated[Path, Argument(help="A recording, of any length.")],
    text: Annotated[Path, Argument(help="A file with what is said, as it is usually written.")],
    model: Model = "hybrid",
    format: Annotated[Format, Option("--format", "-f", case_sensitive=False)] = Format.JSONL,
    picture: Annotated[
        Path | None, Option(metavar="FILE.png", help="Also draw the spectrogram with its labels.")
    ] = None,
    picture_start: Annotated[float, Option(min=0, help="The second at which it begins.")] = 0.0,
    encoding: Annotated[str | None, Option(help="The text's, if it is misjudged.")] = None,
) -> None:
    """Find when each word of a text is said, and where text and audio disagree."""
    from asrhmm.alignment import aligner
    from asrhmm.audio.files import AudioFile, read_blocks
    from asrhmm.textfiles import read_text

    if picture and picture.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg"):
        raise InputError(f"{picture}: a picture's name must end in .png, .jpg, .svg or .pdf")
    file = AudioFile(audio)
    alignment = aligner.align(
        Decoding(model).on_enough_cores().recognizer(), file, read_text(text, encoding)
    )
    transcript = alignment.transcript.with_remarks(file.warning, file.notices)
    tiers = {"characters": alignment.characters}
    tiers |= {"phones": alignment.phones} if alignment.phones else {}
    if format is Format.JSONL:
        record = records.recording_record(str(audio), [transcript], tiers)
        record["disagreements"] = list(map(asdict, alignment.disagreements))
        print(json_line(record), end="")
    else:
        print(render(transcript, format, tiers=tiers), end="")
    for place in alignment.disagreements:
        written, heard = _quoted(place.text), _quoted(place.heard)
        report(f"{place.start:.1f}-{place.end:.1f} s: the text has {written}, the audio {heard}")
    if picture:
        from asrhmm.alignment.picture import draw

        draw(alignment, read_blocks(file), picture, picture_start)
    for remark in file.remarks:
        report(f"{audio}: {remark}")
    if file.warning:
        raise Exit(1)


def _quoted(text: str) -> str:
    return f"“{text[:_SHOWN]}{'…' * (len(text) > _SHOWN)}”" if text else "nothing"
