"""The one front end: 16 kHz samples to a frame of MFCCs, and optionally pitch, every 10 ms.

Every step treats each frame alone or keeps its own state, so any chunking gives the same frames.
"""

from functools import cache
from typing import NamedTuple

import librosa
import numpy as np
import scipy.fft
import scipy.sparse
from numpy.lib.stride_tricks import sliding_window_view

from asrhmm.audio.pitch import DECISION_LAG, HISTORY, PitchTracker
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.compiled import kernel

FRAME_LENGTH = 400
FRAME_SHIFT = 160
FRAME_SECONDS = FRAME_SHIFT / SAMPLE_RATE
COEFFICIENTS = 80

_WINDOW = np.hanning(FRAME_LENGTH + 1)[:-1].astype(np.float32)


class Features(NamedTuple):
    """A front end's settings, which each pass stores."""

    bands: int
    pitch: bool


class FrontEnd:
    """Frames have as many MFCCs as mel `bands`, then with `pitch` its correlation and ln(Hz).

    `warp` above 1 moves the spectrum up, as a shorter vocal tract would. It is for training.
    """

    def __init__(
        self, *, bands: int = COEFFICIENTS, pitch: bool = False, warp: float = 1.0
    ) -> None:
        self._bands, self._mel_bank = bands, _mel_bank(bands, warp)
        self._pitch = PitchTracker() if pitch else None
        self._samples = np.zeros(HISTORY, np.float32)
        self._offset = np.zeros(2)
        self._awaiting_pitch = np.zeros((0, bands), np.float32)

    def accept(self, samples: np.ndarray) -> np.ndarray:
        """The frames that these float32 samples complete, shape (frames, columns)."""
        pending = np.concatenate([self._samples, samples], dtype=np.float32)
        _remove_offset(pending[len(self._samples) :], self._offset)
        count = max(0, (len(pending) - HISTORY - FRAME_LENGTH) // FRAME_SHIFT + 1)
        self._samples = pending[count * FRAME_SHIFT :].copy()
        if not count:
            return np.zeros((0, self._bands + (2 if self._pitch else 0)), np.float32)
        windows = sliding_window_view(pending, HISTORY + FRAME_LENGTH)[::FRAME_SHIFT]
        mfcc = self._mfcc(windows[:, HISTORY:])
        if self._pitch is None:
            return mfcc
        mfcc = np.concatenate([self._awaiting_pitch, mfcc])
        ready = max(0, len(mfcc) - DECISION_LAG)
        self._awaiting_pitch = mfcc[ready:]
        return np.hstack([mfcc[:ready], self._pitch.accept(windows)[count - ready :]])

    def finish(self) -> np.ndarray:
        """The frames that were waiting for their pitch."""
        waiting = len(self._awaiting_pitch)
        return self.accept(np.zeros(DECISION_LAG * FRAME_SHIFT if waiting else 0))[:waiting]

    def _mfcc(self, frames: np.ndarray) -> np.ndarray:
        spectrum = scipy.fft.rfft(frames * _WINDOW)
        mel = self._mel_bank @ (spectrum.real**2 + spectrum.imag**2).T
        # No top_db: a floor under the loudest frame would depend on the chunking.
        decibels = librosa.power_to_db(mel, amin=1e-9, top_db=None)
        return np.ascontiguousarray(librosa.feature.mfcc(S=decibels, n_mfcc=self._bands).T)


@cache
def _mel_bank(bands: int, warp: float) -> scipy.sparse.csr_array:
    """Sparse, because BLAS rounds a row differently according to how many it is given."""
    bank = librosa.filters.mel(sr=SAMPLE_RATE, n_fft=FRAME_LENGTH, n_mels=bands)
    if warp != 1:
        top = bank.shape[1] - 1
        knee = 0.8 * top / max(warp, 1)  # above it the warp eases off, so that no band is empty
        bins = np.arange(top + 1)
        moved = np.interp(bins, [0, knee, top], [0, knee * warp, top])
        bank = np.array([np.interp(moved, bins, band) for band in bank], np.float32)
    return scipy.sparse.csr_array(bank)


@kernel
def _remove_offset(samples: np.ndarray, state: np.ndarray) -> None:
    """Subtract the mean of about the last 50 ms, which a DC offset would put in the lowest band."""
    mean, seen = state[0], state[1]
    for i in range(len(samples)):
        seen = min(seen + 1, 800.0)
        rate = 1 / seen
        mean = mean * (1 - rate) + samples[i] * rate
        samples[i] -= mean
    state[0], state[1] = mean, seen
