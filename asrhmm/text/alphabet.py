"""The characters that the text model tells apart, and the folding of all others onto them.

Widths, letter case and traditional forms are folded away, all digits are one character, and
white space is a boundary.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from asrhmm import storage

BOUNDARY, OTHER, RARE_HAN, DIGIT = range(4)
SPECIALS = "\n\ufffd〓0"  # what stands for those four in `characters`
SPECIAL_NAMES = ("<boundary>", "<other>", "<rare>", "<digit>")
CODE_POINTS = 0x110000


def code_points(text: str) -> np.ndarray:
    """(len(text),) uint32, read-only."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def from_code_points(codes: np.ndarray) -> str:
    """The inverse of `code_points`."""
    return str(codes.astype(np.uint32, copy=False).data, "utf-32-le", "surrogatepass")


@dataclass(frozen=True)
class Alphabet:
    """The model's characters, and the index of the one that each code point is read as.

    >>> Alphabet.load(storage.text_folder("hybrid")).fold("電影ａ7")
    '电影A0'
    """

    characters: str  # Chinese ones are ordered by pronunciation, so that homophones are neighbours
    indices: np.ndarray  # uint16 (CODE_POINTS,): each code point's index in `characters`
    kinds: np.ndarray  # uint8 (CODE_POINTS,): each code point's `constraints.kind_of`

    def __len__(self) -> int:
        return len(self.characters)

    def encode(self, text: str) -> np.ndarray:
        """(len(text),) uint16: the index of each character, once folded."""
        return self.indices[code_points(text)]

    def decode(self, indices: np.ndarray) -> str:
        """The characters at `indices`."""
        return from_code_points(code_points(self.characters)[indices])

    def fold(self, text: str) -> str:
        """`text` as the model sees it."""
        return self.decode(self.encode(text))

    def save(self, folder: Path) -> None:
        """Write the `alphabet` part of the text model in `folder`."""
        arrays = {"characters": code_points(self.characters), "indices": self.indices}
        storage.save(folder / "alphabet", "text alphabet", arrays | {"kinds": self.kinds})

    @classmethod
    def load(cls, folder: Path) -> "Alphabet":
        """Map the `alphabet` part of the text model in `folder`."""
        arrays = storage.load(folder / "alphabet", "text alphabet").arrays
        return cls(from_code_points(arrays["characters"]), arrays["indices"], arrays["kinds"])
