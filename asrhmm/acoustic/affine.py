"""Linear transforms of the features that make diagonal Gaussians fit best (Gales, 1998 and 1999).

MLLT in training and fMLLR in adaptation maximise the same function of a matrix W with rows w:

    count · ln |det W|  -  ½ Σ w·quadratic·w  +  Σ w·linear
"""

from typing import NamedTuple

import numpy as np


class RowStatistics(NamedTuple):
    frames: float
    quadratic: np.ndarray  # (rows, columns, columns)
    linear: np.ndarray  # (rows, columns)

    def plus(self, other: "RowStatistics", weight: float = 1.0) -> "RowStatistics":
        return RowStatistics(
            self.frames + weight * other.frames,
            self.quadratic + weight * other.quadratic,
            self.linear + weight * other.linear,
        )


def row_statistics(inputs: np.ndarray, targets: np.ndarray, variances: np.ndarray) -> RowStatistics:
    """Statistics for mapping `inputs` (frames, columns) near to `targets` (frames, rows)."""
    precisions = 1 / variances.astype(np.float32)
    inputs = inputs.astype(np.float32)
    quadratic = [(inputs * precision[:, None]).T @ inputs for precision in precisions.T]
    linear = (targets * precisions).T @ inputs
    return RowStatistics(len(inputs), np.array(quadratic, np.float64), linear.astype(np.float64))


def best_transform(statistics: RowStatistics, *, sweeps: int = 20) -> np.ndarray:
    """Start from the identity and solve for one row at a time; no sweep lowers the likelihood."""
    rows, columns = statistics.linear.shape
    transform = np.eye(rows, columns)
    inverses = np.linalg.inv(statistics.quadratic)
    for _ in range(sweeps):
        inverse = np.linalg.inv(transform[:, :rows])
        for row, (spread, linear) in enumerate(zip(inverses, statistics.linear, strict=True)):
            cofactors = inverse[:, row].copy()
            direction = spread[:, :rows] @ cofactors
            a, b = direction[:rows] @ cofactors, direction @ linear
            step = (np.sqrt(b * b + 4 * a * statistics.frames) - b) / (2 * a)
            updated = step * direction + spread @ linear
            change = (updated - transform[row])[:rows] @ inverse
            inverse -= np.outer(cofactors, change / (1 + change[row]))  # Sherman-Morrison
            transform[row] = updated
    return transform
