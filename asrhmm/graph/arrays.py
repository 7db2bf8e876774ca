"""A decoding graph as flat arrays. Reading one needs no pynini.

An arc either consumes a frame, scored by a pdf, or writes a label; never both. In a dictation graph
a label is a symbol of the text model, or SYLLABLE_LABELS + `syllable_number` for the bare syllables
from which hotwords are spelled. Label 0 writes nothing, as on a back-off arc.
"""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from asrhmm import storage
from asrhmm.errors import ModelError
from asrhmm.graph.inputs import GraphInputs
from asrhmm.phonetics.phones import PHONES, syllable_phones

SYLLABLE_LABELS = 1 << 16
EMITTING_ARC = np.dtype([("pdf", "<u4"), ("target", "<u4"), ("cost", "<f4")], align=True)


class Graph(NamedTuple):
    """State 0 is the start. State s owns the arcs offsets[s]:offsets[s + 1] of each kind."""

    final_costs: np.ndarray
    emitting_offsets: np.ndarray
    emitting: np.ndarray
    label_offsets: np.ndarray
    labels: np.ndarray  # ascending within a state
    label_targets: np.ndarray
    label_costs: np.ndarray


@dataclass(frozen=True, eq=False)
class DictationGraph:
    """H∘C∘L∘G for any Mandarin, and what a search needs to exchange G's costs for others."""

    hclg: Graph
    g_costs: np.ndarray  # G's for each label arc, part of which the arcs before it have charged
    free_costs: np.ndarray  # for each label: see `free_speech`

    @cached_property
    def less_g(self) -> Graph:
        """Each label arc returns G's cost, for the search to charge the full model's instead."""
        return self.hclg._replace(label_costs=self.hclg.label_costs - self.g_costs)

    @cached_property
    def free_speech(self) -> Graph:
        """With the mild `free_costs` in place of G's: what a grammar's phrase is judged against.

        Histories then make no difference, so each arc goes straight on through any back-off arcs.
        """
        graph = self.less_g
        costs, targets = (
            graph.label_costs + self.free_costs[graph.labels],
            graph.label_targets.copy(),
        )
        backoffs = np.flatnonzero(graph.labels == 0)
        backoff_of = np.full(len(graph.final_costs), -1)
        backoff_of[np.searchsorted(graph.label_offsets, backoffs, "right") - 1] = backoffs
        while len(arcs := np.flatnonzero(backoff_of[targets] >= 0)):
            onward = backoff_of[targets[arcs]]
            costs[arcs] += graph.label_costs[onward]
            targets[arcs] = graph.label_targets[onward]
        return graph._replace(label_costs=costs, label_targets=targets)

    @classmethod
    def load(cls, folder: Path, sources: list[int], inputs: GraphInputs) -> Self:
        """Refuse a graph that was compiled from other parts, or with other settings."""
        part = storage.load(folder, "graph")
        wanted = json.loads(json.dumps(asdict(inputs)))
        # Release 0.1.0 recorded no settings, and its G held the `free_costs` and nothing else.
        recorded = part.settings.get("inputs", {"order": 1})
        changed = [name for name, value in recorded.items() if wanted.get(name) != value]
        if changed or part.settings["sources"] != sources:
            cause = f"with another {' and '.join(changed)}" if changed else "from other parts"
            raise ModelError(
                f"{folder.parent}: the graph was compiled {cause};"
                " run `asrhmm train graph` on this directory"
            )
        hclg = Graph(*(part.arrays[name] for name in Graph._fields))
        free_costs = part.arrays["lookahead"]
        return cls(hclg, part.arrays.get("g_costs", free_costs[hclg.labels]), free_costs)

    def save(self, folder: Path, sources: list[int], inputs: GraphInputs) -> None:
        """`sources` are checksums of the parts that it was compiled from."""
        arrays = self.hclg._asdict() | {"g_costs": self.g_costs, "lookahead": self.free_costs}
        storage.save(folder, "graph", arrays, sources=sources, inputs=asdict(inputs))


def syllable_number(syllable: str) -> int:
    initial, final = syllable_phones(syllable)
    return initial * len(PHONES) + final
