"""Read-only hash tables in flat arrays, keyed by strings hashed a character at a time.

A table is an array of each slot's low 32 key bits, 0 when empty; values lie in parallel arrays.
Keys below 2**32 are exact. A 64-bit hash is mistaken for another about once in 10**9 lookups.
"""

from typing import Any

import numpy as np

from asrhmm.compiled import compiled, kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_LOAD = 0.6
EMPTY = np.uint64(0x243F6A8885A308D3)  # the hash of no characters


@compiled
def extend(key: Any, value: Any) -> Any:
    """The hash of what `key` stands for, followed by `value`."""
    mixed = (np.uint64(key) ^ np.uint64(value)) * _GOLDEN
    return mixed ^ mixed >> _HALF


@kernel
def home(table: np.ndarray, key: Any) -> Any:
    """The slot where the search for `key` starts, and usually ends."""
    return (np.uint64(key) * _GOLDEN >> _HALF) * np.uint64(len(table)) >> _HALF


@kernel
def find(table: np.ndarray, key: Any) -> Any:
    """The slot of `key`, or if it is absent the complement (~) of the slot that it would take."""
    size = np.uint64(len(table))
    slot = home(table, key)
    while table[slot] != np.uint32(key):
        if table[slot] == 0:
            return ~np.int64(slot)
        slot = slot + np.uint64(1) if slot + np.uint64(1) < size else np.uint64(0)
    return np.int64(slot)


def build(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A table of `keys`, and the slot of each. Earlier keys are found faster."""
    table = np.zeros(int(len(keys) / _LOAD) + 2, np.uint32)
    return table, _insert(table, keys.astype(np.uint64))


@compiled
def _insert(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    slots = np.empty(len(keys), np.int64)
    for index in range(len(keys)):
        slot = find(table, keys[index])
        slots[index] = slot if slot >= 0 else ~slot
        table[slots[index]] = np.uint32(keys[index])
    return slots


def spread(table: np.ndarray, slots: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`values` laid out in parallel with `table`, zero in its empty slots."""
    laid_out = np.zeros((len(table), *values.shape[1:]), values.dtype)
    laid_out[slots] = values
    return laid_out


@compiled
def prefix_hashes(characters: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """At each character, the hash of its word up to there; `ends` marks words' last characters."""
    hashes, key = np.empty(len(characters), np.uint64), EMPTY
    for index in range(len(characters)):
        hashes[index] = extend(key, characters[index])
        key = EMPTY if ends[index] else hashes[index]
    return hashes
