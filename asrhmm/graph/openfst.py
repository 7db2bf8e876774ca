"""Between pynini's transducers and flat arrays. An input label is its pdf plus one."""

import numpy as np

from asrhmm.compiled import vectorised
from asrhmm.errors import SetupError
from asrhmm.graph.arrays import EMITTING_ARC, Graph

try:
    import pynini
except ImportError:
    raise SetupError(
        "compiling a graph needs pynini: install it with `conda install -c conda-forge pynini`"
    ) from None

__all__ = ["flatten", "pynini", "unflatten"]


def flatten(fst: pynini.Fst) -> Graph:
    """An arc with both a pdf and a label becomes two arcs."""
    # pynini has no bulk access to arcs. Its serialised form ends with the states in order, each a
    # final weight, a 64-bit arc count, and arcs of (input, output, weight, target).
    count, arc_count = fst.num_states(), sum(map(fst.num_arcs, fst.states()))
    body = fst.write_to_string()[-4 * (3 * count + 4 * arc_count) :]
    words = np.frombuffer(body, "<i4").copy()
    state_at, arc_at, sources = _locate(words, count, arc_count)
    number = np.arange(count)
    number[[0, fst.start()]] = fst.start(), 0
    final_costs = words.view("<f4")[state_at][number]
    sources, targets = number[sources], number[words[arc_at + 3]]
    pdfs, labels, costs = words[arc_at] - 1, words[arc_at + 1], words.view("<f4")[arc_at + 2]

    emits, writes = pdfs >= 0, (pdfs < 0) | (labels > 0)
    halfway = count + np.cumsum(emits & writes) - 1
    final_costs = np.append(final_costs, np.full((emits & writes).sum(), np.inf, np.float32))
    states = np.arange(len(final_costs) + 1)

    order = np.flatnonzero(emits)[np.argsort(sources[emits], kind="stable")]
    emitting = np.empty(len(order), EMITTING_ARC)
    emitting["pdf"], emitting["cost"] = pdfs[order], costs[order]
    emitting["target"] = np.where(writes, halfway, targets)[order]
    emitting_offsets = np.searchsorted(sources[order], states).astype(np.uint32)

    sources = np.where(emits, halfway, sources)
    order = np.flatnonzero(writes)[np.lexsort((labels[writes], sources[writes]))]
    return Graph(
        final_costs,
        emitting_offsets,
        emitting,
        np.searchsorted(sources[order], states).astype(np.uint32),
        labels[order].astype(np.uint32),
        targets[order].astype(np.uint32),
        np.where(emits, 0, costs)[order].astype(np.float32),
    )


def unflatten(graph: Graph) -> pynini.Fst:
    fst = pynini.Fst()
    fst.add_states(len(graph.final_costs))
    fst.set_start(0)
    for state, final_cost in enumerate(graph.final_costs.tolist()):
        fst.set_final(state, final_cost)
        start, end = graph.emitting_offsets[state : state + 2]
        for pdf, target, cost in graph.emitting[start:end].tolist():
            fst.add_arc(state, pynini.Arc(pdf + 1, 0, cost, target))
        for arc in range(*graph.label_offsets[state : state + 2]):
            label, cost = graph.labels[arc], graph.label_costs[arc]
            fst.add_arc(state, pynini.Arc(0, label, float(cost), graph.label_targets[arc]))
    return fst


@vectorised
def _locate(words: np.ndarray, states: int, arcs: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each state and each arc begins, and each arc's state."""
    state_at = np.empty(states, np.int64)
    arc_at, sources = np.empty(arcs, np.int64), np.empty(arcs, np.int64)
    position = arc = 0
    for state in range(states):
        state_at[state] = position
        position += 3
        for _ in range(words[position - 2]):
            arc_at[arc], sources[arc] = position, state
            position, arc = position + 4, arc + 1
    return state_at, arc_at, sources
