"""A user's grammar as a decoding graph, compiled once and cached."""

import contextlib
import hashlib
from typing import NamedTuple

from asrhmm import runtime, storage
from asrhmm.acoustic.phones import TONES
from asrhmm.decoder.model import Model
from asrhmm.errors import InputError, ModelError
from asrhmm.graph.arrays import Graph
from asrhmm.graph.grammar import Grammar
from asrhmm.graph.lexicon import Pronunciations
from asrhmm.graph.slots import FIRST_MARKER
from asrhmm.phonetics.syllabary import spelling_of

CHARACTER_COST = 1.0  # or a repeating rule would match every noise with another word
_UNLIKELIEST_READING = 6.0


class GrammarGraph(NamedTuple):
    graph: Graph
    markers: tuple[str, ...]


def cached_grammar_graph(model: Model, grammar: Grammar) -> GrammarGraph:
    """Kept in the user's cache folder, where that can be written."""
    key = hashlib.sha256(repr((grammar.fingerprint, model.sources, model.tuning)).encode())
    folder = runtime.user_cache() / "asrhmm" / "grammars" / key.hexdigest()[:32]
    with contextlib.suppress(ModelError, OSError):
        part = storage.load(folder, "grammar graph")
        return GrammarGraph(Graph(**part.arrays), tuple(part.settings["markers"]))
    compiled = grammar_graph(model, grammar)
    with contextlib.suppress(ModelError, OSError):
        storage.save(folder, "grammar graph", compiled.graph._asdict(), markers=compiled.markers)
    return compiled


def grammar_graph(model: Model, grammar: Grammar) -> GrammarGraph:
    from asrhmm.graph.compiler import compile_graph
    from asrhmm.graph.openfst import flatten

    fst = grammar.fst
    labels = {arc.ilabel for state in fst.states() for arc in fst.arcs(state)}
    markers = {label for label in labels if label >= FIRST_MARKER}
    lexicon = {label: _readings(model, chr(label), grammar) for label in sorted(labels - markers)}
    topology, scale = model.acoustic.topology, model.tuning.acoustic_scale
    # Someone is waiting, and a grammar's search visits too few states to gain from fewer.
    stages = compile_graph(fst, lexicon, topology, scale, markers=sorted(markers), minimise=False)
    return GrammarGraph(flatten(stages.HCLG), grammar.markers)


def _readings(model: Model, character: str, grammar: Grammar) -> Pronunciations:
    """At any place in a word. The phrase settles a polyphone, so rare readings cost little."""
    if spelling := spelling_of(character):
        return {(spelling + tone,): CHARACTER_COST for tone in TONES}
    readings: Pronunciations = {}
    for place in range(len(model.text.places)):
        for way, cost in model.readings(character, model.text.symbol(character, place)).items():
            if cost < readings.get(way, _UNLIKELIEST_READING):
                readings[way] = cost
    if not readings:
        raise InputError(f"{grammar.name}: the model has no reading for {character!r}")
    return {way: CHARACTER_COST + cost / 2 for way, cost in readings.items()}
