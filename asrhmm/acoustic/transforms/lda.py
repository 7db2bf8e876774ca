"""The classic transform: running mean normalisation, splicing, and a linear projection."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from asrhmm import storage
from asrhmm.audio.features import COEFFICIENTS
from asrhmm.compiled import vectorised

CEPSTRA = 16
TRACKED = CEPSTRA + 1  # the cepstra and log pitch have running means
LOCAL = TRACKED + 2  # with voicing and the slope of pitch, these columns are spliced
CONTEXT = 5  # frames spliced on each side
SPLICED = LOCAL * (2 * CONTEXT + 1) + TRACKED

_PRIOR_FRAMES = 12.0  # the training mean counts as this many loud, voiced frames
_MEMORY_FRAMES = 1000.0  # voiced frames after which an old speaker is mostly forgotten
_DECIBEL = COEFFICIENTS**0.5  # in the units of the first cepstrum
_DEEPEST_SILENCE = -55 * _DECIBEL  # digital silence should look like any other


class Normaliser:
    """Subtracts a causal mean of the speech so far.

    Frames count by how loud and voiced they are, so the mean is the speaker's and the channel's
    however much silence there is. It starts from `prior`, the mean of the training speech.
    """

    def __init__(self, prior: np.ndarray) -> None:
        self._prior = prior
        self._sums = np.zeros(TRACKED + 3)

    def accept(self, frames: np.ndarray) -> np.ndarray:
        """Map front-end frames to LOCAL normalised columns followed by the TRACKED means."""
        return _normalise(frames, self._prior, self._sums)


def splice(rows: np.ndarray) -> np.ndarray:
    """Map normalised rows (n + 2 CONTEXT, columns) to (n, SPLICED).

    The means come along, so the projection can undo as much normalisation as it finds best.
    """
    count = len(rows) - 2 * CONTEXT
    if count <= 0:
        return np.zeros((0, SPLICED), np.float32)
    neighbours = sliding_window_view(rows[:, :LOCAL].ravel(), LOCAL * (2 * CONTEXT + 1))[::LOCAL]
    return np.hstack([neighbours, rows[CONTEXT:-CONTEXT, LOCAL:]], dtype=np.float32)


@dataclass(frozen=True)
class Projection:
    prior: np.ndarray  # (TRACKED,)
    matrix: np.ndarray  # (dimensions, SPLICED)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**storage.load(folder, "projection").arrays)

    def save(self, folder: Path) -> None:
        storage.save(folder, "projection", {"prior": self.prior, "matrix": self.matrix})

    def stream(self, final: bool) -> "ProjectionStream":
        """Partial and final results see the same features."""
        return ProjectionStream(self)


class ProjectionStream:
    def __init__(self, projection: Projection) -> None:
        self._matrix = projection.matrix
        self._normaliser = Normaliser(projection.prior)
        self._context = np.zeros((0, LOCAL + TRACKED), np.float32)

    def accept(self, frames: np.ndarray) -> np.ndarray:
        rows = self._normaliser.accept(frames)
        if not len(self._context):
            self._context = rows[:1].repeat(CONTEXT, axis=0)
        return self._project(rows)

    def finish(self) -> np.ndarray:
        last = self._project(self._context[-1:].repeat(CONTEXT, axis=0))
        self._context = self._context[:0]
        return last

    def _project(self, rows: np.ndarray) -> np.ndarray:
        rows = np.concatenate([self._context, rows])
        self._context = rows[-2 * CONTEXT :]
        return splice(rows) @ self._matrix.T


@vectorised
def _normalise(frames: np.ndarray, prior: np.ndarray, sums: np.ndarray) -> np.ndarray:
    rows = np.empty((len(frames), LOCAL + TRACKED), np.float32)
    total, peak, last_pitch = sums[TRACKED], sums[TRACKED + 1], sums[TRACKED + 2]
    for t in range(len(frames)):
        correlation, pitch = frames[t, COEFFICIENTS], frames[t, COEFFICIENTS + 1]
        voicing = min(max((correlation - 0.5) / 0.4, 0.0), 1.0)
        amplitude = 10 ** (frames[t, 0] / _DECIBEL / 20)
        decay = 1 - voicing / _MEMORY_FRAMES
        peak = max(peak * decay, amplitude * max(voicing, 0.1))
        total = total * decay + voicing * amplitude
        for i in range(TRACKED):
            value = (frames[t, i] if i < CEPSTRA else pitch) - prior[i]
            sums[i] = sums[i] * decay + voicing * amplitude * value
            mean = sums[i] / (total + _PRIOR_FRAMES * peak)
            rows[t, i], rows[t, LOCAL + i] = value - mean, mean
        rows[t, 0] = max(rows[t, 0], _DEEPEST_SILENCE)
        rows[t, CEPSTRA] = min(max(rows[t, CEPSTRA], -0.6), 0.6)  # octave errors
        rows[t, TRACKED] = (1.001 - min(max(correlation, 0.0), 1.0)) ** 0.25
        rows[t, TRACKED + 1] = min(max(pitch - last_pitch, -0.05), 0.05)
        last_pitch = pitch
    sums[TRACKED], sums[TRACKED + 1], sums[TRACKED + 2] = total, peak, last_pitch
    return rows
