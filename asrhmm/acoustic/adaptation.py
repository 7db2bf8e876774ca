"""Fitting an acoustic model to one speaker.

Generative Gaussians are served by fMLLR, an affine map of the features. An encoder's Gaussians are
discriminative, not averages of data, so their means take a few regularised gradient steps instead.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy.special import log_softmax

from asrhmm import storage
from asrhmm.acoustic.affine import RowStatistics, best_transform, row_statistics
from asrhmm.acoustic.gaussians import Gaussians
from asrhmm.acoustic.phones import SILENCE
from asrhmm.acoustic.topology import CENTRE, Topology
from asrhmm.acoustic.transcript import TranscriptHmm
from asrhmm.errors import ModelError
from asrhmm.hmm.sparse import best_path, occupancies

_PRIOR_FRAMES = 600.0  # with less speech than this, fMLLR stays nearer to the identity
_SILENCE_STRIDE = 10  # a little silence keeps the map from turning pauses into speech
_STEPS, _STEP_SIZE, _STIFFNESS = 30, 0.1, 30.0


class Example(NamedTuple):
    features: np.ndarray
    syllables: np.ndarray  # rows (initial, final)


@dataclass(frozen=True)
class Profile:
    """Either part may be empty."""

    affine: np.ndarray  # (dimensions, dimensions + 1)
    layer_change: np.ndarray  # (gaussians, dimensions + 1), to Gaussians seen as a linear layer

    @classmethod
    def load(cls, path: str | os.PathLike[str], sources: Sequence[int]) -> Self:
        """`sources` identify the acoustic model."""
        part = storage.load(Path(path), "profile")
        if part.settings["sources"] != list(sources):
            raise ModelError(f"{path}: made for another model; choose it, or adapt again")
        return cls(**part.arrays)

    def save(self, path: str | os.PathLike[str], sources: Sequence[int]) -> None:
        storage.save(Path(path), "profile", vars(self), sources=list(sources))

    def adapted(self, gaussians: Gaussians) -> Gaussians:
        if not self.layer_change.size:
            return gaussians
        weight, bias = gaussians.linear_layer()
        change = self.layer_change.astype(np.float32)
        return Gaussians.from_linear_layer(weight + change[:, :-1], bias + change[:, -1])


NO_PROFILE = Profile(np.zeros((0, 0), np.float32), np.zeros((0, 0), np.float16))


def mapped(features: np.ndarray, affine: np.ndarray) -> np.ndarray:
    return features @ affine[:, :-1].T + affine[:, -1] if affine.size else features


def fit_profile(gaussians: Gaussians, topology: Topology, examples: Sequence[Example]) -> Profile:
    if gaussians.is_linear_layer:
        return replace(NO_PROFILE, layer_change=_layer_change(gaussians, topology, examples))
    affine = NO_PROFILE.affine
    for _ in range(3):  # a better map gives a better alignment
        affine = fmllr(gaussians, fmllr_statistics(gaussians, topology, examples, affine))
    return replace(NO_PROFILE, affine=affine)


def fmllr_statistics(
    gaussians: Gaussians, topology: Topology, examples: Iterable[Example], affine: np.ndarray
) -> RowStatistics:
    """Of the features as they are, aligned as `affine` maps them."""
    size = gaussians.means.shape[1]
    total = RowStatistics(0.0, np.zeros((size, size + 1, size + 1)), np.zeros((size, size + 1)))
    for features, syllables in examples:
        frames, transcript = mapped(features, affine), TranscriptHmm.build(topology, syllables)
        weight, path = best_path(transcript.hmm, gaussians.score(frames, transcript.pdfs))
        if weight > -np.inf:
            contexts = transcript.contexts[path]
            kept = (contexts[:, CENTRE] != SILENCE) | (np.arange(len(path)) % _SILENCE_STRIDE == 0)
            chosen = gaussians.likeliest(frames[kept], topology.pdfs(contexts[kept]))
            targets = gaussians.means[chosen], gaussians.variances[chosen]
            total = total.plus(row_statistics(_with_ones(features[kept]), *targets))
    return total


def fmllr(gaussians: Gaussians, statistics: RowStatistics) -> np.ndarray:
    """The prior is frames like the model's own, for which the identity is the best map."""
    means, variances = gaussians.means[::8], gaussians.variances[::8]
    prior = row_statistics(_with_ones(means), means, variances)
    diagonal = np.arange(means.shape[1])
    prior.quadratic[:, diagonal, diagonal] += (1 / variances).T @ variances
    smoothed = statistics.plus(prior, _PRIOR_FRAMES / prior.frames)
    return best_transform(smoothed, sweeps=8).astype(np.float32)


def _layer_change(
    gaussians: Gaussians, topology: Topology, examples: Sequence[Example]
) -> np.ndarray:
    """Descend the full-sum loss of the transcripts, held near to no change by a spring."""
    inputs = [_with_ones(example.features) for example in examples]
    scores = [gaussians.score(example.features) for example in examples]
    transcripts = [TranscriptHmm.build(topology, example.syllables) for example in examples]
    stiffness = _STIFFNESS * np.mean([(x**2).sum(axis=1).mean() for x in inputs]) / 100
    change = np.zeros((gaussians.pdf_count, inputs[0].shape[1]), np.float32)
    velocity = np.zeros_like(change)
    for _ in range(_STEPS):
        gradient = stiffness * change
        for x, base, transcript in zip(inputs, scores, transcripts, strict=True):
            heard = log_softmax(base + x @ change.T, axis=1)
            weight, said = occupancies(transcript.hmm, heard[:, transcript.pdfs])
            if weight > -np.inf:
                excess = np.exp(heard)
                excess[:, transcript.pdfs] -= said
                gradient += excess.T @ x
        velocity = 0.7 * velocity - _STEP_SIZE / stiffness * gradient
        change += velocity
    return change.astype(np.float16)


def _with_ones(frames: np.ndarray) -> np.ndarray:
    return np.pad(frames, [(0, 0), (0, 1)], constant_values=1)
