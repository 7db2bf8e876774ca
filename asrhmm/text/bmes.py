"""A character's tag in its word: the hidden half of the text model's states."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

BEGIN, MIDDLE, END, SINGLE = range(4)


@dataclass(frozen=True)
class BmesTags:
    """A set of tags: begin, middle, end and single, perhaps with B2 and B3 between B and M."""

    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.names)

    @property
    def single(self) -> int:
        """The number of S, the tag of a one-character word."""
        return len(self) - 1

    @cached_property
    def ends_word(self) -> np.ndarray:
        """(tags,) bool."""
        return np.isin(self.names, ("E", "S"))

    @cached_property
    def starts_word(self) -> np.ndarray:
        """(tags,) bool."""
        return np.isin(self.names, ("B", "S"))

    @cached_property
    def follows(self) -> np.ndarray:
        """(tags, tags) bool: whether the column's tag can come after the row's."""
        follows = np.outer(self.ends_word, self.starts_word)
        middle, end = self.names.index("M"), self.names.index("E")
        for bmes_tag in range(middle + 1):
            follows[bmes_tag, [min(bmes_tag + 1, middle), end]] = True
        return follows

    def of_words(self, ends: np.ndarray) -> np.ndarray:
        """The tag of each character, given whether each ends a word.

        >>> BMES_TAGS[4].of_words(np.array([True, False, False, True])).tolist()  # S, B, M, E
        [3, 0, 1, 2]
        """
        index = np.arange(len(ends), dtype=np.int32)
        starts = np.append(True, ends)[:-1]
        depth = index - np.maximum.accumulate(np.where(starts, index, 0))
        bmes_tags = np.minimum(depth, self.names.index("M")).astype(np.uint8)
        bmes_tags[ends] = self.names.index("E")
        bmes_tags[ends & starts] = self.single
        return bmes_tags


BMES_TAGS = {4: BmesTags(("B", "M", "E", "S")), 6: BmesTags(("B", "B2", "B3", "M", "E", "S"))}
