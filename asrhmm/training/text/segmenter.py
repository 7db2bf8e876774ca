"""Train the CRF segmenter: CRF weights, and the character HMM's bigram scores added to them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from asrhmm.compiled import compiled
from asrhmm.lm import ngram
from asrhmm.text import hashing
from asrhmm.text.alphabet import BOUNDARY
from asrhmm.text.bmes import BEGIN, BMES_TAGS, END, MIDDLE, SINGLE
from asrhmm.text.lexicon import LENGTH, Lexicon
from asrhmm.text.model import TextModel
from asrhmm.text.segment.crf import (
    AFTER,
    BEFORE,
    FIRST,
    INSIDE,
    LAST,
    UNIT,
    CrfWeights,
    pair_key,
)
from asrhmm.training.text.crf import Schedule, Sequences, train_crf
from asrhmm.training.text.lexicon_features import LexiconFeatures, Segmented

HMM_WEIGHT = 0.25  # of the HMM's log probabilities beside the CRF's scores
RAW_PAIRS = 200_000  # how many of raw text's commonest pairs get rows of their own
_SCHEDULE = Schedule(epochs=10, rate=0.3, dropout=0.1, l1=0.02, l2=0.1)
_TRAIT_VALUES, _LENGTHS, _ROLES = 256, 4, 5
_FEATURE_BITS = 32


@dataclass(frozen=True)
class CrfScores:
    """`CrfWeights` in nats, with the pairs as a sorted list."""

    transitions: np.ndarray  # (4, 4)
    characters: np.ndarray  # (alphabet, 3, 4)
    pairs: np.ndarray
    pair_rows: np.ndarray  # (pairs, 4, 4)
    word_rows: np.ndarray  # (lexicon classes, 5, 4)

    @classmethod
    def unpack(cls, weights: CrfWeights) -> "CrfScores":
        """The inverse of `pack`, but for its rounding."""
        slots = np.argsort(weights.pairs)[np.count_nonzero(weights.pairs == 0) :]
        characters, pair_rows, word_rows = (
            np.float32(UNIT) * rows.reshape(len(rows), -1, 4)
            for rows in (weights.characters, weights.pair_rows[slots], weights.word_rows)
        )
        pairs = weights.pairs[slots].astype(np.int64)
        return cls(UNIT * weights.transitions, characters, pairs, pair_rows, word_rows)

    def pack(self) -> CrfWeights:
        """Quantised, with the pairs in a hash table."""
        pair_rows = _quantise(self.pair_rows, np.int8)
        useful = pair_rows.any(axis=1)
        table, slots = hashing.build(self.pairs[useful])
        return CrfWeights(
            np.rint(self.transitions / UNIT).astype(np.int32),
            _quantise(self.characters, np.int16),
            table,
            hashing.spread(table, slots, pair_rows[useful]),
            _quantise(self.word_rows, np.int8),
        )

    def with_pairs(self, pairs: np.ndarray) -> "CrfScores":
        """The same scores, with rows for `pairs` too."""
        merged = _distinct(np.append(self.pairs, pairs))
        rows = np.zeros((len(merged), 4, 4), np.float32)
        rows[np.searchsorted(merged, self.pairs)] = self.pair_rows
        return CrfScores(self.transitions, self.characters, merged, rows, self.word_rows)

    def with_hmm(self, model: TextModel, weight: float) -> "CrfScores":
        """These scores plus `weight` times the log probabilities of the HMM's bigram level."""
        characters, pair_rows = self.characters.copy(), self.pair_rows.copy()
        own, of_pairs = _hmm_scores(model, self.pairs)
        characters[:, 1] += weight * own[: len(characters)]  # English words follow the characters
        pair_rows[:, [FIRST, LAST]] += weight * of_pairs
        return CrfScores(self.transitions, characters, self.pairs, pair_rows, self.word_rows)


def _quantise(rows: np.ndarray, dtype: type) -> np.ndarray:
    steps = np.rint(
        (rows - np.median(rows, axis=2, keepdims=True)) / UNIT
    )  # only differences count
    return np.clip(steps, -127, 127).astype(dtype).reshape(len(rows), -1)


