"""Higher-order HMMs: the paths that an n-gram automaton allows through a row of choices.

Each step offers a few candidate symbols, each with a cost of its own. `expand` unrolls the
automaton over the steps, merging paths that have the same future; Viterbi, forward-backward and
n-best then run on the resulting lattice, which may equally come from elsewhere.
"""

import heapq
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from asrhmm.compiled import compiled
from asrhmm.lm.ngram import Ngrams, advance


class Lattice(NamedTuple):
    """Arcs in the order of their steps. Paths start at node 0 and end at the last node."""

    sources: np.ndarray  # int32
    targets: np.ndarray  # int32
    choices: np.ndarray  # int32: the candidate that each arc takes
    costs: np.ndarray  # float32


def expand(
    ngrams: Ngrams,
    boundary: int,
    first: np.ndarray,
    symbols: np.ndarray,
    costs: np.ndarray,
    follows: np.ndarray,
    *,
    beam: float = np.inf,
) -> Lattice:
    """The lattice of the candidates symbols[first[t]:first[t + 1]] at each step t.

    Paths start after the symbol `boundary`, which the last step must offer alone. A symbol's kind
    is its remainder by len(follows), and follows[a, b] says whether kind b may come after kind a.
    """
    capacity = 8 * len(symbols)
    while True:
        arcs = np.empty((3, capacity), np.int32)
        lattice = Lattice(arcs[0], arcs[1], arcs[2], np.empty(capacity, np.float32))
        count = _expand(ngrams, boundary, first, symbols, costs, follows, beam, lattice)
        if count >= 0:
            return Lattice(*(column[:count] for column in lattice))
        capacity *= 4


@compiled
def _expand(
    ngrams: Ngrams,
    boundary: int,
    first: np.ndarray,
    symbols: np.ndarray,
    costs: np.ndarray,
    follows: np.ndarray,
    beam: float,
    lattice: Lattice,
) -> int:
    capacity = len(lattice.costs)
    states, kinds = np.empty(capacity + 1, np.int64), np.empty(capacity + 1, np.int64)
    best = np.empty(capacity + 1, np.float64)
    states[0], kinds[0], best[0] = advance(ngrams, 0, boundary)[1], boundary % len(follows), 0
    limits = np.full(len(follows), np.inf)  # per kind, so that pruning never leaves a dead end
    next_limits = limits.copy()
    low, high, arcs = 0, 1, 0
    for step in range(len(first) - 1):
        nodes = high
        for choice in range(first[step], first[step + 1]):
            symbol = np.int64(symbols[choice])
            kind, first_node = symbol % len(follows), nodes
            for source in range(low, high):
                if not follows[kinds[source], kind] or best[source] > limits[kinds[source]]:
                    continue
                if arcs == capacity:
                    return -1
                cost, state = advance(ngrams, states[source], symbol)
                cost += costs[choice]
                if best[source] + cost > next_limits[kind]:
                    continue
                next_limits[kind] = min(next_limits[kind], best[source] + cost + beam)
                target = first_node
                while target < nodes and states[target] != state:
                    target += 1
                if target == nodes:
                    states[target], kinds[target], best[target] = state, kind, np.inf
                    nodes += 1
                best[target] = min(best[target], best[source] + cost)
                lattice.sources[arcs], lattice.targets[arcs] = source, target
                lattice.choices[arcs], lattice.costs[arcs] = choice, cost
                arcs += 1
        low, high = high, nodes
        limits, next_limits = next_limits, np.full(len(follows), np.inf)
    return arcs


def from_trellis(start: np.ndarray, transitions: np.ndarray, emissions: np.ndarray) -> Lattice:
    """The lattice of a first-order chain (see `trellis`) whose last step has one possible state.

    The choices are the cells of `emissions` that are not -inf, in order.
    """
    possible = np.isfinite(emissions)
    nodes = np.cumsum(possible).reshape(possible.shape)
    opening = np.flatnonzero(possible[0] & np.isfinite(start))
    steps, old, new = np.nonzero(
        possible[:-1, :, None] & np.isfinite(transitions) & possible[1:, None, :]
    )
    sources = np.append(np.zeros_like(opening), nodes[steps, old]).astype(np.int32)
    targets = np.append(nodes[0, opening], nodes[steps + 1, new]).astype(np.int32)
    scores = np.append(start[opening], transitions[old, new]) + emissions[possible][targets - 1]
    return Lattice(sources, targets, targets - 1, -scores.astype(np.float32))


