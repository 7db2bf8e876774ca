"""The character HMM: P(character, its place in a word | the states before).

A symbol is character index * len(places) + place. Every sentence ends with `end_symbol`, which
leads back to `start_state`. Smoothing leaves a little probability to pairs of places that cannot
occur (`places.follows`), so searches rule those out themselves.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrhmm import storage
from asrhmm.hmm import lattice
from asrhmm.hmm.ngram import Ngrams, state_at
from asrhmm.text.alphabet import BOUNDARY, SPECIAL_NAMES, Alphabet
from asrhmm.text.places import PLACES, Places


class Readings(NamedTuple):
    """One row for each way to say each symbol of a Chinese character, ordered by symbol."""

    symbols: np.ndarray  # uint16
    syllables: np.ndarray  # str, such as hang2, lv4 or de5
    costs: np.ndarray  # float32: -ln P(syllable | character, place)


@dataclass(frozen=True)
class TextModel:
    alphabet: Alphabet
    places: Places
    ngrams: Ngrams
    readings: Readings
    checksum: int = 0  # of the stored model

    @property
    def characters(self) -> str:
        return self.alphabet.characters

    @property
    def end_symbol(self) -> int:
        return BOUNDARY * len(self.places) + self.places.single

    @property
    def start_state(self) -> int:
        return int(state_at(self.ngrams, self.end_symbol))

    def symbol(self, character: str, place: int) -> int:
        """The symbol of any character, after the alphabet's folding."""
        return int(self.alphabet.indices[ord(character)]) * len(self.places) + place

    def split(self, symbol: int) -> tuple[str, int]:
        """A symbol's character and place."""
        index, place = divmod(int(symbol), len(self.places))
        return self.characters[index], place

    def symbol_names(self) -> list[str]:
        """Each symbol as character/place, with words in angle brackets for the classes."""
        characters = [*SPECIAL_NAMES, *self.characters[len(SPECIAL_NAMES) :]]
        return [f"{character}/{place}" for character in characters for place in self.places.names]

    def word_symbols(self, *words: str) -> np.ndarray:
        """The symbols that spell these words, end to end."""
        ends = np.array([i == len(word) for word in words for i in range(1, len(word) + 1)], bool)
        return to_symbols(self.alphabet.encode("".join(words)), ends, self.places)

    def place_lattice(self, characters: np.ndarray, allowed: np.ndarray) -> lattice.Lattice:
        """All ways to place `characters`, which end with BOUNDARY.

        `allowed` is (len(characters), len(places)) bool; its true cells, in order, are the choices.
        """
        steps, places = np.nonzero(allowed)
        symbols = (characters[steps] * len(self.places) + places).astype(np.uint16)
        first = np.append(0, np.cumsum(allowed.sum(axis=1)))
        free = np.zeros(len(symbols), np.float32)
        return lattice.expand(
            self.ngrams, self.end_symbol, first, symbols, free, self.places.follows
        )

    def save(self, folder: Path) -> None:
        self.alphabet.save(folder)
        syllables, numbers = np.unique(self.readings.syllables, return_inverse=True)
        arrays = self.ngrams._asdict() | {
            "reading_symbols": self.readings.symbols,
            "reading_numbers": numbers.astype(np.uint16),
            "reading_costs": self.readings.costs,
            "syllables": syllables,
        }
        storage.save(folder / "language", "language model", arrays, places=len(self.places))

    @classmethod
    def load(cls, folder: Path) -> "TextModel":
        part = storage.load(folder / "language", "language model")
        arrays = part.arrays
        syllables = arrays["syllables"][arrays["reading_numbers"]]
        return cls(
            Alphabet.load(folder),
            PLACES[part.settings["places"]],
            Ngrams(*(arrays[name] for name in Ngrams._fields)),
            Readings(arrays["reading_symbols"], syllables, arrays["reading_costs"]),
            part.checksum,
        )


def to_symbols(characters: np.ndarray, ends: np.ndarray, places: Places) -> np.ndarray:
    """The symbols of character indices, given which of them end a word."""
    return characters * np.uint16(len(places)) + places.of_words(ends)
