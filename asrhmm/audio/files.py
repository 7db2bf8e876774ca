"""Audio from any file or pipe that FFmpeg reads, as 16 kHz float32 blocks in bounded memory.

A source is a path, "-" for standard input, or an open binary file. Every failure is an InputError
that names the source. Damage is known only after the last block: the functions here then raise,
and an AudioFile keeps it as a warning.
"""

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition

from asrhmm.audio.damage import Symptoms, diagnose
from asrhmm.audio.frames import Block, decode, format_name
from asrhmm.audio.parts import AudioPart, FilePart, file_parts, pipe_parts
from asrhmm.audio.samples import Resampler, check_rate, downmix
from asrhmm.errors import InputError

STDIN = "-"
RAW_EXTENSIONS = frozenset({".pcm", ".raw"})
EXTENSIONS = frozenset(
    ".3g2 .3ga .3gp .aac .ac3 .aif .aifc .aiff .amr .ape .asf .au .avi .awb .caf .flac .flv .gsm "  # noqa: SIM905
    ".m2ts .m4a .m4b .m4v .mka .mkv .mov .mp2 .mp3 .mp4 .mpeg .mpg .mpga .mts .oga .ogg .ogv .opus "
    ".rm .rmvb .sph .spx .ts .w64 .wav .wave .weba .webm .wma .wmv .wv".split()
)
# Tags are often in GBK. PyAV 19 takes them as they come, and has dropped the option.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
)
_WAV_PACKET = 1 << 14  # bytes; with smaller ones, most of the time goes on handling them
_BARE_HEADER = 1024  # bytes; some writers to a pipe end with a corrected copy of their header


@dataclass(frozen=True)
class RawFormat:
    """How to read headerless PCM. It is not applied to names that end in one of EXTENSIONS."""

    sample_rate: int
    channels: int = 1
    encoding: str = "s16le"  # FFmpeg's name: s16le, f32le, alaw, mulaw...


