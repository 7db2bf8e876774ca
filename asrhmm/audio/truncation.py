"""Whether a file holds all the audio that it says it does.

FFmpeg plays a cut-off file without complaint, which would pass half a transcript off as a whole.
"""

import os
from typing import BinaryIO

import av
from av.audio.stream import AudioStream
from av.container import InputContainer

# Other formats have no duration of their own: FFmpeg guesses one from the bit rate.
_STATE_THEIR_DURATION = {"flac", "mov", "matroska", "aiff", "au", "ape", "wv"}
_RIFF_SLACK = 256  # some writers count their own header twice
_RIFF_UNKNOWN_SIZE = 0x7FFF0000  # writers to a pipe put this or more
_OGG_HEADER = 27
_OGG_LONGEST_PAGE = _OGG_HEADER + 255 + 255 * 255


def is_cut_short(file: BinaryIO) -> bool:
    """Check a seekable WAV or Ogg file, whose durations FFmpeg takes from what is left."""
    head = file.read(12)
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - _OGG_LONGEST_PAGE, 0))
    tail = file.read() if head.startswith(b"OggS") else b""
    file.seek(0)
    if head.startswith(b"RIFF") and head.endswith(b"WAVE"):
        return size + _RIFF_SLACK < int.from_bytes(head[4:8], "little") < _RIFF_UNKNOWN_SIZE
    if (start := tail.rfind(b"OggS\0")) < 0:
        return False
    page = tail[start:]
    body = _OGG_HEADER + int.from_bytes(page[_OGG_HEADER - 1 : _OGG_HEADER])
    return len(page) < body + sum(page[_OGG_HEADER:body])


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
