"""The sizes in a WAV header. FFmpeg neither gives them out nor says when they are wrong."""

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass

SLACK = 256  # some writers count their own header twice
_UNKNOWN_SIZE = 0x7FFF0000  # writers to a pipe put this or more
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


def read_sizes(peek: Callable[[int, int], bytes]) -> WavSizes | None:
    """None unless this is a WAV file that states its length. `peek` takes an offset and a count."""
    head = peek(0, 36).ljust(36, b"\0")
    if head[:4] not in (b"RIFF", b"RIFX", b"RF64", b"BW64") or head[8:12] != b"WAVE":
        return None
    chunk = struct.Struct(">4sI" if head[:4] == b"RIFX" else "<4sI")
    whole, position = chunk.unpack_from(head)[1], 12
    for _ in range(_MOST_CHUNKS):
        name, size = chunk.unpack(peek(position, 8).ljust(8, b"\0"))
        position += 8
        if name == b"data":
            if head[12:16] == b"ds64":  # where RF64 keeps sizes of over 4 GB
                whole, size = struct.unpack_from("<QQ", head, 20)
            elif max(whole, size) >= _UNKNOWN_SIZE:
                return None
            return WavSizes(whole + 8, position + size) if size else None
        position += size + size % 2
        if position > _LONGEST_HEADER:
            break
    return None
