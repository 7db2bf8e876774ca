"""Audio from any file or pipe that FFmpeg reads, as 16 kHz float32 blocks in bounded memory.

A source is a path, "-" for standard input, or an open binary file. Every failure is an InputError
that names the source. A truncated file may fail only after its last block.
"""

import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer

from asrhmm.audio.samples import Resampler, as_float, check_rate, downmix
from asrhmm.audio.truncation import is_cut_short, outruns_its_header, stated_duration
from asrhmm.errors import InputError

Source = str | os.PathLike[str] | BinaryIO
_Block = tuple[int, np.ndarray]  # a sample rate, and samples of shape (channels, n)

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
_TOLERANCE = 0.3  # seconds that codec padding and rounded timestamps can account for
_LONGEST_PACKET = 1.0
_LONGEST_GAP = 600.0  # a longer jump in the timestamps is a reset clock, not a silence


@dataclass(frozen=True)
class RawFormat:
    """How to read headerless PCM. It is not applied to names that end in one of EXTENSIONS."""

    sample_rate: int
    channels: int = 1
    encoding: str = "s16le"  # FFmpeg's name: s16le, f32le, alaw, mulaw...


class AudioFileError(InputError):
    """A source that cannot be read, with the cause apart for reports that list the name."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.cause = cause

    def __str__(self) -> str:
        return ": ".join(self.args)


def read_audio(
    source: Source, *, channel: int | None = None, raw: RawFormat | None = None
) -> np.ndarray:
    """The whole of `read_blocks` as one array."""
    return np.concatenate(list(read_blocks(source, channel=channel, raw=raw)))


def read_blocks(
    source: Source, *, channel: int | None = None, raw: RawFormat | None = None
) -> Iterator[np.ndarray]:
    """Mono blocks of about a second: all channels mixed, or one of them, counted from 0."""

    def mono(samples: np.ndarray) -> np.ndarray:
        if channel is not None and not 0 <= channel < len(samples):
            raise AudioFileError(_name(source), f"no channel {channel} among its {len(samples)}")
        return (downmix(samples) if channel is None else samples[channel])[np.newaxis]

    blocks = ((rate, mono(samples)) for rate, samples in _read(source, raw))
    return (block[0] for block in _resample(blocks))


def read_channels(source: Source, *, raw: RawFormat | None = None) -> Iterator[np.ndarray]:
    """Blocks of shape (channels, n), read in one pass."""
    return _resample(_read(source, raw))


def estimate_duration(source: Source, *, raw: RawFormat | None = None) -> float:
    """Seconds according to the header or the bit rate, without decoding; 0 if unknown."""
    try:
        with _open(source, raw) as container:
            return (container.duration or 0) / av.time_base
    except (InputError, av.FFmpegError, OSError):
        return 0.0


def _resample(blocks: Iterable[_Block]) -> Iterator[np.ndarray]:
    labelled = (((rate, len(samples)), samples) for rate, samples in blocks)
    for (rate, channels), run in groupby(labelled, itemgetter(0)):
        resamplers = [Resampler(rate) for _ in range(channels)]
        for _, samples in run:
            yield np.stack([r.accept(row) for r, row in zip(resamplers, samples, strict=True)])
        yield np.stack([resampler.finish() for resampler in resamplers])


def _name(source: Source) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "audio"


def _read(source: Source, raw: RawFormat | None) -> Iterator[_Block]:
    name = _name(source)
    try:
        with _open(source, raw) as container:
            if not container.streams.audio:
                raise InputError("no audio stream")
            yield from _blocks(_frames(container, container.streams.audio[0]))
    except InputError as error:
        raise AudioFileError(name, str(error)) from None
    except av.FFmpegError as error:
        raise AudioFileError(name, f"not audio, or truncated ({error.strerror})") from None
    except OSError as error:
        raise AudioFileError(name, error.strerror or str(error)) from None


def _open(source: Source, raw: RawFormat | None) -> InputContainer:
    # Naming the one protocol keeps a playlist from reaching the network, or an upload the disk.
    target: str | BinaryIO
    options: dict[str, str] = {}
    if not isinstance(source, str | os.PathLike):
        target, protocol = source, "none"
        if source.seekable():
            options = _inspect(source)
    elif source == STDIN:
        target, protocol = "pipe:0", "pipe"
    else:
        path = Path(source)
        target, protocol = f"file:{path}", "file"
        if not stat.S_ISFIFO(path.stat().st_mode):
            with path.open("rb") as file:
                options = _inspect(file)
        if path.suffix.lower() in EXTENSIONS:
            raw = None
        elif path.suffix.lower() in RAW_EXTENSIONS and raw is None:
            raise InputError("headerless PCM needs its sample rate: give --raw-rate")
    options["protocol_whitelist"] = protocol
    if raw:
        check_rate(raw.sample_rate)
        options |= {"sample_rate": str(raw.sample_rate), "ch_layout": f"{raw.channels}c"}
    if _name(source).lower().endswith(".wav"):
        options["max_probe_packets"] = "1"  # looking for DTS in PCM costs more than a short clip
    encoding = raw.encoding if raw else None
    return av.open(target, "r", encoding, container_options=options, **_ANY_TAGS)


def _inspect(file: BinaryIO) -> dict[str, str]:
    """Refuse what FFmpeg would misread or not explain, and give the options that the rest needs."""
    if file.seek(0, os.SEEK_END) == 0:
        raise InputError("empty file")
    file.seek(0)
    if b"#!SILK" in file.read(8):
        raise InputError("a WeChat or QQ voice message (SILK): convert it to WAV first")
    if is_cut_short(file):
        raise InputError("truncated: the file ends in the middle of its audio")
    return {"ignore_length": "1"} if outruns_its_header(file) else {}


def _frames(container: InputContainer, stream: AudioStream) -> Iterator[av.AudioFrame | float]:
    """Decoded frames and, among them, the seconds of silence that keep them on time."""
    if stream.codec_context is None:
        raise InputError("its audio codec is not supported")
    stream.codec_context.thread_count = 1
    origin = (container.start_time or 0) / av.time_base
    position = decoded = skipped = 0.0
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.FFmpegError:  # a stray tag or a glitch is common and costs one packet
            seconds = min(float((packet.duration or 0) * (packet.time_base or 0)), _LONGEST_PACKET)
            position, skipped = position + seconds, skipped + seconds
            yield seconds
            continue
        for frame in frames:
            gap = 0.0 if frame.time is None else frame.time - origin - position
            if _TOLERANCE < gap < _LONGEST_GAP:
                position += gap
                yield gap
            seconds = frame.samples / frame.sample_rate
            position, decoded = position + seconds, decoded + seconds
            yield frame
    if not decoded:
        raise InputError("not audio, or no samples")
    if position + _TOLERANCE < (stated := stated_duration(container, stream)):
        raise InputError(f"truncated: it holds {position:.1f} s of its stated {stated:.1f} s")
    # Phones code their pauses as comfort-noise packets, which FFmpeg's AMR decoders refuse.
    is_amr = stream.codec_context.name.startswith("amr")
    if skipped > max(_TOLERANCE, 0.01 * position) and not is_amr:
        raise InputError(f"damaged: {skipped:.1f} s of it cannot be decoded")


def _blocks(frames: Iterable[av.AudioFrame | float]) -> Iterator[_Block]:
    """Gather frames into seconds, because converting each small frame costs more than decoding."""
    fifo, form, silence = av.AudioFifo(), (0, 0, ""), 0.0

    def flush() -> Iterator[_Block]:
        if rest := fifo.read():
            yield _block(rest)
        rate, channels, _ = form
        for missing in range(round(silence * rate), 0, -rate):
            yield rate, np.zeros((channels, min(missing, rate)), np.float32)

    for frame in frames:
        if isinstance(frame, float):
            silence += frame
            continue
        its_form = (frame.sample_rate, frame.layout.nb_channels, frame.format.name)
        if silence or its_form != form:  # joined files may differ in form
            check_rate(frame.sample_rate)
            form = its_form
            yield from flush()
            fifo, silence = av.AudioFifo(), 0.0
        frame.pts = None
        fifo.write(frame)
        while second := fifo.read(frame.sample_rate):
            yield _block(second)
    yield from flush()


def _block(frame: av.AudioFrame) -> _Block:
    samples = frame.to_ndarray()
    if not frame.format.is_planar:
        samples = samples.reshape(frame.samples, -1).T
    if samples.dtype == np.uint8:
        samples = (samples.astype(np.int16) - 128) * 256
    return frame.sample_rate, as_float(samples)
