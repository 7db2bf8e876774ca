"""Where a forced alignment shows that text and audio differ."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asrhmm.alignment.forced import Forced
from asrhmm.alignment.script import Script
from asrhmm.text.normalize.spoken import HAN

_SPACE_BESIDE_CHINESE = re.compile(f"(?<=[{HAN}]) | (?=[{HAN}])")


class Difference(NamedTuple):
    """Frames, and what the script and the recogniser have in them, in characters as spoken."""

    start: int
    end: int
    text: str
    heard: str


def differences(forced: Forced, script: Script, tolerance: float) -> list[Difference]:
    """Words that were left out, speech that the filler took, and words that sound wrong.

    Between syllables that the recogniser also heard, the script sounds wrong if it costs more than
    the recognised words by `tolerance` times the square root of its length.
    """
    finder = _Finder(forced, script)
    departures = dict(finder.departures())
    # Among the placed syllables, gap n is at position 2n and syllable n at 2n + 1.
    parts = [(2 * index, 2 * index, text) for index, text in departures.items()]
    for low, high in finder.doubts(set(departures)):
        text = _joined(each.syllable.text for each in forced.placed[low : high + 1])
        first, last = 2 * low + (low in departures), 2 * high + 2 - (high + 1 in departures)
        if forced.excess[slice(*finder.frames(first, last))].sum() > tolerance * math.sqrt(
            high + 1 - low
        ):
            parts.append((first, last, text))
    merged: list[tuple[int, int, str]] = []
    for first, last, text in sorted(parts):
        if merged and first <= merged[-1][1] + 1:
            first, _, earlier = merged.pop()
            text = _joined([earlier, text])
        merged.append((first, last, text))
    return [finder.difference(*part) for part in merged]


def _joined(parts: Iterable[str]) -> str:
    """With spaces between English words alone."""
    return _SPACE_BESIDE_CHINESE.sub("", " ".join(filter(None, parts)))


class _Finder:
    def __init__(self, forced: Forced, script: Script) -> None:
        self._forced, self._words = forced, script.words
        self._middles = np.maximum.accumulate(forced.heard_frames.mean(axis=1))
        inner = (frame for each in forced.placed for frame in (each.start, each.end))
        self._edges = [0, *inner, len(forced.excess)]

    def frames(self, first: int, last: int) -> tuple[int, int]:
        """From the start of one position to the end of another."""
        return self._edges[first], self._edges[last + 1]

    def departures(self) -> Iterator[tuple[int, str]]:
        """The gaps in which the script was left, each with what was left out."""
        numbers = [-1, *(each.word for each in self._forced.placed), len(self._words)]
        for index, (before, after) in enumerate(pairwise(numbers)):
            missing = (word for word in self._words[before + 1 : after] if not word.is_aside)
            text = _joined(syllable.text for word in missing for syllable in word.syllables)
            start, end = self.frames(2 * index, 2 * index)
            if text or (self._forced.is_filler[start:end].any() and self._heard_in(start, end)):
                yield index, text

    def doubts(self, departures: set[int]) -> Iterator[tuple[int, int]]:
        """The first and last syllable of each stretch that the recogniser heard otherwise."""
        placed, heard = self._forced.placed, self._forced.heard
        agreeing = {
            index
            for index, each in enumerate(placed)
            if not each.syllable.is_foreign
            and each.syllable.spelling
            in [heard[n].spelling for n in self._heard_in(each.start, each.end)]
        }
        first = 0
        for index in range(len(placed) + 1):
            # A lone syllable may agree by chance.
            is_confirmed = index in agreeing and not agreeing.isdisjoint((index - 1, index + 1))
            if is_confirmed or index in departures or index == len(placed):
                if doubtful := [n for n in range(first, index) if n not in agreeing]:
                    yield doubtful[0], doubtful[-1]
                first = index + is_confirmed

    def difference(self, first: int, last: int, text: str) -> Difference:
        """Without the pauses at its edges, if anything was said in it."""
        heard = self._heard_in(*self.frames(first, last))
        spoken = self._forced.placed[first // 2 : (last + 1) // 2]
        edges = [
            *self._forced.heard_frames[heard].ravel(),
            *(f for p in spoken for f in (p.start, p.end)),
        ]
        edges = edges or [*self.frames(first, last)]
        said = "".join(self._forced.heard[n].text for n in heard)
        return Difference(int(min(edges)), int(max(edges)), text, said)

    def _heard_in(self, start: int, end: int) -> range:
        return range(*np.searchsorted(self._middles, [start, end]))
