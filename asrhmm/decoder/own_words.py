"""A user's own words, as a trie of syllables that the search walks beside the language model.

The graph already offers every bare syllable between words, so no list needs a graph of its own.
"""

import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from asrhmm.decoder.model import Model
from asrhmm.decoder.rescoring import OWN_WORD_LABELS, TRIE_EDGE, Trie
from asrhmm.errors import InputError
from asrhmm.graph.arrays import SYLLABLE_LABELS, syllable_number
from asrhmm.graph.lexicon import Pronunciations, with_variants
from asrhmm.hmm.ngram import advance
from asrhmm.text.spoken import MARKS, spoken_form
from asrhmm.text.user_words import UserWord

MAX_WORDS = 200_000

# A listed word costs less than a common word does in a fair context, and more in a longer list.
# One syllable is easily heard by chance, and many can paper over a stretch of unclear speech.
_COST = 0.5
_LONE_SYLLABLE_COST, _LATER_SYLLABLE_COST = 6.0, 0.8
_READINGS = 3  # kept for each word
_UNLIKELIEST_READING = 3.0

_Reading = tuple[float, tuple[int, ...]]  # a cost and the syllables' labels


@dataclass(frozen=True, eq=False)
class OwnWords:
    texts: tuple[str, ...] = ()
    trie: Trie = Trie()  # noqa: RUF009

    @cached_property
    def last_syllables(self) -> np.ndarray:
        """The `syllable_number` with which each word's cheapest reading ends."""
        edges = self.trie.edges[self.trie.edges["label"] >= OWN_WORD_LABELS]
        edges, numbers = edges[np.argsort(-edges["cost"])], np.zeros(len(self.texts), np.int64)
        numbers[edges["label"] - OWN_WORD_LABELS] = edges["syllable"] - SYLLABLE_LABELS
        return numbers


def own_words(model: Model, words: Sequence[UserWord]) -> OwnWords:
    """Words that cannot be said, such as a segmentation dictionary's emoji, are left out."""
    if len(words) > MAX_WORDS:
        raise InputError(f"{len(words):,} own words are more than the limit of {MAX_WORDS:,}")
    words = [word for word in words if word.frequency != 0]
    speller = _Speller(model)
    base = _COST + model.tuning.word_list_weight * math.log(len(words) or 1)
    entries = []
    for number, word in enumerate(words):
        readings, history = speller.read(word)
        for cost, labels in readings:
            cost += _LATER_SYLLABLE_COST * (len(labels) - 2) if labels[1:] else _LONE_SYLLABLE_COST
            entries.append((base + cost, labels, number, history))
    return OwnWords(tuple(word.text for word in words), _trie(sorted(entries)))


class _Speller:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._ways = cache(lambda character, symbol: _labelled(model.readings(character, symbol)))

    def read(self, word: UserWord) -> tuple[list[_Reading], int]:
        """A word's likeliest readings, and the language model's state after it."""
        text, variants = self._model.text, self._model.tuning.tone_variants
        written = word.text if word.text.isalpha() else spoken_form(word.text)
        spoken = "".join(character for character in written if character not in MARKS)
        symbols = text.word_symbols(spoken).tolist()
        if word.reading:
            tones = (with_variants(s, variants, ends_word=False) for s in word.reading)
            steps = [_labelled({(s,): cost for s, cost in ways.items()}) for ways in tones]
        else:
            steps = list(map(self._ways, spoken, symbols))
        readings: list[_Reading] = [(0.0, ())] if steps else []
        for ways in steps:
            longer = [(a + b, head + tail) for a, head in readings for b, tail in ways]
            readings = heapq.nsmallest(_READINGS, longer) if len(ways) > 1 else longer
        history = 0
        for symbol in symbols[-2:]:
            history = advance(text.ngrams, history, symbol)[1]
        return readings, history


def _labelled(ways: Pronunciations) -> list[_Reading]:
    best = min(ways.values(), default=0)
    return [
        (cost - best, tuple(SYLLABLE_LABELS + syllable_number(syllable) for syllable in way))
        for way, cost in ways.items()
        if cost - best <= _UNLIKELIEST_READING
    ]


def _trie(entries: Iterable[tuple[float, tuple[int, ...], int, int]]) -> Trie:
    """Entries come cheapest first, so a node has charged the least that a word below it costs."""
    children: dict[tuple[int, int], int] = {}
    charged = [0.0]
    edges = []
    for cost, labels, number, history in entries:
        node = 0
        for label in labels[:-1]:
            if (node, label) not in children:
                children[node, label] = len(charged)
                edges.append((node, label, cost - charged[node], label, -len(charged)))
                charged.append(cost)
            node = children[node, label]
        edges.append((node, labels[-1], cost - charged[node], OWN_WORD_LABELS + number, history))
    edges.sort()
    offsets = np.searchsorted([edge[0] for edge in edges], np.arange(len(charged) + 1))
    return Trie(offsets, np.array([edge[1:] for edge in edges], TRIE_EDGE))
