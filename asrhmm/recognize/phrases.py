"""Listening for a grammar's phrases, and for nothing else.

A second search hears the same audio as free syllables. It finds the pauses, which a grammar cannot
do in speech that it does not allow, and a phrase that sounds much worse than it is no match.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from asrhmm.decoder.search import Search
from asrhmm.decoder.token_passing import Pruning
from asrhmm.decoder.traceback import Traceback
from asrhmm.grammar.slots import interpret
from asrhmm.recognize.grammar_graphs import CHARACTER_COST, GrammarGraph
from asrhmm.recognize.hypotheses import PathReader, Span, spoken
from asrhmm.recognize.model import Model
from asrhmm.recognize.results import Result, Word, result

# A grammar has few paths, and the right one may have to outlive a badly heard syllable.
_PHRASE_PRUNING = Pruning(beam=40, max_tokens=4000, history_beam=16, max_histories=1)
_FREE_PRUNING = Pruning(beam=10, max_tokens=500, history_beam=0, max_histories=1)


class Phrases:
    """A `Listener` that searches a grammar's graph."""

    rejects = True

    def __init__(
        self, model: Model, grammar: GrammarGraph, alternatives: int, verbatim: bool
    ) -> None:
        self._model, self._markers = model, grammar.markers
        self._alternatives, self._verbatim = alternatives, verbatim
        self._reader = PathReader(model.tuning, self._spell, np.equal)
        off = model.no_rescoring
        onsets = model.acoustic.topology.onsets
        self.search = Search(model.graph.free_speech, off, _FREE_PRUNING, onsets)
        self._phrases = Search(grammar.graph, off, _PHRASE_PRUNING, onsets)

    def advance(self, costs: np.ndarray, pause: int) -> int | None:
        done = self.search.advance(costs, pause)
        self._phrases.advance(costs[:done])
        return done

    def is_midway(self) -> bool:
        return not self._match() and self._fit(self._prefix()) >= 0

    def partial(self, origin: float) -> tuple[Word, ...]:
        prefix = self._prefix()
        return self._reader.words(prefix.best_path(), origin) if self._fit(prefix) >= 0 else ()

    def conclude(self, origin: float, *, is_pause: bool) -> Result:
        heard = result(())
        if lattice := self._match():
            path, trust = lattice.best_path(), min(1.0, 0.5 + self._fit(lattice))
            words = self._reader.confident_words(lattice, path, origin)
            heard = replace(
                result(tuple(replace(word, confidence=word.confidence * trust) for word in words)),
                alternatives=self._reader.alternatives(lattice, self._alternatives, origin),
                slots=interpret(
                    path["label"].tolist(), self._markers, verbatim=self._verbatim
                ).slots,
            )
        for search in (self.search, self._phrases):
            search.start({0: 0.0})
        return heard

    def _prefix(self) -> Traceback:
        return self._phrases.unfinished_lattice()

    def _match(self) -> Traceback | None:
        lattice = self._phrases.lattice()
        return lattice if lattice and self._fit(lattice) >= 0 else None

    def _fit(self, phrases: Traceback) -> float:
        """1 if the best phrase sounds as good as free speech, and below 0 if it is no match."""
        free = self.search.unfinished_lattice()
        free_labels = free.best_path()["label"]
        length = len(spoken(phrases.best_path()))
        if not length or not len(free_labels):
            return -1.0
        excess = phrases.costs[0] - CHARACTER_COST * length
        excess -= free.costs[0] - self._model.graph.free_costs[free_labels].sum()
        # Random mismatches grow with the root of the length; those of a wrong phrase, linearly.
        return float(1 - excess / (self._model.tuning.search.grammar_tolerance * math.sqrt(length)))

    def _spell(self, labels: Sequence[int]) -> Iterator[Span]:
        start = 0
        for text, length in interpret(labels, self._markers, verbatim=self._verbatim).words:
            yield Span(text, start, start := start + length)
