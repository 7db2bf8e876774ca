"""G: the text model's pruned n-grams, as a back-off acceptor of its symbols.

A state is a history, and a back-off arc leads to the history that is one symbol shorter. The empty
history has a state for each set of BMES tags that may come next, so that backing off never allows
a sequence of tags that spells no words. Any state between two words is final.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asrhmm.graph.openfst import pynini
from asrhmm.lm.backoff import prune, unpack
from asrhmm.lm.ngram import costs
from asrhmm.text.model import TextModel

Ngram = tuple[int, ...]
BACK_OFF = 0  # its label
ARC = np.dtype([("source", "i4"), ("label", "i4"), ("cost", "f4"), ("target", "i4")])


class BackoffAcceptor(NamedTuple):
    """Costs are -ln P."""

    arcs: np.ndarray  # of ARC
    start: int
    is_final: np.ndarray  # (states,) bool

    def fst(self, labels: np.ndarray | None = None, scale: float = 1.0) -> pynini.Fst:
        """With these `labels` in place of the arcs' own, and costs multiplied by `scale`."""
        fst, arcs = pynini.Fst(), self.arcs.copy()
        arcs["cost"] *= scale
        if labels is not None:
            arcs["label"] = labels
        fst.add_states(len(self.is_final))
        fst.set_start(self.start)
        for state in np.flatnonzero(self.is_final).tolist():
            fst.set_final(state)
        for source, label, cost, target in arcs.tolist():
            fst.add_arc(source, pynini.Arc(label, label, cost, target))
        return fst.connect()


def unigram_costs(text: TextModel) -> np.ndarray:
    """The cost of each symbol with no history."""
    symbols = np.arange(len(text.characters) * len(text.bmes_tags), dtype=np.uint32)
    costs(text.ngrams, 0, symbols, unigrams := np.empty(len(symbols), np.float32))
    return unigrams


def backoff_acceptor(
    text: TextModel, symbols: np.ndarray, whole_words: dict[int, float], order: int, size: int
) -> BackoffAcceptor:
    """Every unigram of `symbols`, and about `size` longer n-grams of them, up to `order`.

    `whole_words` are further labels, with their costs, that may stand between any two words.
    """
    tags, unigrams = text.bmes_tags, unigram_costs(text)
    may_follow, root_after = np.unique(tags.follows, axis=0, return_inverse=True)
    between_words = int(root_after[tags.single])
    longer, backoffs = _longer_ngrams(text, symbols, order, size) if order > 1 else ({}, {})
    states = {history: len(may_follow) + number for number, history in enumerate(backoffs)}

    def state(history: Ngram, last: int) -> int:
        """That of the longest suffix which has one."""
        suffixes = (history[start:] for start in range(len(history)))
        return next((states[s] for s in suffixes if s in states), root_after[last % len(tags)])

    arcs = [
        (root, symbol, unigrams[symbol], state((symbol,), symbol))
        for root, allowed in enumerate(may_follow)
        for symbol in symbols[allowed[symbols % len(tags)]].tolist()
    ]
    arcs += [(between_words, label, cost, between_words) for label, cost in whole_words.items()]
    arcs += [(states[n[:-1]], n[-1], cost, state(n, n[-1])) for n, cost in longer.items()]
    arcs += [(states[h], BACK_OFF, cost, state(h[1:], h[-1])) for h, cost in backoffs.items()]
    roots = [*range(len(may_follow)), *(root_after[h[-1] % len(tags)] for h in states)]
    start = state((text.end_symbol,), text.end_symbol)
    return BackoffAcceptor(np.array(arcs, ARC), start, np.equal(roots, between_words))


def _longer_ngrams(
    text: TextModel, symbols: np.ndarray, order: int, size: int
) -> tuple[dict[Ngram, float], dict[Ngram, float]]:
    """The costs of the n-grams that survive pruning, and the back-off costs of their histories."""
    tables = unpack(text.ngrams, order)
    tables = prune(tables, len(tables[1]) + size)
    tags, spoken = text.bmes_tags, set(symbols.tolist())
    kept: dict[int, Ngram] = {s: (s,) for s in (*spoken, text.end_symbol)}  # by row of their table
    longer, backoffs = {}, {}
    for histories, table in pairwise(tables[1:]):
        shorter, kept = kept, {}
        rows = zip(table.prefixes.tolist(), table.symbols.tolist(), strict=True)
        for row, (prefix, symbol) in enumerate(rows):
            history = shorter.get(prefix)
            if not history or symbol not in spoken:
                continue
            if tags.follows[history[-1] % len(tags), symbol % len(tags)]:
                kept[row] = ngram = (*history, symbol)
                longer[ngram] = -math.log(table.probabilities[row])
                backoffs[history] = -math.log(histories.backoffs[prefix])
    return longer, backoffs
