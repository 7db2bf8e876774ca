"""What a user expects to be said: a JSGF grammar, or a list of phrases.

Reading a grammar is cheap and gives its fingerprint, under which its graph can be cached. Only
`fst` and `markers` do the work of compiling, and only `fst` needs pynini.
"""

import hashlib
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from asrhmm.errors import InputError
from asrhmm.grammar import rules
from asrhmm.grammar.acceptor import START, Acceptor, unfold
from asrhmm.grammar.slots import FIRST_MARKER

if TYPE_CHECKING:
    from asrhmm.graph.openfst import pynini

GrammarSource = str | os.PathLike[str] | Sequence[str] | rules.WordLoop

_VERSION = 2  # raise it when the same text compiles differently, to retire cached graphs


class Grammar:
    def __init__(self, modules: list[rules.Module]) -> None:
        self._main, self.name = modules[0], modules[0].source
        texts = repr([_VERSION, *(module.text for module in modules)])
        self.fingerprint = hashlib.sha256(texts.encode()).hexdigest()

    @cached_property
    def fst(self) -> "pynini.Fst":
        """An epsilon-free acceptor, weighted in nats and not always deterministic.

        Its labels are the code points of simplified characters and of A to Z, and the markers of
        grammar/slots.py. No cycle is made of markers alone.
        """
        from asrhmm.graph.openfst import pynini

        fst, acceptor = pynini.Fst(), self._acceptor
        fst.add_states(len(acceptor.arcs))
        fst.set_start(START)
        for state, arcs in enumerate(acceptor.arcs):
            for label, cost, target in dict.fromkeys(arcs):
                fst.add_arc(state, pynini.Arc(label, label, cost, target))
        for state, cost in acceptor.final_costs.items():
            fst.set_final(state, cost)
        fst.connect()
        if not any(arc.ilabel < FIRST_MARKER for s in fst.states() for arc in fst.arcs(s)):
            raise InputError(f"{self.name}: allows nothing to be said")
        return fst.arcsort()

    @property
    def markers(self) -> tuple[str, ...]:
        """What the labels from FIRST_MARKER up stand for; `slots.interpret` needs them."""
        return self._acceptor.markers

    @cached_property
    def _acceptor(self) -> Acceptor:
        return unfold(self._main)


def read_grammar(source: GrammarSource) -> Grammar:
    """A file, or else a bundled grammar's name. Any other sequence is of literal phrases."""
    if isinstance(source, rules.WordLoop):
        return Grammar([source.module("phrase list")])
    if not isinstance(source, str | os.PathLike):
        return Grammar([rules.checked_phrases(source, "phrase list")])
    path, bundled = Path(source), rules.bundled()
    if not path.exists() or path.is_dir():
        if str(source) not in bundled:
            raise InputError(f"{source}: no such file, nor one of {', '.join(bundled)}")
        path = bundled[str(source)]
    return Grammar(rules.load(path))
