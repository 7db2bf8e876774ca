"""SubRip and WebVTT: one-line cues that break at punctuation and pauses, never inside a word."""

import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from asrhmm.formats.plain import label
from asrhmm.recognize.results import Transcript, Word

MAX_CHARACTERS = 18
MAX_SECONDS = 7.0
_MIN_SECONDS = 1.0  # a shorter cue stays on screen until the next one, or this long
_BREAKING_PAUSE = 0.7
_SENTENCE_ENDS = frozenset("。？！?!")
_CLINGING = frozenset("的地得了着过吗呢吧啊们")  # a cue should not begin with one of these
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
        pieces = [piece for run in _runs(transcript) for piece in _divide(run)]
        limits = [*(piece[0].start for piece in pieces), transcript.duration][1:]
        for piece, limit in zip(pieces, limits, strict=True):
            start = piece[0].start
            end = min(max(piece[-1].end, start + _MIN_SECONDS), limit)
            found.append(Cue(start, max(end, start + 0.001), prefix + _text(piece)))
    return sorted(found)


def _runs(transcript: Transcript) -> Iterator[Sequence[Word]]:
    """Stretches without a sentence's end or a long pause."""
    for segment in transcript.segments:
        words = segment.words
        breaks = [
            index
            for index, (before, after) in enumerate(pairwise(words), 1)
            if _SENTENCE_ENDS & set(before.mark) or after.start - before.end >= _BREAKING_PAUSE
        ]
        yield from (words[a:b] for a, b in pairwise([0, *breaks, len(words)]) if b > a)


def _divide(words: Sequence[Word]) -> list[Sequence[Word]]:
    """Cut at the best boundary until each piece can be read at a glance."""
    seconds = words[-1].end - words[0].start
    if len(words) == 1 or (len(_text(words)) <= MAX_CHARACTERS and seconds <= MAX_SECONDS):
        return [words]

    def merit(index: int) -> float:
        before, after = words[index - 1], words[index]
        lopsided = (2 * index / len(words) - 1) ** 2
        pause = after.start - before.end
        return bool(before.mark) + 2 * pause - 1.5 * lopsided - (after.text in _CLINGING)

    margin = len(words) // 8  # keeps the recursion shallow whatever the pauses are
    cut = max(range(max(margin, 1), len(words) - margin), key=merit)
    return _divide(words[:cut]) + _divide(words[cut:])


def _text(words: Sequence[Word]) -> str:
    return " ".join("".join(word.text + word.mark for word in words).split())


def _times(cue: Cue, point: str) -> str:
    def clock(time: float) -> str:
        seconds, milliseconds = divmod(round(time * 1000), 1000)
        hours, minutes = divmod(seconds // 60, 60)
        return f"{hours:02}:{minutes:02}:{seconds % 60:02}{point}{milliseconds:03}"

    return f"{clock(cue.start)} --> {clock(cue.end)}"
