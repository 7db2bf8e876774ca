"""The classic model's projections: deltas to start with, then LDA."""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from asrhmm.acoustic.transforms.lda import CEPSTRA, CONTEXT, LOCAL, SPLICED, TRACKED
from asrhmm.training.acoustic.tree import sum_by


class Scatter(NamedTuple):
    counts: np.ndarray  # of each class
    sums: np.ndarray
    products: np.ndarray  # over all classes


def deltas() -> np.ndarray:
    """Thirteen cepstra and the pitch columns, each with its slope and its curvature."""
    slope = np.arange(-2, 3) / 10
    filters = [np.ones(1), slope, np.convolve(slope, slope)]
    taps = np.array([np.pad(f, CONTEXT - len(f) // 2) for f in filters])
    columns = np.eye(LOCAL)[[*range(13), CEPSTRA, TRACKED]]
    matrix = np.kron(taps, columns)
    return np.pad(matrix, [(0, 0), (0, SPLICED - matrix.shape[1])]).astype(np.float32)


def scatter(spliced: np.ndarray, classes: np.ndarray, class_count: int) -> Scatter:
    counts = np.bincount(classes, minlength=class_count)
    products = (spliced.T @ spliced).astype(np.float64)
    return Scatter(counts, sum_by(classes, spliced, class_count), products)


def discriminants(seen: Scatter, dimensions: int) -> np.ndarray:
    """The directions that best separate the classes, scaled to unit variance within a class."""
    frames = seen.counts.sum()
    mean = seen.sums.sum(axis=0) / frames
    class_products = (seen.sums / np.maximum(seen.counts, 1)[:, None]).T @ seen.sums / frames
    within = seen.products / frames - class_products
    within += np.diag(1e-4 * np.diag(within) + 1e-8)  # neighbouring frames are nearly collinear
    _, directions = scipy.linalg.eigh(class_products - np.outer(mean, mean), within)
    return directions.T[::-1][:dimensions].astype(np.float32)
