"""A decoding graph as flat arrays. Reading one needs no pynini.

An arc either consumes a frame, scored by a pdf, or writes a label; never both. In a dictation graph
a label is a symbol of the text model, or SYLLABLE_LABELS + `syllable_number` for the bare syllables
from which hotwords are spelled. Label 0 writes nothing.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrhmm import storage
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


class StoredGraph(NamedTuple):
    graph: Graph
    lookahead: np.ndarray  # the cost that G gives each label, wherever determinising has moved it
    sources: list[int]  # checksums of the parts that it was compiled from

    @classmethod
    def load(cls, folder: Path) -> "StoredGraph":
        part = storage.load(folder, "graph")
        lookahead = part.arrays.pop("lookahead")
        return cls(Graph(**part.arrays), lookahead, part.settings["sources"])

    def save(self, folder: Path) -> None:
        arrays = self.graph._asdict() | {"lookahead": self.lookahead}
        storage.save(folder, "graph", arrays, sources=self.sources)


def syllable_number(syllable: str) -> int:
    initial, final = syllable_phones(syllable)
    return initial * len(PHONES) + final
