"""A user's grammar as a decoding graph, compiled once and cached."""

import contextlib
import hashlib
from typing import TYPE_CHECKING, NamedTuple

from asrhmm import runtime, storage
from asrhmm.errors import InputError, ModelError
from asrhmm.grammar.grammar import Grammar
from asrhmm.grammar.slots import FIRST_MARKER
from asrhmm.graph.arrays import Graph
from asrhmm.phonetics.lexicon import Pronunciations
from asrhmm.phonetics.phones import TONES
from asrhmm.phonetics.syllabary import spelling_of
from asrhmm.recognize.model import Model

if TYPE_CHECKING:
    from asrhmm.graph.compiler import Stages

CHARACTER_COST = 1.0  # or a repeating rule would match every noise with another word
_RAREST_PRONUNCIATION = 6.0


class GrammarGraph(NamedTuple):
    graph: Graph
    markers: tuple[str, ...]


def cached_grammar_graph(model: Model, grammar: Grammar) -> GrammarGraph:
    """Kept in the user's cache folder, where that can be written."""
    key = hashlib.sha256(repr((grammar.fingerprint, model.sources, model.tuning.graph)).encode())
    folder = runtime.user_cache() / "asrhmm" / "grammars" / key.hexdigest()[:32]
    with contextlib.suppress(ModelError, OSError):
        part = storage.load(folder, "grammar graph")
        return GrammarGraph(Graph(**part.arrays), tuple(part.settings["markers"]))
    compiled = grammar_graph(model, grammar)
    with contextlib.suppress(ModelError, OSError):
        storage.save(folder, "grammar graph", compiled.graph._asdict(), markers=compiled.markers)
    return compiled


def grammar_graph(model: Model, grammar: Grammar) -> GrammarGraph:
    """Compile it for this model's phone HMMs."""
    from asrhmm.graph.openfst import flatten

    return GrammarGraph(flatten(grammar_stages(model, grammar).HCLG), grammar.markers)


def grammar_stages(model: Model, grammar: Grammar) -> "Stages":
    """Its transducers, from G to HCLG."""
    from asrhmm.graph.compiler import compile_graph

    fst = grammar.fst
    labels = {arc.ilabel for state in fst.states() for arc in fst.arcs(state)}
    markers = {label for label in labels if label >= FIRST_MARKER}
    lexicon = {
        label: _pronunciations(model, chr(label), grammar) for label in sorted(labels - markers)
    }
    topology, scale = model.acoustic.topology, model.tuning.graph.acoustic_scale
    # Someone is waiting, and a grammar's search visits too few states to gain from fewer.
    return compile_graph(fst, lexicon, topology, scale, markers=sorted(markers), minimise=False)


def _pronunciations(model: Model, character: str, grammar: Grammar) -> Pronunciations:
    """At any tag in a word. The phrase settles a polyphone, so rare pronunciations cost little."""
    if spelling := spelling_of(character):
        return {(spelling + tone,): CHARACTER_COST for tone in TONES}
    pronunciations: Pronunciations = {}
    for bmes_tag in range(len(model.text.bmes_tags)):
        symbol = model.text.symbol(character, bmes_tag)
        for way, cost in model.lexicon.pronunciations(character, symbol).items():
            if cost < pronunciations.get(way, _RAREST_PRONUNCIATION):
                pronunciations[way] = cost
    if not pronunciations:
        raise InputError(f"{grammar.name}: the model has no pronunciation for {character!r}")
    return {way: CHARACTER_COST + cost / 2 for way, cost in pronunciations.items()}
