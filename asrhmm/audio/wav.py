"""WAV headers. FFmpeg hides their sizes, even wrong ones, and takes no stream that is pushed."""

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass

SLACK = 256  # some writers count their own header twice
_UNKNOWN_SIZE = 0x7FFF0000  # writers to a pipe put this or more
_NAMES = b"RIFF", b"RIFX", b"RF64", b"BW64"
_PCM, _EXTENSIBLE = 1, 0xFFFE
_MOST_CHUNKS = 64  # before the audio
_LONGEST_HEADER = 1 << 24
_TAG_OR_CHUNK = re.compile(rb"\0?(ID3|TAG|[A-Za-z_][\w ]{3}(...\0|\0...)|APETAGEX|RIFF)", re.DOTALL)


@dataclass(frozen=True)
class WavSizes:
    """The offsets at which a header says that the file ends, and that its samples do."""

    file_end: int
    data_end: int

    def is_cut_short(self, size: int) -> bool:
        """Whether a file of `size` bytes lacks some of its samples."""
        return size + SLACK < min(self.file_end, self.data_end)

    def is_outrun(self, following: bytes) -> bool:
        """Whether the bytes that follow `data_end` are more samples, as after a crash."""
        is_last_chunk = self.file_end <= self.data_end + SLACK
        return is_last_chunk and len(following) > SLACK and not _TAG_OR_CHUNK.match(following)


@dataclass(frozen=True)
class WavHeader:
    """What precedes the samples. Without a format chunk, the format's fields are 0."""

    is_little_endian_pcm: bool  # and of integers
    channels: int
    rate: int
    bits: int
    data_start: int
    sizes: WavSizes | None  # None if it states no length


def may_be_wav(head: bytes) -> bool:
    """Whether a WAV file can begin with these bytes, however few."""
    return any(name.startswith(head[:4]) for name in _NAMES) and b"WAVE".startswith(head[8:12])


def read_header(
    peek: Callable[[int, int], bytes], longest: float = _LONGEST_HEADER
) -> WavHeader | None:
    """None unless a whole WAV header is there, within `longest` bytes.

    `peek` takes an offset and a count.
    """
    head = peek(0, 36).ljust(36, b"\0")
    if not may_be_wav(head):
        return None
    order = ">" if head[:4] == b"RIFX" else "<"
    chunk, fields = struct.Struct(f"{order}4sI"), struct.Struct(f"{order}HHI6xH8xH")
    whole, position, format = chunk.unpack_from(head)[1], 12, b""
    for _ in range(_MOST_CHUNKS):
        if position > longest or len(start := peek(position, chunk.size)) < chunk.size:
            break
        name, size = chunk.unpack(start)
        position += chunk.size
        if name == b"fmt ":
            format = peek(position, min(size, fields.size))
        elif name == b"data":
            if head[12:16] == b"ds64":  # where RF64 keeps sizes of over 4 GB
                whole, size = struct.unpack_from("<QQ", head, 20)
            elif max(whole, size) >= _UNKNOWN_SIZE:
                size = 0
            tag, channels, rate, bits, subtype = fields.unpack(format.ljust(fields.size, b"\0"))
            is_pcm = order == "<" and (subtype if tag == _EXTENSIBLE else tag) == _PCM
            sizes = WavSizes(whole + 8, position + size) if size else None
            return WavHeader(is_pcm, channels, rate, bits, position, sizes)
        position += size + size % 2
    return None
