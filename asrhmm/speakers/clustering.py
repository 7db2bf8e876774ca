"""Sorting windows into speakers with a Bayesian HMM, by the VBx method of Landini and others.

A state is a speaker, whose voice is a hidden variable with PLDA's prior. Variational Bayes
alternates between the voices and the forward-backward pass, starting from too many speakers, and
those that explain nothing die out. Two halves of one voice can keep each other alive, so speakers
whose means are no farther apart than one voice's might be are also merged. That joins the blocks of
a long recording too.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage

from asrhmm.hmm.trellis import forward_backward
from asrhmm.speakers.plda import Plda

_BLOCK = 400  # windows that are first clustered by themselves, so that time grows linearly
_MOST_ITERATIONS = 20
_SETTLED = 0.01  # the largest change in a posterior
_PAUSE_STEPS = 2  # steps without evidence in each pause, where a change of speaker is likelier


@dataclass(frozen=True)
class ClusteringOptions:
    """The weights that make up for what the model ignores, such as that windows overlap."""

    acoustic_scale: float = 0.2  # of a second's log likelihood, against the transitions
    observations: float = 1.0  # that a second counts as: more finds more speakers
    most_observations: float = 5.0  # however long one speaks, since a voice itself drifts
    same_voice: float = -18.0  # the log odds below which two speakers stay apart
    # Two means of one voice differ, in mean square, by up to drift + scatter / seconds for each.
    drift: float = 0.42
    scatter: float = 2.7
    most_seconds: float = 20.0  # that count in merging, or long recordings would split voices
    least_seconds: float = 3.0  # a speaker who says less is taken for the most alike other
    loop: float = 0.8  # the probability that a step keeps its speaker without drawing again
    first_speakers: int = 24  # in each block


@dataclass(frozen=True)
class Observations:
    """A recording's windows, in order of time."""

    vectors: np.ndarray  # (n, dimensions), projected by PLDA
    seconds: np.ndarray  # (n,) that each stands for
    follows_pause: np.ndarray  # (n,)

    def __getitem__(self, rows: np.ndarray) -> "Observations":
        return Observations(self.vectors[rows], self.seconds[rows], self.follows_pause[rows])

    def totals(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each speaker's seconds, and the sum of their vectors weighted by seconds."""
        sums = np.zeros((labels.max() + 1, self.vectors.shape[1]))
        np.add.at(sums, labels, self.seconds[:, None] * self.vectors)
        return np.bincount(labels, self.seconds), sums


@dataclass(frozen=True)
class Clustering:
    """Read-only, so threads may share it."""

    plda: Plda
    options: ClusteringOptions = ClusteringOptions()

    def __call__(self, heard: Observations, count: int | None = None) -> np.ndarray:
        """Each window's speaker, from 0. With `count` there are that many, if windows allow."""
        rows = np.arange(len(heard.seconds))
        if count == 1 or len(rows) < 2:
            return np.zeros_like(rows)
        # What all share, such as the room and the language, must not make them seem one voice.
        heard = replace(heard, vectors=heard.vectors - np.average(heard.vectors, 0, heard.seconds))
        fewest, labels = min(count or 1, len(rows)), np.zeros_like(rows)
        for block in np.array_split(rows, -(-len(rows) // _BLOCK)):
            labels[block] = block[0] + self._first_guess(heard[block], fewest)
        labels = _renumbered(labels)
        while True:
            labels = self._refined(heard, self._merged(heard, labels, count), fewest)
            if self._merged(heard, labels, count).max() == labels.max():
                return labels

    def log_odds(
        self, seconds: np.ndarray, sums: np.ndarray, own_seconds: float, own_sum: np.ndarray
    ) -> np.ndarray:
        """For each speaker's `totals`, the log odds that a further speaker's are of that voice."""
        own = self._discounted(np.asarray(own_seconds), own_sum)
        return self.plda.log_ratio(*self._discounted(seconds, sums), *own)

    def _distances(self, seconds: np.ndarray, sums: np.ndarray, speaker: int) -> np.ndarray:
        """From one speaker's mean to each, where 1 is the most that one voice would show.

        PLDA's odds alone would merge voices of a kind that was rare in its training, and the plain
        distance alone would merge those who say little. So either may keep two speakers apart.
        """
        options, means = self.options, sums / seconds[:, None]
        seconds = seconds.clip(max=options.most_seconds)
        sums = seconds[:, None] * means
        odds = self.log_odds(seconds, sums, seconds[speaker], sums[speaker])
        squares = ((means - means[speaker]) ** 2).mean(axis=1)
        most = options.drift + options.scatter * (1 / seconds + 1 / seconds[speaker])
        return np.maximum(squares / most, odds / options.same_voice)

    def _discounted(self, seconds: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rate = 1 / (1 / self.options.observations + seconds / self.options.most_observations)
        return rate * seconds, rate[..., None] * sums

    def _first_guess(self, heard: Observations, fewest: int) -> np.ndarray:
        windows = len(heard.seconds)
        speakers = min(max(min(self.options.first_speakers, windows // 4), fewest), windows)
        labels = cut_tree(linkage(heard.vectors, "ward"), speakers).ravel()
        return self._refined(heard, labels, min(fewest, windows))

    def _refined(self, heard: Observations, labels: np.ndarray, fewest: int) -> np.ndarray:
        """Variational Bayes, stopped early if it would leave too few speakers."""
        speakers, options = labels.max() + 1, self.options
        posteriors, priors = np.eye(speakers)[labels], np.full(speakers, 1 / speakers)
        steps = np.arange(len(labels)) + _PAUSE_STEPS * np.cumsum(heard.follows_pause)
        emissions = np.zeros((steps[-1] + 1, speakers))
        for _ in range(_MOST_ITERATIONS):
            shares = posteriors * heard.seconds[:, None]
            counts, sums = self._discounted(shares.sum(axis=0), shares.T @ heard.vectors)
            means, variances = self.plda.posterior(counts, sums)
            expected = heard.vectors @ means.T - (means**2 + variances).sum(axis=1) / 2
            emissions[steps] = options.acoustic_scale * heard.seconds[:, None] * expected
            draws = (1 - options.loop) * priors
            transitions = options.loop * np.eye(speakers) + draws
            _, visits, moves = forward_backward(np.log(priors), np.log(transitions), emissions)
            priors = (visits[0] + (moves * draws / transitions).sum(axis=0)).clip(1e-30)
            priors /= priors.sum()
            earlier, posteriors = posteriors, visits[steps]
            if len(np.unique(posteriors.argmax(axis=1))) < fewest:
                break
            labels = posteriors.argmax(axis=1)
            if np.abs(posteriors - earlier).max() < _SETTLED:
                break
        return _renumbered(labels)

    def _merged(self, heard: Observations, labels: np.ndarray, count: int | None) -> np.ndarray:
        """Join the most alike pair of speakers until `count` are left, or else all are distinct."""
        seconds, sums = heard.totals(labels)
        owners, is_left = np.arange(len(seconds)), np.ones(len(seconds), bool)

        def apart_from(speaker: int) -> np.ndarray:
            distances = self._distances(seconds, sums, speaker)
            return np.where(is_left & (owners != speaker), distances, np.inf)

        apart = np.array([apart_from(speaker) for speaker in range(len(owners))])
        for _ in range(len(owners) - (count or 1)):
            kept, gone = np.unravel_index(apart.argmin(), apart.shape)
            if count is None and apart[kept, gone] > 1:
                gone = np.where(is_left, seconds, np.inf).argmin()
                if seconds[gone] >= self.options.least_seconds:
                    break
                kept = apart[gone].argmin()
            seconds[kept] += seconds[gone]
            sums[kept] += sums[gone]
            owners[owners == gone], is_left[gone] = kept, False
            apart[gone] = apart[:, gone] = np.inf
            apart[kept] = apart[:, kept] = apart_from(int(kept))
        return _renumbered(owners[labels])


def _renumbered(labels: np.ndarray) -> np.ndarray:
    """From 0, in order of first appearance."""
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[inverse]