class AudioFileError(InputError):
    """A source that cannot be read, with the `cause` as an attribute of its own."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.cause = cause

    def __str__(self) -> str:
        return ": ".join(self.args)


class AudioFile:
    """A recording of which all that can be decoded is read, even if it is damaged.

    It can be used wherever a path can. Once it has been read, `warning` says what was wrong with
    it, if anything, and `notices` holds lesser remarks, such as that there are other tracks.

    Args:
        source: A path, "-" for standard input, or an open binary file.
        track: A sound track's number, counted from 1. By default the file's own choice.
        raw: The format of headerless PCM.

    >>> import io, pathlib
    >>> from asrhmm.audio.files import AudioFile, read_audio
    >>> file = AudioFile(io.BytesIO(pathlib.Path("audio_samples/movie.wav").read_bytes()[:20000]))
    >>> samples = read_audio(file)
    >>> file.warning
    'truncated: the file ends in the middle of the recording'
    """

    def __init__(
        self,
        source: str | os.PathLike[str] | BinaryIO,
        *,
        track: int | None = None,
        raw: RawFormat | None = None,
    ) -> None:
        self.name = os.fspath(source) if isinstance(source, str | os.PathLike) else "audio"
        self.warning: str | None = None
        self.notices: tuple[str, ...] = ()
        self._source, self._track = source, track
        self._raw = None if Path(self.name).suffix.lower() in EXTENSIONS else raw

    @property
    def remarks(self) -> tuple[str, ...]:
        """The notices, and then the warning."""
        return (*self.notices, self.warning) if self.warning else self.notices

    def _read(self) -> Iterator[Block]:
        has_samples, failure = False, None
        try:
            with closing(self._parts()) as parts:
                for part in parts:
                    try:
                        for block in self._decode(part):
                            has_samples = True
                            yield block
                    except (InputError, av.FFmpegError) as error:
                        part.finish()
                        failure = failure or _cause(error)
                        if part.size > _BARE_HEADER:
                            self._warn(f"damaged: a part of it cannot be read: {_cause(error)}")
        except (InputError, OSError) as error:
            failure = _cause(error)
            self._warn(f"it cannot be read to its end: {failure}")
        if not has_samples:
            raise AudioFileError(self.name, failure or "empty file")

    def _parts(self) -> Generator[AudioPart, None, None]:
        with ExitStack() as stack:
            file = self._source
            if file == STDIN:
                file = stack.enter_context(open(0, "rb", closefd=False))
            elif isinstance(file, str | os.PathLike):
                file = stack.enter_context(Path(file).open("rb"))
            if Path(self.name).suffix.lower() in RAW_EXTENSIONS and self._raw is None:
                raise InputError("headerless PCM needs its sample rate: give --raw-rate")
            is_file = file.seekable() and self._source != STDIN
            yield from file_parts(file) if is_file else pipe_parts(file)

    def _decode(self, part: AudioPart) -> Iterator[Block]:
        symptoms, has_samples = Symptoms(), False
        with symptoms.listening():
            container = self._open(part)
        with container:
            stream = self._choose(container.streams.audio)
            is_big_endian = part.head.startswith(b"RIFX")
            for block in decode(
                container, stream, symptoms, self._notify, is_big_endian=is_big_endian
            ):
                has_samples = True
                yield block
            part.finish()
            if not has_samples:
                if format_name(container) == "mov" and not isinstance(part, FilePart):
                    raise InputError("an MP4 with its index at the end cannot be read from a pipe")
                raise InputError("not audio, or no samples")
            self._warn(diagnose(part, format_name(container), stream, symptoms))

    def _open(self, part: AudioPart) -> InputContainer:
        if b"#!SILK" in part.head[:8]:
            raise InputError("a WeChat or QQ voice message (SILK): convert it to WAV first")
        # Naming the one protocol keeps a playlist from reaching the network, or an upload the disk.
        target: Any = part
        part.name = Path(self.name).name
        options = {"protocol_whitelist": "none"}
        if isinstance(part, FilePart) and isinstance(self._source, str | os.PathLike):
            target, options["protocol_whitelist"] = f"file:{self.name}", "file,subfile"
            if not part.is_whole_file:
                target = f"subfile,,start,{part.start},end,{part.end},,:{target}"
        elif isinstance(part, FilePart) and part.is_whole_file:
            target = self._source
        if part.ignores_length:
            options["ignore_length"] = "1"
        if part.head[8:12] == b"WAVE":
            # Looking for DTS in PCM costs more than reading a short clip.
            options["max_probe_packets"] = "1"
            if isinstance(part, FilePart):
                options["max_size"] = str(_WAV_PACKET)
        if raw := self._raw:
            check_rate(raw.sample_rate)
            options |= {"sample_rate": str(raw.sample_rate), "ch_layout": f"{raw.channels}c"}
        encoding = raw.encoding if raw else None
        return av.open(target, "r", encoding, container_options=options, **_ANY_TAGS)

    def _choose(self, tracks: Sequence[AudioStream]) -> AudioStream:
        if not tracks:
            raise InputError("no audio stream")
        if self._track is not None:
            if not 1 <= self._track <= len(tracks):
                raise InputError(f"no sound track {self._track} among its {len(tracks)}")
            return tracks[self._track - 1]

        def merit(track: AudioStream) -> tuple[bool, bool]:
            return track.codec_context is not None, bool(track.disposition & Disposition.default)

        chosen = max(tracks, key=merit)
        if len(tracks) > 1:
            labels = (f"{n} {track.language or ''}".strip() for n, track in enumerate(tracks, 1))
            self._notify(
                f"track {tracks.index(chosen) + 1} was used of its sound tracks "
                f"({', '.join(labels)}); `transcribe --track` chooses another"
            )
        return chosen

    def _warn(self, warning: str | None) -> None:
        self.warning = self.warning or warning

    def _notify(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices += (notice,)


Source = str | os.PathLike[str] | BinaryIO | AudioFile
Audio = Source | np.ndarray


def read_audio(
    source: Source, *, channel: int | None = None, raw: RawFormat | None = None
) -> np.ndarray:
    """A whole recording as 16 kHz mono float32 samples.

    Args:
        source: A path, "-" for standard input, an open binary file, or an `AudioFile`. Damage
            raises InputError, except with an `AudioFile`, which keeps it as its `warning`.
        channel: One channel, counted from 0. By default all are mixed.
        raw: The format of headerless PCM.

    >>> from asrhmm.audio.files import read_audio
    >>> read_audio("audio_samples/movie.wav").dtype
    dtype('float32')
    """
    return np.concatenate(list(read_blocks(source, channel=channel, raw=raw)))


def read_blocks(
    source: Source, *, channel: int | None = None, raw: RawFormat | None = None
) -> Iterator[np.ndarray]:
    """Mono blocks of about a second: all channels mixed, or one of them, counted from 0."""
    file = _as_file(source, raw)

    def mono(samples: np.ndarray) -> np.ndarray:
        if channel is not None and not 0 <= channel < len(samples):
            raise AudioFileError(file.name, f"no channel {channel} among its {len(samples)}")
        return (downmix(samples) if channel is None else samples[channel])[np.newaxis]

    yield from (block[0] for block in _resample((r, mono(samples)) for r, samples in file._read()))
    _refuse_damage(file, source)


def blocks(audio: Audio, sample_rate: int | None) -> Iterable[np.ndarray]:
    """A file, or an array of samples, as 16 kHz blocks."""
    if not isinstance(audio, np.ndarray):
        return read_blocks(audio)
    if sample_rate is None:
        raise InputError("an array of samples needs its sample_rate")
    resampler = Resampler(sample_rate)
    return resampler.accept(audio), resampler.finish()


def read_channels(source: Source, *, raw: RawFormat | None = None) -> Iterator[np.ndarray]:
    """Blocks of shape (channels, n), read in one pass. Joined files may differ in channels."""
    file = _as_file(source, raw)
    yield from _resample(file._read())
    _refuse_damage(file, source)


def estimate_duration(path: str | os.PathLike[str], *, raw: RawFormat | None = None) -> float:
    """Seconds according to the headers or the bit rate, without decoding; 0 if unknown."""
    file, seconds = AudioFile(path, raw=raw), 0.0
    with suppress(InputError, av.FFmpegError, OSError):
        for part in file._parts():
            with file._open(part) as container:
                seconds += (container.duration or 0) / av.time_base
    return seconds


def _as_file(source: Source, raw: RawFormat | None) -> AudioFile:
    return source if isinstance(source, AudioFile) else AudioFile(source, raw=raw)


def _refuse_damage(file: AudioFile, source: Source) -> None:
    """Raise the warning, unless the caller passed an AudioFile and so can read it there."""
    if file.warning and file is not source:
        raise AudioFileError(file.name, file.warning)


def _cause(error: Exception) -> str:
    if isinstance(error, av.FFmpegError):
        return f"not audio, or truncated ({error.strerror})"
    return getattr(error, "strerror", None) or str(error)


def _resample(blocks: Iterable[Block]) -> Iterator[np.ndarray]:
    labelled = (((rate, len(samples)), samples) for rate, samples in blocks)
    for (rate, channels), run in groupby(labelled, itemgetter(0)):
        resamplers = [Resampler(rate) for _ in range(channels)]
        for _, samples in run:
            yield np.stack([r.accept(row) for r, row in zip(resamplers, samples, strict=True)])
        yield np.stack([resampler.finish() for resampler in resamplers])
