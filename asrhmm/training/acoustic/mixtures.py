"""Re-estimating and growing Gaussian mixtures."""

import numpy as np

from asrhmm.acoustic.gaussians import Gaussians, Statistics

VARIANCE_FLOOR = 0.02  # of the average variance within a Gaussian
_FEWEST_FRAMES = 12  # a Gaussian with less is dropped
_FRAMES_TO_SPLIT = 60  # that each Gaussian of a growing mixture should have
_SMOOTHING_FRAMES = 6  # the old variance's weight, since few frames underestimate a variance


def single_gaussians(statistics: Statistics) -> Gaussians:
    """One Gaussian for each row of the statistics. A row with no data gets the global one."""
    counts, sums, squares = (
        part + part.sum(axis=0) / statistics.counts.sum() for part in statistics
    )
    means = sums / counts[:, None]
    variances = _floored(squares / counts[:, None] - means**2, counts)
    return Gaussians(means, variances, np.zeros(len(counts)), np.arange(len(counts) + 1))


def reestimate(gaussians: Gaussians, statistics: Statistics) -> Gaussians:
    """The maximisation step of EM."""
    counts, owners = statistics.counts, gaussians.owners
    weight = np.maximum(counts, 1e-10)[:, None]
    means = np.where(counts[:, None] > 1, statistics.sums / weight, gaussians.means)
    scatter = np.maximum(statistics.squares - statistics.sums**2 / weight, 0)
    variances = (scatter + _SMOOTHING_FRAMES * gaussians.variances) / (weight + _SMOOTHING_FRAMES)

    heaviest = np.maximum.reduceat(counts, gaussians.offsets[:-1])[owners]
    kept = (counts >= _FEWEST_FRAMES) | (counts == heaviest)
    shares = weight[kept, 0] / np.bincount(owners[kept], weight[kept, 0])[owners[kept]]
    return _mixtures(means[kept], _floored(variances, counts)[kept], np.log(shares), owners[kept])


def split(gaussians: Gaussians, pdf_frames: np.ndarray, total: int) -> Gaussians:
    """Grow toward `total` Gaussians by splitting the heaviest, more of them for frequent pdfs."""
    need = pdf_frames**0.33
    wanted = np.minimum(np.round(total * need / need.sum()), pdf_frames // _FRAMES_TO_SPLIT)
    owners = gaussians.owners
    by_weight = np.lexsort((-gaussians.log_weights, owners))
    rank = np.arange(len(owners)) - gaussians.offsets[owners]
    halved = by_weight[rank < (wanted - np.diff(gaussians.offsets))[owners]]

    directions = np.random.default_rng(total).standard_normal(gaussians.means[halved].shape)
    nudge = 0.15 * np.sqrt(gaussians.variances[halved]) * directions
    means, log_weights = gaussians.means.copy(), gaussians.log_weights.copy()
    means[halved] += nudge
    log_weights[halved] -= np.log(2)
    parents = np.concatenate([np.arange(len(owners)), halved])
    means = np.concatenate([means, means[halved] - 2 * nudge])
    return _mixtures(means, gaussians.variances[parents], log_weights[parents], owners[parents])


def _mixtures(
    means: np.ndarray, variances: np.ndarray, log_weights: np.ndarray, owners: np.ndarray
) -> Gaussians:
    order = np.argsort(owners, kind="stable")
    offsets = np.concatenate([[0], np.cumsum(np.bincount(owners))])
    return Gaussians(means[order], variances[order], log_weights[order], offsets)


def _floored(variances: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return np.maximum(variances, VARIANCE_FLOOR * np.average(variances, 0, counts) + 1e-8)
