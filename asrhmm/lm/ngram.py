"""A back-off n-gram model as an automaton in flat arrays, made to be mapped from disk.

A state is a history that has children; state 0 is the empty history, whose children are all the
symbols. States are numbered by length and then by symbols, and so are n-grams, so the state that
an n-gram leads to is its rank among those that have children and need not be stored. That leaves
3 bytes an n-gram (4 with 16-bit costs) and 10 a state. Costs are -ln P.
"""

from typing import Any, NamedTuple

import numpy as np

from asrhmm.compiled import compiled, kernel, spliced

Integer = Any  # of any width: compiled code mixes Python's and numpy's


class Ngrams(NamedTuple):
    """The automaton's arrays, from `backoff.pack`. `advance` takes one step through them."""

    first: np.ndarray  # uint32 (states + 1,): a state's children are first[s]:first[s + 1]
    shorter: np.ndarray  # uint32 (states,): the state to back off to
    backoff_codes: np.ndarray  # uint16 (states,)
    symbols: np.ndarray  # uint16 (n-grams,): ascending within a state
    codes: np.ndarray  # uint8 (n-grams,)
    low_codes: np.ndarray  # uint8 (n-grams,): the low byte of 16-bit codes; empty with 8 bits
    ranks: np.ndarray  # uint64 per 32 n-grams: (states before them) << 32 | which have children
    levels: np.ndarray  # float32 (256,) or (65536,): the cost that each code stands for


@spliced
def cost_at(ngrams: Ngrams, index: Integer) -> Any:
    """The cost stored with the n-gram at `index`."""
    code = np.int64(ngrams.codes[index])
    if len(ngrams.low_codes):
        code = code << 8 | ngrams.low_codes[index]
    return ngrams.levels[code]


@spliced
def state_at(ngrams: Ngrams, index: Integer) -> Any:
    """The state whose history is the n-gram at `index`, or 0 if that has no children."""
    word = np.int64(ngrams.ranks[index >> 5])
    bit = 1 << (index & 31)
    if not word & bit:
        return 0
    bits = word & (bit - 1)
    bits -= bits >> 1 & 0x55555555
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333)
    return (word >> 32) + (((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24 & 0xFF)


@spliced
def _lower_bound(symbols: np.ndarray, low: Integer, high: Integer, symbol: Integer) -> Integer:
    """The first index in low:high (not empty) whose symbol is not below `symbol`, or `high`."""
    size = high - low
    while size > 1:
        half = size >> 1
        low = low + half if symbols[np.uint64(low + half - 1)] < symbol else low
        size -= half
    return low + (symbols[np.uint64(low)] < symbol)


@kernel
def advance(ngrams: Ngrams, state: Integer, symbol: Integer) -> tuple[Any, int]:
    """The cost of `symbol` after `state`, and the longest new history that has children."""
    here, cost, found = np.int64(state), np.float32(0), False
    while here:
        end = np.int64(ngrams.first[here + 1])
        index = _lower_bound(ngrams.symbols, np.int64(ngrams.first[here]), end, symbol)
        if index < end and ngrams.symbols[index] == symbol:
            if not found:
                cost += cost_at(ngrams, index)
                found = True
            following = state_at(ngrams, index)
            if following:
                return cost, following
        elif not found:
            cost += ngrams.levels[ngrams.backoff_codes[here]]
        here = np.int64(ngrams.shorter[here])
    if not found:
        cost += cost_at(ngrams, np.int64(symbol))
    return cost, state_at(ngrams, np.int64(symbol))


@kernel
def costs(ngrams: Ngrams, state: Integer, symbols: np.ndarray, out: np.ndarray) -> None:
    """Fill out[:len(symbols)] with the costs of `symbols`, which must not descend."""
    count = len(symbols)
    for i in range(count):
        out[i] = np.inf
    here, backoff = np.int64(state), np.float32(0)
    while here:
        cursor, end = np.int64(ngrams.first[here]), np.int64(ngrams.first[here + 1])
        for i in range(count):
            symbol = symbols[i]
            if ngrams.symbols[cursor] < symbol:
                cursor += 1  # homophones are neighbours, so one step is usually enough
                if cursor < end and ngrams.symbols[cursor] < symbol:
                    cursor = _lower_bound(ngrams.symbols, cursor, end, symbol)
                if cursor == end:
                    break
            if ngrams.symbols[cursor] == symbol and out[i] == np.inf:
                out[i] = backoff + cost_at(ngrams, cursor)
        backoff += ngrams.levels[ngrams.backoff_codes[here]]
        here = np.int64(ngrams.shorter[here])
    for i in range(count):
        if out[i] == np.inf:
            out[i] = backoff + cost_at(ngrams, np.int64(symbols[i]))


@compiled
def sequence_costs(ngrams: Ngrams, state: Integer, symbols: np.ndarray) -> np.ndarray:
    """The cost of each of `symbols` given those before it, starting from `state`.

    Example:
        sequence_costs(model.ngrams, model.start_state, model.word_symbols("你好")).sum()
    """
    out = np.empty(len(symbols), np.float32)
    for i in range(len(symbols)):
        out[i], state = advance(ngrams, state, np.int64(symbols[i]))
    return out
