"""A file or pipe as the recordings that were joined to make it, by `cat` or in a chained Ogg.

FFmpeg stops after the first of them, or reads the others in the first one's format. So each part
is given to it as a file of its own. Nearly every input is one part.
"""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from typing import BinaryIO

from asrhmm.audio import wav

# Signatures of the formats that FFmpeg cannot join. Each is too long to occur by chance.
_SIGNATURES = [
    re.compile(signature, re.DOTALL)
    for signature in (
        rb"RIF[FX]....WAVE",
        rb"RF64....WAVE",
        rb"riff\x2e\x91\xcf\x11\xa5\xd6",  # Wave64
        rb"FORM....AIF[FC]",
        rb"caff\0\x01\0\0desc",
        rb"NIST_1A\n",
        rb"OggS\0\x02\0{8}",
        rb"fLaC[\0\x80]\0\0\x22",
        rb"\0\0\0.ftyp",  # MP4
        rb"FLV\x01.\0\0\0\x09",
        rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11\xa6\xd9",  # ASF
    )
]
_LONGEST_SIGNATURE = 16
_LATER_OGG_PAGE = re.compile(rb"OggS\0[^\x02]")
_CHUNK = 1 << 18
_HEAD = 1024
_TAIL = 1 << 16  # holds the longest Ogg page


class AudioPart(ABC):
    """One recording's bytes, as a file that PyAV can read."""

    size: int  # on a pipe, known only after `finish`
    tail: bytes  # likewise
    name = ""  # its extension helps FFmpeg with formats that have no header

    def __init__(self) -> None:
        self.head = self.peek(0, _HEAD)
        header = wav.read_header(self.peek)
        self.wav_sizes = header.sizes if header else None
        self.ignores_length = False  # whether to read past the end that a WAV header states
        self._signature = _signature(self.head)
        self._search_from = 1
        if self.head.startswith(b"OggS"):  # each of its streams opens as a file does
            page = _LATER_OGG_PAGE.search(self.head)
            self._search_from = page.start() if page else _HEAD
        self._interruption: BaseException | None = None
        answers = self._answer_reads()
        next(answers)
        self.read = answers.send

    @abstractmethod
    def peek(self, position: int, count: int) -> bytes:
        """Bytes from `position` on. It may be called only before `read`."""

    @abstractmethod
    def _read(self, count: int) -> bytes: ...

    def _answer_reads(self) -> Generator[bytes, int, None]:
        """PyAV would swallow a Ctrl-C that is raised in `read`, so it is kept for `finish`.

        A function can be interrupted before it enters its `try`. A generator waits inside it.
        """
        data = b""
        try:
            while True:
                data = self._read((yield data))
        except (Exception, KeyboardInterrupt) as error:
            self._interruption = error
        while True:
            yield b""

    def finish(self) -> None:
        """Call this when FFmpeg has stopped reading."""
        if self._interruption:
            raise self._interruption


class FilePart(AudioPart):
    """The part of a seekable file that begins at `start`."""

    def __init__(self, file: BinaryIO, start: int) -> None:
        self._file, self.start, self._position = file, start, 0
        total = file.seek(0, os.SEEK_END)
        self.size = total - start
        self.start += _tag_length(self)
        self.size = total - self.start
        super().__init__()
        self.size = self._length()
        self.end = self.start + self.size
        self.is_whole_file = self.size == total
        self.tail = self.peek(max(self.size - _TAIL, 0), _TAIL)
        if sizes := self.wav_sizes:
            self.ignores_length = sizes.is_outrun(self.peek(sizes.data_end, wav.SLACK + 1))
        file.seek(0)

    def peek(self, position: int, count: int) -> bytes:
        self._file.seek(self.start + min(position, self.size))
        return self._file.read(max(min(count, self.size - position), 0))

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self.size)[whence], 0)
        return self._position

    def tell(self) -> int:
        return self._position

    def _read(self, count: int) -> bytes:
        data = self.peek(self._position, count)
        self._position += len(data)
        return data

    def _length(self) -> int:
        if self.head[4:8] == b"ftyp":
            return self._mp4_length()
        if self._signature and not (self.wav_sizes and self.wav_sizes.file_end == self.size):
            for position in range(self._search_from, self.size, _CHUNK):
                chunk = self.peek(position, _CHUNK + _LONGEST_SIGNATURE)
                if found := self._signature.search(chunk):
                    return position + found.start()
        return self.size

    def _mp4_length(self) -> int:
        """An MP4 may hold others, as previews, so only its outermost boxes are looked at."""
        position = 0
        while len(box := self.peek(position, 16)) == 16:
            if position and box[4:8] == b"ftyp":
                return position
            length = int.from_bytes(box[8:] if box[:4] == b"\0\0\0\1" else box[:4])
            if length < 8:
                break
            position += length
        return self.size


class PipePart(AudioPart):
    """The next part of a pipe, whose first bytes an earlier part may have left `unread`."""

    def __init__(self, file: BinaryIO, unread: bytes) -> None:
        self._file, self.unread = file, unread
        self.size, self.tail = 0, b""
        tag_length = _tag_length(self)
        self.unread = self.unread[tag_length:]
        super().__init__()
        self.ignores_length = self.wav_sizes is not None  # `_read` decides where the samples end

    def peek(self, position: int, count: int) -> bytes:
        while (missing := position + count - len(self.unread)) > 0:
            if not (data := self._file.read(missing)):
                break
            self.unread += data
        return self.unread[position : position + count]

    def finish(self) -> None:
        super().finish()
        while self._signature and self._take(_CHUNK):
            pass

    def _read(self, count: int) -> bytes:
        if sizes := self.wav_sizes:
            if self.size < sizes.data_end:
                count = min(count, sizes.data_end - self.size)
            elif self.size == sizes.data_end and not sizes.is_outrun(self.peek(0, wav.SLACK + 1)):
                return b""
        return self._take(count)

    def _take(self, count: int) -> bytes:
        ahead = self.peek(0, count + _LONGEST_SIGNATURE)
        start = max(self._search_from - self.size, 0)
        if self._signature and (found := self._signature.search(ahead, start)):
            count = min(count, found.start())
        data, self.unread = ahead[:count], self.unread[count:]
        self.size, self.tail = self.size + len(data), (self.tail + data)[-_TAIL:]
        return data


def file_parts(file: BinaryIO) -> Iterator[AudioPart]:
    """The parts of a seekable file."""
    start = 0
    while (part := FilePart(file, start)).size:
        yield part
        start = part.end


def pipe_parts(file: BinaryIO) -> Iterator[AudioPart]:
    """The parts of a pipe. Each must be finished before the next is asked for."""
    unread = b""
    while (part := PipePart(file, unread)).head:
        yield part
        unread = part.unread
        if not _signature(unread):
            return


def _signature(head: bytes) -> re.Pattern[bytes] | None:
    return next((signature for signature in _SIGNATURES if signature.match(head)), None)


def _tag_length(part: AudioPart) -> int:
    """Of an ID3 tag, behind which FFmpeg may take any format for MP3."""
    header = part.peek(0, 10)
    if len(header) < 10 or not header.startswith(b"ID3"):
        return 0
    length = 10 + sum((byte & 0x7F) << 7 * n for n, byte in enumerate(reversed(header[6:])))
    length += 10 * bool(header[5] & 0x10)  # a footer
    following = part.peek(length, _HEAD)
    unpadded = following.lstrip(b"\0")
    return length + (len(following) - len(unpadded) if _signature(unpadded) else 0)
