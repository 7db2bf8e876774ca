"""From a caller's samples to the recogniser's: checked, mono, float32, 16 kHz."""

import numbers

import numpy as np
import soxr

from asrhmm.errors import InputError

SAMPLE_RATE = 16000
MIN_RATE = 4000
MAX_RATE = 768000
# Floats on an integer scale are merely loud; beyond this, squaring them overflows float32.
_MAX_MAGNITUDE = 2.0**32
_OPPOSED_CORRELATION = -0.5


class Resampler:
    """Converts one stream of mono samples. Any chunking of the input gives the same output."""

    def __init__(self, sample_rate: float) -> None:
        check_rate(sample_rate)
        self._soxr = None
        if sample_rate != SAMPLE_RATE:
            self._soxr = soxr.ResampleStream(sample_rate, SAMPLE_RATE, 1, dtype="float32")

    def accept(self, samples: np.ndarray) -> np.ndarray:
        """Take float, int16 or int32 samples of shape (n,) or (n, 1). A refusal changes nothing."""
        samples = np.asarray(samples)
        if samples.ndim != 1 and samples.shape[1:] != (1,):
            raise InputError(f"samples must be a mono array of shape (n,), not {samples.shape}")
        mono = as_float(samples.reshape(-1))
        return mono if self._soxr is None else self._soxr.resample_chunk(mono)

    def finish(self) -> np.ndarray:
        """The samples that the filter still holds. Further samples start a new stream."""
        rest = np.empty(0, np.float32)
        if self._soxr is not None:
            rest = self._soxr.resample_chunk(rest, last=True)
            self._soxr.clear()
        return rest


def check_rate(sample_rate: object) -> None:
    if not isinstance(sample_rate, numbers.Real):
        raise InputError(f"the sample rate must be a number, not {sample_rate!r}")
    if sample_rate < MIN_RATE or not sample_rate <= MAX_RATE:
        raise InputError(f"the sample rate must be {MIN_RATE} to {MAX_RATE} Hz, not {sample_rate}")


def as_float(samples: np.ndarray) -> np.ndarray:
    """A finite float32 copy, with integers scaled to [-1, 1)."""
    kind, width = samples.dtype.kind, samples.dtype.itemsize
    if kind == "i" and width in (2, 4):
        return np.multiply(samples, 2.0 ** (1 - 8 * width), dtype=np.float32, order="C")
    if kind != "f":
        raise InputError(f"samples must be float32 or int16, not {samples.dtype}")
    if not is_usable(samples).all():
        raise InputError("the audio has NaN or infinite samples")
    return samples.astype(np.float32, order="C")


def is_usable(samples: np.ndarray) -> np.ndarray:
    """For each float sample, whether `as_float` would take it."""
    return np.abs(samples) <= np.float32(_MAX_MAGNITUDE)


def as_int16(samples: np.ndarray) -> np.ndarray:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)


def downmix(channels: np.ndarray) -> np.ndarray:
    """Mix a block of shape (channels, n) to mono, at the level of its loudest channel.

    A plain mean would halve speech that is on one channel only, and cancel speech on two channels
    wired in opposite phase.
    """
    if len(channels) == 1:
        return channels[0]
    centred = channels - channels.mean(axis=1, keepdims=True, dtype=np.float64)
    covariance = centred @ centred.T
    power = covariance.diagonal()
    loudest = power.argmax()
    if power[loudest] == 0:
        return channels[0]
    opposed = covariance[loudest] < _OPPOSED_CORRELATION * np.sqrt(power * power[loudest])
    signs = np.where(opposed == opposed[0], 1.0, -1.0)  # the first channel keeps its polarity
    gain = np.sqrt(power[loudest] / max(signs @ covariance @ signs, power[loudest]))
    return (gain * signs).astype(np.float32) @ channels
