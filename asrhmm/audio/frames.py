"""One sound track's packets as blocks of samples, each at the time that its container gives."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import cast

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer

from asrhmm.audio.damage import Symptoms
from asrhmm.audio.samples import as_float, check_rate, is_usable
from asrhmm.errors import InputError

Block = tuple[int, np.ndarray]  # a sample rate, and samples of shape (channels, n)

# FFmpeg makes up their timestamps from the first frame's sample rate, which need not last.
_UNTIMED = {"aac", "ac3", "dts", "eac3", "loas", "mp3", "wav"}
_TOLERANCE = 0.3  # seconds that codec padding and rounded timestamps can account for
_LONGEST_PACKET = 1.0
# A longer jump in the timestamps is a clock that was reset.
_LONGEST_GAP = 6 * 3600.0
_LONGEST_OVERLAP = 5.0
_BATCH = 32  # packets; listening to the log for each one would cost as much as reading it
_TAG = re.compile(rb"ID3[\2-\4]\0|APETAGEX|^TAG")


def format_name(container: InputContainer) -> str:
    """The first of the demuxer's names, such as "mov" for MP4."""
    return container.format.name.split(",")[0]


def decode(
    container: InputContainer,
    stream: AudioStream,
    symptoms: Symptoms,
    notify: Callable[[str], object],
    *,
    is_big_endian: bool,
) -> Iterator[Block]:
    """Whatever can be decoded, with silence in place of the rest. Faults go into `symptoms`."""
    decoder = stream.codec_context
    if decoder is None:
        raise InputError("its audio codec is not supported")
    if is_big_endian and decoder.name.endswith("le"):  # FFmpeg swaps only a RIFX file's header
        swapped = cast(av.AudioCodecContext, av.CodecContext.create(f"{decoder.name[:-2]}be", "r"))
        swapped.sample_rate, swapped.layout = decoder.sample_rate, decoder.layout
        decoder = swapped
    decoder.thread_count = 1
    frames = _frames(_packets(container, stream, symptoms), decoder, stream, symptoms)
    if format_name(container) not in _UNTIMED:
        frames = _on_time(frames, container, stream, symptoms, notify)
    return _blocks(frames, symptoms)


def _packets(
    container: InputContainer, stream: AudioStream, symptoms: Symptoms
) -> Iterator[av.Packet]:
    packets = container.demux(stream)
    while True:
        batch: list[av.Packet] = []
        with symptoms.listening():  # not across a yield, after which the thread may differ
            try:
                batch.extend(islice(packets, _BATCH))
            except av.FFmpegError as error:
                symptoms.error = error.strerror
        if not batch:
            return
        yield from batch


def _frames(
    packets: Iterable[av.Packet],
    decoder: av.AudioCodecContext,
    stream: AudioStream,
    symptoms: Symptoms,
) -> Iterator[av.AudioFrame | float]:
    """Decoded frames and, among them, the seconds of the packets that would not decode."""
    tick = float(stream.time_base or 0)
    good_bytes = bad_bytes = 0
    for packet in packets:
        seconds = (packet.duration or 0) * tick
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError:
            if not _TAG.search(bytes(packet)):  # as between joined MP3s
                seconds, symptoms.ends_badly = min(seconds, _LONGEST_PACKET), True
                bad_bytes += packet.size
                symptoms.lost += seconds
                yield seconds
            continue
        if size := packet.size:
            symptoms.packets += 1
            symptoms.demuxed += seconds
            good_bytes += size
            if symptoms.ends_badly:  # in a bare stream, a ruined stretch is one long packet
                symptoms.lost = max(symptoms.lost, symptoms.demuxed * bad_bytes / good_bytes)
                symptoms.ends_badly = False
        yield from frames


def _on_time(
    frames: Iterable[av.AudioFrame | float],
    container: InputContainer,
    stream: AudioStream,
    symptoms: Symptoms,
    notify: Callable[[str], object],
) -> Iterator[av.AudioFrame | float]:
    """Add the seconds of silence that keep frames at their timestamps."""
    tick, is_flac = float(stream.time_base or 0), format_name(container) == "flac"
    origin, position = (container.start_time or 0) / av.time_base, 0.0
    for frame in frames:
        if isinstance(frame, float):
            position += frame
        else:
            gap = 0.0 if frame.pts is None else frame.pts * tick - origin - position
            if gap > _LONGEST_GAP:
                notify(f"its clock jumps by {gap:.0f} s at {position:.1f} s, which times ignore")
            if not -_LONGEST_OVERLAP <= gap <= _LONGEST_GAP:
                origin += gap
            elif gap > _TOLERANCE:
                symptoms.lost += gap * is_flac  # FLAC has no gaps, so one means loss
                position += gap
                yield gap
            position += frame.samples / frame.sample_rate
        yield frame


def _blocks(frames: Iterable[av.AudioFrame | float], symptoms: Symptoms) -> Iterator[Block]:
    """Gather frames into seconds, because converting each small frame costs more than decoding."""
    fifo, form, silence = av.AudioFifo(), (0, 0, ""), 0.0

    def flush() -> Iterator[Block]:
        if rest := fifo.read():
            yield _block(rest, symptoms)
        rate, channels, _ = form
        for missing in range(round(silence * rate), 0, -rate or -1):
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
        while fifo.samples >= form[0] and (second := fifo.read(form[0])):
            yield _block(second, symptoms)
    yield from flush()


def _block(frame: av.AudioFrame, symptoms: Symptoms) -> Block:
    if frame.format.name.startswith("s64"):  # which PyAV has no array type for
        (frame,) = av.AudioResampler("dbl").resample(frame)
    samples = frame.to_ndarray()
    if not frame.format.is_planar:
        samples = samples.reshape(frame.samples, -1).T
    if samples.dtype == np.uint8:
        samples = (samples.astype(np.int16) - 128) * 256
    try:
        return frame.sample_rate, as_float(samples)
    except InputError:
        symptoms.has_nan = True
        return frame.sample_rate, as_float(np.where(is_usable(samples), samples, 0))
