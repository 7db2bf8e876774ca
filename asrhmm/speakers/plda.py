"""Probabilistic linear discriminant analysis (PLDA): a Gaussian model of voices.

After projection, a voice is drawn from N(0, diag(between)), and each observation of it adds noise
from N(0, I). All that matters of a speaker's observations is then their count and their sum.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Plda:
    """`mean` is (width,), `projection` (width, dimensions) and `between` (dimensions,)."""

    mean: np.ndarray
    projection: np.ndarray
    between: np.ndarray

    def project(self, embeddings: np.ndarray) -> np.ndarray:
        """From (n, width) to observations, (n, dimensions)."""
        return ((embeddings - self.mean) @ self.projection).astype(np.float64)

    def posterior(self, counts: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of each speaker's voice, both shaped as `sums`."""
        variance = self.between / (1 + counts[..., None] * self.between)
        return variance * sums, variance

    def log_ratio(
        self, counts: np.ndarray, sums: np.ndarray, count: np.ndarray, total: np.ndarray
    ) -> np.ndarray:
        """For each speaker, the log odds that a further `count` and `total` are the same voice."""
        together = self._log_evidence(counts + count, sums + total)
        return together - self._log_evidence(counts, sums) - self._log_evidence(count, total)

    def _log_evidence(self, counts: np.ndarray, sums: np.ndarray) -> np.ndarray:
        mean, variance = self.posterior(counts, sums)
        return (mean * sums + np.log(variance / self.between)).sum(axis=-1) / 2
