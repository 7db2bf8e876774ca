"""The HMM of one known transcript: its syllables in order, with optional silence between them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from asrhmm.acoustic.topology import Topology
from asrhmm.hmm.sparse import SparseHmm, sparse_hmm
from asrhmm.phonetics.phones import SILENCE

# A syllable's phones come in two copies, since their neighbour may be a syllable or a pause.
PAUSE, INITIAL_AFTER_PAUSE, INITIAL, GAP, FINAL, FINAL_BEFORE_PAUSE = range(UNITS := 6)
_NEXT = UNITS
_LINKS = (
    (PAUSE, PAUSE),
    (PAUSE, INITIAL_AFTER_PAUSE),
    (INITIAL_AFTER_PAUSE, FINAL),
    (INITIAL_AFTER_PAUSE, FINAL_BEFORE_PAUSE),
    (INITIAL, FINAL),
    (INITIAL, FINAL_BEFORE_PAUSE),
    (FINAL, _NEXT + INITIAL),
    (FINAL_BEFORE_PAUSE, _NEXT + PAUSE),
)
_GAP_LINKS = ((INITIAL_AFTER_PAUSE, GAP), (INITIAL, GAP), (GAP, FINAL), (GAP, FINAL_BEFORE_PAUSE))


@dataclass(frozen=True)
class TranscriptHmm:
    """State s belongs to unit s // topology.states, and unit u to syllable u // UNITS."""

    hmm: SparseHmm
    pdfs: np.ndarray  # the pdf of each column that `hmm` emits by
    contexts: np.ndarray  # (states, 4), as Topology.pdfs takes them

    @classmethod
    def build(cls, topology: Topology, syllables: np.ndarray) -> Self:
        """`syllables` has a row (initial, final) for each syllable."""
        phones = _unit_phones(syllables)
        size = topology.states
        positions = np.tile(np.arange(size), len(phones))
        contexts = np.column_stack([phones.repeat(size, axis=0), positions])
        state_pdfs = topology.pdfs(contexts)
        pdfs, columns = np.unique(state_pdfs, return_inverse=True)

        pattern = np.array(_LINKS + _GAP_LINKS * topology.blank_inside_syllables)
        links = (UNITS * np.arange(len(syllables) + 1)[:, None, None] + pattern).reshape(-1, 2)
        links = links[links.max(axis=1) < len(phones)]
        states = np.arange(len(contexts))
        inner = states[positions < size - 1]
        leaving = np.concatenate([inner, links[:, 0] * size + size - 1])
        entered = np.concatenate([inner + 1, links[:, 1] * size])
        costs = [topology.stay_costs[state_pdfs], topology.leave_costs[state_pdfs[leaving]]]

        starts, ends = np.full((2, len(states)), -np.inf)
        starts[: (INITIAL_AFTER_PAUSE + 1) * size : size] = 0
        ends[::-1][: 2 * size : size] = 0  # the closing pause, or the final before it
        sources, targets = np.concatenate([states, leaving]), np.concatenate([states, entered])
        hmm = sparse_hmm(columns, starts, ends, sources, targets, -np.concatenate(costs))
        return cls(hmm, pdfs, contexts)


def _unit_phones(syllables: np.ndarray) -> np.ndarray:
    """Rows (left, phone, right) for the units of every syllable, then for a closing pause."""
    initials, finals = syllables.T
    phones = np.full((len(syllables) + 1, UNITS, 3), SILENCE)
    body = phones[:-1]
    body[:, [INITIAL_AFTER_PAUSE, INITIAL], 1:] = syllables[:, None]
    body[:, [FINAL, FINAL_BEFORE_PAUSE], :2] = syllables[:, None]
    body[1:, INITIAL, 0] = finals[:-1]
    body[:-1, FINAL, 2] = initials[1:]
    return phones.reshape(-1, 3)[: UNITS * len(syllables) + 1]
