"""What `large` costs in time and memory, and what its parts are worth."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from asrhmm import storage
from asrhmm.acoustic.whisper.conversion import convert, fetch
from asrhmm.acoustic.whisper.source import Source
from asrhmm.audio.samples import SAMPLE_RATE
from benchmarks.batch import repeated, write_wav
from benchmarks.interfaces import ASRHMM, command
from benchmarks.live import latency
from benchmarks.page import Row
from benchmarks.speech import Clip, clips, errors, recognizer, transcribe, utterances_of

DEV = "dev-wild"


def large_costs(data: Path) -> Iterator[Row]:
    yield "Input", "Measured"
    talk = [clip.samples for clip in clips(data, DEV)]
    hiss = np.random.default_rng(0).normal(0, 1e-3, 180 * SAMPLE_RATE).astype(np.float32)
    inputs = {
        "Half a second of speech: start-up": ([talk[0][: SAMPLE_RATE // 2]], 1),
        "30 s of unbroken talk": (repeated(talk, 30), 1),
        "The same with `--jobs 2`": (repeated(talk, 30), 2),
        "5 minutes of unbroken talk": (repeated(talk, 300), 1),
        "3 hours, a sentence in every 3 minutes": (repeated([talk[0], hiss], 3 * 3600), 1),
    }
    with tempfile.TemporaryDirectory() as scratch:
        path, transcribing = Path(scratch) / "a.wav", ("transcribe", "--model", "large")
        command(*transcribing, write_wav(path, talk[:1]))  # warms the caches
        for name, (samples, jobs) in inputs.items():
            measured = command(*transcribing, write_wav(path, samples), "--jobs", jobs)
            yield name, "{:.1f} s, {:.0f} MB".format(*measured)
        files = [write_wav(Path(scratch) / f"{n}.wav", repeated(talk, 15)) for n in range(2)]
        peak = _shared_peak([*ASRHMM, *transcribing, *files, "--jobs", "2"])
        yield "Two files in two workers, shared pages counted once", f"{peak:.0f} MB"
    yield from latency(utterances_of(data, "test-cv"), "large", 60, threads=2)


def large_parts(data: Path) -> Iterator[Row]:
    yield f"`large` on {DEV}", "CER", "Errors"

    def row(name: str, some: list[Clip], model: str | Path = "large", **options: object) -> Row:
        counts = errors(some, transcribe(model, some, **options))
        return name, f"{counts.cer:.1f}", counts.errors

    apart = clips(data, DEV)
    yield row("As bundled", apart)
    yield row("By the graph search alone", apart, on_frames=len)
    with tempfile.TemporaryDirectory() as scratch:
        yield row("In float32", apart, _in_float32(Path(scratch) / "large"))
        recognizer.cache_clear()


def _in_float32(folder: Path) -> Path:
    shutil.copytree(storage.BUNDLED / "large", folder)
    for part in ("text", "causal"):
        (folder / part).symlink_to(storage.BUNDLED / part)
    source = Source.load(folder / "whisper")
    convert(source, fetch(source), folder / "whisper", limit=None)
    return folder


def _shared_peak(arguments: list) -> float:
    """The most MB of proportional set size that a command and its children reach together."""
    process, peak = psutil.Popen(arguments, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
        time.sleep(0.5)
    return peak / 2**20
