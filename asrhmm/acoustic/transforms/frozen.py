"""A transform that hears whole windows: a frozen Whisper's encoder, then a small trained head.

A window starts at a sound and ends in a pause, and the silences inside it are left out. Where a
recording has no pause, as over music, the window ends where the head hears the longest gap between
syllables, and what follows is encoded again. Every frame is given out exactly once.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrhmm import storage
from asrhmm.acoustic.networks import open_session
from asrhmm.acoustic.whisper.encoder import Encoder
from asrhmm.acoustic.whisper.inputs import STRIDE, TAIL, decibels, sinusoids
from asrhmm.acoustic.whisper.source import converted
from asrhmm.audio.activity import has_sound, longest_run
from asrhmm.phonetics.phones import INITIALS, PHONE_IDS, SILENCE

KIND = "head"
# Output frames. The gap is sought this far before a window's end, which was heard with no future.
_SOUGHT, _UNTRUSTED = 125, 25
_INITIALS = [PHONE_IDS[initial] for initial in INITIALS]


class Window(NamedTuple):
    """A stretch of the stream, in output frames."""

    features: np.ndarray  # the head's output for every frame of it
    heard: np.ndarray  # which of those frames were encoded
    encoded: np.ndarray  # Whisper's output for them, and for any that it heard after them
    ends_in_pause: bool


class FrozenEncoder:
    """Read-only and shared. `folder` is a model directory, with `transform` and `whisper`."""

    def __init__(self, folder: Path, threads: int = 1) -> None:
        part = storage.load(folder / "transform", KIND)
        self.whisper_folder = converted(folder / "whisper")
        self.whisper = Encoder(self.whisper_folder, threads)
        self.window_frames: int = part.settings["window_frames"]
        self.silence = part.arrays["silence"]  # an output in which the blank is certain
        self._head = open_session(part.arrays["onnx"])
        self._last_layer = part.arrays["head_weight"], part.arrays["head_bias"]

    def stream(self, final: bool) -> "FrozenStream":
        """Its frames come a window at a time, too late for partial results."""
        return FrozenStream(self)

    def head(self, encoded: np.ndarray) -> np.ndarray:
        """From Whisper's output to the space of the Gaussians."""
        positions = sinusoids(self.whisper.width)[: len(encoded)]
        return self._head.run(None, {"encoded": encoded, "positions": positions})[0]

    def best_phones(self, features: np.ndarray) -> np.ndarray:
        """Each frame's likeliest phone."""
        weight, bias = self._last_layer
        return (features @ weight.T + bias).argmax(axis=1)


class FrozenStream:
    """Cuts its input into the same windows however it arrives."""

    def __init__(self, encoder: FrozenEncoder) -> None:
        self._encoder = encoder
        self._levels = np.empty((0, encoder.whisper.bands), np.float32)

    def accept(self, mfcc: np.ndarray) -> np.ndarray:
        """Take (n, bands) and return the frames of the windows that are now complete."""
        return self._joined(self.windows(mfcc))

    def finish(self) -> np.ndarray:
        """The remaining frames, and TAIL more."""
        return self._joined(self.last_windows())

    def windows(self, mfcc: np.ndarray) -> Iterator[Window]:
        """As `accept`, a window at a time."""
        self._levels = np.concatenate([self._levels, decibels(mfcc)])
        while len(self._levels) >= STRIDE * self._encoder.window_frames:
            yield self._next_window(self._encoder.window_frames)

    def last_windows(self) -> Iterator[Window]:
        """As `finish`."""
        frames = len(self._levels) // STRIDE
        if frames:
            yield self._window(self._has_sound(frames), frames + TAIL)
        self._levels = self._levels[:0]

    def _next_window(self, most: int) -> Window:
        sound = self._has_sound(most)
        start, end = longest_run(~sound[most // 2 :])
        if not sound[: most // 8].any():
            # The last silent frames wait, to be judged again beside what follows them.
            length = int(np.append(sound, True).argmax()) - most // 16
            window = self._window(sound[:length], length)
        elif end > start:
            length = most // 2 + (start + end + 1) // 2
            window = self._window(sound[:length], length)
        else:
            window = self._cut_at_gap(self._window(sound, most))
        self._levels = self._levels[STRIDE * len(window.features) :]
        return window

    def _has_sound(self, frames: int) -> np.ndarray:
        return has_sound(self._levels[: STRIDE * frames])[::STRIDE]

    def _window(self, sound: np.ndarray, length: int) -> Window:
        features = np.tile(self._encoder.silence, (length, 1))
        if not sound.any():
            return Window(features, np.zeros(0, int), features[:0], True)
        encoded = self._encoder.whisper(self._levels[np.flatnonzero(sound.repeat(STRIDE))])
        heard = np.flatnonzero(sound)
        heard = np.append(heard, np.arange(heard[-1] + 1, length)[:TAIL])
        features[heard] = self._encoder.head(encoded)[: len(heard)]
        return Window(features, heard, encoded, True)

    def _cut_at_gap(self, window: Window) -> Window:
        first = len(window.features) - _SOUGHT
        phones = self._encoder.best_phones(window.features[first:-_UNTRUSTED])
        latest = np.maximum.accumulate(np.where(phones != SILENCE, np.arange(len(phones)), 0))
        start, end = longest_run((phones == SILENCE) & ~np.isin(phones[latest], _INITIALS))
        length = first + (start + end) // 2
        return Window(
            window.features[:length], window.heard[window.heard < length], window.encoded, False
        )

    def _joined(self, windows: Iterator[Window]) -> np.ndarray:
        return np.concatenate([self._encoder.silence[None][:0], *(w.features for w in windows)])
