"""Whether a recording that FFmpeg has read was whole.

FFmpeg plays a cut-off file to its end without an error, which would pass half a transcript off as
a whole one. For most formats it says so in its log. For WAV, MP3, Ogg, AVI and ASF it may say
nothing, and what arrived must be compared with the header.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

import av
import av.logging
from av.audio.stream import AudioStream

from asrhmm.audio.parts import AudioPart

# Many other errors, such as a missing chapter track, are logged for recordings that are whole.
_REPORTS = re.compile(
    r"(?P<cut>File ended prematurely|partial file|PES packet size mismatch)"
    r"|(?P<short_packet>Packet corrupt)"
    r"|(?P<broken>CRC mismatch|EBML number|exceeds containing master element|Packet mismatch)"
    r"|(?P<guessed>Estimating duration from bitrate)"
)
# Others read blocks of a fixed size, of which the last is short even in a whole file.
_STATE_PACKET_SIZES = {"aac", "avi", "flv", "mov", "mpeg", "w64"}
_STATE_THEIR_DURATION = {"aiff", "ape", "au", "nistsphere", "tta", "wv"}
_DURATION_TOLERANCE = 0.03
_GLITCH = 0.2  # seconds that may be lost where a stream was joined or tuned into
_OGG_HEADER = 27
_MP3_FRAMES = re.compile(rb"(?:Xing|Info)\0\0\0[\1\3\5\7\x09\x0b\x0d\x0f](.{4})", re.DOTALL)
_ASF_SIZE = re.compile(rb"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11.{32}(.{8})", re.DOTALL)


@dataclass
class Symptoms:
    """The signs of damage that were seen while one part was read."""

    packets: int = 0
    demuxed: float = 0.0  # seconds
    lost: float = 0.0  # seconds that would not decode
    ends_badly: bool = False  # the last packet would not decode
    has_nan: bool = False
    error: str | None = None  # what stopped the demuxer
    reports: set[str] = field(default_factory=set)  # the groups of _REPORTS that were logged

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Collect what FFmpeg logs in this thread during the block."""
        _enable_ffmpeg_log()
        with av.logging.Capture() as logs:
            try:
                yield
            finally:
                matches = (_REPORTS.search(message) for _, _, message in logs)
                self.reports.update(str(match.lastgroup) for match in matches if match)


@cache
def _enable_ffmpeg_log() -> None:
    """PyAV discards FFmpeg's log unless it is given a level, and hides repeated messages."""
    av.logging.set_level(max(av.logging.get_level() or 0, av.logging.WARNING))
    av.logging.set_skip_repeated(False)
    logging.getLogger("libav").addHandler(logging.NullHandler())


def diagnose(part: AudioPart, format: str, stream: AudioStream, symptoms: Symptoms) -> str | None:
    """What is wrong with a part that has been read to its end, if anything."""
    stated = _stated_duration(part, format, stream, symptoms)
    if symptoms.demuxed + _DURATION_TOLERANCE < stated:
        return f"truncated: it holds {symptoms.demuxed:.1f} s of its stated {stated:.1f} s"
    if (
        "cut" in symptoms.reports
        or ("short_packet" in symptoms.reports and format in _STATE_PACKET_SIZES)
        or _lacks_bytes(part)
    ):
        return "truncated: the file ends in the middle of the recording"
    # Telephones code their pauses as comfort-noise packets, which FFmpeg's AMR decoders refuse.
    if symptoms.lost > _GLITCH and not stream.codec_context.name.startswith("amr"):
        return f"damaged: {symptoms.lost:.1f} s of it cannot be decoded"
    if symptoms.has_nan:
        return "damaged: it has NaN or infinite samples"
    # A demuxer may also stumble over a tag or padding that follows all the audio.
    if symptoms.error and not 0 < _duration(stream) < symptoms.demuxed + _GLITCH:
        return f"damaged: it cannot be read past {symptoms.demuxed:.1f} s ({symptoms.error})"
    return "damaged: some of it cannot be read" if "broken" in symptoms.reports else None


def _stated_duration(
    part: AudioPart, format: str, stream: AudioStream, symptoms: Symptoms
) -> float:
    """The seconds that the header promises, or 0 where it promises nothing."""
    if format == "mp3" and (frames := _MP3_FRAMES.search(part.head)):
        # Some encoders count the frame that holds the count.
        return (int.from_bytes(frames[1]) - 1) * symptoms.demuxed / symptoms.packets
    if format == "caf" and stream.codec_context.name.startswith("pcm"):
        return stream.frames / stream.codec_context.sample_rate
    # A FLAC file that was trimmed without decoding keeps the original's duration.
    is_binding = symptoms.ends_badly if format == "flac" else format in _STATE_THEIR_DURATION
    if not is_binding or "guessed" in symptoms.reports:
        return 0.0
    return _duration(stream)


def _duration(stream: AudioStream) -> float:
    return float((stream.duration or 0) * (stream.time_base or 0))


def _lacks_bytes(part: AudioPart) -> bool:
    if part.wav_sizes:
        return part.wav_sizes.is_cut_short(part.size)
    if part.head[8:12] == b"AVI ":
        return part.size < int.from_bytes(part.head[4:8], "little") < 0xFFFFFFFF
    if part.head.startswith(b"\x30\x26\xb2\x75") and (stated := _ASF_SIZE.search(part.head)):
        return part.size < int.from_bytes(stated[1], "little")
    if part.head.startswith(b"OggS") and (start := part.tail.rfind(b"OggS\0")) >= 0:
        page = part.tail[start:]
        body = _OGG_HEADER + int.from_bytes(page[_OGG_HEADER - 1 : _OGG_HEADER])
        return len(page) < body + sum(page[_OGG_HEADER:body])
    return False
