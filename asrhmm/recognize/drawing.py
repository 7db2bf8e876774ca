"""A small grammar's transducers, as Graphviz source."""

import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from asrhmm.errors import InputError
from asrhmm.grammar.grammar import GrammarSource, read_grammar
from asrhmm.grammar.slots import FIRST_MARKER, WORD_END
from asrhmm.phonetics.phones import PHONES
from asrhmm.phonetics.syllabary import spelling_of
from asrhmm.recognize.grammar_graphs import grammar_stages
from asrhmm.recognize.model import Model

MAX_ARCS = 2000  # Graphviz takes minutes to lay out more, and nobody could read them
_SIDES = {
    "G": ("words", "words"),
    "L": ("phones", "words"),
    "LG": ("phones", "words"),
    "HC": ("pdfs", "phones"),
    "HCLG": ("pdfs", "words"),
}


def draw_wfst(
    grammar: GrammarSource, stage: str = "LG", model: str | os.PathLike[str] = "hybrid"
) -> str:
    """One stage of a grammar's decoding graph in the DOT language, for Graphviz to draw.

    An arc is labelled input:output/cost. It needs pynini.

    Args:
        grammar: A JSGF file, a bundled grammar's name, or a list of phrases or sentences.
        stage: "G" accepts characters, "L" and "LG" map phones to characters, "HC" maps pdfs to
            phones, and "HCLG" maps pdfs to characters.
        model: Whose lexicon and phone HMMs to use.

    >>> 'label = "#heard:你/1"' in asrhmm.draw_wfst(["你好"], "LG")
    True
    """
    from asrhmm.graph.context import PHONE_NAMES
    from asrhmm.graph.openfst import pynini

    if stage not in _SIDES:
        raise InputError(f"the stage must be one of {', '.join(_SIDES)}, not {stage!r}")
    loaded, parsed = Model.load(model), read_grammar(grammar)
    fst = getattr(grammar_stages(loaded, parsed), stage)
    if (count := sum(map(fst.num_arcs, fst.states()))) > MAX_ARCS:
        raise InputError(f"{parsed.name}: {stage} has {count:,} arcs; {MAX_ARCS:,} can be drawn")
    is_monophone = loaded.acoustic.topology.states == 1
    names: dict[str, Callable[[int], str]] = {
        "words": lambda label: _word_name(label, parsed.markers),
        "phones": PHONE_NAMES.__getitem__,
        "pdfs": lambda label: PHONES[label - 1] if is_monophone else f"pdf{label - 1}",
    }
    arcs = [(arc.ilabel, arc.olabel) for state in fst.states() for arc in fst.arcs(state)]
    tables = []
    for side, labels in zip(_SIDES[stage], zip(*arcs, strict=True), strict=True):
        tables.append(table := pynini.SymbolTable())
        for label in sorted({0, *labels}):
            table.add_symbol(names[side](label) if label else "ε", label)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "graph.dot"
        fst.draw(str(path), *tables, acceptor=stage == "G", portrait=True, precision=3, width=100)
        return path.read_text("utf-8")


def _word_name(label: int, markers: Sequence[str]) -> str:
    """A character, an English word's syllable in brackets, or a marker after #."""
    if label < FIRST_MARKER:
        return f"[{spelling}]" if (spelling := spelling_of(chr(label))) else chr(label)
    marker = markers[label - FIRST_MARKER]
    return f"#word{marker}".strip() if marker[0] == WORD_END else f"#{marker}"
