"""Phone HMMs as data: how many states a phone has, and which pdf each uses in each context.

HMMs run left to right, each state with a self-loop. A decision tree ties the states. Only the last
of several states of a final may ask about the next syllable, so the syllable is known, and the
language model can be applied, before that state is entered.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from asrhmm.phonetics.phones import INITIALS, PHONE_IDS, PHONES, SILENCE

LEFT, CENTRE, RIGHT, POSITION = range(4)  # the columns of a context


@dataclass(frozen=True)
class Topology:
    """A tree node is an index into `splits`, or ~pdf for a leaf."""

    roots: np.ndarray  # (phones, states a phone)
    splits: np.ndarray  # (nodes, 4): context column, question, node for yes, node for no
    questions: np.ndarray  # (questions, phones), true for the phones that answer yes
    stay_costs: np.ndarray  # (pdfs,), -ln P(self-loop)
    leave_costs: np.ndarray
    blank_inside_syllables: bool = False  # silence may also part an initial from its final

    @classmethod
    def one_state_with_blank(cls) -> Self:
        """The topology of an encoder trained by CTC: a pdf for each phone, and free transitions."""
        free = np.zeros(len(PHONES), np.float32)
        roots = ~np.arange(len(PHONES))[:, None]
        return cls(roots, np.zeros((0, 4), int), np.zeros((0, len(PHONES)), bool), free, free, True)

    @property
    def states(self) -> int:
        return self.roots.shape[1]

    @property
    def silence_pdfs(self) -> np.ndarray:
        return ~self.roots[SILENCE]

    @cached_property
    def onsets(self) -> np.ndarray:
        """True for the pdfs with which a syllable can begin."""
        onsets = np.zeros(len(self.stay_costs), bool)
        nodes = self.roots[[PHONE_IDS[initial] for initial in INITIALS], 0]
        while len(nodes):
            onsets[~nodes[nodes < 0]] = True
            nodes = self.splits[nodes[nodes >= 0], 2:].ravel()
        return onsets

    def pdfs(self, contexts: np.ndarray) -> np.ndarray:
        """The pdf of each row (left phone, phone, right phone, position of the state)."""
        nodes = self.roots[contexts[:, CENTRE], contexts[:, POSITION]].astype(np.int64)
        asking = np.flatnonzero(nodes >= 0)
        while len(asking):
            column, question, yes, no = self.splits[nodes[asking]].T
            nodes[asking] = np.where(self.questions[question, contexts[asking, column]], yes, no)
            asking = asking[nodes[asking] >= 0]
        return ~nodes

    def phone_pdfs(
        self, left: np.ndarray | int, phone: np.ndarray | int, right: np.ndarray | int
    ) -> np.ndarray:
        """The pdfs of whole phones. The arguments broadcast, and the states are a new last axis."""
        phones = [np.asarray(side)[..., None] for side in (left, phone, right)]
        contexts = np.stack(np.broadcast_arrays(*phones, np.arange(self.states)), axis=-1)
        return self.pdfs(contexts.reshape(-1, 4)).reshape(contexts.shape[:-1])
