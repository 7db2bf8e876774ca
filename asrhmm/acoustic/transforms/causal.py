"""The transform for partial results: a causal neural encoder, from MFCCs to a vector per 20 ms.

A CausalEncoder is read-only and shared; each stream holds its own keys and values. A stream cuts
its input into the same windows however it arrives, so its output does not depend on that.
training/encoder/export.py writes the graph and describes its inputs.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime

from asrhmm import storage
from asrhmm.acoustic.networks import open_session
from asrhmm.acoustic.whisper.inputs import POSITIONS, STRIDE, TAIL

BANDS = 80  # mel bands, and MFCCs
# Every count below is of output frames.
LEFT_CONTEXT = 128  # frames that a chunk sees before its own start
RESTART_CONTEXT = 64  # frames encoded again when the positions run out
_SILENCE = np.float32(-90 * np.sqrt(BANDS)) * np.eye(1, BANDS, dtype=np.float32)


@dataclass(frozen=True)
class Windowing:
    """Longer windows are more accurate and wait longer. All are even: a graph may pair frames."""

    first_chunk: int  # frames that a stream's first window yields
    chunk: int  # and each later one
    look_ahead: int  # frames after them that it sees, and the next window encodes again


PARTIAL = Windowing(first_chunk=16, chunk=16, look_ahead=0)
# A sentence is best heard whole. In continuous speech such long windows are slower and no better.
FINAL = Windowing(first_chunk=480, chunk=192, look_ahead=16)


class CausalEncoder:
    def __init__(self, session: onnxruntime.InferenceSession) -> None:
        self._session = session
        self._cache_widths = {node.name: node.shape[2] for node in session.get_inputs()[2:]}
        self.width: int = session.get_outputs()[0].shape[1]

    @classmethod
    def load(cls, folder: Path, threads: int = 1) -> "CausalEncoder":
        return cls(open_session(storage.load(folder, "encoder").arrays["onnx"], threads=threads))

    def stream(self, final: bool) -> "EncoderStream":
        """A stream for final results, or else a prompt one for partial results."""
        return EncoderStream(self, FINAL if final else PARTIAL)

    def empty_cache(self) -> list[np.ndarray]:
        return [np.empty((1, 0, width), np.float32) for width in self._cache_widths.values()]

    def run(
        self, mfcc: np.ndarray, position: int, cache: list[np.ndarray]
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """Encode one window, and return it with the cache that it has extended."""
        inputs = dict(zip(self._cache_widths, cache, strict=True))
        inputs |= {"mfcc": mfcc, "position": np.array([position], np.int64)}
        encoded, *cache = self._session.run(None, inputs)
        return encoded, cache


class EncoderStream:
    def __init__(self, encoder: CausalEncoder, windowing: Windowing) -> None:
        self._encoder, self._windowing = encoder, windowing
        self._mfcc = np.empty((0, BANDS), np.float32)
        self._done = 0  # output frames at the front of _mfcc, kept for a restart
        self._chunk = windowing.first_chunk
        self._position = 0
        self._cache = encoder.empty_cache()

    def accept(self, mfcc: np.ndarray) -> np.ndarray:
        """Take (n, BANDS) and return (m, width), the frames whose windows are now complete."""
        self._mfcc = np.concatenate([self._mfcc, mfcc], dtype=np.float32)
        look_ahead = self._windowing.look_ahead
        encoded = [np.empty((0, self._encoder.width), np.float32)]
        while self._waiting() >= self._chunk + look_ahead:
            encoded.append(self._encode(self._chunk, look_ahead))
            self._chunk = self._windowing.chunk
        return np.concatenate(encoded)

    def finish(self) -> np.ndarray:
        """The remaining frames, and about TAIL more. Further frames still hear these."""
        if not len(self._mfcc):
            return self.accept(self._mfcc)
        silence = TAIL + len(self._mfcc) // STRIDE % 2
        encoded = self.accept(_SILENCE.repeat(STRIDE * silence + 1, axis=0))
        if self._waiting():
            encoded = np.concatenate([encoded, self._encode(self._waiting(), 0)])
        self._chunk = self._windowing.first_chunk
        return encoded

    def _waiting(self) -> int:
        return (len(self._mfcc) - 1) // STRIDE - self._done  # convolutions look one frame further

    def _encode(self, count: int, look_ahead: int) -> np.ndarray:
        repeated = 0
        if self._position + count + look_ahead > POSITIONS:
            # The cache holds the old positions, so the context is encoded again from 0.
            self._position, self._cache, repeated = 0, self._encoder.empty_cache(), self._done
        start = self._done - repeated - min(self._position, 1)
        window = self._mfcc[STRIDE * start : STRIDE * (self._done + count + look_ahead) + 1]
        encoded, cache = self._encoder.run(window, self._position, self._cache)

        end = cache[0].shape[1] - look_ahead
        self._cache = [array[:, max(end - LEFT_CONTEXT, 0) : end].copy() for array in cache]
        self._position += repeated + count
        stale = max(self._done + count - RESTART_CONTEXT, 0)
        self._mfcc, self._done = self._mfcc[STRIDE * stale :], self._done + count - stale
        return encoded[repeated : repeated + count]
