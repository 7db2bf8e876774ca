"""A microphone as an iterator of 16 kHz mono float32 blocks.

PortAudio's callback only queues, so a slow consumer delays audio rather than losing it.
"""

import queue
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Self

import numpy as np

from asrhmm.audio.samples import SAMPLE_RATE, Resampler, downmix
from asrhmm.errors import SetupError

_BLOCK_SECONDS = 0.04
_BACKLOG_SECONDS = 120  # queued audio beyond this is dropped, and reported
_SILENT_DEVICE_SECONDS = 3  # an unplugged device often just stops calling back
_SEE_DEVICES = "`asrhmm listen --list-devices` shows what there is"


@dataclass(frozen=True)
class Device:
    number: int
    name: str
    channels: int
    sample_rate: int
    is_default: bool
    host_api: int = 0  # PortAudio's number for the sound system through which it is reached


def list_devices() -> list[Device]:
    """Every device that can record."""
    sounddevice = _import_sounddevice()
    return [
        Device(
            found["index"],
            found["name"],
            found["max_input_channels"],
            round(found["default_samplerate"]),
            found["index"] == sounddevice.default.device[0],
            found["hostapi"],
        )
        for found in sounddevice.query_devices()
        if found["max_input_channels"] > 0
    ]


def find_device(wanted: str | int | None = None) -> Device:
    """The device with this number, name or part of a name; or the system's default."""
    devices = list_devices()
    if not devices:
        raise SetupError("no microphone found: plug one in, and allow this program to use it")
    default = max(devices, key=lambda device: device.is_default)
    if wanted is None:
        return default
    exact = [device for device in devices if str(wanted) in (str(device.number), device.name)]
    partial = [device for device in devices if str(wanted).casefold() in device.name.casefold()]
    matches = exact if exact or str(wanted).isdigit() else partial
    if not matches:
        raise SetupError(f"no microphone matches {wanted!r}: {_SEE_DEVICES}")
    # Windows lists a microphone once for each host API, under names that differ a little.
    best = max(matches, key=lambda device: device.host_api == default.host_api)
    if any(device.host_api == best.host_api and device.name != best.name for device in matches):
        raise SetupError(f"several microphones match {wanted!r}: {_SEE_DEVICES}")
    return best


class Microphone:
    """Records inside a `with` block. Iteration ends after `stop`, once the queue is empty.

    If the device goes away, iteration gives all that was recorded and then raises SetupError.
    Each item is a block of 16 kHz mono float32 samples.

    Args:
        device: Its number, its name or a part of its name. By default the system's own.
        on_drop: Is called with the time, in seconds of audio delivered, when some audio is lost.

    >>> from asrhmm.audio.microphone import Microphone
    >>> with Microphone() as microphone:  # doctest: +SKIP
    ...     for result in asrhmm.Recognizer().stream().results(microphone):
    ...         print(result.text)
    """

    def __init__(
        self, device: str | int | None = None, on_drop: Callable[[float], object] | None = None
    ) -> None:
        self.device = find_device(device)
        self._on_drop = on_drop
        # A SimpleQueue is the one queue that a signal handler may safely write to.
        self._queue: queue.SimpleQueue[tuple[np.ndarray, bool] | None] = queue.SimpleQueue()
        self._dropping = self._asked_to_stop = False

    def __enter__(self) -> Self:
        sounddevice = _import_sounddevice()
        own_rate, own_channels = self.device.sample_rate, min(self.device.channels, 2)
        forms = [(SAMPLE_RATE, 1), (own_rate, 1), (own_rate, own_channels)]
        for rate, channels in [*forms, (own_rate, self.device.channels)]:
            try:
                self._stream = sounddevice.InputStream(
                    samplerate=rate,
                    blocksize=round(rate * _BLOCK_SECONDS),
                    device=self.device.number,
                    channels=channels,
                    dtype="float32",
                    callback=self._record,
                    finished_callback=lambda: self._queue.put(None),
                )
                self._stream.start()
            except sounddevice.PortAudioError as error:
                refusal = error.args[0]
            else:
                self._resampler = Resampler(rate)
                return self
        raise SetupError(
            f"{self.device.name}: {refusal}. Close other programs that use it, "
            f"or choose another with --device: {_SEE_DEVICES}"
        )

    def __exit__(self, *exception: object) -> None:
        self._stream.close()

    def stop(self) -> None:
        """End the recording. Safe to call from another thread or a signal handler."""
        self._asked_to_stop = True
        self._queue.put(None)

    def __iter__(self) -> Iterator[np.ndarray]:
        delivered = 0
        while item := self._next():
            frames, follows_loss = item
            if follows_loss and self._on_drop:
                self._on_drop(delivered / SAMPLE_RATE)
            block = self._resampler.accept(downmix(frames.T))
            delivered += len(block)
            yield block
        yield self._resampler.finish()
        if not self._asked_to_stop:
            raise SetupError(
                f"{self.device.name}: the microphone stopped sending audio. "
                "Check that it is plugged in, and start again"
            )

    def _next(self) -> tuple[np.ndarray, bool] | None:
        try:
            return self._queue.get(timeout=_SILENT_DEVICE_SECONDS)
        except queue.Empty:
            return None

    def _record(self, frames: np.ndarray, count: int, time: Any, status: Any) -> None:
        if self._queue.qsize() * _BLOCK_SECONDS >= _BACKLOG_SECONDS:
            self._dropping = True
        else:
            self._queue.put((frames.copy(), self._dropping or status.input_overflow))
            self._dropping = False


def _import_sounddevice() -> ModuleType:
    try:
        import sounddevice
    except OSError:
        raise SetupError(
            "the microphone needs the PortAudio library: `sudo apt install libportaudio2` on "
            "Debian or Ubuntu, `sudo dnf install portaudio` on Fedora"
        ) from None
    except Exception as error:
        if type(error).__name__ != "PortAudioError":  # its class is lost with the failed import
            raise
        raise SetupError(
            f"the sound system cannot be reached ({error.args[0]}): start PulseAudio or PipeWire, "
            "or in a container share the host's socket"
        ) from None
    return sounddevice
