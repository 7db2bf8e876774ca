"""Little-endian PCM that arrives cut anywhere, perhaps after a WAV header."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from asrhmm.audio import wav
from asrhmm.audio.samples import as_float, check_rate, downmix
from asrhmm.errors import InputError

_MAX_CHANNELS = 16
_MAX_HEADER_BYTES = 1 << 16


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
        if wav.may_be_wav(self._held):
            header = wav.read_header(self._peek, longest=np.inf)  # _peek enforces its own limit
            if header is None:
                self._peek(0, len(self._held))  # or it could be awaited for ever
                return False
            if not header.is_little_endian_pcm:
                raise InputError("a streamed WAV must hold little-endian integer PCM")
            self.format = PcmFormat(header.rate, header.bits // 8, header.channels)
            self._held = self._held[header.data_start :]
        self._started = True
        return True

    def _peek(self, offset: int, count: int) -> bytes:
        if offset + count > _MAX_HEADER_BYTES:
            raise InputError("the WAV header is malformed or too long")
        return self._held[offset : offset + count]
