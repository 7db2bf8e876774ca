"""SubRip and WebVTT: one-line cues, which break where `cues` says."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from asrhmm.formats.cues import cue_text, split_into_cues
from asrhmm.formats.parties import Party, numbered
from asrhmm.recognize.results import Transcript

_MIN_SECONDS = 1.0  # a shorter cue stays on screen until the next one, or this long
# SubRip has no escapes, and players read <...> and {...} as markup.
_SRT_SAFE = str.maketrans("<>{}", "＜＞｛｝")


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    text: str
    party: Party


def srt(channels: Sequence[Transcript]) -> str:
    return "".join(
        f"{number}\n{_times(cue, ',')}\n{(cue.party.label + cue.text).translate(_SRT_SAFE)}\n\n"
        for number, cue in enumerate(cues(channels), 1)
    )


def vtt(channels: Sequence[Transcript]) -> str:
    def payload(cue: Cue) -> str:
        name, text = (html.escape(part, quote=False) for part in (cue.party.name, cue.text))
        return (f"<v {name}>" if cue.party.speaker else cue.party.label) + text

    return "WEBVTT\n\n" + "".join(
        f"{_times(cue, '.')}\n{payload(cue)}\n\n" for cue in cues(channels)
    )


def cues(channels: Sequence[Transcript]) -> list[Cue]:
    """In order of time, and of one speaker each. They overlap only where two channels do."""
    found = []
    for channel, transcript in numbered(channels):
        pieces = [
            (Party(channel, speaker), words)
            for speaker, turn in groupby(transcript.segments, lambda segment: segment.speaker)
            for words in split_into_cues(turn)
        ]
        limits = [*(words[0].start for _, words in pieces), transcript.duration][1:]
        for (party, words), limit in zip(pieces, limits, strict=True):
            start = words[0].start
            end = min(max(words[-1].end, start + _MIN_SECONDS), limit)
            found.append(Cue(start, max(end, start + 0.001), cue_text(words), party))
    return sorted(found, key=lambda cue: (cue.start, cue.end))


def _times(cue: Cue, point: str) -> str:
    def clock(time: float) -> str:
        seconds, milliseconds = divmod(round(time * 1000), 1000)
        hours, minutes = divmod(seconds // 60, 60)
        return f"{hours:02}:{minutes:02}:{seconds % 60:02}{point}{milliseconds:03}"

    return f"{clock(cue.start)} --> {clock(cue.end)}"
