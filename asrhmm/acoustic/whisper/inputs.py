"""What Whisper's encoder expects: a normalised log-mel spectrum, and sinusoidal positions."""

from functools import cache

import numpy as np
import scipy.fft

STRIDE = 2  # spectrum frames to an output frame
POSITIONS = 1500  # output frames in 30 s
TAIL = 10  # output frames of silence after the sound; a phone may be announced a little late
HEAD_SIZE = 64
HIDDEN = np.float32(-1e5)  # added to the logit of a key that attention must not see
_RANGE = 80.0  # decibels below the peak, under which all is silence
_PEAK = 1.35  # the same for every window, so that the padding's floor is too
_FLOOR = _PEAK - _RANGE / 40


def decibels(mfcc: np.ndarray) -> np.ndarray:
    """Undo the DCT: (frames, bands) in, and out."""
    return scipy.fft.idct(mfcc, norm="ortho")


def spectrum(levels: np.ndarray, frames: int) -> np.ndarray:
    """The input for `levels` in decibels, followed by silence up to `frames` output frames."""
    padded = np.full((STRIDE * frames, levels.shape[1]), _FLOOR, np.float32)
    padded[: len(levels)] = np.maximum((levels - levels.max()) / 40 + _PEAK, _FLOOR)
    return padded


@cache
def sinusoids(width: int) -> np.ndarray:
    """The position embeddings, (POSITIONS, width)."""
    rates = 10000 ** -np.linspace(0, 1, width // 2)
    angles = np.outer(np.arange(POSITIONS), rates).astype(np.float32)
    return np.hstack([np.sin(angles), np.cos(angles)])
