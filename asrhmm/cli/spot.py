"""`asrhmm spot`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from asrhmm.cli import report
from asrhmm.cli.options import Device, Model
from asrhmm.errors import InputError
from asrhmm.formats import json_line, records
from asrhmm.recognize.results import Word
from asrhmm.settings import Decoding

if TYPE_CHECKING:
    from asrhmm.recognize.spotting import Spotter


def spot(
    paths: Annotated[
        list[str] | None, Argument(help="Files or folders. With none, the microphone.")
    ] = None,
    keyword: Annotated[
        list[str] | None, Option("--keyword", "-k", help="A word to find; may be repeated.")
    ] = None,
    words: Annotated[Path | None, Option(metavar="FILE", help="Words to find, one a line.")] = None,
    threshold: Annotated[
        float, Option(min=0, max=1, help="Higher gives fewer false alarms and more misses.")
    ] = 0.5,
    model: Model = "hybrid",
    device: Device = None,
) -> None:
    """Find keywords, and write each hit as a line of JSON with its times and score."""
    from asrhmm.audio.files import AudioFile
    from asrhmm.batch.inputs import find_inputs
    from asrhmm.recognize.spotting import Spotter
    from asrhmm.textfiles import read_lines

    keywords = [*(read_lines(words) if words else ()), *(keyword or ())]
    spotter = Spotter(Decoding(model).on_enough_cores().recognizer(), keywords, threshold)
    if not paths:
        _listen(spotter, device)
        return
    has_failed = False
    for recording in find_inputs(paths):
        try:
            if recording.problem:
                raise InputError(f"{recording.path}: {recording.problem}")
            file = AudioFile(recording.path)
            _show(spotter.find(file), path=recording.path)
            for remark in file.remarks:
                report(f"{recording.path}: {remark}")
            has_failed |= file.warning is not None
        except InputError as error:
            report(error)
            has_failed = True
    raise Exit(int(has_failed))


def _listen(spotter: "Spotter", device: str | None) -> None:
    import numpy as np

    from asrhmm.audio.microphone import Microphone
    from asrhmm.audio.samples import SAMPLE_RATE
    from asrhmm.cli.live import stopping_on_signals

    microphone = Microphone(device, lambda at: report(f"audio was dropped at {at:.1f} s"))
    silence = np.zeros(SAMPLE_RATE, np.float32)
    list(spotter.listen([silence]))  # loading must not delay the first hit
    with stopping_on_signals(microphone), microphone:
        report(f"listening to {microphone.device.name}; Ctrl-C stops")
        _show(spotter.listen(microphone))


def _show(hits: Iterable[Word], **fields: str) -> None:
    for hit in hits:
        print(json_line(fields | records.word_record(hit)), end="", flush=True)
