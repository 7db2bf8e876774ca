"""`asrhmm listen`."""

import wave
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from asrhmm.cli import report
from asrhmm.cli.options import Device, with_decoding_options
from asrhmm.errors import InputError
from asrhmm.formats import json_line, plain, records
from asrhmm.recognize.results import Result
from asrhmm.settings import Decoding

if TYPE_CHECKING:
    import numpy as np

_DROP_REPORT_INTERVAL = 5.0  # seconds; losses come in bursts


class LiveFormat(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"


@with_decoding_options
def listen(
    decoding: Decoding,
    device: Device = None,
    list_devices: Annotated[
        bool, Option("--list-devices", help="Show the microphones and exit.")
    ] = False,
    format: Annotated[LiveFormat, Option("--format", "-f")] = LiveFormat.TEXT,
    partials: Annotated[
        bool, Option("--partials", help="With jsonl, write partial results too.")
    ] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Also append the finals to this file.")
    ] = None,
    save_audio: Annotated[
        Path | None, Option(metavar="FILE.wav", help="Keep the recording in this new file.")
    ] = None,
) -> None:
    """Take dictation from the microphone until Ctrl-C."""
    from asrhmm.audio.microphone import Microphone
    from asrhmm.audio.samples import SAMPLE_RATE
    from asrhmm.cli.live import StatusLine, stopping_on_signals

    if list_devices:
        _print_devices()
        return
    if partials and format is not LiveFormat.JSONL:
        raise InputError("--partials needs --format jsonl")
    status = StatusLine()
    last_drop = -_DROP_REPORT_INTERVAL

    def report_drop(seconds: float) -> None:
        nonlocal last_drop
        if seconds - last_drop >= _DROP_REPORT_INTERVAL:
            last_drop = seconds
            status.clear()
            report(f"audio was dropped at {seconds:.1f} s: this machine was too busy")

    microphone = Microphone(device, report_drop)
    decoding = decoding.on_enough_cores()
    decoding.rehearse(partials=True)
    # Even where partials are not shown, it is their pass that finds an utterance's end in time.
    stream = decoding.recognizer().stream(SAMPLE_RATE, partials=True, **decoding.stream_options)

    with ExitStack() as stack:
        file = stack.enter_context(output.open("a", encoding="utf-8")) if output else None
        stack.enter_context(stopping_on_signals(microphone))
        stack.enter_context(microphone)
        save = stack.enter_context(_recording(save_audio)) if save_audio else None

        def show(results: Iterable[Result]) -> None:
            results = list(results)
            if file:  # first, so that a closed terminal or pipe cannot cost the file its words
                file.writelines(_line(result, format) for result in results if result.is_final)
                file.flush()
            for result in results:
                status.text = "" if result.is_final else result.text
                if result.is_final or partials:
                    status.clear()
                    print(_line(result, format), end="", flush=True)

        report(f"listening to {microphone.device.name}; Ctrl-C stops")
        try:
            for block in microphone:
                if save:
                    save(block)
                show(stream.accept(block))
                status.draw(block)
        finally:
            show(stream.finish())
            status.clear()


def _line(result: Result, format: LiveFormat) -> str:
    if format is LiveFormat.JSONL:
        return json_line(records.live_record(result))
    return plain.utterance(result).rstrip() + "\n"


@contextmanager
def _recording(path: Path) -> Iterator[Callable[["np.ndarray"], None]]:
    """A WAV file whose header is right after every block, so that a crash leaves it playable."""
    from asrhmm.audio.samples import SAMPLE_RATE, as_int16

    if path.suffix.lower() != ".wav":
        raise InputError(f"{path}: --save-audio writes WAV, so the name must end in .wav")
    with path.open("xb") as file, wave.open(file, "wb") as recording:
        recording.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        yield lambda block: recording.writeframes(as_int16(block).tobytes())


def _print_devices() -> None:
    from asrhmm.audio.microphone import find_device, list_devices

    default = find_device()
    for device in list_devices():
        mark = "*" if device == default else " "
        form = f"{device.channels} channels, {device.sample_rate} Hz"
        print(f"{mark} {device.number:2}  {device.name} ({form})")
