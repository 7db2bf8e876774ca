"""Boosted maximum mutual information training (Povey and others, 2008), without lattices.

The numerator is the transcript's HMM, and the denominator is all paths through a bigram over pdfs.
A language model this weak leaves many competing paths, so the gain generalises to new speech.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse

from asrhmm.acoustic.gaussians import Gaussians, Statistics
from asrhmm.acoustic.topology import Topology
from asrhmm.acoustic.transcript import TranscriptHmm
from asrhmm.hmm.sparse import SparseHmm, occupancies, sparse_hmm
from asrhmm.training.acoustic.mixtures import VARIANCE_FLOOR

ACOUSTIC_SCALE = 0.09
BOOST = 0.05  # the margin asked for at each frame
_E = 2.0  # the constant of extended Baum-Welch: larger takes smaller steps
_SMOOTHING_FRAMES = 30.0  # toward the previous model


class MmiStatistics(NamedTuple):
    """Numerator and denominator statistics, less the occupancy that they share in each frame."""

    numerator: Statistics
    denominator: Statistics
    objective: float = 0.0  # the summed log ratio of numerator to denominator
    frames: int = 0


class Denominator(NamedTuple):
    hmm: SparseHmm
    weights: np.ndarray  # (pdfs, pdfs): ln P of each transition, for the numerator too

    @classmethod
    def of(cls, bigrams: scipy.sparse.sparray, topology: Topology) -> "Denominator":
        """`bigrams[p, q]` counts how often pdf q followed pdf p in the alignments."""
        counts = bigrams.toarray()
        np.fill_diagonal(counts, 0)
        weights = np.log(np.maximum(counts, 0.1) / np.maximum(counts.sum(axis=1, keepdims=True), 1))
        weights -= ACOUSTIC_SCALE * topology.leave_costs[:, None]
        np.fill_diagonal(weights, -ACOUSTIC_SCALE * topology.stay_costs)
        sources, targets = np.nonzero(counts + np.eye(len(counts)))
        pdfs, anywhere = np.arange(len(counts)), np.zeros(len(counts))
        return cls(
            sparse_hmm(pdfs, anywhere, anywhere, sources, targets, weights[sources, targets]),
            weights,
        )


def accumulate(
    gaussians: Gaussians,
    denominator: Denominator,
    transcript: TranscriptHmm,
    frames: np.ndarray,
    totals: MmiStatistics,
) -> MmiStatistics:
    """Add one utterance to the statistics."""
    scores = gaussians.score(frames)
    scores *= ACOUSTIC_SCALE
    own_hmm, state_pdfs = transcript.hmm, transcript.pdfs[transcript.hmm.columns]
    transitions = state_pdfs.repeat(np.diff(own_hmm.offsets)), state_pdfs[own_hmm.targets]
    own_hmm = own_hmm._replace(weights=denominator.weights[transitions])
    own_likelihood, own = occupancies(own_hmm, scores[:, transcript.pdfs])
    if own_likelihood == -np.inf:
        return totals
    scores[:, transcript.pdfs] -= BOOST * own
    all_likelihood, excess = occupancies(denominator.hmm, scores, floor=2e-5)
    excess[:, transcript.pdfs] -= own
    times, pdfs = np.divmod(np.flatnonzero(np.abs(excess) > 0.004), excess.shape[1])
    shares = excess[times, pdfs]
    for statistics, side in ((totals.numerator, shares < 0), (totals.denominator, shares > 0)):
        gaussians.accumulate(statistics, frames, times[side], pdfs[side], np.abs(shares[side]))
    objective = totals.objective + own_likelihood - all_likelihood
    return totals._replace(objective=objective, frames=totals.frames + len(frames))


def extended_baum_welch(gaussians: Gaussians, totals: MmiStatistics) -> Gaussians:
    means, variances = gaussians.means, gaussians.variances
    counts, sums, squares = (
        a - b for a, b in zip(totals.numerator, totals.denominator, strict=True)
    )
    counts = counts[:, None]
    squares = squares - 2 * sums * means + counts * means**2  # about the old means
    sums = sums - counts * means

    # The old Gaussian is mixed in at twice the weight that just keeps every variance positive.
    b, c = squares + counts * variances, squares * counts - sums**2
    least = (np.sqrt(np.maximum(b**2 - 4 * variances * c, 0)) - b) / (2 * variances)
    anchor = np.maximum(2 * least.max(axis=1), _E * totals.denominator.counts)
    anchor = anchor[:, None] + _SMOOTHING_FRAMES
    shift = sums / (counts + anchor)
    spread = (squares + anchor * variances) / (counts + anchor) - shift**2
    floor = VARIANCE_FLOOR * variances.mean(axis=0)
    odds = (totals.numerator.counts + anchor[:, 0]) / (totals.denominator.counts + anchor[:, 0])
    return replace(
        gaussians,
        means=means + shift,
        variances=np.maximum(spread, floor),
        log_weights=gaussians.log_weights + np.log(odds),
    )


def averaged(start: Gaussians, steps: Sequence[Gaussians]) -> Gaussians:
    """Halfway from `start` to the mean of `steps`.

    A batch gives each Gaussian few frames, so an update is mostly noise, and the last one alone is
    worse than the start. The noise averages out, and what the updates agree on remains.
    """
    halfway = {
        name: (getattr(start, name) + np.mean([getattr(step, name) for step in steps], axis=0)) / 2
        for name in ("means", "variances", "log_weights")
    }
    return replace(start, **halfway)
