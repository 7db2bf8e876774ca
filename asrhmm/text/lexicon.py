"""What the tagged corpus and word lists say about each word, as features for the CRFs.

A word's traits are small numbers, 0 where a source lacks it: its length, how often the same
characters are a word in the corpus, its usual tags there, and its frequency and tag in each list.
Words with equal traits share a class; class 0 is the unknown word.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrhmm import storage

LENGTH, USE, TAG, SECOND_TAG, FIRST_LIST = range(5)  # columns of traits
USED_AS_WORD = 3  # the least USE of a corpus word; below it, the characters only occur together
# From there USE counts through these bands, of the share of the characters' uses that are the word.
SHARE_BANDS = (0.0, 0.05, 0.3, 0.6, 0.9, 0.999, 1.0)


class Lexicon(NamedTuple):
    """Known words, each with the class of its traits."""

    table: np.ndarray  # a hash table of the words and their prefixes
    entries: np.ndarray  # uint32: class << 1 | whether a longer word starts this way
    traits: np.ndarray  # uint8 (classes, columns)

    def save(self, folder: Path) -> None:
        """Write the `lexicon` part of the text model in `folder`."""
        storage.save(folder / "lexicon", "lexicon", self._asdict())

    @classmethod
    def load(cls, folder: Path) -> "Lexicon":
        """Map the `lexicon` part of the text model in `folder`."""
        return cls(**storage.load(folder / "lexicon", "lexicon").arrays)
