"""A hidden level above the character HMM's words: a generative HMM of their tags or entities.

Labels follow a trigram model. A label emits a word, given the labels on each side:

    P(word | before, label, after) = P(word | label)
        * P(before | word, label) / P(before | label) * P(after | word, label) / P(after | label)

The character HMM has already paid for the words, so emissions are stored divided by P(word). A
word that training did not see is spelled: its label emits its characters, its shape and its tags
in the word lists. The entity level emits each word together with its tag.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from asrhmm import storage
from asrhmm.compiled import Cost, Index, compiled, inlined, kernel, prefetch, routine
from asrhmm.text import hashing
from asrhmm.text.lexicon import FIRST_LIST
from asrhmm.text.tag.attributes import (
    FIRST,
    LAST,
    LAST_TWO,
    LENGTH_SHIFT,
    SECOND,
    SHAPE,
    TAG,
    TRAITS,
    WORD,
)
from asrhmm.text.tag.shortlists import Shortlists, new_shortlists

UNIT = 1 / 8  # nats per integer step
UNLIKELY = 64  # the cost, in those steps, of a label that a known word is not expected to take
CHARACTER_SLOTS = 4  # a word is spelled by its first two and its last two characters
_SPELLED_WIDTH = 96  # steps behind an unknown word's best label, within which others are likely
_ANY_COST = 1 << 15
_KIND = "word level"


class Level(NamedTuple):
    """Costs are negative natural logs, in steps of UNIT where they are integers.

    `emissions` has a row for an unknown word of each tag, then one for each known word, the
    commonest first, then one for each key of `spelling_keys`. Label 0 belongs to white space, so
    column 0 holds the cost of the word or the key itself, less UNLIKELY.
    """

    transitions: np.ndarray  # float32 (labels, labels, labels)
    table: np.ndarray  # a hash table of the words and the spelling keys
    row_numbers: np.ndarray  # uint32, in parallel with the table
    emissions: np.ndarray  # int8 (rows, labels): -ln P(what the row stands for | label) / P(it)
    contexts: np.ndarray  # uint16 (the first rows, labels): a row of `before` and `after`
    before: np.ndarray  # int8 (contexts, labels): what the previous label adds to the emission
    after: np.ndarray  # int8 (contexts, labels): what the next label adds

    def save(self, folder: Path) -> None:
        """Store it as one part."""
        storage.save(folder, _KIND, self._asdict())

    @classmethod
    def load(cls, folder: Path) -> "Level":
        """The part that `save` wrote."""
        return cls(**storage.load(folder, _KIND).arrays)

    @classmethod
    def uniform(cls, labels: int) -> "Level":
        """The level under which every label is as good as another."""
        row, transitions = np.zeros((1, labels), np.int8), np.zeros((labels,) * 3, np.float32)
        table, rows = np.zeros(1, np.uint32), np.zeros((256, labels), np.int8)
        return cls(transitions, table, table, rows, rows.astype(np.uint16), row, row)


class Emissions(NamedTuple):
    """What a level says about some words."""

    lists: Shortlists
    word_costs: np.ndarray  # float32 (words,): -ln P(word)
    contexts: np.ndarray  # int64 (words,): rows of `Level.contexts`


@compiled
def emit(level: Level, attributes: np.ndarray, weight: float, lists_all: bool) -> Emissions:
    """The emissions of the words that have these attributes, with labels' costs times `weight`.

    A word's shortlist has its likely labels. With `lists_all`, one that has several gets them all.
    """
    count, labels = len(attributes), level.emissions.shape[1]
    found = Emissions(
        new_shortlists(count, labels), np.empty(count, np.float32), np.empty(count, np.int64)
    )
    keys, sums = np.empty(key_count(attributes), np.uint64), np.empty(labels, np.int16)
    _emit(level, attributes, weight, lists_all, found, keys, sums)
    return found


@routine
def _emit(
    level: Level,
    attributes: np.ndarray,
    weight: float,
    lists_all: bool,
    found: Emissions,
    keys: np.ndarray,
    sums: np.ndarray,
) -> None:
    _, table, row_numbers, emissions, context_rows, _, _ = level
    (lists, word_costs, contexts), unit = found, np.float32(weight * UNIT)
    for word in range(len(attributes)):
        home = hashing.home(table, word_key(attributes, word))
        prefetch(table, home)
        prefetch(row_numbers, home)
    for word in range(len(attributes)):
        slot = hashing.find(table, word_key(attributes, word))
        contexts[word] = row_numbers[slot] if slot >= 0 else ~attributes[word, TAG]
        prefetch(emissions, np.uint64(max(contexts[word], 0)))
    for word in range(len(attributes)):
        is_known = contexts[word] >= 0
        row = np.uint64(contexts[word] if is_known else ~contexts[word])
        contexts[word] = row if row < len(context_rows) else attributes[word, TAG]
        if not attributes[word, SHAPE]:
            lists.counts[word], lists.labels[word, 0], lists.costs[word, 0] = 1, 0, 0
            word_costs[word] = 0
            continue
        if is_known:
            word_costs[word] = (emissions[row, 0] + UNLIKELY) * UNIT
            _list_labels(emissions[row], UNLIKELY, unit, lists, word)
            if lists_all and lists.counts[word] > 1:
                _list_labels(emissions[row], _ANY_COST, unit, lists, word)
        else:
            spelling_keys(attributes, word, keys)
            word_costs[word] = _spell(level, row, keys, sums) * UNIT
            _list_labels(
                sums, _ANY_COST if lists_all else _least(sums) + _SPELLED_WIDTH, unit, lists, word
            )
        prefetch(context_rows[np.uint64(contexts[word])], np.uint64(lists.labels[word, 0]))


@inlined
def _spell(level: Level, row: Index, keys: np.ndarray, sums: np.ndarray) -> Index:
    """Set `sums` to an unknown word's `row` plus those of its `keys`, and return its own cost."""
    emissions, rows = level.emissions, 1
    for label in range(len(sums)):
        sums[label] = emissions[row, label]
    for key in keys:
        slot = hashing.find(level.table, key) if key else -1
        if slot >= 0:
            part, rows = level.row_numbers[slot], rows + 1
            for label in range(len(sums)):
                sums[label] += emissions[part, label]
    return sums[0] + rows * UNLIKELY


