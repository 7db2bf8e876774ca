"""The one graph compiler: H∘C∘L∘G, determinised and minimised.

It serves grammars and dictation alike; they differ only in G and the lexicon.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from asrhmm.acoustic.topology import Topology
from asrhmm.graph.context import HEARD, PAUSED, phone_transducer
from asrhmm.graph.openfst import pynini
from asrhmm.phonetics.lexicon import Pronunciations
from asrhmm.phonetics.phones import syllable_phones


class Stages(NamedTuple):
    """The transducers of one compilation, by their usual names."""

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
    words = lexicon_transducer(lexicon, marks, markers)
    sounds = phone_transducer(
        topology, map(syllable_phones, syllables_of(lexicon)), transition_scale
    )
    sentences = spell_out(words, grammar)
    # With this filter a marker follows its character at once, not after the silence that follows.
    graph = pynini.compose(sounds.arcsort("olabel"), sentences, "alt_sequence").rmepsilon()
    # A user's ambiguous grammar may grow without bound when determinised, so it stays as it is.
    if grammar.properties(pynini.I_DETERMINISTIC, True) == pynini.I_DETERMINISTIC:
        # As pairs, labels stay where L put them, and tell homophones apart with no further symbols.
        pairs = pynini.EncodeMapper(graph.arc_type(), encode_labels=True)
        graph = pynini.determinize(graph.encode(pairs))
        graph = (graph.minimize() if minimise else graph).decode(pairs)
    return Stages(grammar, words, sentences, sounds, graph)


def syllables_of(lexicon: Mapping[int, Pronunciations]) -> set[str]:
    """All that occur in it."""
    return {syllable for ways in lexicon.values() for way in ways for syllable in way}


def spell_out(words: pynini.Fst, grammar: pynini.Fst) -> pynini.Fst:
    """L∘G. L writes a label last, so composing forwards would try every syllable at every state."""
    backwards = pynini.compose(
        pynini.reverse(words, False).arcsort("olabel"), pynini.reverse(grammar).arcsort("ilabel")
    )
    return pynini.reverse(backwards).rmepsilon().arcsort("ilabel")


def lexicon_transducer(
    lexicon: Mapping[int, Pronunciations], marks: Iterable[int], markers: Iterable[int]
) -> pynini.Fst:
    """L: a tree of phones, with each label on the arc that closes its last syllable."""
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
