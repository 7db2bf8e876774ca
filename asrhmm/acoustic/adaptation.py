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
from scipy.special import softmax

from asrhmm import storage
from asrhmm.acoustic.affine import RowStatistics, best_transform, row_statistics
from asrhmm.acoustic.gaussians import Gaussians
from asrhmm.acoustic.topology import CENTRE, Topology
from asrhmm.acoustic.transcript import TranscriptHmm
from asrhmm.hmm.sparse import best_path
from asrhmm.phonetics.phones import SILENCE

_PRIOR_FRAMES = 600.0  # with less speech than this, fMLLR stays nearer to the identity
_SILENCE_STRIDE = 10  # a little silence keeps the map from turning pauses into speech
_STEPS, _STIFFNESS = 60, 2.0


class AdaptationExample(NamedTuple):
    features: np.ndarray
    syllables: np.ndarray  # rows (initial, final)


@dataclass(frozen=True)
class Profile:
    """A speaker's adaptation: an fMLLR map, or a change to the Gaussians. The other is empty."""

    affine: np.ndarray  # (dimensions, dimensions + 1)
    layer_change: np.ndarray  # (gaussians, dimensions + 1), to Gaussians seen as a linear layer
    sources: Sequence[int] = ()  # checksums of the acoustic model that it was made for

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        part = storage.load(Path(path), "profile")
        return cls(**part.arrays, sources=part.settings["sources"])

    def save(self, path: str | os.PathLike[str], sources: Sequence[int]) -> None:
        arrays = {"affine": self.affine, "layer_change": self.layer_change}
        storage.save(Path(path), "profile", arrays, sources=list(sources))

    def adapted(self, gaussians: Gaussians) -> Gaussians:
        if not self.layer_change.size:
            return gaussians
        weight, bias = gaussians.linear_layer()
        change = self.layer_change.astype(np.float32)
        return Gaussians.from_linear_layer(weight + change[:, :-1], bias + change[:, -1])


NO_PROFILE = Profile(np.zeros((0, 0), np.float32), np.zeros((0, 0), np.float16))


def mapped(features: np.ndarray, affine: np.ndarray) -> np.ndarray:
    return features @ affine[:, :-1].T + affine[:, -1] if affine.size else features


def fit_profile(
    gaussians: Gaussians, topology: Topology, examples: Sequence[AdaptationExample]
) -> Profile:
    if gaussians.is_linear_layer:
        return replace(NO_PROFILE, layer_change=_layer_change(gaussians, topology, examples))
    affine = NO_PROFILE.affine
    for _ in range(3):  # a better map gives a better alignment
        affine = fmllr(gaussians, fmllr_statistics(gaussians, topology, examples, affine))
    return replace(NO_PROFILE, affine=affine)


def fmllr_statistics(
    gaussians: Gaussians,
    topology: Topology,
    examples: Iterable[AdaptationExample],
    affine: np.ndarray,
) -> RowStatistics:
    """Statistics of the unmapped features, aligned after `affine` has mapped them."""
    size = gaussians.means.shape[1]
    total = RowStatistics(0.0, np.zeros((size, size + 1, size + 1)), np.zeros((size, size + 1)))
    for example in examples:
        contexts = _aligned(gaussians, topology, example, affine)
        is_sampled = np.arange(len(contexts)) % _SILENCE_STRIDE == 0
        kept = np.flatnonzero((contexts[:, CENTRE] != SILENCE) | is_sampled)
        frames = example.features[kept]
        chosen = gaussians.likeliest(mapped(frames, affine), topology.pdfs(contexts[kept]))
        targets = gaussians.means[chosen], gaussians.variances[chosen]
        total = total.plus(row_statistics(_with_ones(frames), *targets))
    return total


def fmllr(gaussians: Gaussians, statistics: RowStatistics) -> np.ndarray:
    """The fMLLR map, regularised toward the identity by frames drawn as if from the model."""
    means, variances = gaussians.means[::8], gaussians.variances[::8]
    prior = row_statistics(_with_ones(means), means, variances)
    diagonal = np.arange(means.shape[1])
    prior.quadratic[:, diagonal, diagonal] += (1 / variances).T @ variances
    smoothed = statistics.plus(prior, _PRIOR_FRAMES / prior.frames)
    return best_transform(smoothed, sweeps=8).astype(np.float32)


def _layer_change(
    gaussians: Gaussians, topology: Topology, examples: Sequence[AdaptationExample]
) -> np.ndarray:
    """Descend the cross-entropy of the aligned phones, with L2 regularisation of the change.

    The blank is left out: its balance with the phones is tuned for the search, not for a speaker.
    """
    aligned = [_aligned(gaussians, topology, example, NO_PROFILE.affine) for example in examples]
    frames = np.concatenate([e.features[: len(c)] for e, c in zip(examples, aligned, strict=True)])
    pdfs = topology.pdfs(np.concatenate(aligned))
    frames, pdfs = frames[pdfs != SILENCE], pdfs[pdfs != SILENCE]
    inputs, scores = _with_ones(frames), gaussians.score(frames)
    scores[:, SILENCE] = -np.inf
    stiffness = _STIFFNESS * (inputs**2).sum(axis=1).mean()
    step = 1 / (stiffness + np.linalg.norm(inputs, 2) ** 2 / 20)
    change = np.zeros((gaussians.pdf_count, inputs.shape[1]), np.float32)
    for _ in range(_STEPS):
        excess = softmax(scores + inputs @ change.T, axis=1)
        excess[np.arange(len(pdfs)), pdfs] -= 1
        change -= step * (excess.T @ inputs + stiffness * change)
    return change.astype(np.float16)


def _aligned(
    gaussians: Gaussians, topology: Topology, example: AdaptationExample, affine: np.ndarray
) -> np.ndarray:
    """Each frame's context, or none at all if the transcript cannot fit."""
    transcript = TranscriptHmm.build(topology, example.syllables)
    scores = gaussians.score(mapped(example.features, affine), transcript.pdfs)
    weight, path = best_path(transcript.hmm, scores)
    return transcript.contexts[path if weight > -np.inf else path[:0]]


def _with_ones(frames: np.ndarray) -> np.ndarray:
    return np.pad(frames, [(0, 0), (0, 1)], constant_values=1)
