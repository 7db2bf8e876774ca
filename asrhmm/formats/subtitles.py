"""SubRip and WebVTT: one-line cues, which break where `cues` says."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

from asrhmm.formats.cues import cue_text, split_into_cues
from asrhmm.formats.plain import label
from asrhmm.recognize.results import Transcript

_MIN_SECONDS = 1.0  # a shorter cue stays on screen until the next one, or this long
# SubRip has no escapes, and players read <...> and {...} as markup.
_SRT_SAFE = str.maketrans("<>{}", "＜＞｛｝")


@dataclass(frozen=True, order=True)
class Cue:
    start: float
    end: float
    text: str


def srt(channels: Sequence[Transcript]) -> str:
    return "".join(
        f"{number}\n{_times(cue, ',')}\n{cue.text.translate(_SRT_SAFE)}\n\n"
        for number, cue in enumerate(cues(channels), 1)
    )


def vtt(channels: Sequence[Transcript]) -> str:
    return "WEBVTT\n\n" + "".join(
        f"{_times(cue, '.')}\n{html.escape(cue.text, quote=False)}\n\n" for cue in cues(channels)
    )


def cues(channels: Sequence[Transcript]) -> list[Cue]:
    """In order of time. Cues overlap only where two channels speak at once."""
    found = []
    for number, transcript in enumerate(channels, 1):
        prefix = label(number if len(channels) > 1 else None)
        pieces = list(split_into_cues(transcript.segments))
        limits = [*(piece[0].start for piece in pieces), transcript.duration][1:]
        for piece, limit in zip(pieces, limits, strict=True):
            start = piece[0].start
            end = min(max(piece[-1].end, start + _MIN_SECONDS), limit)
            found.append(Cue(start, max(end, start + 0.001), prefix + cue_text(piece)))
    return sorted(found)


def _times(cue: Cue, point: str) -> str:
    def clock(time: float) -> str:
        seconds, milliseconds = divmod(round(time * 1000), 1000)
        hours, minutes = divmod(seconds // 60, 60)
        return f"{hours:02}:{minutes:02}:{seconds % 60:02}{point}{milliseconds:03}"

    return f"{clock(cue.start)} --> {clock(cue.end)}"
