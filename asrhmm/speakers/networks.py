"""Running the two networks: one detects speech, and the other describes a voice."""

from collections.abc import Sequence

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from asrhmm.acoustic.networks import open_session
from asrhmm.acoustic.whisper.inputs import decibels
from asrhmm.audio.features import FrontEnd

DETECTOR_SHIFT = 512  # samples that each of the detector's frames stands for
DETECTOR_BINS, DETECTOR_SPECTRA = 129, 4  # its input for each
BANDS = 40  # of the voice encoder's mel spectrum
_OVERLAP = 64
_WINDOW = np.hanning(257)[:-1].astype(np.float32)
_LEVEL = 0.05  # the mean of every window's spectrum: that of speech 23 dB under full scale


class SpeechDetector:
    """Silero VAD. Read-only, so threads may share it."""

    def __init__(self, graph: np.ndarray) -> None:
        self._session = open_session(graph)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """The probability of speech in each DETECTOR_SHIFT samples, the last perhaps fewer."""
        padded = np.pad(samples, (_OVERLAP, -len(samples) % DETECTOR_SHIFT))
        frames = sliding_window_view(padded, _OVERLAP + DETECTOR_SHIFT)[::DETECTOR_SHIFT]
        frames = np.pad(frames, ((0, 0), (0, _OVERLAP)), "reflect")
        pieces = sliding_window_view(frames, len(_WINDOW), axis=1)[:, :: len(_WINDOW) // 2]
        magnitudes = np.abs(scipy.fft.rfft(pieces * _WINDOW)).swapaxes(1, 2)
        return self._session.run(None, {"magnitudes": magnitudes})[0].ravel()


class VoiceEncoder:
    """Resemblyzer's network. Read-only, so threads may share it."""

    def __init__(self, graph: np.ndarray) -> None:
        self._session = open_session(graph)
        self.width: int = self._session.get_outputs()[0].shape[1]

    def __call__(self, samples: np.ndarray, windows: Sequence[tuple[int, int]]) -> np.ndarray:
        """A unit vector for each window, given as its first 10 ms frame and the one after it."""
        if not windows:
            return np.zeros((0, self.width), np.float32)
        spectrum = 10 ** (decibels(FrontEnd(bands=BANDS).accept(samples)) / 10)
        pieces = [spectrum[start:end] for start, end in windows]
        power = np.zeros((max(map(len, pieces)), len(pieces), BANDS), np.float32)
        for number, piece in enumerate(pieces):
            power[: len(piece), number] = piece * (_LEVEL / piece.mean())
        last = np.array([(len(piece) - 1, number) for number, piece in enumerate(pieces)])
        return unit(self._session.run(None, {"power": power, "last": last})[0])


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each row at length 1."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
