"""The search for labels: a level of the HMM composed with a lattice of words."""

from typing import NamedTuple

import numpy as np

from asrhmm.compiled import compiled, routine
from asrhmm.hmm.lattice import Lattice, best_path
from asrhmm.text.tag.level import UNIT, Emissions, Level
from asrhmm.text.tag.shortlists import cheapest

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
    count, labels = emissions.lists.costs.shape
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
    while True:
        arcs, costs = np.empty((3, capacity), np.int32), np.empty(capacity, np.float32)
        nodes = np.empty((capacity + 1, 4), np.int32), np.empty(capacity + 1)
        count = _compose(words, level, emissions, settings, places, nodes, arcs, costs)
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
    arcs: np.ndarray,
    costs: np.ndarray,
) -> int:
    """Fill `arcs` and `costs`, and return how many there are; -1 if they do not fit."""
    (last_nodes, lowest), (nodes, totals) = places, work  # by node of `words`, and by our node
    (transitions, weight, width, beam), lists = settings, emissions.lists
    labels, unit = len(transitions), np.float32(weight * UNIT)
    for place in range(len(lowest)):
        last_nodes[place], lowest[place] = -1, np.inf
    nodes[0, _LABEL] = nodes[0, _PREVIOUS_LABEL] = nodes[0, _CONTEXT] = last_nodes[0] = 0
    nodes[0, _NEXT_NODE], totals[0], lowest[0] = -1, 0, 0
    node_count, count = 1, 0
    for arc in range(len(words.costs)):
        start, stop = np.uint64(words.sources[arc]), np.uint64(words.targets[arc])
        row, limit, best = np.uint64(words.choices[arc]), lowest[start] + beam, lowest[stop]
        dearest = cheapest(lists, row) + np.float32(width)
        for rank in range(lists.counts[row]):
            if lists.costs[row, rank] > dearest:
                continue
            label, own = lists.labels[row, rank], words.costs[arc] + lists.costs[row, rank]
            context = level.contexts[np.uint64(emissions.contexts[row]), label]
            first_new, following = node_count, last_nodes[start]
            while following >= 0:
                source = np.uint64(following)
                following, previous = nodes[source, _NEXT_NODE], np.uint64(nodes[source, _LABEL])
                if totals[source] > limit:
                    continue
                cost = own + transitions[np.uint64(nodes[source, _PREVIOUS_LABEL]), previous, label]
                after = level.after[np.uint64(nodes[source, _CONTEXT]), label]
                cost += np.float32(level.before[context, previous] + after) * unit
                total = totals[source] + cost
                if total > best + beam:
                    continue
                if count == len(costs):
                    return -1
                number = first_new
                while number < node_count and nodes[np.uint64(number), _PREVIOUS_LABEL] != previous:
                    number += 1
                target, new = np.uint64(number), np.uint64(count)
                if number == node_count:
                    nodes[target, _LABEL], nodes[target, _PREVIOUS_LABEL] = label, previous
                    nodes[target, _CONTEXT] = context
                    nodes[target, _NEXT_NODE], last_nodes[stop] = last_nodes[stop], target
                    totals[target], node_count = np.inf, node_count + 1
                totals[target], best = min(totals[target], total), min(best, total)
                arcs[0, new], arcs[1, new] = source, target
                arcs[2, new], costs[new] = words.choices[arc] * labels + label, cost
                count += 1
        lowest[stop] = best
    source = last_nodes[-1]
    while source >= 0:
        if count == len(costs):
            return -1
        arcs[0, count], arcs[1, count], arcs[2, count], costs[count] = source, node_count, 0, 0
        count, source = count + 1, nodes[source, _NEXT_NODE]
    return count