def _distinct(keys: np.ndarray) -> np.ndarray:
    return np.unique(keys, return_counts=True)[0]  # with counts, numpy sorts: far faster here


def common_pairs(characters: np.ndarray, limit: int) -> np.ndarray:
    """The keys of the `limit` commonest pairs of neighbours."""
    keys = pair_key(characters[:-1].astype(np.int64), characters[1:])
    pairs, counts = np.unique(keys, return_counts=True)
    return pairs[np.argsort(-counts, kind="stable")[:limit]]


def _hmm_scores(model: TextModel, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each character's (4,) scores where the HMM backs off, and each pair's (2, 4) corrections.

    A correction for a pair of tags is split into one for each tag. That loses only what the
    gap before the pair says directly about the gap after it.
    """
    ngrams, bmes_tags = model.ngrams, model.bmes_tags
    costs, backoffs, after = _bigram_costs(ngrams, len(bmes_tags), pairs)
    alone, backoffs = (np.exp(-part).reshape(-1, len(bmes_tags)) for part in (costs, backoffs))
    left, right = (pairs >> 16) - 1, pairs & 0xFFFF
    seen = alone[left, :, None] * np.exp(-after)
    unseen = (alone * backoffs)[left, :, None] * alone[right, None, :]
    as_four = np.eye(4, dtype=np.float32)[[BEGIN, *[MIDDLE] * (len(bmes_tags) - 3), END, SINGLE]]

    def log_marginals(joint: np.ndarray) -> np.ndarray:
        joint *= bmes_tags.follows
        first, last = joint.sum(axis=2) @ as_four, joint.sum(axis=1) @ as_four
        gap = first.reshape(-1, 2, 2).sum(axis=2).repeat(2, axis=1)  # shared by the two tags
        return np.log(np.stack([first / gap, last], axis=1))

    return np.log((alone * backoffs) @ as_four), log_marginals(seen) - log_marginals(unseen)


@compiled
def _bigram_costs(
    ngrams: ngram.Ngrams, bmes_tags: int, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each symbol's cost and back-off cost, and each pair's (tags, tags) costs."""
    count = np.int64(ngrams.first[1])
    costs, backoffs = np.empty(count, np.float32), np.zeros(count, np.float32)
    for symbol in range(count):
        costs[symbol], state = ngram.advance(ngrams, 0, symbol)
        if state:
            backoffs[symbol] = ngrams.levels[ngrams.backoff_codes[state]]
    after, symbols = (
        np.empty((len(pairs), bmes_tags, bmes_tags), np.float32),
        np.empty(bmes_tags, np.uint16),
    )
    for row, pair in enumerate(pairs):
        for bmes_tag in range(bmes_tags):
            symbols[bmes_tag] = (pair & 0xFFFF) * bmes_tags + bmes_tag
        for bmes_tag in range(bmes_tags):
            state = ngram.state_at(ngrams, ((pair >> 16) - 1) * bmes_tags + bmes_tag)
            ngram.costs(ngrams, state, symbols, after[row, bmes_tag])
    return costs, backoffs, after


def train_scores(
    gold: Segmented, lexicon_features: LexiconFeatures, alphabet_size: int
) -> CrfScores:
    """Features are the characters, the pairs and the lexicon's words around each character."""
    characters = np.append(BOUNDARY, gold.characters).astype(np.int64)
    pairs, pair_numbers = np.unique(pair_key(characters[:-1], characters[1:]), return_inverse=True)
    lexicon = lexicon_features.lexicon
    trait_count = lexicon.traits.shape[1] * _TRAIT_VALUES * _LENGTHS
    pair_base, trait_base, total = np.cumsum(
        [3 * alphabet_size, 4 * len(pairs), _ROLES * trait_count]
    )
    steps = np.arange(len(characters))
    uses = [(steps + role - 1) << _FEATURE_BITS | characters * 3 + role for role in range(3)]
    # No feature looks across a boundary, so a line is cut the same alone or among others.
    blind = {BEFORE: characters[:-1] == BOUNDARY, AFTER: characters[1:] == BOUNDARY}
    for role in (BEFORE, FIRST, LAST, AFTER):
        use = (steps[:-1] + role - 1) << _FEATURE_BITS | pair_base + pair_numbers * 4 + role
        uses.append(use[~blind[role]] if role in blind else use)
    for known, (start, stop) in zip(
        lexicon_features.held_out, pairwise(lexicon_features.fold_bounds), strict=True
    ):
        bmes_tags, roles, classes = _word_roles(known, gold.characters[start:stop]).T
        for numbers in _trait_numbers(known).T:
            use = (bmes_tags + start + 1) << _FEATURE_BITS | trait_base + numbers[
                classes
            ] * _ROLES + roles
            uses.append(use[numbers[classes] > 0])
    ordered = np.concatenate(uses)
    uses.clear()
    ordered.sort()
    examples = Sequences(
        bounds=np.append(0, np.flatnonzero(characters == BOUNDARY)[1:] + 1),
        labels=np.append(SINGLE, BMES_TAGS[4].of_words(gold.ends)).astype(np.int64),
        first=np.searchsorted(ordered, np.arange(len(characters) + 1) << _FEATURE_BITS),
        features=ordered.astype(np.int32),
    )
    del ordered
    weights, transitions = train_crf(examples, total, BMES_TAGS[4].follows, _SCHEDULE)
    by_trait = weights[trait_base:].reshape(-1, _ROLES, 4)
    scores = CrfScores(
        np.where(BMES_TAGS[4].follows, transitions, 0),
        weights[:pair_base].reshape(-1, 3, 4),
        pairs,
        weights[pair_base:trait_base].reshape(-1, 4, 4),
        by_trait[_trait_numbers(lexicon)].sum(axis=1),
    )
    word_pairs, classes = _pair_words(lexicon, alphabet_size)
    scores = scores.with_pairs(word_pairs)
    scores.pair_rows[np.searchsorted(scores.pairs, word_pairs)] += scores.word_rows[
        classes, :INSIDE
    ]
    return scores


def _trait_numbers(lexicon: Lexicon) -> np.ndarray:
    """(classes, traits): a number for each trait's value at that word length; 0 if it has none."""
    traits = lexicon.traits.astype(np.int64)
    lengths, columns = traits[:, [LENGTH]], np.arange(traits.shape[1])
    numbers = (columns * _TRAIT_VALUES + traits) * _LENGTHS + lengths - 2
    return np.where((traits > 0) & (lengths > 1) & (columns != LENGTH), numbers, 0)


@compiled
def _word_roles(lexicon: Lexicon, characters: np.ndarray) -> np.ndarray:
    """(n, 3): a character in or beside a known word, its role there, and the word's class."""
    found: list[tuple[Any, ...]] = [(0, 0, 0)]
    for start in range(len(characters)):
        key = hashing.extend(hashing.EMPTY, characters[start])
        for last in range(start + 1, len(characters)):
            key = hashing.extend(key, characters[last])
            slot = hashing.find(lexicon.table, key)
            if slot < 0:
                break
            word_class = np.int64(lexicon.entries[slot] >> 1)
            for at in range(start - 1, last + 2 if word_class else 0):
                role = BEFORE if at < start else FIRST if at == start else INSIDE
                role = AFTER if at > last else LAST if at == last else role
                found.append((at, role, word_class))
    return np.array(found)


@compiled
def _pair_words(lexicon: Lexicon, alphabet_size: int) -> np.ndarray:
    """(2, n): the pair keys of the lexicon's two-character words, and their classes."""
    found: list[tuple[Any, ...]] = [(pair_key(BOUNDARY, BOUNDARY), 0)]
    for left in range(alphabet_size):
        key = hashing.extend(hashing.EMPTY, left)
        for right in range(alphabet_size if hashing.find(lexicon.table, key) >= 0 else 0):
            slot = hashing.find(lexicon.table, hashing.extend(key, right))
            if slot >= 0 and lexicon.entries[slot] >> 1:
                found.append((pair_key(left, right), np.int64(lexicon.entries[slot] >> 1)))
    return np.array(found).T
