"""Viterbi over the character HMM's four BMES tags, in two passes for speed.

The first pass uses only the bigram level and settles each gap where the best cut and the best
join differ by a clear margin. The second runs the full order over the few gaps that are left, on a
lattice of the histories that the model knows there. Both read the n-grams that the recogniser
reads; nothing else is stored.
"""

from typing import Any

import numpy as np

from asrhmm.compiled import Cost, Index, compiled, inlined, prefetch, routine
from asrhmm.lm.lookup import BATCH, LOOKUP, answer, ask, search
from asrhmm.lm.ngram import Ngrams, cost_at, state_at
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

# The second pass's lattice. A node is a history that the model knows, just before a character.
# Its arcs are rows 2 * node + choice: one, or where the next gap is OPEN a join and then a cut.
_NODE = np.dtype(
    [
        ("total", "f8"),  # the cost of the best path to it
        ("best_arc", "u4"),  # that path's last
        ("at", "i4"),  # the character
        ("state", "u4"),
        ("shorter", "u4"),  # the node to back off to
        ("symbol", "u4"),  # of its first arc
        ("choices", "u2"),
        ("goes_on", "u2"),  # 0 at the end of a span, where histories are forgotten
    ]
)
_ARC = np.dtype([("cost", "f4"), ("target", "u4")])
_ENDING = BEGIN ^ SINGLE  # flips B to S, and M to E
_USUAL_NODES = 8  # for each character of a span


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
def tag_margins(
    ngrams: Ngrams, cache: np.ndarray, characters: np.ndarray, constraints: np.ndarray
) -> np.ndarray:
    """(n, 4) float32: the nats that giving each character each tag adds to the best path's cost.

    It is inf for a tag that the first pass rules out. The arguments are as for `settle`.
    """
    settled = settle(ngrams, cache, characters, constraints, MARGIN)
    margins, before = np.empty((len(settled), 4), np.float32), CUT
    for at in range(len(settled)):
        for tag in range(4):
            margins[at, tag] = np.inf
        is_settled = (before != OPEN) & (settled[at] != OPEN)
        margins[at, _tag(before == CUT, settled[at] == CUT)] = 0 if is_settled else np.inf
        before = settled[at]
    nodes, arcs, visited = _search(ngrams, characters, settled)
    if len(visited):
        _sweep_back(nodes, arcs, visited, margins)
    return margins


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
    _read_pairs(ngrams, cache, characters, rows, np.empty(BATCH, np.int64), np.empty(BATCH, LOOKUP))
    forward = np.empty((count, 3), np.int32)  # of B, M and E, less that of S
    b, m, e, s = _NEVER, _NEVER, _NEVER, 0
    for i in range(count):
        row = rows[i]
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
def _tag(starts_word: Any, ends_word: Any) -> Index:
    return np.uint64(
        (SINGLE if starts_word else END) if ends_word else (BEGIN if starts_word else MIDDLE)
    )


@inlined
def _symbol(character: Index, starts_word: Any, ends_word: Any) -> Index:
    """White space is the boundary symbol even where a run of it makes one word."""
    tag = np.int64(_tag(starts_word, ends_word))
    return _END_SYMBOL if character == BOUNDARY else 4 * np.int64(character) + tag


@routine
def _read_pairs(
    ngrams: Ngrams,
    cache: np.ndarray,
    characters: np.ndarray,
    rows: np.ndarray,
    missing: np.ndarray,
    lookups: np.ndarray,
) -> None:
    """Set `rows` to the cache's slot for each pair of neighbours, filling those that it lacks."""
    last, size = len(rows) - 1, 0
    for i in range(len(rows)):
        rows[i] = _key(characters[i], characters[i + 1])
        prefetch(cache, _slot(rows[min(i, _AHEAD)]))
    for i in range(len(rows)):
        prefetch(cache, _slot(rows[np.uint64(min(i + _AHEAD, last))]))
        key = rows[i]
        rows[i] = row = cache[_slot(key)]
        missing[np.uint64(size)] = i
        size += (row == 0) | (row & 0xFF != key & 0xFF)
        if 4 * size == BATCH or i == last:
            _fill_pairs(ngrams, cache, characters, rows, missing[:size], lookups)
            size = 0


