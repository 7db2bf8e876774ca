"""CRFs over words: parts of speech, and entities by their boundary states.

Each word is described by a row of attributes. A template picks two of them from the words nearby,
and the hash of the template and their values finds a row of weights, one per label. White space
is a word that takes label 0, and nothing is seen beyond it.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from asrhmm import storage
from asrhmm.compiled import compiled
from asrhmm.text import hashing
from asrhmm.text.alphabet import BOUNDARY
from asrhmm.text.lexicon import Lexicon

UNIT = 1 / 16  # nats per integer step
# The columns of attributes. The lexicon's traits follow the last.
NOTHING, WORD, FIRST, LAST, FIRST_TWO, LAST_TWO, SECOND, SHAPE, TAG, TRAITS = range(10)


@dataclass(frozen=True)
class Labeller:
    labels: tuple[str, ...]
    templates: np.ndarray  # int64 (templates, 4): an offset and a column, twice
    table: np.ndarray  # a hash table of features
    row_numbers: np.ndarray  # uint32, in parallel with the table
    rows: np.ndarray  # int8 (features, labels)
    transitions: np.ndarray  # float64: (labels, labels), or (labels, labels, labels)

    def emissions(self, attributes: np.ndarray) -> np.ndarray:
        """(words, labels) log scores."""
        return _emissions(attributes, self.templates, self.table, self.row_numbers, self.rows)

    def save(self, folder: Path) -> None:
        arrays = {name: value for name, value in vars(self).items() if name != "labels"}
        storage.save(folder, "word labeller", arrays, labels=self.labels)

    @classmethod
    def load(cls, folder: Path) -> Self:
        part = storage.load(folder, "word labeller")
        return cls(tuple(part.settings["labels"]), **part.arrays)


@compiled
def describe(
    characters: np.ndarray, kinds: np.ndarray, ends: np.ndarray, lexicon: Lexicon
) -> np.ndarray:
    """(words, columns) int64 attributes, all zero for white space. TAG is left to the caller."""
    columns = lexicon.traits.shape[1]
    attributes = np.zeros((np.count_nonzero(ends), TRAITS + columns), np.int64)
    word, start, key = 0, 0, hashing.EMPTY
    for last in range(len(characters)):
        key = hashing.extend(key, characters[last])
        if not ends[last]:
            continue
        if characters[start] != BOUNDARY:
            row, second, penultimate = attributes[word], min(start + 1, last), max(last - 1, start)
            row[WORD], row[FIRST], row[LAST] = np.int64(key), characters[start], characters[last]
            row[FIRST_TWO] = row[FIRST] << 16 | characters[second]
            row[LAST_TWO] = row[LAST] << 16 | characters[penultimate]
            row[SECOND] = characters[second] if last > start else 0
            doubled = (row[FIRST] == row[SECOND]) + 2 * (row[LAST] == characters[penultimate])
            row[SHAPE] = min(last - start + 1, 6) << 24 | doubled << 16
            row[SHAPE] |= np.int64(kinds[start]) << 8 | kinds[last]
            slot = hashing.find(lexicon.table, key)
            for column in range(columns if slot >= 0 else 0):
                row[TRAITS + column] = lexicon.traits[lexicon.entries[slot] >> 1, column]
        word, start, key = word + 1, last + 1, hashing.EMPTY
    return attributes


@compiled
def feature_keys(attributes: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """(words, templates) uint64."""
    keys = np.empty((len(attributes), len(templates)), np.uint64)
    reach = 0
    for template in templates:
        reach = max(reach, abs(template[0]), abs(template[2]))
    for word in range(len(attributes)):
        low = high = word  # the neighbours that can be seen
        while low > max(word - reach, 0) and attributes[low - 1, SHAPE]:
            low -= 1
        while high < min(word + reach, len(attributes) - 1) and attributes[high + 1, SHAPE]:
            high += 1
        for number in range(len(templates)):
            key = hashing.extend(hashing.EMPTY, number)
            for pick in (0, 2):
                other, column = word + templates[number, pick], templates[number, pick + 1]
                key = hashing.extend(key, attributes[other, column] if low <= other <= high else -1)
            keys[word, number] = key
    return keys


@compiled
def _emissions(
    attributes: np.ndarray,
    templates: np.ndarray,
    table: np.ndarray,
    row_numbers: np.ndarray,
    rows: np.ndarray,
) -> np.ndarray:
    keys, labels = feature_keys(attributes, templates), rows.shape[1]
    emissions = np.empty((len(attributes), labels))
    sums, found = np.empty(labels, np.int16), np.empty(len(templates), np.uint64)
    for word in range(-1 if len(keys) else 0, len(keys)):
        for key in keys[min(word + 1, len(keys) - 1)]:
            hashing.prefetch(table, hashing.home(table, key))
            hashing.prefetch(row_numbers, hashing.home(table, key))
        if word < 0:
            continue
        count = 0
        for key in keys[word]:
            slot = hashing.find(table, key)
            if slot >= 0:
                found[count] = row_numbers[slot]
                hashing.prefetch(rows, found[count])
                count += 1
        for label in range(labels):
            sums[label] = 0
        for index in range(count):
            row = found[index]
            for label in range(labels):
                sums[label] += rows[row, label]
        is_space = attributes[word, SHAPE] == 0
        for label in range(labels):
            emissions[word, label] = -np.inf if is_space else sums[label] * UNIT
        emissions[word, 0] = 0 if is_space else -np.inf
    return emissions
