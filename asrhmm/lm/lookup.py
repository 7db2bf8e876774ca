"""Many n-gram lookups at once.

A binary search spends its time waiting for memory, one probe after another. Searches that take
their steps in turn, without branching on what they find, wait together.
"""

from typing import Any

import numpy as np

from asrhmm.compiled import Index, inlined, prefetch, routine
from asrhmm.lm.ngram import Ngrams

BATCH = 64  # lookups; more would push each other's n-grams out of the nearest cache
# `low` and `width` are the children still in question. `queued` is a column of lookups' numbers.
LOOKUP = np.dtype([(name, "u4") for name in ("symbol", "low", "width", "last", "queued")])


@inlined
def ask(ngrams: Ngrams, lookup: np.record, state: Index, symbol: Index) -> None:
    """Make `lookup` a search for `symbol` among the children of `state`."""
    low, high = ngrams.first[np.uint64(state)], ngrams.first[np.uint64(state) + np.uint64(1)]
    lookup.symbol, lookup.low, lookup.width, lookup.last = symbol, low, high - low, high - 1
    prefetch(ngrams.symbols, np.uint64(low + (lookup.width >> 1)))


@routine
def search(ngrams: Ngrams, lookups: np.ndarray, count: Index) -> None:
    """Move each of lookups[:count] to its last child that is not above its symbol, if any."""
    for number in range(count):
        lookups[number].queued = number
    unfinished = count
    while unfinished:
        kept = 0
        for turn in range(unfinished):
            number = lookups[turn].queued
            lookup = lookups[number]
            low, half = np.int64(lookup.low), np.int64(lookup.width) >> 1
            width = lookup.width - half
            low += half * (ngrams.symbols[np.uint64(low + half)] <= lookup.symbol)
            prefetch(ngrams.symbols, np.uint64(low + (width >> 1)))
            lookup.low, lookup.width, lookups[np.uint64(kept)].queued = low, width, number
            kept += width > 1
        unfinished = kept
    for number in range(count):
        prefetch(ngrams.codes, np.uint64(lookups[number].low))
        prefetch(ngrams.ranks, np.uint64(lookups[number].low >> 5))


@inlined
def answer(ngrams: Ngrams, lookup: np.record, symbol: Index) -> tuple[Index, Any]:
    """After `search`: the index of a child, and whether it is `symbol`'s.

    `symbol` is the one asked for, or a greater one such that no child can lie between the two.
    """
    low = np.int64(lookup.low)
    index = min(low + (ngrams.symbols[low] < symbol), np.int64(lookup.last))
    return index, ngrams.symbols[index] == symbol