@compiled
def _remaining_costs(lattice: Lattice, sum_paths: bool) -> np.ndarray:
    """The cost from each node to the end: of all paths together, or of the best."""
    remaining = np.full(lattice.targets[-1] + 1, np.inf)
    remaining[-1] = 0
    for arc in range(len(lattice.costs) - 1, -1, -1):
        source, cost = lattice.sources[arc], lattice.costs[arc] + remaining[lattice.targets[arc]]
        if sum_paths:
            remaining[source] = -np.logaddexp(-remaining[source], -cost)
        else:
            remaining[source] = min(remaining[source], cost)
    return remaining


@compiled
def best_path(lattice: Lattice) -> np.ndarray:
    """The choices along the cheapest path."""
    remaining = _remaining_costs(lattice, False)
    path = np.empty(len(remaining), np.int32)
    node = length = 0
    for arc in range(len(lattice.costs)):
        target = lattice.targets[arc]
        if (
            lattice.sources[arc] == node
            and lattice.costs[arc] + remaining[target] == remaining[node]
        ):
            path[length], node = lattice.choices[arc], target
            length += 1
    return path[:length]


def total_cost(lattice: Lattice) -> float:
    """-ln of the summed probability of all paths."""
    return float(_remaining_costs(lattice, True)[0])


def choice_posteriors(lattice: Lattice, choice_count: int) -> np.ndarray:
    """The probability that a path takes each candidate."""
    last = int(lattice.targets[-1])
    mirrored = Lattice(
        last - lattice.targets[::-1],
        last - lattice.sources[::-1],
        lattice.choices,
        lattice.costs[::-1].copy(),
    )
    before, after = _remaining_costs(mirrored, True)[::-1], _remaining_costs(lattice, True)
    through = before[lattice.sources] + lattice.costs + after[lattice.targets]
    return np.bincount(lattice.choices, np.exp(after[0] - through), choice_count)


def ranked_paths(lattice: Lattice) -> Iterator[tuple[float, list[int]]]:
    """Every path's cost and choices, cheapest first. Each takes time linear in the lattice."""
    remaining = _remaining_costs(lattice, False)
    live = np.isfinite(remaining[lattice.targets])
    sources, targets, choices, costs = (column[live] for column in lattice)
    detours = costs + remaining[targets] - remaining[sources]
    order = np.argsort(detours, kind="stable").astype(np.int32)
    nodes, firsts = np.unique(sources[order], return_index=True)
    straight = np.zeros(len(remaining), np.int32)  # each node's best arc
    straight[nodes] = order[firsts]
    sidetracks = np.delete(order, firsts)  # the other arcs, cheapest first
    # A waiting path follows an `earlier` one, takes one of its `exits`, then goes straight.
    # Only the cheapest exit that is left of each path waits, which keeps the heap small.
    waiting: list[tuple[float, int, float, np.ndarray, np.ndarray]] = []
    serial = itertools.count()

    def offer(cost: float, earlier: np.ndarray, exits: np.ndarray) -> None:
        if len(exits):
            entry = cost + float(detours[exits[0]]), next(serial), cost, earlier, exits
            heapq.heappush(waiting, entry)

    cost, node, path = float(remaining[0]), 0, np.empty(0, np.int32)
    while True:
        rest = []
        while node < len(remaining) - 1:
            rest.append(straight.item(node))
            node = targets.item(rest[-1])
        path = np.append(path, np.array(rest, np.int32))
        yield cost, choices[path].tolist()
        is_new = np.zeros(len(remaining), bool)
        is_new[sources[rest]] = True
        offer(cost, path, sidetracks[is_new[sources[sidetracks]]])
        if not waiting:
            return
        cost, _, earlier_cost, earlier, exits = heapq.heappop(waiting)
        offer(earlier_cost, earlier, exits[1:])
        shared = int(np.argmax(sources[earlier] == sources[exits[0]]))
        path, node = np.append(earlier[:shared], exits[0]), targets.item(exits[0])
