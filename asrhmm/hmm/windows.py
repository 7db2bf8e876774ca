"""Searching a long sequence in overlapping windows, so that no lattice grows with its length.

Competing paths merge within a few steps, so away from its ends a window's best path is the
best path of the whole.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

Step = TypeVar("Step")


def search_in_windows(
    search: Callable[[Sequence[Step]], np.ndarray],
    steps: Sequence[Step],
    size: int = 256,
    margin: int = 24,
) -> np.ndarray:
    """`search(steps)`, a value for each step, from `size` steps at a time.

    Each window has `margin` more steps on either side, whose values are dropped.
    """
    parts = []
    for start in range(0, max(len(steps), 1), size):
        before = min(start, margin)
        parts.append(search(steps[start - before : start + size + margin])[before : before + size])
    return np.concatenate(parts)
