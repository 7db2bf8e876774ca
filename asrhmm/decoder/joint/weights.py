"""The numbers with which the joint search runs."""

from typing import NamedTuple


class JointWeights(NamedTuple):
    """Costs are in the decoder's nats."""

    acoustic: float  # on the graph search's acoustic costs
    language: float  # on the character HMM's
    syllable_bonus: float  # more trades deletions for insertions
    token_cap: float  # the most that a token costs, so that clear sounds can overrule the decoder
    phone_cap: float  # the same for a phone in a frame, so that the decoder can overrule a slur
    english_frame: float  # the cost of a frame in an English word
    hypotheses: int
    beam: float
    calibration: tuple[float, ...]  # from the evidence for a character to its confidence, in logits
