"""Estimating PLDA from a corpus whose speakers are known."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import scipy.linalg
import soxr

from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.speakers.plda import Plda
from asrhmm.training.corpora import Utterance
from asrhmm.training.head.augment import Augmenter

_SPEEDS = 0.9, 1.0, 1.12, 1.25  # each makes another person, and most corpora lack high voices
_SECONDS = 14  # of each such person, so that those who say most do not decide everything
_DIMENSIONS = 128
# A corpus of one speaker a microphone teaches PLDA to tell microphones apart, and that fails in a
# meeting room. So both covariances are drawn toward the identity.
_WITHIN_SMOOTHING, _BETWEEN_SMOOTHING = 3.0, 0.3


def augmented_voices(utterances: Iterable[Utterance], augmenter: Augmenter) -> Iterator[np.ndarray]:
    """A recording of each speaker at each speed, with some sentences in rooms and in noise."""
    dice, by_speaker = np.random.default_rng(0), defaultdict(list)
    for utterance in utterances:
        by_speaker[utterance.speaker].append(utterance)
    for said in (said for said in by_speaker.values() if len(said) > 1):
        for speed in _SPEEDS:
            clips: list[np.ndarray] = []
            for index in dice.permutation(len(said)):
                x = soxr.resample(said[index].read(), SAMPLE_RATE * speed, SAMPLE_RATE)
                x = augmenter.room(x, dice)
                if dice.random() < 0.35:
                    x = x + augmenter.background(len(x), [x], dice) * 10 ** -dice.uniform(0.5, 1.5)
                clips.append(x)
                if sum(map(len, clips)) > _SECONDS * SAMPLE_RATE:
                    break
            yield np.concatenate(clips).astype(np.float32)


def fit_plda(voices: Iterable[np.ndarray]) -> Plda:
    """From each speaker's embeddings, (n, width)."""
    voices = [voice for voice in voices if len(voice) > 1]
    mean = np.concatenate(voices).mean(axis=0)
    centred = [voice - mean for voice in voices]
    means = np.array([voice.mean(axis=0) for voice in centred], np.float64)
    residuals = np.concatenate([voice - own for voice, own in zip(centred, means, strict=True)])
    within, between = residuals.T @ residuals / len(residuals), means.T @ means / len(means)
    ridge = _WITHIN_SMOOTHING * within.diagonal().mean() * np.eye(len(within))
    variances, directions = scipy.linalg.eigh(between, within + ridge)
    variances, directions = variances[-_DIMENSIONS:], directions[:, -_DIMENSIONS:]
    noise = (residuals @ directions).var(axis=0).mean()
    variances += _BETWEEN_SMOOTHING * (variances.mean() - variances)
    return Plda(mean, (directions / np.sqrt(noise)).astype(np.float32), variances / noise)
