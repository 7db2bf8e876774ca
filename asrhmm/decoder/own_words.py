"""A user's own words, as a trie of syllables that the search walks beside the language model.

The graph already offers every bare syllable between words, so no list needs a graph of its own.
"""

import heapq
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from asrhmm.acoustic.phones import INITIALS, PHONES, TONES
from asrhmm.decoder.model import Model
from asrhmm.decoder.rescoring import INITIAL_BITS, OWN_WORD_LABELS, TRIE_EDGE, Trie
from asrhmm.errors import InputError
from asrhmm.graph.arrays import SYLLABLE_LABELS, Graph, syllable_number
from asrhmm.graph.lexicon import Pronunciations, with_variants
from asrhmm.hmm.ngram import advance
from asrhmm.phonetics import english
from asrhmm.text.spoken import MARKS, spoken_form
from asrhmm.text.user_words import UserWord

MAX_WORDS = 200_000

# A listed word costs less than a common word does in a fair context, and more in a longer list.
# One syllable is easily heard by chance, and many can paper over a stretch of unclear speech.
_COST = 0.5
_LONE_SYLLABLE_COST, _LATER_SYLLABLE_COST = 6.0, 0.1
_ANY_TONE_COST = 1.0  # for each syllable of an English word, which is that much easier to match
_DEFERRED = 1.5  # of a word's cost, past its first syllable; all at once, it would be pruned there
_SHORT_LIST = 12
_READINGS = 3  # kept for each word
_UNLIKELIEST_READING = 3.0

_Reading = tuple[float, tuple[int, ...]]  # a cost and the syllables' labels; see `_Speller.slots`


@dataclass(frozen=True, eq=False)
class OwnWords:
    texts: tuple[str, ...] = ()
    trie: Trie = Trie()  # noqa: RUF009
    by_reading: Mapping[tuple[int, ...], int] = field(default_factory=dict)  # see `own_words`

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
        """The `syllable_number` with which each word's cheapest reading ends."""
        edges = self.trie.edges[self.trie.edges["label"] >= OWN_WORD_LABELS]
        edges, numbers = edges[np.argsort(-edges["cost"])], np.zeros(len(self.texts), np.int64)
        numbers[edges["label"] - OWN_WORD_LABELS] = edges["syllable"] - SYLLABLE_LABELS
        return numbers


def own_words(model: Model, words: Sequence[UserWord]) -> OwnWords:
    """Words that cannot be said, such as a segmentation dictionary's emoji, are left out.

    A weak acoustic model would hear a cheap word everywhere, so its tuning sets a least cost. Words
    that deserve less, and those of any short list, take their exact homophones' place afterwards.
    """
    if len(words) > MAX_WORDS:
        raise InputError(f"{len(words):,} own words are more than the limit of {MAX_WORDS:,}")
    words = [word for word in words if word.frequency != 0]
    speller = _Speller(model)
    deserved = _COST + model.tuning.word_list_weight * math.log(len(words) or 1)
    base = max(deserved, model.tuning.least_word_cost)
    entries = []
    for number, word in enumerate(words):
        readings, history = speller.read(word)
        for cost, labels in readings:
            cost += _LATER_SYLLABLE_COST * (len(labels) - 2) if labels[1:] else _LONE_SYLLABLE_COST
            entries.append((base + cost, labels, number, history))
    entries.sort()
    claims = reversed(entries) if base > deserved or len(words) <= _SHORT_LIST else ()
    by_reading = {labels: number for _, labels, number, _ in claims if labels[1:]}
    return OwnWords(
        tuple(word.text for word in words), _trie(model.graph, entries, speller.slots), by_reading
    )


class _Speller:
    def __init__(self, model: Model) -> None:
        self._model = model
        # A syllable of an English word has several sounds and any tone. It gets a label below 0.
        self.slots: dict[english.Slot, int] = {}
        self._ways = cache(lambda character, symbol: _labelled(model.readings(character, symbol)))

    def read(self, word: UserWord) -> tuple[list[_Reading], int]:
        """A word's likeliest readings, and the language model's state after it."""
        text, variants = self._model.text, self._model.tuning.tone_variants
        if not word.reading and english.is_english(word.text):
            said = english.pronunciations(word.text)
            return [(cost, tuple(map(self._label, slots))) for cost, slots in said if slots], 0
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

    def _label(self, slot: english.Slot) -> int:
        return self.slots.setdefault(slot, ~len(self.slots))


def _labelled(ways: Pronunciations) -> list[_Reading]:
    best = min(ways.values(), default=0)
    return [
        (cost - best, tuple(SYLLABLE_LABELS + syllable_number(syllable) for syllable in way))
        for way, cost in ways.items()
        if cost - best <= _UNLIKELIEST_READING
    ]


def _trie(
    graph: Graph,
    entries: Iterable[tuple[float, tuple[int, ...], int, int]],
    slots: Mapping[english.Slot, int],
) -> Trie:
    """Entries come cheapest first, so a node charges for the cheapest word below it."""
    children: dict[tuple[int, int], int] = {}
    charged = [0.0]
    edges: list[tuple[int, int, float, int, int]] = []
    sounds = {
        label: [
            (SYLLABLE_LABELS + syllable_number(s + t), cost + _ANY_TONE_COST)
            for s, cost in slot
            for t in TONES
        ]
        for slot, label in slots.items()
    }

    def add(node: int, label: int, due: float, written: int, history: int) -> None:
        for sound, extra in sounds.get(label) or [(label, 0.0)]:
            edges.append((node, sound, due - charged[node] + extra, written or sound, history))

    for cost, labels, number, history in entries:
        node = 0
        for depth, label in enumerate(labels[:-1], 1):
            if (node, label) not in children:
                children[node, label] = len(charged)
                add(node, label, due := cost - _DEFERRED / depth, 0, -len(charged))
                charged.append(due)
            node = children[node, label]
        add(node, labels[-1], cost, OWN_WORD_LABELS + number, history)
    edges.sort()
    owners, table = [edge[0] for edge in edges], np.array([edge[1:] for edge in edges], TRIE_EDGE)
    offsets = np.searchsorted(owners, np.arange(len(charged) + 1))
    return Trie(offsets, table, _unions(_sounds(table["syllable"]), offsets), _coming_sounds(graph))


def _coming_sounds(graph: Graph) -> np.ndarray:
    sounds = _unions(_sounds(graph.labels), graph.label_offsets)
    while True:
        spread = sounds | _unions(sounds[graph.emitting["target"]], graph.emitting_offsets)
        if np.array_equal(spread, sounds):
            return sounds
        sounds = spread


def _sounds(labels: np.ndarray) -> np.ndarray:
    """For each bare syllable, a bit for its initial and another for its final without the tone."""
    finals = sorted({phone[:-1] for phone in PHONES[1:] if phone not in INITIALS})
    first_final = INITIAL_BITS.bit_length()
    places = [
        INITIALS.index(phone) if phone in INITIALS else first_final + finals.index(phone[:-1])
        for phone in PHONES[1:]
    ]
    bits = np.append(0, 1 << np.array(places))
    initial, final = np.divmod(
        np.maximum(labels.astype(np.int64) - SYLLABLE_LABELS, 0), len(PHONES)
    )
    return bits[initial] | bits[final]


def _unions(sets: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Of each run offsets[i]:offsets[i + 1]."""
    return np.where(np.diff(offsets), np.bitwise_or.reduceat(np.append(sets, 0), offsets[:-1]), 0)
