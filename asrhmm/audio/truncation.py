"""Whether a file holds all the audio that it says it does.

FFmpeg plays a cut-off file without complaint, and stops where a header says to even if more
follows. Either would pass half a transcript off as a whole.
"""

import os
import re
import struct
from typing import BinaryIO

import av
from av.audio.stream import AudioStream
from av.container import InputContainer

# Other formats have no duration of their own: FFmpeg guesses one from the bit rate.
_STATE_THEIR_DURATION = {"flac", "mov", "matroska", "aiff", "au", "ape", "wv"}
_RIFF_SLACK = 256  # some writers count their own header twice
_RIFF_UNKNOWN_SIZE = 0x7FFF0000  # writers to a pipe put this or more
_MOST_CHUNKS = 64  # before the audio
_TAG_OR_CHUNK = re.compile(rb"\0?(ID3|TAG|[A-Za-z_][\w ]{3}...\0|APETAGEX|RIFF)", re.DOTALL)
_OGG_HEADER = 27
_OGG_LONGEST_PAGE = _OGG_HEADER + 255 + 255 * 255


def is_cut_short(file: BinaryIO) -> bool:
    """Check a seekable WAV or Ogg file, whose durations FFmpeg takes from what is left."""
    size = file.seek(0, os.SEEK_END)
    if ends := _wav_ends(file):
        return size + _RIFF_SLACK < min(ends)
    tail = b""
    if _peek(file, 0, 4) == b"OggS":
        tail = _peek(file, max(size - _OGG_LONGEST_PAGE, 0), _OGG_LONGEST_PAGE)
    if (start := tail.rfind(b"OggS\0")) < 0:
        return False
    page = tail[start:]
    body = _OGG_HEADER + int.from_bytes(page[_OGG_HEADER - 1 : _OGG_HEADER])
    return len(page) < body + sum(page[_OGG_HEADER:body])


def outruns_its_header(file: BinaryIO) -> bool:
    """Whether a WAV file's samples go on past its stated end, as when a recorder has crashed."""
    size, ends = file.seek(0, os.SEEK_END), _wav_ends(file)
    if not ends or size <= max(ends) + _RIFF_SLACK:
        return False
    return not _TAG_OR_CHUNK.match(_peek(file, ends[1], 9))


def stated_duration(container: InputContainer, stream: AudioStream) -> float:
    """The seconds of audio that the header promises, or 0 where it promises nothing."""
    name = container.format.name.split(",")[0]
    seconds = float((stream.duration or 0) * (stream.time_base or 0))
    if name == "mp3":  # a guess never needs more bytes than there are; a Xing header may
        needed = seconds * (stream.codec_context.bit_rate or 0) / 8
        return seconds if 0 < (container.size or 0) < 0.99 * needed else 0.0
    if name not in _STATE_THEIR_DURATION:
        return 0.0
    if seconds:
        return seconds
    if container.duration and len(container.streams) == 1:
        return (container.duration - max(container.start_time or 0, 0)) / av.time_base
    return 0.0


def _wav_ends(file: BinaryIO) -> tuple[int, int] | None:
    """Where a WAV file's header says that the file ends, and that its samples do."""
    head = _peek(file, 0, 36).ljust(36, b"\0")
    if head[:4] not in (b"RIFF", b"RF64") or head[8:12] != b"WAVE":
        return None
    position = 12
    for _ in range(_MOST_CHUNKS):
        name, size = struct.unpack("<4sI", _peek(file, position, 8).ljust(8, b"\0"))
        position += 8
        if name == b"data":
            if head[12:16] == b"ds64":  # where RF64 keeps sizes of over 4 GB
                whole, size = struct.unpack_from("<QQ", head, 20)
            elif max(whole := int.from_bytes(head[4:8], "little"), size) >= _RIFF_UNKNOWN_SIZE:
                return None
            return whole + 8, position + size
        position += size + size % 2
    return None


def _peek(file: BinaryIO, position: int, count: int) -> bytes:
    """Leaves the file at its start, for FFmpeg."""
    file.seek(position)
    found = file.read(count)
    file.seek(0)
    return found
