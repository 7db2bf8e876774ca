"""The character HMM: P(character, its BMES tag | the states before).

A symbol is character index * len(bmes_tags) + tag. Every sentence ends with `end_symbol`, which
leads back to `start_state`. Smoothing leaves a little probability to pairs of tags that cannot
occur (`bmes_tags.follows`), so searches rule those out themselves. Common English words are
numbered after the characters, and only ever have the tag S.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrhmm import storage
from asrhmm.hmm import lattice
from asrhmm.lm.ngram import Ngrams, state_at
from asrhmm.phonetics.lexicon import Pronunciations, PronunciationTable, ToneVariants, with_variants
from asrhmm.phonetics.phones import LETTER_NAMES
from asrhmm.text.alphabet import BOUNDARY, SPECIAL_NAMES, Alphabet
from asrhmm.text.bmes import BMES_TAGS, BmesTags


class EnglishWords(NamedTuple):
    """The English words that are symbols, and a row for each way to say one."""

    words: np.ndarray = np.zeros(0, np.str_)  # in their usual case
    numbers: np.ndarray = np.zeros(0, np.uint16)  # each row's word
    syllables: np.ndarray = np.zeros(0, np.bytes_)  # such as b"ba1 ge5"
    costs: np.ndarray = np.zeros(0, np.float32)  # -ln P(syllables | word)


@dataclass(frozen=True)
class TextModel:
    """The n-grams that recognition and segmentation share, and how their symbols are said.

    >>> model = TextModel.load(storage.text_folder("hybrid"))
    >>> [model.split(symbol) for symbol in model.word_symbols("我们", "走")]
    [('我', 0), ('们', 2), ('走', 3)]
    """

    alphabet: Alphabet
    bmes_tags: BmesTags
    ngrams: Ngrams
    pronunciations: PronunciationTable
    english: EnglishWords = EnglishWords()  # noqa: RUF009
    checksum: int = 0  # of the stored model

    @cached_property
    def characters(self) -> tuple[str, ...]:
        """What the symbols write: the alphabet's characters, and then the English words."""
        return (*self.alphabet.characters, *self.english.words.tolist())

    @property
    def end_symbol(self) -> int:
        """The symbol that ends every sentence."""
        return BOUNDARY * len(self.bmes_tags) + self.bmes_tags.single

    @property
    def start_state(self) -> int:
        """The n-grams' state at the start of a sentence."""
        return int(state_at(self.ngrams, self.end_symbol))

    def symbol(self, character: str, bmes_tag: int) -> int:
        """The symbol of any character, after the alphabet's folding."""
        return int(self.alphabet.indices[ord(character)]) * len(self.bmes_tags) + bmes_tag

    def split(self, symbol: int) -> tuple[str, int]:
        """A symbol's character and tag."""
        index, bmes_tag = divmod(int(symbol), len(self.bmes_tags))
        return self.characters[index], bmes_tag

    def symbol_names(self) -> list[str]:
        """Each symbol as character/tag, with words in angle brackets for the classes."""
        characters = [*SPECIAL_NAMES, *self.characters[len(SPECIAL_NAMES) :]]
        return [
            f"{character}/{bmes_tag}"
            for character in characters
            for bmes_tag in self.bmes_tags.names
        ]

    def word_symbols(self, *words: str) -> np.ndarray:
        """The symbols that spell these words, end to end."""
        ends = np.array([i == len(word) for word in words for i in range(1, len(word) + 1)], bool)
        return to_symbols(self.alphabet.encode("".join(words)), ends, self.bmes_tags)

    def spoken_symbols(self, word: str) -> list[int]:
        """As `word_symbols`, but one of the English words is its own symbol, as in recognition."""
        if (symbol := self._english_symbols.get(word)) is not None:
            return [symbol]
        return self.word_symbols(word).tolist()

    @cached_property
    def _english_symbols(self) -> dict[str, int]:
        indices = enumerate(self.english.words.tolist(), len(self.alphabet))
        return {word: i * len(self.bmes_tags) + self.bmes_tags.single for i, word in indices}

    def english_bonuses(self, per_syllable: float) -> dict[int, float]:
        """For each English symbol, the bonus that puts it on a par with the characters it rivals.

        Characters earn `per_syllable` each, so a word earns it for each syllable of its shortest
        pronunciation; any longer one's count would have WHO replace every hu. The cost of its
        likeliest pronunciation is returned too, since Viterbi follows only one of many.
        """
        starts = np.unique(self.english.numbers, return_index=True)[1]
        lengths = np.minimum.reduceat(np.char.count(self.english.syllables, b" ") + 1, starts)
        bonuses = per_syllable * lengths + np.minimum.reduceat(self.english.costs, starts)
        return dict(zip(self._english_symbols.values(), bonuses.tolist(), strict=True))

    def bmes_lattice(self, characters: np.ndarray, allowed: np.ndarray) -> lattice.Lattice:
        """All ways to tag `characters`, which end with BOUNDARY.

        `allowed` is (len(characters), len(bmes_tags)) bool; its true cells are the choices.
        """
        steps, bmes_tags = np.nonzero(allowed)
        symbols = (characters[steps] * len(self.bmes_tags) + bmes_tags).astype(np.uint16)
        # A run of white space is one word, but each of its characters is a boundary.
        may_start = allowed[:, self.bmes_tags.starts_word].any(axis=1)
        starts = np.maximum.accumulate(np.arange(len(allowed)) * may_start)
        is_blank = (characters == BOUNDARY) & (characters[starts] == BOUNDARY)
        symbols[is_blank[steps]] = self.end_symbol
        first = np.append(0, np.cumsum(allowed.sum(axis=1)))
        free = np.zeros(len(symbols), np.float32)
        return lattice.expand(
            self.ngrams, self.end_symbol, first, symbols, free, self.bmes_tags.follows
        )

    def lexicon(self, variants: ToneVariants) -> dict[int, Pronunciations]:
        """The pronunciations of every symbol that makes a sound."""
        lexicon: dict[int, Pronunciations] = defaultdict(dict)
        word_end = self.bmes_tags.names.index("E")
        for symbol, syllable, cost in zip(
            *(column.tolist() for column in self.pronunciations), strict=True
        ):
            ends_word = symbol % len(self.bmes_tags) == word_end
            for variant, extra in with_variants(syllable, variants, ends_word=ends_word).items():
                lexicon[symbol][variant,] = min(
                    cost + extra, lexicon[symbol].get((variant,), math.inf)
                )
        for letter, pronunciations in LETTER_NAMES.items():
            for bmes_tag in range(len(self.bmes_tags)):
                lexicon[self.symbol(letter, bmes_tag)] = {
                    r: 0.7 * rank for rank, r in enumerate(pronunciations)
                }
        symbols = list(self._english_symbols.values())
        for number, syllables, cost in zip(*(c.tolist() for c in self.english[1:]), strict=True):
            lexicon[symbols[number]][tuple(syllables.decode().split())] = cost
        return dict(lexicon)

    def save(self, folder: Path) -> None:
        """Write the `alphabet` and `language` parts into `folder`."""
        self.alphabet.save(folder)
        syllables, numbers = np.unique(self.pronunciations.syllables, return_inverse=True)
        arrays = self.ngrams._asdict() | {
            "reading_symbols": self.pronunciations.symbols,
            "reading_numbers": numbers.astype(np.uint16),
            "reading_costs": self.pronunciations.costs,
            "syllables": syllables,
        }
        arrays |= {f"english_{name}": array for name, array in self.english._asdict().items()}
        storage.save(folder / "language", "language model", arrays, places=len(self.bmes_tags))

    @classmethod
    def load(cls, folder: Path) -> "TextModel":
        """Map the model in `folder`, the `text` folder of a model directory."""
        part = storage.load(folder / "language", "language model")
        arrays = part.arrays
        syllables = arrays["syllables"][arrays["reading_numbers"]]
        english = (f"english_{name}" for name in EnglishWords._fields)  # format 1 may have none
        return cls(
            Alphabet.load(folder),
            BMES_TAGS[part.settings["places"]],
            Ngrams(*(arrays[name] for name in Ngrams._fields)),
            PronunciationTable(arrays["reading_symbols"], syllables, arrays["reading_costs"]),
            EnglishWords(*(arrays[name] for name in english if name in arrays)),
            part.checksum,
        )


def to_symbols(characters: np.ndarray, ends: np.ndarray, bmes_tags: BmesTags) -> np.ndarray:
    """The symbols of character indices, given which of them end a word."""
    return characters * np.uint16(len(bmes_tags)) + bmes_tags.of_words(ends)
