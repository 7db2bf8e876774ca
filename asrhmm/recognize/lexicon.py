"""The pronunciation lexicon as the recogniser consults it: for hotwords, grammars and alignment."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from asrhmm.graph.arrays import SYLLABLE_LABELS, syllable_number
from asrhmm.phonetics.lexicon import Pronunciations, ToneVariants
from asrhmm.phonetics.phones import split_syllable, syllable_phones
from asrhmm.text.model import TextModel

if TYPE_CHECKING:
    from asrhmm.text.pinyin import Pronouncer


class PronunciationLexicon:
    """The graph's own lexicon, and beyond it the usual pinyin of characters too rare for that."""

    def __init__(self, text: TextModel, text_folder: Path, variants: ToneVariants) -> None:
        self._text, self._text_folder, self._variants = text, text_folder, variants

    @cached_property
    def by_symbol(self) -> dict[int, Pronunciations]:
        """What L holds."""
        return self._text.lexicon(self._variants)

    def pronunciations(self, character: str, symbol: int) -> Pronunciations:
        """How a character is said as this symbol; empty if it is silent or unknown."""
        if symbol in self.by_symbol:
            return self.by_symbol[symbol]
        usual = self._pronouncer.syllables[self._pronouncer.main[ord(character)]]
        try:
            split_syllable(usual)
        except ValueError:
            return {}
        return {(usual,): 0.0}

    def syllables(self, words: Iterable[str]) -> list[np.ndarray]:
        """Rows (initial, final) of each character's likeliest pronunciation, if it has any."""
        ways = (
            self.pronunciations(character, symbol) or {(): 0.0}
            for word in words
            for character, symbol in zip(word, self._text.word_symbols(word).tolist(), strict=True)
        )
        likeliest = (min(options, key=options.__getitem__) for options in ways)
        return [np.array([*map(syllable_phones, way)], int).reshape(-1, 2) for way in likeliest]

    @cached_property
    def usual_syllables(self) -> np.ndarray:
        """The `syllable_number` of each symbol's likeliest pronunciation, or 0."""
        symbols, syllables, costs = self._text.pronunciations
        numbers, order = np.zeros(SYLLABLE_LABELS, np.int64), np.argsort(-costs)
        numbers[symbols[order]] = list(map(syllable_number, syllables[order].tolist()))
        return numbers

    @cached_property
    def _pronouncer(self) -> "Pronouncer":
        from asrhmm.text.pinyin import Pronouncer

        return Pronouncer.load(self._text_folder)
