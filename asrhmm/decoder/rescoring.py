"""The full language model, applied as tokens cross the graph's label arcs.

A token's history is a state of the n-gram model, or, within hotwords, minus a
node of their trie. A token waits many frames before the same arcs, so the ways on from each pair of
graph state and history are ranked once and cached.
"""

from typing import NamedTuple

import numpy as np

from asrhmm.compiled import Cost, Index, inlined, routine
from asrhmm.graph.arrays import SYLLABLE_LABELS, Graph
from asrhmm.lm.ngram import Ngrams, advance, costs
from asrhmm.phonetics.phones import INITIALS

HOTWORD_LABELS = 2 * SYLLABLE_LABELS  # plus a word's number; replaces its last syllable's label
INITIAL_BITS = (1 << len(INITIALS)) - 1  # of a set of sounds; the others are finals
UNRESOLVED = np.iinfo(np.int32).min

STEP = np.dtype([("cost", "f4"), ("label", "u4"), ("target", "u4"), ("history", "i4")], align=True)
_ENTRY = np.dtype([("state", "i4"), ("history", "i4"), ("start", "i4"), ("end", "i4")], align=True)
TRIE_EDGE = np.dtype(
    [("syllable", "u4"), ("cost", "f4"), ("label", "u4"), ("history", "i4")], align=True
)


class Trie(NamedTuple):
    """Node 0 is the root, and node n owns the edges offsets[n]:offsets[n + 1], by syllable.

    Sounds are bit sets of initials and finals, which tell early that a token has left its word.
    """

    offsets: np.ndarray = np.zeros(2, np.int64)
    edges: np.ndarray = np.zeros(0, TRIE_EDGE)
    awaited_sounds: np.ndarray = np.zeros(0, np.int64)  # of each node's edges
    coming_sounds: np.ndarray = np.zeros(0, np.int64)  # of the syllables next after a graph state


class Rescorer(NamedTuple):
    """With no bonuses it is off, and the graph's own costs stand."""

    ngrams: Ngrams
    bonuses: np.ndarray  # taken off for each label
    hotwords: Trie


class StepCache(NamedTuple):
    entries: np.ndarray  # direct-mapped
    steps: np.ndarray
    used: np.ndarray  # (1,)
    scratch: np.ndarray


def step_cache(graph: Graph, rescorer: Rescorer, size: int) -> StepCache:
    """`size` is a power of two."""
    widest = int(np.diff(graph.label_offsets).max()) + len(rescorer.hotwords.edges)
    entries = np.full(size, -1, _ENTRY)
    steps = np.empty(8 * size + widest, STEP)
    return StepCache(entries, steps, np.zeros(1, np.int64), np.empty(widest, np.float32))


@inlined
def ranked_steps(
    graph: Graph, rescorer: Rescorer, cache: StepCache, state: Index, history: Index, width: Cost
) -> tuple[int, int]:
    """The range of `cache.steps`, cheapest first, that lie within `width` of the cheapest."""
    entry = cache.entries[(state * 40503 + history * 2654435761 >> 4) & len(cache.entries) - 1]
    if entry.state != state or entry.history != history:
        if cache.used[0] + len(cache.scratch) > len(cache.steps):
            cache.used[0] = 0
            for stale in range(len(cache.entries)):
                cache.entries[stale].state = -1
        entry.state, entry.history, entry.start = state, history, cache.used[0]
        cache.used[0] += _rank(
            graph, rescorer, cache.steps[entry.start :], cache.scratch, state, history, width
        )
        entry.end = cache.used[0]
    return entry.start, entry.end


@inlined
def next_history(rescorer: Rescorer, step: np.record, history: Index) -> Index:
    """Looked up only for the few steps that survive pruning."""
    if step.history == UNRESOLVED:
        step.history = advance(rescorer.ngrams, np.int64(history), np.int64(step.label))[1]
    return step.history


@inlined
def has_strayed(trie: Trie, state: Index, history: Index) -> bool:
    """Whether a token within a hotword can no longer complete its next syllable."""
    if history >= 0:
        return False
    shared = trie.awaited_sounds[-history] & trie.coming_sounds[state]
    return not (shared & INITIAL_BITS and shared & ~INITIAL_BITS)


@routine
def _rank(
    graph: Graph,
    rescorer: Rescorer,
    steps: np.ndarray,
    scratch: np.ndarray,
    state: Index,
    history: Index,
    width: Cost,
) -> Index:
    first, end = np.int64(graph.label_offsets[state]), np.int64(graph.label_offsets[state + 1])
    count = np.int64(0)
    if not len(rescorer.bonuses):
        for arc in range(first, end):
            label, target = graph.labels[arc], graph.label_targets[arc]
            count = _insert(
                steps, count, np.float32(np.inf), graph.label_costs[arc], label, target, history
            )
        return _drop_hopeless(steps, count, width)

    while first < end and graph.labels[first] == 0:  # back-off arcs leave the history as it is
        cost, target = graph.label_costs[first], graph.label_targets[first]
        count = _insert(steps, count, width, cost, graph.labels[first], target, history)
        first += 1
    bare = end
    while bare > first and graph.labels[bare - 1] >= SYLLABLE_LABELS:
        bare -= 1
    if history >= 0:
        costs(rescorer.ngrams, np.int64(history), graph.labels[first:bare], scratch)
        for arc in range(first, bare):
            label = graph.labels[arc]
            cost = graph.label_costs[arc] + scratch[arc - first] - rescorer.bonuses[label]
            count = _insert(steps, count, width, cost, label, graph.label_targets[arc], UNRESOLVED)
    node = max(-history, 0)
    edges = rescorer.hotwords.edges
    for arc in range(bare, end):
        label = graph.labels[arc]
        low, last = rescorer.hotwords.offsets[node], rescorer.hotwords.offsets[node + 1]
        high = last
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if edges[middle].syllable < label else (low, middle)
        while low < last and edges[low].syllable == label:
            edge, target = edges[low], graph.label_targets[arc]
            cost = graph.label_costs[arc] + edge.cost - rescorer.bonuses[label]
            count = _insert(steps, count, width, cost, edge.label, target, edge.history)
            low += 1
    while count and steps[count - 1].cost > steps[0].cost + width:
        count -= 1
    return count


@inlined
def _drop_hopeless(steps: np.ndarray, count: Index, width: Cost) -> Index:
    """With no histories, a step can lose only to a cheaper one that has its target."""
    kept = 0
    for index in range(count):
        step, rival = steps[index], 0
        while rival < kept and steps[rival].target != step.target:
            rival += 1
        if rival == kept or step.cost <= steps[rival].cost + width:
            steps[kept] = step
            kept += 1
    return kept


@inlined
def _insert(
    steps: np.ndarray,
    count: Index,
    width: Cost,
    cost: Cost,
    label: Index,
    target: Index,
    history: Index,
) -> Index:
    if count and cost > steps[0].cost + width:
        return count
    index = count
    while index and steps[index - 1].cost > cost:
        steps[index] = steps[index - 1]
        index -= 1
    step = steps[index]
    step.cost, step.label, step.target, step.history = cost, label, target, history
    return count + 1
