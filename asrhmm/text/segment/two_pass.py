"""Viterbi over the character HMM's four BMES tags, in two passes for speed.

The first pass uses only the bigram level and settles each gap where the best cut and the best
join differ by a clear margin. The second runs the full order over the few gaps that are left.
Both read the n-grams that the recogniser reads; nothing else is stored.
"""

from typing import Any

import numpy as np

from asrhmm.compiled import Index, compiled, inlined, routine
from asrhmm.lm.ngram import Ngrams, advance, state_at
from asrhmm.text import hashing
from asrhmm.text.alphabet import BOUNDARY
from asrhmm.text.bmes import BEGIN, END, MIDDLE, SINGLE
from asrhmm.text.segment.constraints import CUT, JOIN, OPEN

MARGIN = 5.0  # nats; a wider one is slower and agrees more often with the exact search

# A slot of the pair cache is one 64-bit word, so threads can share the cache without a lock.
# It holds 8 bits of the pair's key, then a 7-bit score for each of the 8 possible pairs of tags.
_KEY_BITS, _SLOT_BITS, _SCORE_BITS = 28, 20, 7
_BEST_SCORE = (1 << _SCORE_BITS) - 1
_STEPS_PER_NAT = 4
_SCRAMBLER = 0x9E3779B  # odd, so that no two keys are scrambled alike
_NEVER = -(1 << 24)
_END_SYMBOL = 4 * BOUNDARY + SINGLE
_AHEAD = 16  # pairs between a prefetch and its use

_BEAM = 5.0  # nats, among paths whose latest gap is settled
_SPANS = 16  # searched side by side, so that their waits for memory overlap
# A path through a span. `link` is a row of the traceback, doubled, plus 1 if a word has just ended.
_PATH = np.dtype(
    [("at", "i8"), ("last_open", "i8"), ("state", "i8"), ("cost", "f4"), ("link", "i4")], align=True
)


def new_pair_cache() -> np.ndarray:
    """An empty cache of one model's bigram scores, which `settle` fills as it meets pairs."""
    return np.zeros(1 << _SLOT_BITS, np.int64)


@compiled
def best_ends(
    ngrams: Ngrams, cache: np.ndarray, characters: np.ndarray, constraints: np.ndarray
) -> np.ndarray:
    """Whether each character ends a word. The arguments are as for `settle`."""
    return resolve(ngrams, characters, settle(ngrams, cache, characters, constraints, MARGIN))


@compiled
def settle(
    ngrams: Ngrams,
    cache: np.ndarray,
    characters: np.ndarray,
    constraints: np.ndarray,
    margin: float,
) -> np.ndarray:
    """A copy of `constraints` in which the gaps that bigrams make clear are CUT or JOIN.

    Args:
        ngrams: Of a text model with four tags.
        cache: From `new_pair_cache`, and used with no other n-grams.
        characters: (n + 2,) alphabet indices, between two BOUNDARYs.
        constraints: (n,) for the gap after each character.
        margin: The nats by which the best path with one choice must beat the best with the other.
    """
    count = len(constraints)
    rows = np.empty(count + 1, np.int64)
    for i in range(count + 1):
        rows[i] = _key(characters[i], characters[i + 1])
        hashing.prefetch(cache, _slot(rows[min(i, _AHEAD)]))
    forward = np.empty((count, 3), np.int32)  # of B, M and E, less that of S
    b, m, e, s = _NEVER, _NEVER, _NEVER, 0
    for i in range(count + 1):
        hashing.prefetch(cache, _slot(rows[min(i + _AHEAD, count)]))
        slot, check = _slot(rows[i]), rows[i] & 0xFF
        row = cache[slot]
        if not row or row & 0xFF != check:
            cache[slot] = row = _pair_scores(ngrams, characters[i], characters[i + 1]) | check
        rows[i] = row
        if i < count:
            going_on, ending = _penalties(constraints[i])
            b, m, e, s = (
                max(e + _score(row, END, 0), s + _score(row, SINGLE, 0)) + going_on,
                max(b + _score(row, BEGIN, 0), m + _score(row, MIDDLE, 0)) + going_on,
                max(b + _score(row, BEGIN, 1), m + _score(row, MIDDLE, 1)) + ending,
                max(e + _score(row, END, 1), s + _score(row, SINGLE, 1)) + ending,
            )
            forward[i, 0], forward[i, 1], forward[i, 2] = b - s, m - s, e - s

    settled, steps = np.empty(count, np.uint8), np.int64(margin * _STEPS_PER_NAT)
    b, m, e, s = _NEVER, _NEVER, _NEVER, 0
    for i in range(count - 1, -1, -1):
        row = rows[np.uint64(i + 1)]
        b, m, e, s = (
            max(m + _score(row, BEGIN, 0), e + _score(row, BEGIN, 1)),
            max(m + _score(row, MIDDLE, 0), e + _score(row, MIDDLE, 1)),
            max(b + _score(row, END, 0), s + _score(row, END, 1)),
            max(b + _score(row, SINGLE, 0), s + _score(row, SINGLE, 1)),
        )
        at = np.uint64(i)
        lead = max(forward[at, 2] + e, s) - max(forward[at, 0] + b, forward[at, 1] + m)
        choice = CUT * (lead >= steps) + JOIN * (lead < -steps)
        settled[at] = max(constraints[at], choice)
        going_on, ending = _penalties(constraints[at])
        b, m, e, s = b + going_on, m + going_on, e + ending, s + ending
    return settled


