"""How each symbol of the text model may be said."""

import math
from collections import defaultdict
from typing import NamedTuple

from asrhmm.acoustic.phones import LETTER_READINGS
from asrhmm.text.model import TextModel

Pronunciations = dict[tuple[str, ...], float]  # syllables, and -ln of their probability


class ToneVariants(NamedTuple):
    """How likely tones are to differ from the dictionary's, as the acoustic model hears them."""

    sandhi: float = 0.0  # that a third tone is said as a second
    neutral: float = 0.0  # that the last syllable of a word loses its tone


def pronunciations(text: TextModel, variants: ToneVariants) -> dict[int, Pronunciations]:
    """For every symbol that makes a sound."""
    lexicon: dict[int, Pronunciations] = defaultdict(dict)
    word_end = text.places.names.index("E")
    for symbol, syllable, cost in zip(*(column.tolist() for column in text.readings), strict=True):
        ends_word = symbol % len(text.places) == word_end
        for variant, extra in with_variants(syllable, variants, ends_word=ends_word).items():
            lexicon[symbol][variant,] = min(cost + extra, lexicon[symbol].get((variant,), math.inf))
    for letter, readings in LETTER_READINGS.items():
        for place in range(len(text.places)):
            lexicon[text.symbol(letter, place)] = {r: 0.7 * rank for rank, r in enumerate(readings)}
    return dict(lexicon)


def with_variants(syllable: str, variants: ToneVariants, *, ends_word: bool) -> dict[str, float]:
    shares = {
        "2": variants.sandhi * syllable.endswith("3"),
        "5": variants.neutral * ends_word,
        syllable[-1]: 1.0,
    }
    return {syllable[:-1] + tone: -math.log(share) for tone, share in shares.items() if share}
