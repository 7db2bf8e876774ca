"""Passes over one shard. Each returns statistics that add up, so shards can run anywhere."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse

from asrhmm.acoustic.affine import RowStatistics, row_statistics
from asrhmm.acoustic.gaussians import Gaussians, Statistics
from asrhmm.acoustic.topology import CENTRE, Topology
from asrhmm.acoustic.transcript import TranscriptHmm
from asrhmm.acoustic.transforms.lda import Projection
from asrhmm.hmm.sparse import best_path, occupancies
from asrhmm.phonetics.phones import SILENCE
from asrhmm.training.acoustic import lda, mmi
from asrhmm.training.acoustic.shards import Shard
from asrhmm.training.acoustic.tree import ContextStatistics


@dataclass(frozen=True)
class Classic:
    transform: Projection
    gaussians: Gaussians
    topology: Topology


class Expectation(NamedTuple):
    statistics: Statistics
    log_likelihood: float


def baum_welch(shard: Shard, model: Classic) -> Expectation:
    statistics, total = model.gaussians.empty_statistics(), 0.0
    for spliced, syllables in shard.utterances():
        frames = spliced @ model.transform.matrix.T
        transcript = TranscriptHmm.build(model.topology, syllables)
        scores = model.gaussians.score(frames, transcript.pdfs)
        log_likelihood, shares = occupancies(transcript.hmm, scores)
        if log_likelihood > -np.inf:
            times, columns = np.nonzero(shares > 0.002)
            pdfs = transcript.pdfs[columns]
            model.gaussians.accumulate(statistics, frames, times, pdfs, shares[times, columns])
            total += log_likelihood
    return Expectation(statistics, total)


def align(shard: Shard, model: Classic) -> scipy.sparse.csr_array:
    """Store the Viterbi alignment, and count how often each pdf follows each."""
    alignment = []
    for spliced, syllables in shard.utterances():
        transcript = TranscriptHmm.build(model.topology, syllables)
        scores = model.gaussians.score(spliced @ model.transform.matrix.T, transcript.pdfs)
        alignment.append(transcript.contexts[best_path(transcript.hmm, scores)[1]])
    shard.save_alignment(np.concatenate(alignment))
    return count_bigrams(shard, model)


def count_bigrams(shard: Shard, model: Classic) -> scipy.sparse.csr_array:
    pdfs, count = model.topology.pdfs(shard.alignment()), model.gaussians.pdf_count
    return scipy.sparse.csr_array((np.ones(len(pdfs) - 1), (pdfs[:-1], pdfs[1:])), (count, count))


def follow_alignment(shard: Shard, model: Classic) -> Expectation:
    frames, contexts = shard.frames(model.transform.matrix), shard.alignment()
    statistics, times = model.gaussians.empty_statistics(), np.arange(len(frames))
    pdfs, shares = model.topology.pdfs(contexts), np.ones(len(frames), np.float32)
    total = model.gaussians.accumulate(statistics, frames, times, pdfs, shares)
    return Expectation(statistics, total)


def count_contexts(shard: Shard, model: Classic) -> ContextStatistics:
    frames, contexts = shard.frames(model.transform.matrix), shard.alignment()
    return ContextStatistics.of_frames(contexts, frames)


def scatter(shard: Shard, model: Classic) -> lda.Scatter:
    """LDA's statistics. Most silence is left out, or LDA would learn to tell silences apart."""
    spliced, contexts = shard.frames(), shard.alignment()
    kept = (contexts[:, CENTRE] != SILENCE) | (np.arange(len(contexts)) % 10 == 0)
    classes = model.topology.pdfs(contexts[kept])
    return lda.scatter(spliced[kept], classes, len(model.topology.stay_costs))


def residuals(shard: Shard, model: Classic) -> RowStatistics:
    """Covariances of speech frames around their Gaussians' means, which MLLT diagonalises."""
    frames, contexts = shard.frames(model.transform.matrix), shard.alignment()
    kept = np.flatnonzero(contexts[:, CENTRE] != SILENCE)[::3]
    chosen = model.gaussians.likeliest(frames[kept], model.topology.pdfs(contexts[kept]))
    offsets = frames[kept] - model.gaussians.means[chosen]
    return row_statistics(offsets, np.zeros_like(offsets), model.gaussians.variances[chosen])


def mmi_statistics(
    shard: Shard, model: Classic, bigrams: scipy.sparse.csr_array
) -> mmi.MmiStatistics:
    denominator = mmi.Denominator.of(bigrams, model.topology)
    result = mmi.MmiStatistics(
        model.gaussians.empty_statistics(), model.gaussians.empty_statistics()
    )
    for spliced, syllables in shard.utterances():
        transcript = TranscriptHmm.build(model.topology, syllables)
        frames = spliced @ model.transform.matrix.T
        result = mmi.accumulate(model.gaussians, denominator, transcript, frames, result)
    return result
