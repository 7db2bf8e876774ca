"""Diagonal Gaussian mixtures, one for each tied HMM state (a pdf), and their one scorer.

A Gaussian's log density is linear in [x, x², 1], so a block of frames is scored against all the
Gaussians by one matrix product.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from asrhmm.compiled import vectorised

_BLOCK_FRAMES = 64  # a block of Gaussian scores should stay in the cache


class Statistics(NamedTuple):
    """Each Gaussian's sufficient statistics. Those of different data merge by adding."""

    counts: np.ndarray
    sums: np.ndarray
    squares: np.ndarray


@dataclass(frozen=True)
class Gaussians:
    means: np.ndarray  # (gaussians, dimensions)
    variances: np.ndarray  # the same shape, or (1, dimensions) where all share them
    log_weights: np.ndarray
    offsets: np.ndarray  # pdf p owns the Gaussians offsets[p]:offsets[p + 1]

    @classmethod
    def from_linear_layer(cls, weight: np.ndarray, bias: np.ndarray) -> Self:
        """Unit Gaussians that score as the layer does, up to a term that all of them share."""
        log_weights = bias + 0.5 * (weight.astype(np.float64) ** 2).sum(axis=1)
        return cls(weight, np.ones_like(weight[:1]), log_weights, np.arange(len(weight) + 1))

    def linear_layer(self) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `from_linear_layer`."""
        return self.means, self.log_weights - 0.5 * (self.means.astype(np.float64) ** 2).sum(axis=1)

    @property
    def is_linear_layer(self) -> bool:
        return len(self.variances) == 1

    @property
    def pdf_count(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def owners(self) -> np.ndarray:
        """The pdf of each Gaussian."""
        return np.repeat(np.arange(self.pdf_count), np.diff(self.offsets))

    def score(self, frames: np.ndarray, pdfs: np.ndarray | None = None) -> np.ndarray:
        """Log likelihoods (frames, pdfs), of all the pdfs unless some are named.

        Where variances are shared, the term in x² is the same for every pdf and is left out.
        """
        weights, offsets = self._weights, self.offsets
        if pdfs is not None:
            sizes = np.diff(offsets)[pdfs]
            starts, offsets = offsets[pdfs], np.concatenate([[0], np.cumsum(sizes)])
            weights = weights[np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])]
        powers = self._powers(frames)
        if len(weights) == len(offsets) - 1:
            return powers @ weights.T
        scores = np.empty((len(frames), len(offsets) - 1), np.float32)
        for start in range(0, len(frames), _BLOCK_FRAMES):
            block = slice(start, start + _BLOCK_FRAMES)
            best, ratios = _mix(weights @ powers[block].T, offsets)
            scores[block] = (best + np.log(ratios)).T
        return scores

    def empty_statistics(self) -> Statistics:
        shape = self.means.shape
        return Statistics(np.zeros(shape[0]), np.zeros(shape), np.zeros(shape))

    def accumulate(
        self,
        statistics: Statistics,
        frames: np.ndarray,
        times: np.ndarray,
        pdfs: np.ndarray,
        shares: np.ndarray,
    ) -> float:
        """Give `shares[i]` of frame `times[i]` to `pdfs[i]`, and return their log likelihood."""
        powers = self._powers(frames)
        return _accumulate(self._weights, self.offsets, powers, times, pdfs, shares, *statistics)

    def likeliest(self, frames: np.ndarray, pdfs: np.ndarray) -> np.ndarray:
        """For each frame, the Gaussian of its pdf that explains it best."""
        return _likeliest(self._weights, self.offsets, self._powers(frames), pdfs)

    def _powers(self, frames: np.ndarray) -> np.ndarray:
        squares = [] if self.is_linear_layer else [frames**2]
        return np.hstack([frames, *squares, np.ones((len(frames), 1))], dtype=np.float32)

    @cached_property
    def _weights(self) -> np.ndarray:
        means, precisions = self.means.astype(np.float32), 1 / self.variances.astype(np.float32)
        constants = self.log_weights - 0.5 * (means**2 * precisions).sum(axis=1, dtype=np.float64)
        constants += 0.5 * np.log(precisions / (2 * np.pi)).sum(axis=1)
        squares = [] if self.is_linear_layer else [-0.5 * precisions]
        return np.hstack([means * precisions, *squares, constants[:, None]], dtype=np.float32)


@vectorised
def _mix(scores: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For (gaussians, frames): each pdf's best score, and its likelihood divided by the best's."""
    frames = scores.shape[1]
    bests = np.empty((len(offsets) - 1, frames), np.float32)
    ratios = np.zeros((len(offsets) - 1, frames), np.float32)
    for pdf in range(len(offsets) - 1):
        best, ratio = bests[pdf], ratios[pdf]
        for t in range(frames):
            best[t] = -np.inf
        for gaussian in range(offsets[pdf], offsets[pdf + 1]):
            row = scores[gaussian]
            for t in range(frames):
                best[t] = row[t] if row[t] > best[t] else best[t]
        for gaussian in range(offsets[pdf], offsets[pdf + 1]):
            row = scores[gaussian]
            for t in range(frames):
                # exp(x) as (1 + x/256)²⁵⁶, which vectorises; the floor keeps denormals away.
                x = row[t] - best[t]
                x = np.float32(1) + (x if x > -30 else np.float32(-30)) * np.float32(1 / 256)
                for _ in range(8):
                    x *= x
                ratio[t] += x
    return bests, ratios


@vectorised
def _score_one(weights: np.ndarray, powers: np.ndarray, scores: np.ndarray) -> int:
    """Score one frame against a few Gaussians, and return the best."""
    best = 0
    for gaussian in range(len(weights)):
        score = np.float32(0)
        for i in range(len(powers)):
            score += weights[gaussian, i] * powers[i]
        scores[gaussian] = score
        if score > scores[best]:
            best = gaussian
    return best


@vectorised
def _likeliest(
    weights: np.ndarray, offsets: np.ndarray, powers: np.ndarray, pdfs: np.ndarray
) -> np.ndarray:
    chosen = np.empty(len(pdfs), np.int64)
    scores = np.empty(len(weights), np.float32)
    for t, pdf in enumerate(pdfs):
        first = offsets[pdf]
        chosen[t] = first + _score_one(weights[first : offsets[pdf + 1]], powers[t], scores)
    return chosen


@vectorised
def _accumulate(
    weights: np.ndarray,
    offsets: np.ndarray,
    powers: np.ndarray,
    times: np.ndarray,
    pdfs: np.ndarray,
    shares: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
) -> float:
    scores = np.empty(len(weights), np.float32)
    log_likelihood = 0.0
    for entry in range(len(times)):
        frame, first, last = powers[times[entry]], offsets[pdfs[entry]], offsets[pdfs[entry] + 1]
        best = scores[_score_one(weights[first:last], frame, scores)]
        total = 0.0
        for k in range(last - first):
            scores[k] = np.exp(scores[k] - best) if scores[k] > best - 7 else 0
            total += scores[k]
        log_likelihood += shares[entry] * (best + np.log(total))
        for k in range(last - first):
            if scores[k]:
                share = shares[entry] * scores[k] / total
                counts[first + k] += share
                for i in range(sums.shape[1]):
                    sums[first + k, i] += share * frame[i]
                    squares[first + k, i] += share * frame[i] * frame[i]
    return log_likelihood
