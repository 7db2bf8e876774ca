"""Giving each word to a speaker, and splitting segments where the speaker changes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from asrhmm.recognize.results import Alternative, Result, Word
from asrhmm.speakers.turns import Turn

# Turns are known to some tenths of a second, so a change of speaker moves to a likelier place
# nearby. These are the seconds that it would move to reach one.
_LONGEST_PAUSE_PULL, _MARK_PULL = 0.5, 0.3
_NEARBY = 6  # words


def with_speakers(segments: Sequence[Result], turns: Sequence[Turn]) -> tuple[Result, ...]:
    """The same words, in segments that have one speaker each.

    >>> words = Word("在吗", 0, 0.4, mark="？"), Word("在", 0.5, 0.7, mark="。")
    >>> turns = Turn(0, 0.6, "王芳"), Turn(0.6, 1, "李明")
    >>> [(s.speaker, s.text) for s in with_speakers([Result(words, True, 0, 0.7)], turns)]
    [('王芳', '在吗？'), ('李明', '在。')]
    """
    words = [word for segment in segments for word in segment.words]
    speakers = iter(_speakers(words, turns) if words and turns else ["1"] * len(words))
    return tuple(
        piece
        for segment in segments
        for piece in _split(segment, [next(speakers) for _ in segment.words])
    )


def _speakers(words: Sequence[Word], turns: Sequence[Turn]) -> list[str]:
    # Gap n lies before word n.
    opens = np.array([-np.inf, *(word.end for word in words)])
    closes = np.array([*(word.start for word in words), np.inf])
    pulls = (closes - opens).clip(0, _LONGEST_PAUSE_PULL)
    pulls[1:] += [_MARK_PULL * bool(word.mark.strip()) for word in words]
    gaps = []
    for before, after in pairwise(turns):
        first, last = np.searchsorted(closes, [before.end, after.start])
        near = np.arange(max(first - _NEARBY, 0), min(last + _NEARBY, len(closes)))
        distances = np.maximum(opens[near] - after.start, before.end - closes[near]).clip(0)
        gaps.append(near[(distances - pulls[near]).argmin()])
    numbers = np.searchsorted(np.sort(gaps), np.arange(len(words)), "right")
    return [turns[number].speaker for number in numbers]


def _split(segment: Result, speakers: list[str]) -> Iterator[Result]:
    if segment.slots or len(set(speakers)) == 1:  # slots belong to the whole phrase
        yield replace(segment, speaker=max(speakers, key=speakers.count))
        return
    runs = [
        (speaker, tuple(word for _, word in run))
        for speaker, run in groupby(zip(speakers, segment.words, strict=True), lambda pair: pair[0])
    ]
    cuts = pairwise([-np.inf, *(words[0].start for _, words in runs[1:]), np.inf])
    for (speaker, words), span in zip(runs, cuts, strict=True):
        alternatives = _alternatives(segment, *span)
        yield Result(words, True, words[0].start, words[-1].end, alternatives, speaker=speaker)


def _alternatives(segment: Result, start: float, end: float) -> tuple[Alternative, ...]:
    """Their words between two times. Those that then agree pool their probability."""
    pooled: dict[str, Alternative] = {}
    for whole in segment.alternatives:
        words = tuple(word for word in whole.words if start <= (word.start + word.end) / 2 < end)
        text = "".join(word.text + word.mark for word in words)
        same = pooled.get(text, Alternative(text, 0.0, words))
        pooled[text] = replace(same, confidence=same.confidence + whole.confidence)
    return tuple(pooled.values())
