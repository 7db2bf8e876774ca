"""The settings that are compiled into a dictation graph."""

from dataclasses import dataclass

from asrhmm.phonetics.lexicon import ToneVariants


@dataclass(frozen=True)
class GraphInputs:
    """After a change to any of these, the graph must be compiled again."""

    acoustic_scale: float  # on acoustic costs, and so on the HMMs' transitions in H
    tone_variants: ToneVariants  # further pronunciations in L
    order: int = 1  # of the longest n-grams in G
    ngrams: int = 4000  # about how many G keeps, besides every unigram
    # The share of G's cost for a character that is charged before the character has been heard.
    # The full model usually charges far less than G, so the whole cost would prune good paths.
    lookahead_share: float = 0.35
