"""Discriminative weights over words: the tables of a conditional random field (CRF).

A template picks two attributes from the words nearby, and the hash of the template and their
values finds a row of weights, one per label. White space is a word that takes label 0, and nothing
is seen beyond it.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from asrhmm import storage
from asrhmm.compiled import compiled, inlined
from asrhmm.text import hashing
from asrhmm.text.tag.attributes import SHAPE

UNIT = 1 / 16  # nats per integer step
_KIND = "word labeller"


@dataclass(frozen=True)
class Labeller:
    """A CRF's feature weights and transition scores. `training.text.labellers` makes one."""

    labels: tuple[str, ...]
    templates: np.ndarray  # int64 (templates, 4): an offset and a column, twice
    table: np.ndarray  # a hash table of features
    row_numbers: np.ndarray  # uint32, in parallel with the table
    rows: np.ndarray  # int8 (features, labels)
    transitions: np.ndarray  # float64: (labels, labels), or (labels, labels, labels)

    def costs(self, attributes: np.ndarray) -> np.ndarray:
        """(words, labels) float32: the negated sum of each word's weights; inf if impossible."""
        costs = np.zeros((len(attributes), len(self.labels)), np.float32)
        costs[(attributes[:, SHAPE] == 0)[:, None] != (np.arange(len(self.labels)) == 0)] = np.inf
        add_costs(self.weights, attributes, costs)
        return costs

    @property
    def weights(self) -> tuple[np.ndarray, ...]:
        """The arrays that `add_costs` takes."""
        return self.templates, self.table, self.row_numbers, self.rows

    def save(self, folder: Path) -> None:
        """Store it as one part."""
        arrays = {name: value for name, value in vars(self).items() if name != "labels"}
        storage.save(folder, _KIND, arrays, labels=self.labels)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The part that `save` wrote."""
        part = storage.load(folder, _KIND)
        return cls(tuple(part.settings["labels"]), **part.arrays)


@compiled
def feature_keys(attributes: np.ndarray, words: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """(len(words), templates) uint64: the features of the rows of `attributes` numbered `words`."""
    keys = np.empty((len(words), len(templates)), np.uint64)
    seeds, reach = np.empty(len(templates), np.uint64), 0
    for number in range(len(templates)):
        seeds[number] = hashing.extend(hashing.EMPTY, number)
        reach = max(reach, abs(templates[number, 0]), abs(templates[number, 2]))
    for index, word in enumerate(words):
        low = high = word  # the neighbours that can be seen
        while low > max(word - reach, 0) and attributes[low - 1, SHAPE]:
            low -= 1
        while high < min(word + reach, len(attributes) - 1) and attributes[high + 1, SHAPE]:
            high += 1
        for number in range(len(templates)):
            one = _pick(attributes, word + templates[number, 0], templates[number, 1], low, high)
            two = _pick(attributes, word + templates[number, 2], templates[number, 3], low, high)
            keys[index, number] = hashing.extend(hashing.extend(seeds[number], one), two)
    return keys


@inlined
def _pick(attributes: np.ndarray, word: int, column: int, low: int, high: int) -> int:
    return attributes[np.uint64(word), np.uint64(column)] if low <= word <= high else -1


@compiled
def add_costs(weights: tuple[np.ndarray, ...], attributes: np.ndarray, costs: np.ndarray) -> None:
    """Add a `Labeller`'s weights to `costs`. Words with one possible label are passed over."""
    templates, table, row_numbers, rows = weights
    labels, words, count = rows.shape[1], np.empty(len(costs), np.int64), 0
    for word in range(len(costs)):
        possible = 0
        for label in range(labels):
            possible += costs[word, label] < np.inf
        words[count] = word
        count += possible > 1
    keys = feature_keys(attributes, words[:count], templates)
    # Each word's slots are fetched two words ahead and its rows one, to hide memory's latency.
    found, sizes = np.empty((2, len(templates)), np.uint64), np.zeros(2, np.int64)
    sums = np.empty(labels, np.int16)
    for index in range(-2, count):
        for number in range(len(templates) if index + 2 < count else 0):
            home = hashing.home(table, keys[index + 2, number])
            hashing.prefetch(table, home)
            hashing.prefetch(row_numbers, home)
        side, size = (index + 1) & 1, 0
        for number in range(len(templates) if 0 <= index + 1 < count else 0):
            slot = hashing.find(table, keys[index + 1, number])
            if slot >= 0:
                found[side, size] = row_numbers[np.uint64(slot)]
                hashing.prefetch(rows, found[side, size])
                size += 1
        sizes[side] = size
        if index < 0:
            continue
        for label in range(labels):
            sums[label] = 0
        for number in range(sizes[1 - side]):
            row = found[1 - side, number]
            for label in range(labels):
                sums[label] += rows[row, label]
        place = np.uint64(words[index])
        for label in range(labels):
            costs[place, label] -= np.float32(sums[label]) * np.float32(UNIT)
