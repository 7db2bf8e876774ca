"""From a list of hotwords to their pronunciations and costs, as the search takes them."""

import heapq
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from asrhmm.decoder.hotwords import build_trie
from asrhmm.decoder.rescoring import HOTWORD_LABELS, Trie
from asrhmm.errors import InputError
from asrhmm.graph.arrays import SYLLABLE_LABELS, syllable_number
from asrhmm.lm.ngram import advance
from asrhmm.phonetics import english
from asrhmm.phonetics.lexicon import Pronunciations, with_variants
from asrhmm.recognize.model import Model
from asrhmm.text.normalize.spoken import MARKS, spoken_form
from asrhmm.text.user_words import UserWord

MAX_WORDS = 200_000

# A listed word costs less than a common word does in a fair context, and more in a longer list.
# One syllable is easily heard by chance, and many can match a stretch of unclear speech.
_COST = 0.5
_LONE_SYLLABLE_COST, _LATER_SYLLABLE_COST = 6.0, 0.1
_SHORT_LIST = 12
_PRONUNCIATIONS = 3  # kept for each word
_RAREST_PRONUNCIATION = 3.0

# A cost and the syllables' labels; see `_Speller.slots`.
_Pronunciation = tuple[float, tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class Hotwords:
    texts: tuple[str, ...] = ()
    trie: Trie = Trie()  # noqa: RUF009
    # The words that replace their homophones after the search; see `compile_hotwords`.
    by_pronunciation: Mapping[tuple[int, ...], int] = field(default_factory=dict)

    @cached_property
    def written(self) -> frozenset[str]:
        """`texts`, to look words up in."""
        return frozenset(self.texts)

    @cached_property
    def in_english(self) -> dict[str, str]:
        """The words in Latin letters, by their lower case."""
        return {text.lower(): text for text in self.texts if english.is_english(text)}

    @cached_property
    def last_syllables(self) -> np.ndarray:
        """The `syllable_number` with which each word's cheapest pronunciation ends."""
        edges = self.trie.edges[self.trie.edges["label"] >= HOTWORD_LABELS]
        edges, numbers = edges[np.argsort(-edges["cost"])], np.zeros(len(self.texts), np.int64)
        numbers[edges["label"] - HOTWORD_LABELS] = edges["syllable"] - SYLLABLE_LABELS
        return numbers


def compile_hotwords(model: Model, words: Sequence[UserWord]) -> Hotwords:
    """Words that cannot be said, such as a segmentation dictionary's emoji, are left out.

    A weak acoustic model would hear a cheap word everywhere, so its tuning sets a least cost. Words
    that would cost less, and those of any short list, replace their exact homophones afterwards.
    """
    if len(words) > MAX_WORDS:
        raise InputError(f"{len(words):,} hotwords are more than the limit of {MAX_WORDS:,}")
    words = [word for word in words if word.frequency != 0]
    speller = _Speller(model)
    deserved = _COST + model.tuning.search.word_list_weight * math.log(len(words) or 1)
    base = max(deserved, model.tuning.search.least_word_cost)
    entries = []
    for number, word in enumerate(words):
        pronunciations, history = speller.read(word)
        for cost, labels in pronunciations:
            cost += _LATER_SYLLABLE_COST * (len(labels) - 2) if labels[1:] else _LONE_SYLLABLE_COST
            entries.append((base + cost, labels, number, history))
    entries.sort()
    claims = reversed(entries) if base > deserved or len(words) <= _SHORT_LIST else ()
    by_pronunciation = {labels: number for _, labels, number, _ in claims if labels[1:]}
    return Hotwords(
        tuple(word.text for word in words),
        build_trie(model.graph.hclg, entries, speller.slots),
        by_pronunciation,
    )


class _Speller:
    def __init__(self, model: Model) -> None:
        self._model = model
        # A syllable of an English word has several sounds and any tone. It gets a label below 0.
        self.slots: dict[english.Slot, int] = {}
        self._ways = cache(
            lambda character, symbol: _labelled(model.lexicon.pronunciations(character, symbol))
        )

    def read(self, word: UserWord) -> tuple[list[_Pronunciation], int]:
        """A word's likeliest pronunciations, and the language model's state after it."""
        text, variants = self._model.text, self._model.tuning.graph.tone_variants
        if not word.pronunciation and english.is_english(word.text):
            said = english.pronunciations(word.text)
            return [(cost, tuple(map(self._label, slots))) for cost, slots in said if slots], 0
        written = word.text if word.text.isalpha() else spoken_form(word.text)
        spoken = "".join(character for character in written if character not in MARKS)
        symbols = text.word_symbols(spoken).tolist()
        if word.pronunciation:
            tones = (with_variants(s, variants, ends_word=False) for s in word.pronunciation)
            steps = [_labelled({(s,): cost for s, cost in ways.items()}) for ways in tones]
        else:
            steps = list(map(self._ways, spoken, symbols))
        pronunciations: list[_Pronunciation] = [(0.0, ())] if steps else []
        for ways in steps:
            longer = [(a + b, head + tail) for a, head in pronunciations for b, tail in ways]
            pronunciations = heapq.nsmallest(_PRONUNCIATIONS, longer) if len(ways) > 1 else longer
        history = 0
        for symbol in symbols[-2:]:
            history = advance(text.ngrams, history, symbol)[1]
        return pronunciations, history

    def _label(self, slot: english.Slot) -> int:
        return self.slots.setdefault(slot, ~len(self.slots))


def _labelled(ways: Pronunciations) -> list[_Pronunciation]:
    best = min(ways.values(), default=0)
    return [
        (cost - best, tuple(SYLLABLE_LABELS + syllable_number(syllable) for syllable in way))
        for way, cost in ways.items()
        if cost - best <= _RAREST_PRONUNCIATION
    ]