@routine
def _fill_pairs(
    ngrams: Ngrams,
    cache: np.ndarray,
    characters: np.ndarray,
    rows: np.ndarray,
    missing: np.ndarray,
    lookups: np.ndarray,
) -> None:
    for number in range(4 * len(missing)):
        at, tag = missing[number >> 2], number & 3
        following = _symbol(characters[at + 1], tag >= END, False)
        ask(ngrams, lookups[number], _state_of(ngrams, characters[at], tag), following)
    search(ngrams, lookups, 4 * len(missing))
    for number in range(len(missing)):
        at = missing[number]
        left, right = characters[at], characters[at + 1]
        costs = (
            _next_costs(ngrams, lookups[4 * number + BEGIN], left, BEGIN, right)
            + _next_costs(ngrams, lookups[4 * number + MIDDLE], left, MIDDLE, right)
            + _next_costs(ngrams, lookups[4 * number + END], left, END, right)
            + _next_costs(ngrams, lookups[4 * number + SINGLE], left, SINGLE, right)
        )
        key, least = _key(left, right), min(costs)
        row = key & 0xFF
        for index in range(8):
            score: Index = _BEST_SCORE - np.int64((costs[index] - least) * _STEPS_PER_NAT + 0.5)
            row |= max(score, 0) << 8 + _SCORE_BITS * index
        rows[at] = cache[_slot(key)] = row


@inlined
def _state_of(ngrams: Ngrams, character: Index, tag: Index) -> Index:
    return state_at(ngrams, _END_SYMBOL if character == BOUNDARY else 4 * np.int64(character) + tag)


@inlined
def _next_costs(ngrams: Ngrams, lookup: np.record, left: Index, tag: Index, right: Index) -> Any:
    """Of `right` going on with its word, and of its ending it."""
    backoff = ngrams.levels[ngrams.backoff_codes[np.uint64(_state_of(ngrams, left, tag))]]
    return (
        _bigram_cost(ngrams, lookup, backoff, np.int64(lookup.symbol)),
        _bigram_cost(ngrams, lookup, backoff, _symbol(right, tag >= END, True)),
    )


@inlined
def _bigram_cost(ngrams: Ngrams, lookup: np.record, backoff: Cost, symbol: Index) -> Cost:
    index, found = answer(ngrams, lookup, symbol)
    return cost_at(ngrams, index if found else symbol) + backoff * np.float32(not found)


@compiled
def resolve(ngrams: Ngrams, characters: np.ndarray, settled: np.ndarray) -> np.ndarray:
    """Whether each character ends a word. The full order decides the OPEN gaps of `settled`."""
    ends = np.empty(len(settled), np.bool_)
    for gap in range(len(settled)):
        ends[gap] = settled[gap] == CUT
    nodes, _, visited = _search(ngrams, characters, settled)
    number = visited[-1] if len(visited) else 0
    while number:
        best_arc = np.int64(nodes[number].best_arc)
        number = best_arc >> 1
        if nodes[number].choices == 2:
            ends[nodes[number].at] = best_arc & 1
    return ends


