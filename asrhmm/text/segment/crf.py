"""The CRF segmenter's scores: the character HMM's bigram level plus CRF weights, in one table.

Everything that a character, a pair or a known word says about the tags (B, M, E, S) around it
is summed into one row beforehand, so scoring a character takes about two hash lookups.
"""

from typing import NamedTuple

import numpy as np

from asrhmm.compiled import compiled, inlined, prefetch, spliced
from asrhmm.text import hashing
from asrhmm.text.alphabet import BOUNDARY
from asrhmm.text.bmes import BEGIN, END, MIDDLE, SINGLE
from asrhmm.text.lexicon import Lexicon
from asrhmm.text.segment.constraints import CUT, JOIN

UNIT = 1 / 8  # nats per integer step
BEFORE, FIRST, LAST, AFTER, INSIDE = range(5)  # what each block of four in a row scores
_AHEAD = 12  # characters between a prefetch and its use
_NEVER = -(1 << 50)


class CrfWeights(NamedTuple):
    """The stored scores, in steps of UNIT."""

    transitions: np.ndarray  # int32 (4, 4)
    characters: np.ndarray  # int16 (alphabet, 3 * 4): the tag before, its own, the one after
    pairs: np.ndarray  # a hash table of `pair_key`s
    pair_rows: np.ndarray  # int8 (slots, 4 * 4)
    word_rows: np.ndarray  # int8 (lexicon classes, 5 * 4), for words of three characters or more


@compiled
def pair_key(left: np.ndarray | int, right: np.ndarray | int) -> np.ndarray | int:
    """A number above 0 for two neighbouring alphabet indices."""
    return (left + 1) << 16 | right


@compiled
def score_tags(weights: CrfWeights, lexicon: Lexicon, characters: np.ndarray) -> np.ndarray:
    """(len(characters), 4) int16, for characters that start and end with BOUNDARY."""
    count = len(characters)
    scores = np.zeros(4 * (count + 2), np.int16)  # character i's block is i + 1
    for i in range(-_AHEAD, count - 1):
        if i + _AHEAD < count - 1:
            _prefetch(weights, lexicon, characters, i + _AHEAD)
        if i >= 0:
            _add(scores, 4 * i, weights.characters, characters[i], 0, 12)
            slot = hashing.find(weights.pairs, pair_key(characters[i], characters[i + 1]))
            if slot >= 0:
                _add(scores, 4 * i, weights.pair_rows, slot, 0, 16)
            _add_words(scores, weights.word_rows, lexicon, characters, i)
    _add(scores, 4 * (count - 1), weights.characters, BOUNDARY, 0, 12)
    return scores[4 : 4 * (count + 1)].reshape(count, 4)


@inlined
def _prefetch(weights: CrfWeights, lexicon: Lexicon, characters: np.ndarray, i: int) -> None:
    slot = hashing.home(weights.pairs, pair_key(characters[i], characters[i + 1]))
    prefetch(weights.pairs, slot)
    prefetch(weights.pair_rows, slot)
    if i + 2 < len(characters):
        key = hashing.extend(hashing.extend(hashing.EMPTY, characters[i]), characters[i + 1])
        slot = hashing.home(lexicon.table, hashing.extend(key, characters[i + 2]))
        prefetch(lexicon.table, slot)
        prefetch(lexicon.entries, slot)


@inlined
def _add_words(
    scores: np.ndarray, rows: np.ndarray, lexicon: Lexicon, characters: np.ndarray, first: int
) -> None:
    """Score around each known word of three characters or more that starts at `first`."""
    key = hashing.extend(hashing.extend(hashing.EMPTY, characters[first]), characters[first + 1])
    for last in range(first + 2, len(characters) - 1):
        key = hashing.extend(key, characters[last])
        slot = hashing.find(lexicon.table, key)
        if slot < 0:
            break
        word_class = lexicon.entries[slot] >> 1
        if word_class:
            _add(scores, 4 * first, rows, word_class, 4 * BEFORE, 8)
            _add(scores, 4 * (last + 1), rows, word_class, 4 * LAST, 8)
            for inside in range(first + 1, last):
                _add(scores, 4 * (inside + 1), rows, word_class, 4 * INSIDE, 4)
        if not lexicon.entries[slot] & 1:
            break


@spliced
def _add(scores: np.ndarray, at: int, rows: np.ndarray, row: int, column: int, width: int) -> None:
    for offset in range(width):  # unsigned indices spare numba the test for negative ones
        scores[np.uint64(at + offset)] += rows[np.uint64(row), np.uint64(column + offset)]


@compiled
def pad(codes: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """The alphabet indices of some code points, between two BOUNDARYs."""
    characters = np.empty(len(codes) + 2, np.uint16)
    characters[0] = characters[-1] = BOUNDARY
    for i in range(len(codes)):
        characters[i + 1] = indices[codes[i]]
    return characters


@compiled
def best_ends(transitions: np.ndarray, scores: np.ndarray, constraints: np.ndarray) -> np.ndarray:
    """Whether each character ends a word on the best path. `scores` include the padding.

    This is Viterbi written out for the four tags, each of which has just two ways in.
    """
    count = len(constraints)
    choices = np.empty(count, np.uint8)  # bit p: tag p came from M or S, not from B or E
    b, m, e, s = _NEVER, _NEVER, _NEVER, 0
    for i in range(count):
        ways_b = e + transitions[END, BEGIN], s + transitions[SINGLE, BEGIN]
        ways_m = b + transitions[BEGIN, MIDDLE], m + transitions[MIDDLE, MIDDLE]
        ways_e = b + transitions[BEGIN, END], m + transitions[MIDDLE, END]
        ways_s = e + transitions[END, SINGLE], s + transitions[SINGLE, SINGLE]
        choices[i] = (
            (ways_b[1] > ways_b[0]) << BEGIN
            | (ways_m[1] > ways_m[0]) << MIDDLE
            | (ways_e[1] > ways_e[0]) << END
            | (ways_s[1] > ways_s[0]) << SINGLE
        )
        going_on = _NEVER if constraints[i] == CUT else 0
        ending = _NEVER if constraints[i] >= JOIN else 0
        b = max(ways_b[0], ways_b[1]) + scores[i + 1, BEGIN] + going_on
        m = max(ways_m[0], ways_m[1]) + scores[i + 1, MIDDLE] + going_on
        e = max(ways_e[0], ways_e[1]) + scores[i + 1, END] + ending
        s = max(ways_s[0], ways_s[1]) + scores[i + 1, SINGLE] + ending
    ends = np.empty(count, np.bool_)
    bmes_tag = SINGLE if s + transitions[SINGLE, SINGLE] > e + transitions[END, SINGLE] else END
    for i in range(count - 1, -1, -1):
        ends[i] = bmes_tag >= END
        starts_word = bmes_tag in (BEGIN, SINGLE)
        bmes_tag = END * starts_word + (choices[i] >> bmes_tag & 1)
    return ends
