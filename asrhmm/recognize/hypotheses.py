"""From a path of labels to words with times and confidences."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from asrhmm.decoder.traceback import NONE, Traceback
from asrhmm.recognize.results import Alternative, Word
from asrhmm.recognize.tuning import Tuning

_PATHS_PER_ALTERNATIVE = 25  # most paths differ only in word boundaries or punctuation
_SUREST = 0.999  # a lattice with one path is not certainty: pruning removed the others


class Span(NamedTuple):
    """A word, and which of a path's spoken links it covers."""

    text: str
    start: int
    end: int


Spelling = Callable[[Sequence[int]], Iterable[Span]]  # given all of a path's labels


def spoken(links: np.ndarray) -> np.ndarray:
    return links[links["start"] != NONE]


class PathReader(NamedTuple):
    tuning: Tuning
    spell: Spelling
    agree: Callable[[np.ndarray, np.ndarray], np.ndarray]  # whether labels say the same thing

    def words(self, path: np.ndarray, origin: float) -> tuple[Word, ...]:
        """`origin` is the time of the search's first frame."""
        return self._words(path, origin, np.ones(len(path)))

    def confident_words(
        self, lattice: Traceback, path: np.ndarray, origin: float
    ) -> tuple[Word, ...]:
        """A word is as doubtful as the worst of its characters."""
        slope, intercept = self.tuning.search.calibration
        posteriors = self._posteriors(lattice, spoken(path)).clip(1 - _SUREST, _SUREST)
        odds = np.exp(intercept) * (posteriors / (1 - posteriors)) ** slope
        return self._words(path, origin, odds / (1 + odds))

    def alternatives(
        self, lattice: Traceback, count: int, origin: float
    ) -> tuple[Alternative, ...]:
        """Different texts, each with its best path's share among those found."""
        found: dict[str, tuple[float, np.ndarray]] = {}
        for extra, path in islice(lattice.paths(), _PATHS_PER_ALTERNATIVE * count) if count else ():
            text = "".join(span.text for span in self.spell(path["label"].tolist()))
            found.setdefault(
                text, (float(np.exp(-self.tuning.search.posterior_scale * extra)), path)
            )
        total = sum(weight for weight, _ in found.values())
        return tuple(
            Alternative(text, weight / total, self.confident_words(lattice, path, origin))
            for text, (weight, path) in islice(found.items(), count)
        )

    def _words(self, path: np.ndarray, origin: float, confidences: np.ndarray) -> tuple[Word, ...]:
        links, sure = spoken(path), confidences.tolist()
        starts, ends = times(self.tuning, links["start"], links["end"], origin)
        return tuple(
            Word(text, starts[start], ends[end - 1], min(sure[start:end]))
            for text, start, end in self.spell(path["label"].tolist())
        )

    def _posteriors(self, lattice: Traceback, path: np.ndarray) -> np.ndarray:
        """For each link, the share of paths that have its character at about its time."""
        if not len(path):
            return np.zeros(0)
        shares = lattice.posteriors(self.tuning.search.posterior_scale)[
            lattice.links["start"] != NONE
        ]
        links = spoken(lattice.links)
        nearest = np.searchsorted((path["end"][:-1] + path["end"][1:]) / 2, links["end"])
        agree = self.agree(links["label"], path["label"][nearest])
        return np.bincount(nearest[agree], shares[agree], len(path))


def times(
    tuning: Tuning, firsts: np.ndarray, lasts: np.ndarray, origin: float
) -> tuple[list[float], list[float]]:
    """The starts and ends, in seconds, of syllables that the search placed at these frames."""
    starts = np.maximum(origin + firsts * tuning.transform.frame_seconds - tuning.transform.lead, 0)
    ends = origin + lasts * tuning.transform.frame_seconds + tuning.transform.tail
    ends[:-1] = np.minimum(ends[:-1], starts[1:])
    return starts.round(3).tolist(), ends.round(3).tolist()


def within(words: Iterable[Word], earliest: float, latest: float) -> tuple[Word, ...]:
    """Estimated times may run over the last utterance, or past the audio's end."""

    def bounded(time: float) -> float:
        return min(max(time, earliest), latest)

    return tuple(
        word
        if earliest <= word.start and word.end <= latest
        else replace(word, start=bounded(word.start), end=bounded(word.end))
        for word in words
    )
