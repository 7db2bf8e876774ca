"""`asrhmm transcribe` on long files and on folders."""

import json
import subprocess
import tempfile
import time
import wave
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil

from asrhmm.audio.samples import SAMPLE_RATE, as_int16
from asrhmm.evaluation.cer import count_errors, score
from asrhmm.training.corpora import Utterance
from benchmarks.interfaces import ASRHMM
from benchmarks.page import Row
from benchmarks.speech import utterances_of


def batch(data: Path) -> Iterator[Row]:
    yield "Files", "Measured"
    yield from joined(utterances_of(data, "test-cv"), "hybrid")
    yield from jobs(utterances_of(data, "test-cv"), "hybrid")


def joined(utterances: Sequence[Utterance], model: str) -> Iterator[Row]:
    """What is lost when clips are joined end to end into one file."""
    with tempfile.TemporaryDirectory() as scratch:
        path = write_wav(Path(scratch) / "joined.wav", (u.read() for u in utterances))
        *clips, whole = _transcribe(model, *(u.path for u in utterances), path)[0]
    apart = score((u.text for u in utterances), (clip["text"] for clip in clips))
    together = count_errors("".join(u.text for u in utterances), whole["text"])
    yield f"CER, {len(clips)} clips apart / joined", f"{apart.cer:.2f} / {together.cer:.2f}"


def file_memory(
    utterances: Sequence[Utterance], model: str, minutes: Sequence[int] = (20, 180)
) -> Iterator[Row]:
    """Peak memory on long files of speech, and the time of a last word that is known."""
    clips = [utterance.read() for utterance in utterances[:100]]
    ending = [np.zeros(3 * SAMPLE_RATE, np.float32), clips[0]]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "long.wav"
        (alone,), _ = _transcribe(model, write_wav(path, ending))
        for length in minutes:
            write_wav(path, [*repeated(clips, 60 * length), *ending])
            (record,), peak = _transcribe(model, path)
            drift = _after_last_word(alone) - _after_last_word(record)
            yield (
                f"A file of {length} minutes: peak memory; last word's time against the clip alone",
                f"{peak / 1e6:.0f} MB; {drift:+.2f} s",
            )


def jobs(utterances: Sequence[Utterance], model: str, minutes: float = 120) -> Iterator[Row]:
    """Wall time of the whole command over a folder of clips, start-up included."""
    clips = [utterance.read() for utterance in utterances]
    seconds = {}
    with tempfile.TemporaryDirectory() as scratch:
        for number, clip in enumerate(repeated(clips, 60 * minutes)):
            write_wav(Path(scratch) / f"{number}.wav", [clip])
        _transcribe(model, Path(scratch) / "0.wav")  # warms the caches
        for count in (1, 2):
            options = ["--model", model, f"--jobs={count}", f"--output-dir={scratch}/out{count}"]
            started = time.perf_counter()
            subprocess.run([*ASRHMM, "transcribe", scratch, *options], check=True)
            seconds[count] = time.perf_counter() - started
    yield (
        f"{number + 1} clips, {minutes:g} minutes: one job / two",
        f"{seconds[1]:.1f} s / {seconds[2]:.1f} s ({seconds[1] / seconds[2]:.2f}×)",
    )


def repeated(clips: Sequence[np.ndarray], seconds: float) -> Iterator[np.ndarray]:
    """The clips, over and over, until they last this long."""
    for clip in cycle(clips):
        if seconds <= 0:
            return
        seconds -= len(clip) / SAMPLE_RATE
        yield clip


def write_wav(path: Path, clips: Iterable[np.ndarray]) -> Path:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for clip in clips:
            file.writeframes(as_int16(clip).tobytes())
    return path


def _transcribe(model: str, *paths: Path) -> tuple[list[dict], int]:
    """The command's records, and its peak resident bytes."""
    command = [*ASRHMM, "transcribe", "--model", model, "--format", "jsonl", *paths]
    with tempfile.TemporaryFile() as output:
        process, peak = psutil.Popen(command, stdout=output), 0
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        if process.returncode:
            raise RuntimeError("asrhmm transcribe failed")
        output.seek(0)
        return [json.loads(line) for line in output], peak


def _after_last_word(record: dict) -> float:
    return record["duration"] - record["segments"][-1]["words"][-1]["end"]