@inlined
def _key(left: Index, right: Index) -> Index:
    return (np.int64(left) << _KEY_BITS // 2 | right) * _SCRAMBLER & (1 << _KEY_BITS) - 1


@inlined
def _slot(key: Index) -> Index:
    return np.uint64(key >> _KEY_BITS - _SLOT_BITS)


@inlined
def _penalties(constraint: Index) -> tuple[Index, Index]:
    """For the tags that continue a word, and for those that end one."""
    return _NEVER * (constraint == CUT), _NEVER * (constraint >= JOIN)


@inlined
def _score(row: Index, tag: Index, next_ends_word: Index) -> Index:
    return row >> 8 + _SCORE_BITS * (2 * tag + next_ends_word) & _BEST_SCORE


@inlined
def _symbol(character: Index, starts_word: Any, ends_word: Any) -> Index:
    """White space is the boundary symbol even where a run of it makes one word."""
    tag = (SINGLE if starts_word else END) if ends_word else (BEGIN if starts_word else MIDDLE)
    return _END_SYMBOL if character == BOUNDARY else 4 * np.int64(character) + tag


@routine
def _pair_scores(ngrams: Ngrams, left: Index, right: Index) -> Index:
    """A slot of the cache, without its key."""
    after_b = _next_costs(ngrams, _symbol(left, True, False), right, False)
    after_m = _next_costs(ngrams, _symbol(left, False, False), right, False)
    after_e = _next_costs(ngrams, _symbol(left, False, True), right, True)
    after_s = _next_costs(ngrams, _symbol(left, True, True), right, True)
    costs = after_b + after_m + after_e + after_s
    row, least = 0, min(costs)
    for index in range(8):
        score = _BEST_SCORE - np.int64((costs[index] - least) * _STEPS_PER_NAT + 0.5)
        row |= max(score, 0) << 8 + _SCORE_BITS * index
    return row


@routine
def _next_costs(ngrams: Ngrams, symbol: Index, character: Index, starts_word: Any) -> Any:
    state = state_at(ngrams, symbol)
    return (
        advance(ngrams, state, _symbol(character, starts_word, False))[0],
        advance(ngrams, state, _symbol(character, starts_word, True))[0],
    )


@compiled
def resolve(ngrams: Ngrams, characters: np.ndarray, settled: np.ndarray) -> np.ndarray:
    """Whether each character ends a word. The full order decides the OPEN gaps of `settled`."""
    ends, open_count = np.empty(len(settled), np.bool_), 0
    for i in range(len(settled)):
        ends[i] = settled[i] == CUT
        open_count += settled[i] == OPEN
    if open_count:
        reach, state = 0, len(ngrams.shorter) - 1  # the last state has the longest history
        while state:
            reach, state = reach + 1, np.int64(ngrams.shorter[state])
        width = 2 << reach  # the most paths that the model can tell apart
        traceback = np.empty(open_count * (2 * reach + 3) * width, np.int32)
        paths = np.empty(2 * _SPANS * width, _PATH)
        _search_spans(ngrams, reach, characters, settled, ends, paths, traceback)
    return ends


@routine
def _search_spans(
    ngrams: Ngrams,
    reach: Index,
    characters: np.ndarray,
    settled: np.ndarray,
    ends: np.ndarray,
    paths: np.ndarray,
    traceback: np.ndarray,
) -> None:
    """Set `ends` at the OPEN gaps. The paths of one span are neighbours, and share their `at`."""
    old, new, gap = paths[: len(paths) // 2], paths[len(paths) // 2 :], 0
    while gap < len(settled):
        size, gap = _start_spans(settled, gap, reach, old)
        links = 1
        while size:
            _prefetch_children(ngrams, old, size)
            index = high = 0
            while index < size:
                at, low = old[index].at, high
                constraint = settled[at] if 0 <= at < len(settled) else CUT
                while index < size and old[index].at == at:
                    path, index = old[index], index + 1
                    traceback[links] = path.link
                    for ends_word in range(constraint == CUT, 1 + (constraint < JOIN)):
                        symbol = _symbol(characters[at + 1], path.link & 1, ends_word)
                        high = _extend(ngrams, path, symbol, links << 1 | ends_word, new, low, high)
                    links += 1
                if constraint != OPEN:
                    high = _prune(new, low, high)
                if high == low + 1 and at >= new[low].last_open:
                    _trace(traceback, new[low].link, at, ends)
                    high = low
            old, new, size = new, old, high


@inlined
def _start_spans(
    settled: np.ndarray, gap: Index, reach: Index, paths: np.ndarray
) -> tuple[Index, Index]:
    """One path for each of the next spans; return how many, and the gap to go on from.

    A span starts `reach` characters before an OPEN gap, and takes in the others within reach.
    """
    size = 0
    while gap < len(settled) and size < _SPANS:
        if settled[gap] != OPEN:
            gap += 1
            continue
        path, size = paths[size], size + 1
        path.at, path.last_open, path.state, path.cost = max(gap - reach, -1), gap, 0, 0
        path.link = path.at <= 0 or settled[path.at - 1] == CUT
        while gap < min(len(settled), path.last_open + reach + 2):
            if settled[gap] == OPEN:
                path.last_open = gap
            gap += 1
    return size, gap


@inlined
def _extend(
    ngrams: Ngrams,
    path: np.record,
    symbol: Index,
    link: Index,
    paths: np.ndarray,
    low: Index,
    high: Index,
) -> Index:
    """Add a symbol to `path`, and merge the result into paths[low:high]. Return the new `high`."""
    cost, state = advance(ngrams, path.state, symbol)
    same = low
    while same < high and (paths[same].state != state or (paths[same].link ^ link) & 1):
        same += 1
    longer = paths[same]
    if same == high or path.cost + cost < longer.cost:
        longer.at, longer.last_open = path.at + 1, path.last_open
        longer.state, longer.cost, longer.link = state, path.cost + cost, link
        _prefetch_state(ngrams, state)
    return max(high, same + 1)


@inlined
def _prune(paths: np.ndarray, low: Index, high: Index) -> Index:
    least, kept = paths[low].cost, low
    for index in range(low + 1, high):
        least = min(least, paths[index].cost)
    for index in range(low, high):
        paths[kept] = paths[index]
        kept += paths[index].cost <= least + _BEAM
    return kept


@inlined
def _trace(traceback: np.ndarray, link: Index, at: Index, ends: np.ndarray) -> None:
    while link >> 1:
        if 0 <= at < len(ends):
            ends[at] = link & 1
        at, link = at - 1, traceback[link >> 1]


@inlined
def _prefetch_children(ngrams: Ngrams, paths: np.ndarray, size: Index) -> None:
    """Of each path's state, and then of the state that it backs off to."""
    for index in range(size):
        _prefetch_middle_child(ngrams, paths[index].state)
        _prefetch_state(ngrams, ngrams.shorter[np.uint64(paths[index].state)])
    for index in range(size):
        _prefetch_middle_child(ngrams, ngrams.shorter[np.uint64(paths[index].state)])


@inlined
def _prefetch_state(ngrams: Ngrams, state: Index) -> None:
    hashing.prefetch(ngrams.first, np.uint64(state))
    hashing.prefetch(ngrams.shorter, np.uint64(state))
    hashing.prefetch(ngrams.backoff_codes, np.uint64(state))


@inlined
def _prefetch_middle_child(ngrams: Ngrams, state: Index) -> None:
    low, high = ngrams.first[np.uint64(state)], ngrams.first[np.uint64(np.int64(state) + 1)]
    middle = np.int64(low) + np.int64(high) >> 1
    hashing.prefetch(ngrams.symbols, np.uint64(middle))
    hashing.prefetch(ngrams.codes, np.uint64(middle))
    hashing.prefetch(ngrams.ranks, np.uint64(middle >> 5))
