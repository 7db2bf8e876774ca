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
from asrhmm.compiled import compiled, inlined, prefetch, routine
from asrhmm.text import hashing
from asrhmm.text.tag.attributes import SHAPE
from asrhmm.text.tag.shortlists import Shortlists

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
        shape = len(attributes), len(self.labels)
        costs, every = np.zeros(shape, np.float32), np.arange(shape[1], dtype=np.uint8)
        costs[(attributes[:, SHAPE] == 0)[:, None] != (every == 0)] = np.inf
        counts = np.where(attributes[:, SHAPE], shape[1], 1).astype(np.uint8)
        add_costs(
            self.weights, attributes, Shortlists(counts, np.tile(every, (shape[0], 1)), costs)
        )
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
def add_costs(weights: tuple[np.ndarray, ...], attributes: np.ndarray, lists: Shortlists) -> None:
    """Add a `Labeller`'s weights to the costs of the words that have more than one label."""
    words, count = np.empty(len(attributes), np.int64), 0
    for word in range(len(attributes)):
        words[count] = word
        count += lists.counts[word] > 1
    keys = feature_keys(attributes, words[:count], weights[0])
    _add_rows(weights, words, keys, np.empty(count, np.int64), lists)


@routine
def _add_rows(
    weights: tuple[np.ndarray, ...],
    words: np.ndarray,
    keys: np.ndarray,
    sizes: np.ndarray,
    lists: Shortlists,
) -> None:
    """Each word's slots are fetched two words ahead and its rows one, to hide memory's latency.

    The numbers of its rows take the place of its keys, and `sizes` counts them.
    """
    templates, table, row_numbers, rows = weights
    for index in range(len(keys) + 2):
        for number in range(len(templates) if index < len(keys) else 0):
            home = hashing.home(table, keys[index, number])
            prefetch(table, home)
            prefetch(row_numbers, home)
        if 1 <= index <= len(keys):
            at, size = np.uint64(index - 1), np.uint64(0)
            label = np.uint64(lists.labels[words[at], 0])
            for number in range(len(templates)):
                slot = hashing.find(table, keys[at, number])
                if slot >= 0:
                    keys[at, size] = row = row_numbers[np.uint64(slot)]
                    prefetch(rows[row], label)
                    prefetch(rows[row], np.uint64(rows.shape[1] - 1))
                    size += np.uint64(1)
            sizes[at] = size
        if index >= 2:
            at = np.uint64(index - 2)
            word = np.uint64(words[at])
            for rank in range(lists.counts[word]):
                label, total = np.uint64(lists.labels[word, rank]), 0
                for number in range(sizes[at]):
                    total += rows[keys[at, number], label]
                lists.costs[word, rank] -= np.float32(total) * np.float32(UNIT)