@inlined
def _least(steps: np.ndarray) -> Index:
    least = _ANY_COST
    for label in range(1, len(steps)):
        least = min(least, steps[label])
    return least


@inlined
def _list_labels(steps: np.ndarray, limit: int, unit: Cost, lists: Shortlists, word: Index) -> None:
    """Give the word the labels whose `steps` are below `limit`, and at least one."""
    count = np.uint64(0)
    for label in range(1, len(steps)):
        lists.labels[word, count] = label
        count += np.uint64(steps[label] < limit)
    lists.counts[word] = max(count, np.uint64(1))
    for rank in range(lists.counts[word]):
        lists.costs[word, rank] = np.float32(steps[lists.labels[word, rank]]) * unit


@kernel
def word_key(attributes: np.ndarray, word: int) -> Any:
    """The hash of a word with its tag, which is 0 on the level of tags."""
    return hashing.extend(
        hashing.extend(hashing.EMPTY, attributes[word, WORD]), attributes[word, TAG]
    )


@kernel
def key_count(attributes: np.ndarray) -> int:
    """How many keys spell a word: its characters', its shape's, and one for each word list."""
    return CHARACTER_SLOTS + 1 + (attributes.shape[1] - TRAITS - FIRST_LIST) // 2


@kernel
def spelling_keys(attributes: np.ndarray, word: int, keys: np.ndarray) -> None:
    """Fill `keys` with the hashes of what spells a word, or 0 where it has no such character."""
    length = attributes[word, SHAPE] >> LENGTH_SHIFT
    seed = hashing.extend(hashing.EMPTY, ~attributes[word, TAG])
    # Each character goes with its BMES tag: 0 for the middle, 1 the end, 2 the start, 3 single.
    keys[0] = attributes[word, FIRST] << 2 | (2 if length > 1 else 3)
    keys[1] = attributes[word, LAST] << 2 | 1 if length > 1 else 0
    keys[2] = attributes[word, SECOND] << 2 if length > 2 else 0
    keys[3] = (attributes[word, LAST_TWO] & 0xFFFF) << 2 if length > 3 else 0
    keys[CHARACTER_SLOTS] = attributes[word, SHAPE]
    for number in range(len(keys) - CHARACTER_SLOTS - 1):
        column = TRAITS + FIRST_LIST + 2 * number
        listing = attributes[word, column + 1] << 2 | min(attributes[word, column], 2)
        keys[CHARACTER_SLOTS + 1 + number] = 1 + listing
    for number in range(len(keys)):
        if keys[number]:
            kind = hashing.extend(seed, max(number - CHARACTER_SLOTS + 1, 0))
            keys[number] = hashing.extend(kind, keys[number])
