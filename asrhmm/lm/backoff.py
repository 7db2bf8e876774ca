"""Back-off n-gram models in the form that is easy to change: one sorted table per order.

A model is a list of `Table`s. The first is the empty n-gram alone and the second holds every
symbol. An n-gram's prefix and suffix are always present. `pack` turns a model into the automaton
that searches read, and `unpack` turns it back.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from asrhmm.lm.ngram import Ngrams

SYMBOL_BITS = 16
_TINY = 1e-9


@dataclass
class Table:
    """The n-grams of one order. Prefixes and suffixes are rows of the table before."""

    keys: np.ndarray  # int64, ascending: prefix << SYMBOL_BITS | last symbol
    suffixes: np.ndarray  # int32
    probabilities: np.ndarray  # of the last symbol given the prefix
    backoffs: np.ndarray  # float32: the weight of the suffix's distribution after this n-gram
    frequencies: np.ndarray  # float32: its expected share of text, which guides pruning

    @property
    def prefixes(self) -> np.ndarray:
        """Each n-gram without its last symbol, as a row of the table before."""
        return self.keys >> SYMBOL_BITS

    @property
    def symbols(self) -> np.ndarray:
        """Each n-gram's last symbol."""
        return self.keys.astype(np.uint16)

    def __len__(self) -> int:
        return len(self.keys)


def new_table(keys: np.ndarray, suffixes: np.ndarray, probabilities: np.ndarray) -> Table:
    """A table with back-off weights of 1 and no frequencies yet."""
    backoffs, frequencies = np.ones(len(keys), np.float32), np.zeros(len(keys), np.float32)
    return Table(keys, suffixes.astype(np.int32), probabilities, backoffs, frequencies)


def empty_history(symbol_count: int) -> Table:
    """The first table, whose probability is the uniform one that unigrams back off to."""
    return new_table(np.zeros(1, np.int64), np.zeros(1), np.full(1, 1 / symbol_count))


def fit_backoffs(histories: Table, table: Table) -> None:
    """Give each history the back-off weight that makes its distribution sum to one."""
    spare, spare_below = _spare_mass(histories, table)
    histories.backoffs = (spare / spare_below).astype(np.float32)


def _spare_mass(histories: Table, table: Table) -> tuple[np.ndarray, np.ndarray]:
    """For each history, the probability of its unseen symbols: after it, and after its suffix."""
    prefixes, size = table.prefixes, len(histories)
    taken = np.bincount(prefixes, table.probabilities, size)
    taken_below = np.bincount(prefixes, histories.probabilities[table.suffixes], size)
    return np.maximum(1 - taken, _TINY), np.maximum(1 - taken_below, _TINY)


def mix(
    models: Sequence[list[Table]], weights: Sequence[float], *, adaptivity: float = 0.5
) -> list[Table]:
    """Interpolate models of the same symbols into one that has all their n-grams.

    Args:
        models: They may differ in order.
        weights: Each model's share of the unigrams.
        adaptivity: After each history a model's weight is multiplied by its probability of that
            history to this power: 0 is linear interpolation and 1 is Bayesian.

    Example:
        pack(mix([unpack(general), own], [0.6, 0.4]))
    """
    merged = [empty_history(len(models[0][1]))]
    parts = [_Part(model, weight) for model, weight in zip(models, weights, strict=True)]
    for order in range(1, max(map(len, models))):
        own_keys = [part.keys(order) for part in parts]
        keys = np.sort(np.concatenate(own_keys))
        keys = keys[np.diff(keys, prepend=-1) != 0]
        rows = [np.searchsorted(keys, own) for own in own_keys]
        table = new_table(keys, np.zeros(len(keys), np.int32), np.zeros(len(keys)))
        for part, own, weight in zip(parts, rows, weights, strict=True):
            if len(own):
                table.frequencies[own] += weight * part.model[order].frequencies
                table.suffixes[own] = part.rows[part.model[order].suffixes]
        prefixes, total = table.prefixes, sum(part.weights for part in parts)
        for part, own in zip(parts, rows, strict=True):
            shares = (part.weights / total)[prefixes]
            part.descend(order, own, prefixes, table.suffixes)
            table.probabilities += shares * part.probabilities
            part.weights = shares * part.probabilities**adaptivity
        fit_backoffs(merged[-1], table)
        merged.append(table)
    return merged


class _Part:
    """One model of a mixture, seen on the rows of the mixture's latest table."""

    def __init__(self, model: list[Table], weight: float) -> None:
        self.model = model
        self.rows = np.zeros(1, np.int64)  # where its own n-grams lie
        self.weights = np.full(1, weight, np.float32)
        self.probabilities = model[0].probabilities.astype(np.float32)

    def keys(self, order: int) -> np.ndarray:
        if order >= len(self.model):
            return np.empty(0, np.int64)
        table = self.model[order]
        return self.rows[table.prefixes] << SYMBOL_BITS | table.symbols

    def descend(
        self, order: int, rows: np.ndarray, prefixes: np.ndarray, suffixes: np.ndarray
    ) -> None:
        backoffs = np.ones_like(self.probabilities)
        self.probabilities = self.probabilities[suffixes]
        if order < len(self.model):
            backoffs[self.rows] = self.model[order - 1].backoffs
            self.probabilities *= backoffs[prefixes]
            self.probabilities[rows] = self.model[order].probabilities
        self.rows = rows


