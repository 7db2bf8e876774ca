"""The one lattice type, with best path, n-best and posteriors, and three ways to make one.

A lattice is an acyclic graph whose arcs have costs, which are negative natural logs. The decoder's
hypotheses, segmentations, tags, punctuation and numerals are all lattices.

>>> paths = from_arcs([(0, 1, 0, 0.5), (0, 1, 1, 2.0), (1, 2, 2, 0.0)])
>>> best_path(paths).tolist(), list(ranked_paths(paths))
([0, 2], [(0.5, [0, 2]), (2.0, [1, 2])])
>>> choice_posteriors(paths, 3).round(2).tolist()
[0.82, 0.18, 1.0]
"""

import heapq
import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from asrhmm.compiled import Index, compiled, spliced
from asrhmm.lm.ngram import Ngrams, advance

SKIP = 0xFFFF  # a candidate for `expand` that leaves its step empty


class Lattice(NamedTuple):
    """Arcs in topological order: all that enter a node come before any that leaves it.

    Paths start at node 0 and end at the highest node, which the last arc enters.
    """

    sources: np.ndarray  # int32
    targets: np.ndarray  # int32
    choices: np.ndarray  # int32: what each arc stands for, as the lattice's maker numbers it
    costs: np.ndarray  # float32


def from_arcs(arcs: Iterable[tuple[int, int, int, float]]) -> Lattice:
    """The lattice of (source, target, choice, cost) rows, which are in topological order."""
    sources, targets, choices, costs = zip(*arcs, strict=True)
    whole = np.array([sources, targets, choices], np.int32)
    return Lattice(whole[0], whole[1], whole[2], np.array(costs, np.float32))


@compiled
def expand(
    ngrams: Ngrams,
    boundary: int,
    first: np.ndarray,
    symbols: np.ndarray,
    costs: np.ndarray,
    follows: np.ndarray,
    beam: float = np.inf,
) -> Lattice:
    """The paths that an n-gram model allows through a row of candidate symbols.

    Step t offers symbols[first[t]:first[t + 1]], each at its own cost besides the model's; the
    choices are indices into `symbols`. Paths that have the same future merge, and those more than
    `beam` behind the best are dropped. They start after the symbol `boundary`, which the last
    step must offer alone. A symbol's kind is its remainder by len(follows), and follows[a, b]
    says whether kind b may come after kind a.
    """
    capacity = 8 * len(symbols)
    while True:
        arcs = np.empty((3, capacity), np.int32)
        lattice = Lattice(arcs[0], arcs[1], arcs[2], np.empty(capacity, np.float32))
        count = _expand(ngrams, boundary, first, symbols, costs, follows, beam, lattice)
        if count >= 0:
            return Lattice(arcs[0, :count], arcs[1, :count], arcs[2, :count], lattice.costs[:count])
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
            kind: Index = symbol % len(follows)
            first_node = nodes
            for source in range(low, high):
                if not follows[kinds[source], kind] or best[source] > limits[kinds[source]]:
                    continue
                if arcs == capacity:
                    return -1
                cost, state = np.float32(0), states[source]
                if symbol != SKIP:
                    cost, state = advance(ngrams, state, symbol)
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
        for kind in range(len(follows)):
            limits[kind], next_limits[kind] = next_limits[kind], np.inf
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
def arrival_costs(lattice: Lattice, sum_paths: bool) -> np.ndarray:
    """The cost from the start to each node: of all paths together, or of the best."""
    return _sweep(lattice.sources, lattice.targets, lattice.costs, 1, sum_paths)


@compiled
def remaining_costs(lattice: Lattice, sum_paths: bool) -> np.ndarray:
    """The cost from each node to the end: of all paths together, or of the best."""
    return _sweep(lattice.targets, lattice.sources, lattice.costs, -1, sum_paths)


@spliced
def _sweep(
    origins: np.ndarray, ends: np.ndarray, costs: np.ndarray, direction: int, sum_paths: bool
) -> np.ndarray:
    totals = np.full(max(origins[-1], ends[-1]) + 1, np.inf)
    arc = 0 if direction > 0 else len(costs) - 1
    totals[origins[arc]] = 0
    for _ in range(len(costs)):
        end, cost = ends[arc], costs[arc] + totals[origins[arc]]
        totals[end] = -np.logaddexp(-totals[end], -cost) if sum_paths else min(totals[end], cost)
        arc += direction
    return totals


@compiled
def best_path(lattice: Lattice) -> np.ndarray:
    """The choices along the cheapest path (Viterbi). There must be a path."""
    remaining = remaining_costs(lattice, False)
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
    """-ln of the summed probability of all paths (the forward algorithm)."""
    return float(remaining_costs(lattice, True)[0])


def choice_posteriors(lattice: Lattice, choice_count: int) -> np.ndarray:
    """How often a path is expected to take each choice, from 0 up (forward-backward)."""
    before, after = arrival_costs(lattice, True), remaining_costs(lattice, True)
    through = before[lattice.sources] + lattice.costs + after[lattice.targets]
    return np.bincount(lattice.choices, np.exp(after[0] - through), choice_count)


@compiled
def choice_margins(lattice: Lattice, choice_count: int) -> np.ndarray:
    """How much more than the best path the best one costs that takes each choice, from 0 up."""
    before, after = arrival_costs(lattice, False), remaining_costs(lattice, False)
    margins = np.full(choice_count, np.inf, np.float32)
    for arc, choice in enumerate(lattice.choices):
        through = before[lattice.sources[arc]] + lattice.costs[arc] + after[lattice.targets[arc]]
        margins[choice] = min(margins[choice], through - after[0])
    return margins


def ranked_paths(lattice: Lattice) -> Iterator[tuple[float, list[int]]]:
    """Every path's cost and choices, cheapest first. Each takes time linear in the lattice."""
    remaining = remaining_costs(lattice, False)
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
