"""What the tag and entity models observe of a word: a row of integer attributes."""

from typing import NamedTuple

import numpy as np

from asrhmm.compiled import compiled, prefetch
from asrhmm.text import hashing
from asrhmm.text.alphabet import BOUNDARY
from asrhmm.text.lexicon import Lexicon

# The columns of attributes. The lexicon's traits follow the last.
NOTHING, WORD, FIRST, LAST, FIRST_TWO, LAST_TWO, SECOND, SHAPE, TAG, TRAITS = range(10)
LENGTH_SHIFT = 24  # SHAPE holds the length, which characters repeat, and the first and last kinds


class Vocabulary(NamedTuple):
    """The tables that give a word its attributes: an alphabet's two, and a lexicon."""

    indices: np.ndarray
    kinds: np.ndarray
    lexicon: Lexicon


@compiled
def describe(codes: np.ndarray, ends: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    """`describe_spans` for the words of a text, given whether each code point ends one."""
    bounds, count = np.zeros(len(ends) + 1, np.int64), 0
    for index in range(len(ends)):
        bounds[count + 1] = index + 1
        count += ends[index]
    return describe_spans(codes, bounds[:count], bounds[1 : count + 1], vocabulary)


@compiled
def describe_spans(
    codes: np.ndarray, starts: np.ndarray, stops: np.ndarray, vocabulary: Vocabulary
) -> np.ndarray:
    """(words + 1, columns) int64 attributes of the words codes[start:stop], with TAG left at 0.

    White space has a row of zeros, and one such row closes the text.
    """
    indices, kinds, (table, entries, traits) = vocabulary
    attributes = np.zeros((len(starts) + 1, TRAITS + traits.shape[1]), np.int64)
    for word in range(len(starts)):
        start, last = starts[word], stops[word] - 1
        first, final = np.int64(indices[codes[start]]), np.int64(indices[codes[last]])
        if first == BOUNDARY:
            continue
        key = hashing.EMPTY
        for index in range(start, last + 1):
            key = hashing.extend(key, indices[codes[index]])
        prefetch(table, hashing.home(table, key))
        prefetch(entries, hashing.home(table, key))
        second = indices[codes[min(start + 1, last)]]
        penultimate = indices[codes[max(last - 1, start)]]
        attributes[word, WORD] = np.int64(key)
        attributes[word, FIRST], attributes[word, LAST] = first, final
        attributes[word, FIRST_TWO] = first << 16 | second
        attributes[word, LAST_TWO] = final << 16 | penultimate
        attributes[word, SECOND] = second if last > start else 0
        doubled = (first == attributes[word, SECOND]) + 2 * (final == penultimate)
        shape = min(last - start + 1, 6) << LENGTH_SHIFT | doubled << 16
        attributes[word, SHAPE] = shape | np.int64(kinds[codes[start]]) << 8 | kinds[codes[last]]
    for word in range(len(starts)):
        slot = hashing.find(table, np.uint64(attributes[word, WORD]))
        if attributes[word, SHAPE] and slot >= 0:
            for column in range(traits.shape[1]):
                attributes[word, TRAITS + column] = traits[entries[slot] >> 1, column]
    return attributes
