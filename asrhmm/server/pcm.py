"""Little-endian PCM that arrives cut anywhere, perhaps after a WAV header."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from asrhmm.audio.samples import as_float, check_rate, downmix
from asrhmm.errors import InputError

_MAX_CHANNELS = 16
_MAX_HEADER_BYTES = 1 << 16
_WAVE_PCM, _WAVE_EXTENSIBLE = 1, 0xFFFE


@dataclass(frozen=True)
class PcmFormat:
    rate: int
    width: int = 2  # bytes
    channels: int = 1

    def __post_init__(self) -> None:
        check_rate(self.rate)
        if not isinstance(self.width, int) or self.width not in (2, 3, 4):
            raise InputError(f"samples must be 2, 3 or 4 bytes wide, not {self.width!r}")
        if not isinstance(self.channels, int) or not 1 <= self.channels <= _MAX_CHANNELS:
            raise InputError(f"there must be 1 to {_MAX_CHANNELS} channels, not {self.channels!r}")


class PcmReader:
    """A WAV header, if one comes first, replaces `format`."""

    def __init__(self, format: PcmFormat) -> None:
        self.format = format
        self._held = b""
        self._started = False

    def seconds(self, data: bytes) -> Iterator[np.ndarray]:
        """The mono samples that `data` completes, at most a second at a time."""
        self._held += data
        if not self._started and not self._pass_header():
            return
        frame = self.format.width * self.format.channels
        whole = len(self._held) // frame * frame
        data, self._held = self._held[:whole], self._held[whole:]
        step = frame * round(self.format.rate)
        for start in range(0, whole, step):
            yield self._samples(data[start : start + step])

    def _samples(self, data: bytes) -> np.ndarray:
        width, channels = self.format.width, self.format.channels
        if width == 2:
            samples = np.frombuffer(data, "<i2")
        else:
            octets = np.frombuffer(data, np.uint8).reshape(-1, width)
            samples = np.pad(octets, ((0, 0), (4 - width, 0))).view("<i4")
        return downmix(as_float(samples.reshape(-1, channels).T))

    def _pass_header(self) -> bool:
        """Whether what is held now begins with samples."""
        held = self._held
        if not (b"RIFF".startswith(held[:4]) and b"WAVE".startswith(held[8:12])):
            self._started = True
            return True
        position = 12
        while position + 8 <= len(held):
            name, size = struct.unpack_from("<4sI", held, position)
            position += 8
            if name == b"data":
                self._held, self._started = held[position:], True
                return True
            if position + size > _MAX_HEADER_BYTES:
                raise InputError("the WAV header is malformed or too long")
            if name == b"fmt " and position + size <= len(held):
                self.format = _wav_format(held[position : position + size])
            position += size + size % 2
        return False


def _wav_format(chunk: bytes) -> PcmFormat:
    encoding, channels, rate, bits, subtype = struct.unpack_from("<HHI6xH8xH", chunk + bytes(26))
    if (subtype if encoding == _WAVE_EXTENSIBLE else encoding) != _WAVE_PCM:
        raise InputError("a streamed WAV must hold integer PCM")
    return PcmFormat(rate, bits // 8, channels)
