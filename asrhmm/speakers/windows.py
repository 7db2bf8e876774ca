"""A recording as overlapping windows of speech, each with an embedding of its voice.

Audio is worked on in chunks that end in pauses. Only the embeddings are kept, 2 KB a second.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asrhmm.audio.features import FRAME_LENGTH, FRAME_SECONDS, FRAME_SHIFT
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.speakers.networks import DETECTOR_SHIFT, SpeechDetector, VoiceEncoder

_WINDOW = 160  # frames, as the encoder was trained on
_HOP = 50  # frames from one window to the next, at most
_CHUNK = 20 * SAMPLE_RATE
# Speech is where the detector stays over the lower probability and somewhere passes the higher.
_LIKELY, _POSSIBLE = 0.3, 0.1
_SHORTEST = 4  # of the detector's frames
_PEAK = 0.2  # the detector misses faint speech, so each chunk is made this loud
_MOST_GAIN = 100.0


class Windows(NamedTuple):
    """In order of time. No window crosses a pause, so those of brief sounds are shorter."""

    spans: np.ndarray  # (n, 2) seconds: the part of each that is nearer its centre than another's
    embeddings: np.ndarray  # (n, width)
    duration: float  # of the recording

    @property
    def seconds(self) -> np.ndarray:
        """The length of each span."""
        return self.spans[:, 1] - self.spans[:, 0]

    @property
    def follows_pause(self) -> np.ndarray:
        """Whether each starts later than the one before it ends."""
        return self.spans[:, 0] > np.roll(self.spans[:, 1], 1) + FRAME_SECONDS


class WindowStream:
    """Finds the same windows however its 16 kHz samples arrive."""

    def __init__(self, detector: SpeechDetector, encoder: VoiceEncoder) -> None:
        self._detector, self._encoder = detector, encoder
        self._waiting = np.zeros(0, np.float32)
        self._done = 0  # samples before those that wait
        self._spans = [np.zeros((0, 2))]
        self._embeddings = [np.zeros((0, encoder.width), np.float32)]

    @property
    def duration(self) -> float:
        """Seconds of audio accepted so far."""
        return (self._done + len(self._waiting)) / SAMPLE_RATE

    def accept(self, samples: np.ndarray) -> None:
        """Take mono float32 samples."""
        self._waiting = np.concatenate([self._waiting, samples])
        while len(self._waiting) >= _CHUNK:
            self._work(self._waiting[:_CHUNK], is_last=False)

    def finish(self) -> Windows:
        """All of the recording's windows."""
        if len(self._waiting):
            self._work(self._waiting, is_last=True)
        spans, embeddings = np.concatenate(self._spans), np.concatenate(self._embeddings)
        return Windows(spans, embeddings, self.duration)

    def whole(self, samples: np.ndarray) -> Windows:
        """Accept a whole recording, and then finish."""
        self.accept(samples)
        return self.finish()

    def _work(self, chunk: np.ndarray, *, is_last: bool) -> None:
        chunk = chunk - chunk.mean()
        chunk *= _PEAK / max(np.abs(chunk).max(), _PEAK / _MOST_GAIN)
        speech = self._detector(chunk)
        length = len(chunk)
        if not is_last:
            half = len(speech) // 2
            # The last frame of a pause, or failing that the nearest thing to one.
            speech = speech[: len(speech) - 1 - speech[:half:-1].clip(_POSSIBLE / 2).argmin()]
            length = len(speech) * DETECTOR_SHIFT
        last_frame = min(length // FRAME_SHIFT, (len(chunk) - FRAME_LENGTH) // FRAME_SHIFT + 1)
        windows: list[tuple[int, int]] = []
        spans: list[tuple[float, float]] = []
        for start, end in _stretches(speech):
            end = min(end, last_frame)
            size = min(_WINDOW, end - start)
            starts = np.linspace(start, end - size, 1 - (start + size - end) // _HOP).astype(int)
            windows += [(first, first + size) for first in starts]
            spans += pairwise([start, *(starts[1:] + starts[:-1] + size) / 2, end])
        self._spans.append(np.reshape(spans, (-1, 2)) * FRAME_SECONDS + self._done / SAMPLE_RATE)
        self._embeddings.append(self._encoder(chunk, windows))
        self._waiting, self._done = self._waiting[length:], self._done + length


def _stretches(speech: np.ndarray) -> Iterator[tuple[int, int]]:
    """From the detector's probabilities to the starts and ends of speech, in 10 ms frames."""
    edges = np.flatnonzero(np.diff(speech > _POSSIBLE, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2).tolist():
        if end - start >= _SHORTEST and speech[start:end].max() > _LIKELY:
            yield start * DETECTOR_SHIFT // FRAME_SHIFT, end * DETECTOR_SHIFT // FRAME_SHIFT
