"""Where a forced alignment shows that text and audio differ."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asrhmm.alignment.forced import Forced
from asrhmm.alignment.script import Script


class Difference(NamedTuple):
    """Frames, and what the script and the recogniser have in them, in characters as spoken."""

    start: int
    end: int
    text: str
    heard: str


def differences(forced: Forced, script: Script, tolerance: float) -> list[Difference]:
    """Words that were left out, speech that the filler took, and words that sound wrong.

    Between two syllables that the recogniser also heard, the script sounds wrong if it costs more
    than the recognised words by `tolerance` times the square root of its length.
    """
    placed, middles = forced.placed, forced.heard_frames.mean(axis=1)
    middles = np.maximum.accumulate(middles)
    excess = np.append(0, forced.excess.cumsum(dtype=float))

    def heard_in(start: int, end: int) -> range:
        return range(*np.searchsorted(middles, [start, end]))

    def difference(start: int, end: int, text: str) -> Difference:
        heard = heard_in(start, end)
        if heard and not text:
            start, end = forced.heard_frames[heard[0], 0], forced.heard_frames[heard[-1], 1]
        return Difference(start, end, text, "".join(forced.heard[n].text for n in heard))

    def gap(index: int) -> tuple[int, int]:
        """The frames before the placed syllable `index`."""
        end = placed[index].start if index < len(placed) else len(forced.excess)
        return placed[index - 1].end if index else 0, end

    def departures() -> Iterator[tuple[int, Difference]]:
        numbers = [-1, *(each.word for each in placed), len(script.words)]
        for index, (before, after) in enumerate(pairwise(numbers)):
            missing = (word for word in script.words[before + 1 : after] if not word.is_aside)
            text = "".join(syllable.text for word in missing for syllable in word.syllables)
            start, end = gap(index)
            if text or (forced.is_filler[start:end].any() and heard_in(start, end)):
                yield index, difference(start, end, text)

    found = dict(departures())
    agreeing = {
        index
        for index, each in enumerate(placed)
        if each.syllable.is_foreign
        or any(
            forced.heard[n].spelling == each.syllable.spelling
            for n in heard_in(each.start, each.end)
        )
    }
    results, first = list(found.values()), 0
    for index in range(len(placed) + 1):
        is_anchor = index in agreeing and not agreeing.isdisjoint((index - 1, index + 1))
        if is_anchor or index in found or index == len(placed):
            doubtful = [n for n in range(first, index) if n not in agreeing]
            if doubtful:
                low, high = doubtful[0], doubtful[-1]
                start = placed[low].start if low in found else gap(low)[0]
                end = placed[high].end if high + 1 in found else gap(high + 1)[1]
                text = "".join(each.syllable.text for each in placed[low : high + 1])
                if excess[end] - excess[start] > tolerance * math.sqrt(high + 1 - low):
                    heard = difference(start, end, text).heard
                    results.append(Difference(placed[low].start, placed[high].end, text, heard))
            first = index + is_anchor
    return sorted(results)
