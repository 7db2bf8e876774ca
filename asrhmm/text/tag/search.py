"""The search for labels: a level of the HMM composed with a lattice of words."""

from typing import NamedTuple

import numpy as np

from asrhmm.compiled import Index, compiled, inlined, routine
from asrhmm.hmm.lattice import Lattice, best_path
from asrhmm.text.tag.level import UNIT, Emissions, Level

# The columns of a node, which is a labelled word after some label. Nodes that end at the same
# place in the text are chained.
_LABEL, _PREVIOUS_LABEL, _CONTEXT, _NEXT_NODE = range(4)


class Settings(NamedTuple):
    """How a level's scores are weighed and pruned."""

    transitions: np.ndarray  # float32 (labels, labels, labels): finite costs, in the level's place
    weight: float  # of the level's emissions
    width: float  # nats by which a label's emission may cost more than the word's cheapest
    beam: float  # nats by which a path may fall behind the best


@compiled
def best_labels(level: Level, emissions: Emissions, settings: Settings) -> np.ndarray:
    """The likeliest label of each word of one sequence."""
    count, labels = emissions.costs.shape
    nodes = np.arange(count + 1, dtype=np.int32)
    words = Lattice(nodes[:-1], nodes[1:], nodes[:-1], np.zeros(count, np.float32))
    path = best_path(label_lattice(words, level, emissions, settings))
    for word in range(count):
        path[word] -= word * labels
    return path[:count]


@compiled
def label_lattice(
    words: Lattice, level: Level, emissions: Emissions, settings: Settings
) -> Lattice:
    """The labelled paths through `words`, whose choices are rows of `emissions`.

    An arc's choice is row * labels + label. Paths start after white space, and each ends with an
    extra arc of choice 0.
    """
    capacity = 8 * len(words.costs) + 256
    places = np.empty(words.targets[-1] + 1, np.int32), np.empty(words.targets[-1] + 1)
    tried = np.empty(len(settings.transitions) + 1, np.int32)
    while True:
        arcs, costs = np.empty((3, capacity), np.int32), np.empty(capacity, np.float32)
        nodes = np.empty((capacity + 1, 4), np.int32), np.empty(capacity + 1)
        count = _compose(words, level, emissions, settings, places, nodes, tried, arcs, costs)
        if count >= 0:
            return Lattice(arcs[0, :count], arcs[1, :count], arcs[2, :count], costs[:count])
        capacity *= 4


@routine
def _compose(
    words: Lattice,
    level: Level,
    emissions: Emissions,
    settings: Settings,
    places: tuple[np.ndarray, np.ndarray],
    work: tuple[np.ndarray, np.ndarray],
    tried: np.ndarray,
    arcs: np.ndarray,
    costs: np.ndarray,
) -> int:
    """Fill `arcs` and `costs`, and return how many there are; -1 if they do not fit."""
    (last_nodes, lowest), (nodes, totals) = places, work  # by node of `words`, and by our node
    transitions, weight, width, beam = settings
    labels, unit = len(transitions), np.float32(weight * UNIT)
    for place in range(len(lowest)):
        last_nodes[place], lowest[place] = -1, np.inf
    nodes[0, _LABEL] = nodes[0, _PREVIOUS_LABEL] = nodes[0, _CONTEXT] = last_nodes[0] = 0
    nodes[0, _NEXT_NODE], totals[0], lowest[0] = -1, 0, 0
    node_count, count = 1, 0
    for arc in range(len(words.costs)):
        start, stop, row = words.sources[arc], words.targets[arc], np.uint64(words.choices[arc])
        for index in range(_likely_labels(emissions.costs[row], width, tried)):
            label = tried[index]
            own = words.costs[arc] + emissions.costs[row, label]
            context = level.contexts[emissions.contexts[row], label]
            first_new, source = node_count, last_nodes[start]
            while source >= 0:
                previous = nodes[source, _LABEL]
                cost = own + transitions[nodes[source, _PREVIOUS_LABEL], previous, label]
                beside = (
                    level.before[context, previous] + level.after[nodes[source, _CONTEXT], label]
                )
                cost += np.float32(beside) * unit
                total = totals[source] + cost
                if total <= lowest[stop] + beam and totals[source] <= lowest[start] + beam:
                    if count == len(costs):
                        return -1
                    target = first_new
                    while target < node_count and nodes[target, _PREVIOUS_LABEL] != previous:
                        target += 1
                    if target == node_count:
                        nodes[target, _LABEL], nodes[target, _PREVIOUS_LABEL] = label, previous
                        nodes[target, _CONTEXT] = context
                        nodes[target, _NEXT_NODE], last_nodes[stop] = last_nodes[stop], target
                        totals[target], node_count = np.inf, node_count + 1
                    totals[target], lowest[stop] = (
                        min(totals[target], total),
                        min(lowest[stop], total),
                    )
                    arcs[0, count], arcs[1, count] = source, target
                    arcs[2, count], costs[count] = words.choices[arc] * labels + label, cost
                    count += 1
                source = nodes[source, _NEXT_NODE]
    source = last_nodes[-1]
    while source >= 0:
        if count == len(costs):
            return -1
        arcs[0, count], arcs[1, count], arcs[2, count], costs[count] = source, node_count, 0, 0
        count, source = count + 1, nodes[source, _NEXT_NODE]
    return count


@inlined
def _likely_labels(costs: np.ndarray, width: float, labels: np.ndarray) -> Index:
    """List the labels within `width` of the cheapest, and return how many there are."""
    cheapest, count = np.float32(np.inf), 0
    for label in range(len(costs)):
        cheapest = costs[label] if costs[label] < cheapest else cheapest
    limit = cheapest + np.float32(width)
    for label in range(len(costs)):  # with no branch, which would be mispredicted for each word
        labels[np.uint64(count)] = label
        count += costs[label] < limit
    return count
