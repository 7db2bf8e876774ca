"""The traditional forms of each simplified character, which both directions of conversion share."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from asrhmm import storage

FOLDER = storage.BUNDLED / "scripts"
_KIND = "traditional forms"


@dataclass(frozen=True)
class Forms:
    """One row for each character that is not always written the same in both scripts."""

    simplified: np.ndarray  # uint32 (characters,): code points, ascending
    traditional: np.ndarray  # uint32 (characters, width): the commonest first, then zeros
    # float32, in parallel: -ln P(form | character); inf if the form never simplifies back to it
    costs: np.ndarray

    def with_several(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the code points that have several forms, and those forms."""
        rows = self.simplified.searchsorted(codes).clip(max=len(self.simplified) - 1)
        found = np.flatnonzero((self.simplified[rows] == codes) & (self.traditional[rows, 1] > 0))
        return found, self.traditional[rows[found]]

    def save(self, folder: Path) -> None:
        storage.save(folder / "forms", _KIND, vars(self))


@cache
def load_forms(folder: Path = FOLDER) -> Forms:
    """The table in a script model's folder."""
    return Forms(**storage.load(folder / "forms", _KIND).arrays)