def prune(model: list[Table], size: int) -> list[Table]:
    """Keep about `size` n-grams: those whose loss would cost most relative entropy (Stolcke).

    A history's weight is its frequency in text, since Kneser-Ney's lower orders do not give that.
    Every unigram stays, and so do the prefix and suffix of whatever stays.
    """
    if sum(map(len, model[1:])) <= size:
        return model
    worth = _entropy_losses(model)
    worth[0][:] = worth[1][:] = np.inf
    for order in range(len(model) - 1, 2, -1):
        np.maximum.at(worth[order - 1], model[order].prefixes, worth[order])
        np.maximum.at(worth[order - 1], model[order].suffixes, worth[order])
    size = max(size, len(model[1]))
    threshold = np.partition(np.concatenate(worth), -size - 1)[-size - 1]
    pruned, rows = [empty_history(len(model[1]))], np.zeros(1, np.int64)
    for table, table_worth in zip(model[1:], worth[1:], strict=True):
        kept = table_worth >= threshold
        if not kept.any():
            break
        keys = rows[table.prefixes[kept]] << SYMBOL_BITS | table.symbols[kept]
        pruned.append(new_table(keys, rows[table.suffixes[kept]], table.probabilities[kept]))
        pruned[-1].frequencies = table.frequencies[kept]
        fit_backoffs(pruned[-2], pruned[-1])
        rows = np.cumsum(kept) - 1
    return pruned


def _entropy_losses(model: list[Table]) -> list[np.ndarray]:
    losses = [np.zeros(1, np.float32)]
    for histories, table in pairwise(model):
        prefixes, own = table.prefixes, table.probabilities.astype(np.float32)
        below = histories.probabilities[table.suffixes].astype(np.float32)
        spare, spare_below = (m.astype(np.float32)[prefixes] for m in _spare_mass(histories, table))
        new_backoff = (spare + own) / (spare_below + below)
        loss = own * np.log(own / (new_backoff * below))
        loss += spare * np.log(spare / spare_below / new_backoff)
        losses.append(histories.frequencies[prefixes] * loss)
    return losses


def pack(model: list[Table], *, bits: int = 16) -> Ngrams:
    """The automaton of a model, with costs quantised to 8 or 16 bits."""
    first, shorter, backoffs, is_state = [], [], [], []
    ngram_count = state_count = 0
    states = np.zeros(1, np.int64)  # of the rows of the table before `histories`
    for histories, table in pairwise(model):
        children = np.bincount(table.prefixes, minlength=len(histories))
        has_children = children > 0
        first.append(ngram_count + (np.cumsum(children) - children)[has_children])
        shorter.append(states[histories.suffixes[has_children]])
        backoffs.append(histories.backoffs[has_children])
        is_state.append(has_children)
        states = state_count + np.cumsum(has_children) - 1
        ngram_count += len(table)
        state_count += int(has_children.sum())
    is_state.append(np.zeros(len(model[-1]) + -ngram_count % 32, bool))
    masks = np.packbits(np.concatenate(is_state[1:]), bitorder="little").view("<u4")
    counts = np.bitwise_count(masks).astype(np.uint64)
    backoffs[0][:] = 1  # the empty history never backs off
    probabilities = np.concatenate([table.probabilities for table in model[1:]] + backoffs)
    levels, codes = _quantise(-np.log(probabilities.astype(np.float32)), bits)
    codes, backoff_codes = codes[:ngram_count], codes[ngram_count:]
    return Ngrams(
        first=np.concatenate([*first, [ngram_count]]).astype(np.uint32),
        shorter=np.concatenate(shorter).astype(np.uint32),
        backoff_codes=backoff_codes,
        symbols=np.concatenate([table.symbols for table in model[1:]]),
        codes=(codes >> bits - 8).astype(np.uint8),
        low_codes=(codes if bits == 16 else codes[:0]).astype(np.uint8),
        ranks=(np.cumsum(counts) - counts + 1) << 32 | masks,
        levels=levels,
    )


def _quantise(costs: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray]:
    """The levels, and each cost's code. Levels are densest near zero, where errors matter most."""
    warped = np.arcsinh(costs)
    grid, step = np.linspace(warped.min(), warped.max(), 1 << bits, retstep=True)
    codes = np.rint((warped - grid[0]) / max(step, _TINY)).astype(np.uint16)
    return np.sinh(grid).astype(np.float32), codes


def unpack(ngrams: Ngrams, order: int | None = None) -> list[Table]:
    """An automaton's tables up to `order`, renormalised to undo quantisation's rounding."""
    codes = ngrams.codes.astype(np.uint16)
    if len(ngrams.low_codes):
        codes = codes << 8 | ngrams.low_codes
    probabilities = np.exp(-ngrams.levels.astype(np.float64))
    is_state = np.unpackbits(ngrams.ranks.astype("<u4").view(np.uint8), bitorder="little")
    model = [empty_history(int(ngrams.first[1]))]
    has_children, state = np.zeros(1, np.int64), 0
    while len(has_children) and len(model) - 1 != order:
        histories, states = model[-1], slice(state, state + len(has_children))
        first = ngrams.first[states.start : states.stop + 1].astype(np.int64)
        rows = slice(first[0], first[-1])
        prefixes, symbols = np.repeat(has_children, np.diff(first)), ngrams.symbols[rows]
        suffix_keys = histories.suffixes[prefixes].astype(np.int64) << SYMBOL_BITS | symbols
        suffixes = np.searchsorted(histories.keys, suffix_keys) if state else prefixes
        table = new_table(prefixes << SYMBOL_BITS | symbols, suffixes, probabilities[codes[rows]])
        histories.backoffs[has_children] = probabilities[ngrams.backoff_codes[states]]
        totals = np.bincount(prefixes, table.probabilities, len(histories))
        totals += histories.backoffs * _spare_mass(histories, table)[1]
        table.probabilities /= totals[prefixes]
        histories.backoffs /= totals
        table.frequencies[:] = (
            histories.frequencies[prefixes] if state else 1
        ) * table.probabilities
        model.append(table)
        has_children, state = np.flatnonzero(is_state[rows]), states.stop
    return model
