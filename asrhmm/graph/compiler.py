"""The one graph compiler: H∘C∘L∘G, determinised and minimised.

For dictation G is the smallest useful form of the text model: which tags may follow which, and
each symbol's cost with no history. It has no back-off arcs to undercut it, and it keeps the graph
within the processor's cache. The search adds the rest of the language model as it goes.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from asrhmm.acoustic.topology import Topology
from asrhmm.graph.arrays import SYLLABLE_LABELS, syllable_number
from asrhmm.graph.context import HEARD, PAUSED, phone_transducer
from asrhmm.graph.openfst import pynini
from asrhmm.lm.ngram import costs
from asrhmm.phonetics.lexicon import Pronunciations, ToneVariants
from asrhmm.phonetics.phones import PHONES, TONES, syllable_phones
from asrhmm.text.model import TextModel
from asrhmm.text.normalize.spoken import MARKS

# In context a character costs far less than it does alone. Paths that have met the full model
# and paths that have yet to must compete on equal terms.
LOOKAHEAD_WEIGHT = 0.35


class Stages(NamedTuple):
    G: pynini.Fst
    L: pynini.Fst
    LG: pynini.Fst
    HC: pynini.Fst
    HCLG: pynini.Fst


def compile_graph(
    grammar: pynini.Fst,
    lexicon: Mapping[int, Pronunciations],
    topology: Topology,
    transition_scale: float,
    *,
    marks: Iterable[int] = (),
    markers: Iterable[int] = (),
    minimise: bool = True,
) -> Stages:
    """Of the labels that `grammar` accepts, `marks` stand in pauses and `markers` take no time."""
    words = _lexicon_transducer(lexicon, marks, markers)
    spoken = {syllable for ways in lexicon.values() for way in ways for syllable in way}
    sounds = phone_transducer(topology, map(syllable_phones, spoken), transition_scale)
    sentences = _spell_out(words, grammar)
    # With this filter a marker follows its character at once, not after the silence that follows.
    graph = pynini.compose(sounds.arcsort("olabel"), sentences, "alt_sequence").rmepsilon()
    # A user's ambiguous grammar may grow without bound when determinised, so it stays as it is.
    if grammar.properties(pynini.I_DETERMINISTIC, True) == pynini.I_DETERMINISTIC:
        # As pairs, labels stay where L put them, and tell homophones apart with no further symbols.
        pairs = pynini.EncodeMapper(graph.arc_type(), encode_labels=True)
        graph = pynini.determinize(graph.encode(pairs))
        graph = (graph.minimize() if minimise else graph).decode(pairs)
    return Stages(grammar, words, sentences, sounds, graph)


def compile_dictation(
    text: TextModel, topology: Topology, transition_scale: float, variants: ToneVariants
) -> tuple[Stages, np.ndarray]:
    """The graph for any Mandarin, and G's cost for each label."""
    lexicon = text.lexicon(variants)
    marks = [text.symbol(mark, text.bmes_tags.single) for mark in MARKS]
    symbols = np.array([*lexicon, *marks])
    toneless = {syllable[:-1] for ways in lexicon.values() for way in ways for syllable in way}
    bare: dict[int, Pronunciations] = {
        SYLLABLE_LABELS + syllable_number(syllable + tone): {(syllable + tone,): 0.0}
        for syllable in sorted(toneless)
        for tone in TONES
    }
    lookahead = np.zeros(SYLLABLE_LABELS + len(PHONES) ** 2, np.float32)
    everything = np.arange(len(text.characters) * len(text.bmes_tags), dtype=np.uint32)
    costs(text.ngrams, 0, everything, lookahead)
    lookahead[SYLLABLE_LABELS:] = np.median(lookahead[symbols])
    lookahead *= LOOKAHEAD_WEIGHT

    grammar = _bmes_grammar(text, symbols, bare, lookahead)
    return compile_graph(
        grammar, lexicon | bare, topology, transition_scale, marks=marks
    ), lookahead


def _bmes_grammar(
    text: TextModel, symbols: np.ndarray, whole_words: Iterable[int], lookahead: np.ndarray
) -> pynini.Fst:
    """A state for each set of tags that may come next."""
    futures, state_after = np.unique(text.bmes_tags.follows, axis=0, return_inverse=True)
    between_words = int(state_after[text.bmes_tags.single])
    grammar = pynini.Fst()
    grammar.add_states(len(futures))
    grammar.set_start(between_words).set_final(between_words)
    for state, allowed in enumerate(futures):
        for symbol in symbols[allowed[symbols % len(text.bmes_tags)]].tolist():
            target = state_after[symbol % len(text.bmes_tags)]
            grammar.add_arc(state, pynini.Arc(symbol, symbol, float(lookahead[symbol]), target))
    for label in whole_words:
        arc = pynini.Arc(label, label, float(lookahead[label]), between_words)
        grammar.add_arc(between_words, arc)
    return grammar


def _spell_out(words: pynini.Fst, grammar: pynini.Fst) -> pynini.Fst:
    """L∘G. L writes a label last, so composing forwards would try every syllable at every state."""
    backwards = pynini.compose(
        pynini.reverse(words, False).arcsort("olabel"), pynini.reverse(grammar).arcsort("ilabel")
    )
    return pynini.reverse(backwards).rmepsilon().arcsort("ilabel")


def _lexicon_transducer(
    lexicon: Mapping[int, Pronunciations], marks: Iterable[int], markers: Iterable[int]
) -> pynini.Fst:
    fst = pynini.Fst()
    home = fst.add_state()
    fst.set_start(home).set_final(home)
    tree: dict[tuple[int, int], int] = {}
    for label, ways in lexicon.items():
        for way, cost in ways.items():
            state = home
            for sound in [s for syllable in way for s in (*syllable_phones(syllable), HEARD)][:-1]:
                if (state, sound) not in tree:
                    tree[state, sound] = fst.add_state()
                    fst.add_arc(state, pynini.Arc(sound, 0, 0, tree[state, sound]))
                state = tree[state, sound]
            fst.add_arc(state, pynini.Arc(HEARD, label, cost, home))
    for sound, labels in ((PAUSED, marks), (0, markers)):
        for label in labels:
            fst.add_arc(home, pynini.Arc(sound, label, 0, home))
    return fst.arcsort("olabel")
