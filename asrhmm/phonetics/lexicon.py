"""How each symbol of the text model may be said."""

import math
from typing import NamedTuple

import numpy as np

Pronunciations = dict[tuple[str, ...], float]  # syllables, and -ln of their probability


class PronunciationTable(NamedTuple):
    """One row for each way to say each symbol of a Chinese character, ordered by symbol."""

    symbols: np.ndarray  # uint16
    syllables: np.ndarray  # str, such as hang2, lv4 or de5
    costs: np.ndarray  # float32: -ln P(syllable | character, tag)


class ToneVariants(NamedTuple):
    """How likely tones are to differ from the dictionary's, as the acoustic model hears them."""

    sandhi: float = 0.0  # that a third tone is said as a second
    neutral: float = 0.0  # that the last syllable of a word loses its tone


def with_variants(syllable: str, variants: ToneVariants, *, ends_word: bool) -> dict[str, float]:
    """`syllable` in each tone that `variants` allow, with its extra cost.

    `ends_word` says whether it is a word's last syllable, which may lose its tone.

    >>> list(with_variants("hao3", ToneVariants(sandhi=0.2), ends_word=True))
    ['hao2', 'hao3']
    """
    shares = {
        "2": variants.sandhi * syllable.endswith("3"),
        "5": variants.neutral * ends_word,
        syllable[-1]: 1.0,
    }
    return {syllable[:-1] + tone: -math.log(share) for tone, share in shares.items() if share}
