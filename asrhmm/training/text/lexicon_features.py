"""Gather the lexicon from a tagged corpus and word lists."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from asrhmm.compiled import compiled
from asrhmm.text import hashing
from asrhmm.text.alphabet import BOUNDARY, RARE_HAN, Alphabet
from asrhmm.text.lexicon import (
    FIRST_LIST,
    LENGTH,
    SECOND_TAG,
    SHARE_BANDS,
    TAG,
    USE,
    USED_AS_WORD,
    Lexicon,
)
from asrhmm.text.user_words import UserWord

FOLDS = 10
_MAX_WORD = 12


class Segmented(NamedTuple):
    """Text cut into words. A BOUNDARY, a word of its own, ends every sentence."""

    characters: np.ndarray  # uint16 indices into the alphabet
    ends: np.ndarray  # bool: whether each character ends a word

    @classmethod
    def of(cls, words: Sequence[str], alphabet: Alphabet) -> "Segmented":
        """From `words`, in which "\\n" ends each sentence."""
        characters = alphabet.encode("".join(words))
        ends = np.zeros(len(characters), bool)
        ends[np.cumsum(np.fromiter(map(len, words), np.int64, len(words))) - 1] = True
        return cls(characters, ends)

    @classmethod
    def join(cls, parts: Sequence["Segmented"]) -> "Segmented":
        """`parts`, end to end."""
        return cls(
            np.concatenate([np.empty(0, np.uint16), *(part.characters for part in parts)]),
            np.concatenate([np.empty(0, bool), *(part.ends for part in parts)]),
        )

    def word_hashes(self) -> np.ndarray:
        """The key of each word in a `hashing` table."""
        return hashing.prefix_hashes(*self)[self.ends]

    def count_words(self, alphabet: Alphabet, minimum: int) -> Counter[str]:
        """The words, as `alphabet` spells them, that occur `minimum` times or more."""
        stops = np.flatnonzero(self.ends) + 1
        _, seen, counts = np.unique(self.word_hashes(), return_index=True, return_counts=True)
        seen, counts = seen[counts >= minimum], counts[counts >= minimum]
        text, starts = alphabet.decode(self.characters), np.append(0, stops)[seen].tolist()
        words = (text[a:b] for a, b in zip(starts, stops[seen].tolist(), strict=True))
        return Counter(dict(zip(words, counts.tolist(), strict=True)))


@dataclass(frozen=True)
class LexiconFeatures:
    """The lexicon, and for each fold of the corpus the lexicon as it would be without that fold.

    With a lexicon of all its training words, a CRF would never meet an unknown word in training.
    """

    lexicon: Lexicon
    held_out: list[Lexicon]
    fold_bounds: np.ndarray  # in characters, at sentence ends

    def stretched(self, lengths: Sequence[int]) -> "LexiconFeatures":
        """For the same corpus with text added after each sentence, which gives these lengths."""
        return replace(self, fold_bounds=_fold_bounds(np.cumsum(lengths, dtype=np.int64)))


def _fold_bounds(sentence_ends: np.ndarray) -> np.ndarray:
    return np.append(0, sentence_ends)[np.arange(FOLDS + 1) * len(sentence_ends) // FOLDS]


def gather(
    alphabet: Alphabet,
    gold: Segmented,
    gold_tags: np.ndarray,
    word_lists: Sequence[Sequence[UserWord]],
) -> LexiconFeatures:
    """`gold_tags` numbers each gold word's tag from 1, or is 0 where there is none."""
    words = gold.count_words(alphabet, 1)
    lists = [_usable(entries, alphabet) for entries in word_lists]
    texts = [word for word, _ in words.most_common() if len(word) <= _MAX_WORD]
    texts += sorted({word for entries in lists for word in entries} - set(words))
    spelled = Segmented.of(texts, alphabet)
    keys = hashing.prefix_hashes(*spelled)
    table, _ = hashing.build(keys[np.sort(np.unique(keys, return_index=True)[1])])
    slots = _find_all(table, keys)
    continues = np.bincount(slots[~spelled.ends], minlength=len(table)) > 0
    traits = np.zeros((len(table), FIRST_LIST + 2 * len(lists)), np.uint8)
    traits[slots[spelled.ends], LENGTH] = [min(len(text), 5) for text in texts]
    for number, entries in enumerate(lists):
        listed = _find_all(table, Segmented.of(list(entries), alphabet).word_hashes())
        traits[listed, FIRST_LIST + 2 * number : FIRST_LIST + 2 * number + 2] = _list_traits(
            entries
        )

    bounds = _fold_bounds(np.flatnonzero(gold.characters == BOUNDARY) + 1)
    gold_slots = _find_all(table, gold.word_hashes())
    word_stops = np.flatnonzero(gold.ends) + 1
    uses = _count_uses(table, continues, *gold)

    def without(start: int, stop: int) -> Lexicon:
        fold = Segmented(gold.characters[start:stop], gold.ends[start:stop])
        traits[:, USE] = _use(*(uses - _count_uses(table, continues, *fold)))
        others = ((word_stops <= start) | (word_stops > stop)) & (gold_slots >= 0)
        traits[:, [TAG, SECOND_TAG]] = _usual_tags(
            gold_slots[others], gold_tags[others], len(table)
        )
        return _classify(table, continues, traits)

    return LexiconFeatures(without(0, 0), list(map(without, bounds[:-1], bounds[1:])), bounds)


