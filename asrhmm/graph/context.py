"""H∘C: from pdfs to phones, for any phone topology.

A phone is written before its sound, so that composition never wanders down a path that the lexicon
will refuse. HEARD is written once a syllable is over, but for the states that depend on the next
one, and there the lexicon puts the character. That is late enough for the sound to be judged before
the language model is asked about each homophone, and early enough that it is asked once, not once
for each right context.
"""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from asrhmm.acoustic.topology import Topology
from asrhmm.graph.openfst import pynini
from asrhmm.phonetics.phones import PHONES, SILENCE

HEARD = len(PHONES)
PAUSED = HEARD + 1  # silence may write it, for punctuation to read
PHONE_NAMES = ("<eps>", *PHONES[1:], "#heard", "#paused")  # of the labels between C and L


def phone_transducer(
    topology: Topology, syllables: Iterable[tuple[int, int]], scale: float
) -> pynini.Fst:
    """`syllables` are pairs (initial, final), and `scale` weighs the HMMs' transitions."""
    return _TransducerBuilder(topology, sorted(set(syllables)), scale).fst


class _TransducerBuilder:
    """States are named by what lies ahead of them, so contexts that sound alike share them."""

    def __init__(self, topology: Topology, syllables: list[tuple[int, int]], scale: float) -> None:
        self.fst = pynini.Fst()
        self._topology, self._scale = topology, scale
        self._states: dict[Hashable, int] = {}
        self._onsets: dict[tuple[int, int], int] = {}
        self._finals: dict[int, list[int]] = {}
        for initial, final in syllables:
            self._finals.setdefault(initial, []).append(final)
        self._silence = topology.silence_pdfs.tolist()
        self._early = max(topology.states - 1, 1)  # states of a final that come before HEARD

        ready, self._pause = self.fst.add_state(), self.fst.add_state()
        self.fst.set_start(ready).set_final(self._pause)
        self._link(ready, self._pause)
        for initial in self._finals:
            self._link(ready, self._onset(SILENCE, initial), initial)
        paused = self._path(self._pause, self._silence)
        self._link(paused, ready)
        self._link(paused, ready, PAUSED)
        for initial, final in syllables:
            self._add_final(initial, final)

    def _onset(self, left: int, initial: int) -> int:
        """The state from which every syllable with this initial begins, after phone `left`."""
        if (left, initial) not in self._onsets:
            finals = self._finals[initial]
            pdfs = self._topology.phone_pdfs(left, initial, np.array(finals))
            onset, is_new = self._named((initial, pdfs.tobytes()))
            self._onsets[left, initial] = onset
            for final, own in zip(finals, pdfs.tolist(), strict=True) if is_new else ():
                end, target = self._path(onset, own), self._named(("final", initial, final))[0]
                self._link(end, target, final)
                if self._topology.blank_inside_syllables:
                    self._link(self._path(end, self._silence), target, final)
        return self._onsets[left, initial]

    def _add_final(self, initial: int, final: int) -> None:
        rights = [SILENCE, *self._finals]
        pdfs = self._topology.phone_pdfs(initial, final, np.array(rights))
        targets = (self._pause, *(self._onset(final, right) for right in self._finals))
        tails = pdfs[:, self._early :]
        heard, is_new = self._named((tails.tobytes(), targets))
        start = self._named(("final", initial, final))[0]
        self._link(self._path(start, pdfs[0, : self._early].tolist()), heard, HEARD)
        for right, tail, target in (
            zip(rights, tails.tolist(), targets, strict=True) if is_new else ()
        ):
            before, is_new = self._named(("tail", *tail, target))
            self._link(heard, before, right)
            if is_new:
                self._link(self._path(before, tail), target)

    def _path(self, state: int, pdfs: Sequence[int]) -> int:
        """Pass through an HMM state for each pdf, sharing the prefixes already there."""
        for pdf in pdfs:
            target, is_new = self._named((state, pdf))
            if is_new:
                # A state is left as often as it is entered, so leaving is paid for on entry.
                leave, stay = self._topology.leave_costs[pdf], self._topology.stay_costs[pdf]
                self.fst.add_arc(state, pynini.Arc(pdf + 1, 0, self._scale * float(leave), target))
                self.fst.add_arc(target, pynini.Arc(pdf + 1, 0, self._scale * float(stay), target))
            state = target
        return state

    def _named(self, name: Hashable) -> tuple[int, bool]:
        is_new = name not in self._states
        if is_new:
            self._states[name] = self.fst.add_state()
        return self._states[name], is_new

    def _link(self, source: int, target: int, label: int = 0) -> None:
        self.fst.add_arc(source, pynini.Arc(0, label, 0, target))