@compiled
def _search(
    ngrams: Ngrams, characters: np.ndarray, settled: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The second pass's nodes and arcs, and the nodes that Viterbi reached, the final one last."""
    state: Index = len(ngrams.shorter) - 1  # the last state has the longest history
    reach = 0
    while state:
        reach, state = reach + 1, np.int64(ngrams.shorter[state])
    spans = np.empty(len(characters) + 1, np.int32)
    length = _find_spans(settled, reach, spans)
    room = _USUAL_NODES * length
    while True:
        nodes, arcs = np.empty(room, _NODE), np.empty(2 * room, _ARC)
        queue = np.empty(room, np.uint32)
        if not length:
            return nodes, arcs, queue
        size = _add_unigrams(ngrams, characters, settled, spans[: length + 1], nodes, arcs)
        if _add_longer(ngrams, 2 * length + 1, size, nodes, arcs, np.empty(BATCH, LOOKUP)):
            return nodes, arcs, queue[: _viterbi(nodes, arcs, queue)]
        room *= 2


@routine
def _find_spans(settled: np.ndarray, reach: Index, spans: np.ndarray) -> Index:
    """List the characters whose n-grams span an OPEN gap, and count them."""
    length, unlisted = 0, -1  # the opening BOUNDARY is character -1
    for gap in range(len(settled)):
        if settled[gap] == OPEN:
            stop = min(gap + reach + 1, len(settled)) + 1
            for at in range(max(gap - reach, unlisted), stop):
                spans[np.uint64(length)] = at
                length += 1
            unlisted = stop
    spans[length] = -1  # follows no character
    return length


@routine
def _add_unigrams(
    ngrams: Ngrams,
    characters: np.ndarray,
    settled: np.ndarray,
    spans: np.ndarray,
    nodes: np.ndarray,
    arcs: np.ndarray,
) -> Index:
    """Add the nodes of the empty history and their arcs, and return the number of nodes so far.

    They are 2 * (index in `spans`) + the choice before. That past the last character is final.
    """
    final = 2 * (len(spans) - 1)
    for step in range(len(spans) - 1):
        at = spans[step]
        before = settled[at - 1] if at > 0 else CUT
        after = settled[at] if 0 <= at < len(settled) else CUT
        for choice in range(2):
            node = nodes[2 * step + choice]
            node.total, node.at, node.goes_on = np.inf, at, spans[step + 1] == at + 1
            node.symbol = _symbol(characters[at + 1], (before == CUT) | choice, after == CUT)
            node.choices = (1 + (after == OPEN)) * ((before == OPEN) | (choice == 0))
    nodes[final].total, nodes[final].choices, size = np.inf, 0, final + 1
    for number in range(final):
        node = nodes[number]
        for choice in range(np.int64(node.choices)):
            symbol, arc = np.int64(node.symbol) ^ _ENDING * choice, arcs[2 * number + choice]
            arc.cost, arc.target = cost_at(ngrams, symbol), (number | 1) + 1 + choice
            size = _lengthen(ngrams, arc, state_at(ngrams, symbol) * node.goes_on, nodes, size)
    return size


@routine
def _add_longer(
    ngrams: Ngrams,
    done: Index,
    size: Index,
    nodes: np.ndarray,
    arcs: np.ndarray,
    lookups: np.ndarray,
) -> bool:
    """Give arcs to nodes[done:size] and to the nodes that those lead to; False if room runs out.

    Going order by order, not character by character, leaves a batch's lookups independent.
    """
    while done < size:
        count = min(size - done, BATCH)
        if size + 2 * count > len(nodes):
            return False
        for turn in range(count):
            node = nodes[np.uint64(done + turn)]
            ask(ngrams, lookups[turn], node.state, node.symbol)
            prefetch(ngrams.backoff_codes, np.uint64(node.state))
        search(ngrams, lookups, count)
        for turn in range(count):
            node = nodes[np.uint64(done + turn)]
            backoff = ngrams.levels[ngrams.backoff_codes[node.state]]
            for choice in range(np.int64(node.choices)):
                index, found = answer(ngrams, lookups[turn], node.symbol ^ _ENDING * choice)
                arc = arcs[np.uint64(2 * (done + turn) + choice)]
                fallback = arcs[np.uint64(2 * np.int64(node.shorter) + choice)]
                own, backed_off = cost_at(ngrams, index), backoff + fallback.cost
                arc.cost = own * np.float32(found) + backed_off * np.float32(not found)
                arc.target = fallback.target
                state = state_at(ngrams, index) * found * node.goes_on
                size = _lengthen(ngrams, arc, state, nodes, size)
        done += count
    return True


@inlined
def _lengthen(
    ngrams: Ngrams, arc: np.record, state: Index, nodes: np.ndarray, size: Index
) -> Index:
    """Unless `state` is 0, lead `arc` to a new node that backs off to its present target."""
    nodes[np.uint64(size)] = nodes[arc.target]
    node, is_new = nodes[np.uint64(size)], state != 0
    node.state, node.shorter = state, arc.target
    arc.target += (size - arc.target) * is_new
    prefetch(ngrams.first, np.uint64(state))
    return size + is_new


@routine
def _viterbi(nodes: np.ndarray, arcs: np.ndarray, queue: np.ndarray) -> Index:
    """Find the best path from node 0 to each node. List those reached in order, and count them."""
    nodes[0].total, queue[0], head, size = 0, 0, 0, 1
    while head < size:
        number: Index = np.int64(queue[np.uint64(head)])
        head += 1
        for arc in range(2 * number, 2 * number + nodes[number].choices):
            target = nodes[arcs[np.uint64(arc)].target]
            total = nodes[number].total + arcs[np.uint64(arc)].cost
            queue[np.uint64(size)] = arcs[np.uint64(arc)].target
            size += target.total == np.inf
            target.best_arc = arc if total < target.total else target.best_arc
            target.total = min(total, target.total)
    return size


@routine
def _sweep_back(
    nodes: np.ndarray, arcs: np.ndarray, visited: np.ndarray, margins: np.ndarray
) -> None:
    """Lower `margins` to those of the arcs. Each node's total becomes its cost to the end."""
    best, nodes[visited[-1]].total = nodes[visited[-1]].total, 0
    for turn in range(len(visited) - 2, -1, -1):
        number = np.int64(visited[np.uint64(turn)])
        node, remaining = nodes[number], np.inf
        for choice in range(np.int64(node.choices)):
            arc = arcs[np.uint64(2 * number + choice)]
            onward = arc.cost + nodes[arc.target].total
            remaining = min(remaining, onward)
            if node.symbol != _END_SYMBOL:
                cell = np.uint64(node.at), np.uint64((node.symbol ^ _ENDING * choice) & 3)
                margins[cell] = min(margins[cell], np.float32(node.total + onward - best))
        node.total = remaining
