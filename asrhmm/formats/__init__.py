"""Transcripts as text, JSON lines, subtitles and Praat TextGrids."""

import json
from collections.abc import Mapping, Sequence
from enum import StrEnum

from asrhmm.formats import plain, records, subtitles, textgrid
from asrhmm.recognize.results import Transcript, Word


class Format(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    SRT = "srt"
    VTT = "vtt"
    TEXTGRID = "textgrid"

    @property
    def extension(self) -> str:
        return {"text": ".txt", "textgrid": ".TextGrid"}.get(self.value, f".{self.value}")


def render(
    transcript: Transcript | Sequence[Transcript],
    format: Format | str,
    *,
    path: str = "",
    tiers: Mapping[str, Sequence[Word]] | None = None,
) -> str:
    """The whole of an output file.

    Args:
        transcript: A transcript, or one for each channel.
        format: "text", "jsonl", "srt", "vtt" or "textgrid".
        path: Names the input in jsonl.
        tiers: Further labels, such as characters and phones, which jsonl and TextGrid can hold.

    >>> from asrhmm.formats import render
    >>> render(asrhmm.Recognizer().transcribe("audio_samples/movie.wav"), "text").strip()
    '我喜欢看电影。'
    """
    channels = [transcript] if isinstance(transcript, Transcript) else transcript
    match Format(format):
        case Format.TEXT:
            return "\n".join(plain.lines(channels)) + "\n"
        case Format.JSONL:
            return json_line(records.recording_record(path, channels, tiers or {}))
        case Format.SRT:
            return subtitles.srt(channels)
        case Format.VTT:
            return subtitles.vtt(channels)
        case Format.TEXTGRID:
            return textgrid.textgrid(channels, tiers or {})


def json_line(record: object) -> str:
    return json.dumps(record, ensure_ascii=False) + "\n"
