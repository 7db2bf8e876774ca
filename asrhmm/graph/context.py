"""H∘C: from pdfs to syllables, for any phone topology.

A syllable is written as soon as its states that do not depend on the next one are over. That is
late enough for its sound to have been judged before the language model is asked about each of its
homophones, and early enough that they are asked once, not once for each right context.
"""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from asrhmm.acoustic.phones import PHONES, SILENCE
from asrhmm.acoustic.topology import Topology
from asrhmm.graph.openfst import pynini

PAUSE = len(PHONES) ** 2  # a pseudo-syllable that silence may write, for punctuation to read


def syllable_transducer(topology: Topology, syllables: Iterable[int], scale: float) -> pynini.Fst:
    """`syllables` are numbered by `syllable_number`; `scale` weighs the HMMs' transitions."""
    return _Builder(topology, np.array(sorted(set(syllables) - {PAUSE})), scale).fst


class _Builder:
    """States are named by what lies ahead of them, so contexts that sound alike share them."""

    def __init__(self, topology: Topology, syllables: np.ndarray, scale: float) -> None:
        self.fst = pynini.Fst()
        self._topology, self._scale = topology, scale
        self._states: dict[Hashable, int] = {}
        self._onsets: dict[tuple[int, int], int] = {}
        initials, finals = np.divmod(syllables, len(PHONES))
        self._finals = {
            int(initial): finals[initials == initial] for initial in np.unique(initials)
        }
        self._early = max(topology.states - 1, 1)  # states of a final that come before its label

        ready, self._pause = self.fst.add_state(), self.fst.add_state()
        self.fst.set_start(ready).set_final(self._pause)
        self._link(ready, self._pause)
        for initial in self._finals:
            self._link(ready, self._onset(SILENCE, initial))
        paused = self._path(self._pause, topology.silence_pdfs.tolist())
        self._link(paused, ready)
        self._link(paused, ready, PAUSE)
        for initial, final in zip(initials.tolist(), finals.tolist(), strict=True):
            self._add_final(initial, final)

    def _onset(self, left: int, initial: int) -> int:
        """The state from which every syllable with this initial begins, after phone `left`."""
        if (left, initial) not in self._onsets:
            finals = self._finals[initial]
            pdfs = self._topology.phone_pdfs(left, initial, finals)
            onset, is_new = self._named((initial, pdfs.tobytes()))
            self._onsets[left, initial] = onset
            if is_new:
                entries = self._topology.phone_pdfs(initial, finals, SILENCE)[:, 0].tolist()
                for final, own, entry in zip(finals.tolist(), pdfs.tolist(), entries, strict=True):
                    target = self._named(("final", initial, final))[0]
                    self._enter(end := self._path(onset, own), entry, target)
                    if self._topology.blank_inside_syllables:
                        blank = self._path(end, self._topology.silence_pdfs.tolist())
                        self._enter(blank, entry, target)
        return self._onsets[left, initial]

    def _add_final(self, initial: int, final: int) -> None:
        pdfs = self._topology.phone_pdfs(initial, final, np.array([SILENCE, *self._finals]))
        first, *rest = pdfs[0, : self._early].tolist()
        state = self._named(("final", initial, final))[0]
        self._loop(state, first)
        targets = (self._pause, *(self._onset(final, following) for following in self._finals))
        tails = pdfs[:, self._early :]
        written, is_new = self._named((tails.tobytes(), targets))
        self._link(self._path(state, rest), written, initial * len(PHONES) + final)
        if is_new:
            for tail, target in zip(tails.tolist(), targets, strict=True):
                self._link(self._path(written, tail), target)

    def _path(self, state: int, pdfs: Sequence[int]) -> int:
        """Pass through an HMM state for each pdf, sharing the prefixes already there."""
        for pdf in pdfs:
            target, is_new = self._named((state, pdf))
            if is_new:
                self._enter(state, pdf, target)
                self._loop(target, pdf)
            state = target
        return state

    def _named(self, name: Hashable) -> tuple[int, bool]:
        is_new = name not in self._states
        if is_new:
            self._states[name] = self.fst.add_state()
        return self._states[name], is_new

    def _enter(self, source: int, pdf: int, target: int) -> None:
        # A state is left as often as it is entered, so the cost of leaving is paid on entry.
        cost = self._scale * float(self._topology.leave_costs[pdf])
        self.fst.add_arc(source, pynini.Arc(pdf + 1, 0, cost, target))

    def _loop(self, state: int, pdf: int) -> None:
        cost = self._scale * float(self._topology.stay_costs[pdf])
        self.fst.add_arc(state, pynini.Arc(pdf + 1, 0, cost, state))

    def _link(self, source: int, target: int, label: int = 0) -> None:
        self.fst.add_arc(source, pynini.Arc(0, label, 0, target))
