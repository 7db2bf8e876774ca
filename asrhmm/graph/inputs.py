"""The settings that are compiled into a dictation graph."""

from dataclasses import dataclass

from asrhmm.phonetics.lexicon import ToneVariants


@dataclass(frozen=True)
class GraphInputs:
    """After a change to any of these, the graph must be compiled again."""

    acoustic_scale: float  # on acoustic costs, and so on the HMMs' transitions in H
    tone_variants: ToneVariants  # further pronunciations in L