def _usable(entries: Sequence[UserWord], alphabet: Alphabet) -> dict[str, UserWord]:
    """Entries by their folded spelling, but for those with characters that the alphabet lacks."""
    folded = alphabet.fold("".join(entry.text for entry in entries))
    stops = accumulate(len(entry.text) for entry in entries)
    spelled = {folded[n - len(e.text) : n]: e for n, e in zip(stops, entries, strict=True)}
    lacking = set(alphabet.characters[: RARE_HAN + 1])
    return {
        word: entry
        for word, entry in spelled.items()
        if len(word) <= _MAX_WORD and entry.frequency != 0 and lacking.isdisjoint(word)
    }


def _list_traits(entries: dict[str, UserWord]) -> np.ndarray:
    """(words, 2): the order of magnitude of the frequency, and the tag's rank."""
    common = Counter(entry.tag for entry in entries.values()).most_common(63)
    ranks = {tag: rank for rank, (tag, _) in enumerate(common, 1)}
    rows = [(entry.frequency or 1, ranks.get(entry.tag, 0)) for entry in entries.values()]
    traits = np.array(rows, np.int64).reshape(-1, 2)
    traits[:, 0] = 1 + np.digitize(traits[:, 0], [4, 16, 64, 256, 2048])
    return traits


def _use(as_word: np.ndarray, anywhere: np.ndarray) -> np.ndarray:
    """How often some characters are a word, and what share of their occurrences that is."""
    amount = np.digitize(as_word, [2, 5, 30])
    share = np.digitize(as_word / np.maximum(anywhere, 1), SHARE_BANDS[1:-1])
    never = np.digitize(anywhere, [1, 5])
    return np.where(as_word > 0, USED_AS_WORD + amount * (len(SHARE_BANDS) - 1) + share, never)


def _usual_tags(slots: np.ndarray, tags: np.ndarray, size: int) -> np.ndarray:
    """(size, 2): each slot's commonest tag and its next."""
    pairs, counts = np.unique(slots << 8 | tags, return_counts=True)
    pairs = pairs[np.lexsort((-counts, pairs >> 8))]
    ranks = np.arange(len(pairs)) - np.searchsorted(pairs >> 8, pairs >> 8)
    usual = np.zeros((size, 2), np.uint8)
    usual[pairs[ranks < 2] >> 8, ranks[ranks < 2]] = pairs[ranks < 2] & 0xFF
    return usual


def _classify(table: np.ndarray, continues: np.ndarray, traits: np.ndarray) -> Lexicon:
    traits = traits * ((traits[:, LENGTH] > 0) & traits[:, LENGTH + 1 :].any(axis=1))[:, None]
    row_ends = np.arange(traits.size) % traits.shape[1] == traits.shape[1] - 1
    hashes = hashing.prefix_hashes(traits.ravel().astype(np.uint16), row_ends)[row_ends]
    hashes[traits[:, LENGTH] == 0] = 0  # sorts first, which makes it class 0
    _, seen, classes = np.unique(hashes, return_index=True, return_inverse=True)
    return Lexicon(table, (classes << 1 | continues).astype(np.uint32), traits[seen])


@compiled
def _find_all(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    return np.array([hashing.find(table, key) for key in keys], np.int64)


@compiled
def _count_uses(
    table: np.ndarray, continues: np.ndarray, characters: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """(2, slots): how often each entry occurs as a word, and how often at all."""
    counts = np.zeros((2, len(table)), np.int32)
    for start in range(len(characters)):
        key, is_word = hashing.EMPTY, ends[start - 1]
        for last in range(start, len(characters)):
            key = hashing.extend(key, characters[last])
            slot = hashing.find(table, key)
            if slot < 0:
                break
            counts[0, slot] += is_word and ends[last]
            counts[1, slot] += 1
            is_word &= not ends[last]
            if not continues[slot]:
                break
    return counts
