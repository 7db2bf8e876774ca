"""Count n-grams and smooth them into a back-off model.

Sequences come as one array in which a boundary symbol ends each of them. The same symbol is the
history that starts the next, and no n-gram reaches across it. Fragments, such as the words of a
list, are parted by GAP, which is not counted at all.
"""

from collections.abc import Iterator

import numpy as np

from asrhmm.lm.backoff import SYMBOL_BITS, Table, empty_history, fit_backoffs, new_table
from asrhmm.lm.methods import Smoothing

GAP = 0xFFFF
_RECURRENCE_DISCOUNT = 0.75  # an n-gram seen n times recurs about n - 0.75 times in held-out text
_GOOD_TURING_LIMIT = 5  # larger counts are reliable as they stand


def estimate(
    symbols: np.ndarray,
    *,
    symbol_count: int,
    boundary: int,
    order: int,
    smoothing: Smoothing = Smoothing.KNESER_NEY,
) -> list[Table]:
    """A model in which every symbol has some probability after every history.

    Args:
        symbols: The training sequences, end to end.
        symbol_count: Symbols are numbered from 0 to this, exclusive.
        boundary: The symbol that ends each sequence.
        order: The length of the longest n-grams.
        smoothing: The method.

    >>> _, unigrams, bigrams = estimate(np.array([1, 2, 0]), symbol_count=4, boundary=0, order=2)
    >>> len(unigrams), len(bigrams)
    (4, 3)
    """
    counted = list(_count(symbols, symbol_count, boundary, order))
    model = [empty_history(symbol_count)]
    for index, (table, counts) in enumerate(counted):
        table.frequencies = (np.maximum(counts - _RECURRENCE_DISCOUNT, 0) / len(symbols)).astype(
            np.float32
        )
        if smoothing == Smoothing.KNESER_NEY and index + 1 < len(counted):
            contexts = np.bincount(counted[index + 1][0].suffixes, minlength=len(table))
            counts = np.where(contexts > 0, contexts, counts)  # nothing precedes a sequence's start
        _smooth(model[-1], table, counts, smoothing, symbol_count)
        model.append(table)
    return model


def _count(
    symbols: np.ndarray, symbol_count: int, boundary: int, order: int
) -> Iterator[tuple[Table, np.ndarray]]:
    """Each order's table, without probabilities, and its counts."""
    unigrams = new_table(np.arange(symbol_count), np.zeros(symbol_count), np.empty(0))
    yield unigrams, np.bincount(symbols, minlength=symbol_count)[:symbol_count]
    symbols = np.concatenate([np.array([boundary], symbols.dtype), symbols])
    rows = symbols.astype(np.int32)  # of the n-gram that ends at each position; -1 for none
    rows[symbols == GAP] = -1
    for length in range(2, order + 1):
        extends = (rows[:-1] >= 0) & (symbols[1:] != GAP)
        if length > 2:
            extends &= symbols[:-1] != boundary
        ends = np.flatnonzero(extends)
        if not len(ends):
            return
        keys = rows[ends].astype(np.int64) << SYMBOL_BITS | symbols[1:][ends]
        by_key = np.argsort(keys)
        keys, ends = keys[by_key], ends[by_key] + 1
        del by_key
        is_new = np.diff(keys, prepend=-1) != 0
        starts = np.flatnonzero(is_new)
        table = new_table(keys[starts], rows[ends[starts]], np.empty(0))
        rows = np.full(len(symbols), -1, np.int32)
        rows[ends] = np.cumsum(is_new, dtype=np.int32) - 1
        del keys, ends
        yield table, np.diff(starts, append=len(is_new)).astype(np.int32)


def _smooth(
    histories: Table, table: Table, counts: np.ndarray, smoothing: Smoothing, symbol_count: int
) -> None:
    prefixes = table.prefixes
    totals = np.bincount(prefixes, counts, len(histories))
    if smoothing == Smoothing.ADD_ONE:
        table.probabilities = (counts + 1) / (totals[prefixes] + symbol_count)
    else:
        discounts = _discounts(counts, smoothing)
        table.probabilities = counts - discounts[np.minimum(counts, len(discounts) - 1)]
        table.probabilities /= totals[prefixes]
        if smoothing != Smoothing.BACK_OFF or len(histories) == 1:
            spare = 1 - np.bincount(prefixes, table.probabilities, len(histories))
            table.probabilities += spare[prefixes] * histories.probabilities[table.suffixes]
    fit_backoffs(histories, table)


def _discounts(counts: np.ndarray, smoothing: Smoothing) -> np.ndarray:
    """What to take from a count of 0, 1, 2...; the last value serves all larger counts."""
    limit = 3 if smoothing == Smoothing.KNESER_NEY else _GOOD_TURING_LIMIT
    seen = np.bincount(np.minimum(counts, limit + 2), minlength=limit + 3)[1:-1] + 1.0
    count = np.arange(1, limit + 1)
    turing = (count + 1) * seen[1:] / seen[:-1]
    if smoothing == Smoothing.KNESER_NEY:
        discounts = count - seen[0] / (seen[0] + 2 * seen[1]) * turing
    else:
        discounts = np.append(count - turing, 0)
    # Small corpora give wild estimates; a discount must stay between 0 and the count.
    return np.append(0, np.clip(discounts, 0.1, np.arange(len(discounts)) + 0.95))
