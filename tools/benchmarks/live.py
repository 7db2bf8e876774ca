"""Live dictation, and inputs that last for hours. `live` needs PulseAudio."""

import os
import pty
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_limits
from virtual_microphone import VirtualMicrophone

from asrhmm import Recognizer, Result
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.training.corpora import Utterance
from benchmarks.batch import file_memory, repeated, write_wav
from benchmarks.interfaces import ASRHMM
from benchmarks.page import Row
from benchmarks.speech import utterances_of

BLOCK = SAMPLE_RATE // 25  # as the microphone delivers
_PAUSE = np.zeros(SAMPLE_RATE, np.float32)


def live(data: Path) -> Iterator[Row]:
    yield "Dictation", "Measured"
    yield from latency(utterances_of(data, "test-cv"), "hybrid")
    yield from cpu(utterances_of(data, "test-cv"), "hybrid")


def long_inputs(data: Path) -> Iterator[Row]:
    yield "Long inputs", "Measured"
    yield from file_memory(utterances_of(data, "test-cv"), "hybrid")
    yield from memory(utterances_of(data, "test-cv"), "hybrid")


def latency(
    utterances: Sequence[Utterance], model: str, seconds: float = 240, threads: int = 1
) -> Iterator[Row]:
    """Delays with audio fed in real time."""
    audio = dictation(utterances, seconds)[0]
    recognizer = Recognizer(model, threads=threads)
    recognizer.stream().accept(audio[: 15 * SAMPLE_RATE])
    stream = recognizer.stream(verbatim=True)
    heard = []
    with threadpool_limits(1):
        started = time.perf_counter()
        for end in range(BLOCK, len(audio), BLOCK):
            time.sleep(max(started + end / SAMPLE_RATE - time.perf_counter(), 0))
            results = stream.accept(audio[end - BLOCK : end])
            heard += [(time.perf_counter() - started, result) for result in results]
    characters, finals = delays(heard)
    yield "A character appears after its end, median / 95%", f"{percentiles(characters)}"
    yield "A final comes after its last word, median / 95%", f"{percentiles(finals)}"


def cpu(utterances: Sequence[Utterance], model: str, seconds: float = 30) -> Iterator[Row]:
    """The real command, drawing on a terminal, while a virtual microphone speaks without pause."""
    screen, terminal = pty.openpty()

    def watch() -> None:
        with suppress(OSError):
            while os.read(screen, 4096):
                pass

    with tempfile.TemporaryDirectory() as scratch, VirtualMicrophone() as microphone:
        clips = [utterance.read() for utterance in utterances[:30]]
        speech = write_wav(Path(scratch) / "speech.wav", repeated(clips, seconds))
        command = [*ASRHMM, "listen", "--model", model]
        with psutil.Popen(
            command, env=microphone.environment, stdout=terminal, stderr=subprocess.PIPE
        ) as process:
            threading.Thread(target=watch, daemon=True).start()
            next(line for line in process.stderr if b"listening" in line)
            process.cpu_percent()
            microphone.say(speech)
            percent = process.cpu_percent()
            process.send_signal(signal.SIGINT)
    os.close(terminal)
    yield "CPU of `asrhmm listen` while speaking", f"{percent:.1f}% of one core"


def memory(utterances: Sequence[Utterance], model: str, hours: float = 8) -> Iterator[Row]:
    """One stream with partials, fed speech at full speed."""
    audio = dictation(utterances, 600)[0]
    seconds = np.split(audio, range(SAMPLE_RATE, len(audio), SAMPLE_RATE))
    stream = Recognizer(model).stream()
    blocks, resident = repeated(seconds, 3600 * hours), []
    with threadpool_limits(1):
        for _ in range(8):
            for block in islice(blocks, round(3600 * hours / 8)):
                stream.accept(block)
            resident.append(f"{psutil.Process().memory_info().rss / 1e6:.0f}")
    yield f"A live stream: memory after each eighth of {hours:g} hours", f"{', '.join(resident)} MB"


def dictation(utterances: Sequence[Utterance], seconds: float) -> tuple[np.ndarray, str]:
    """The first clips that fill this time, each followed by a pause, and their text."""
    clips: list[np.ndarray] = []
    text = ""
    for utterance in utterances:
        if sum(map(len, clips)) >= seconds * SAMPLE_RATE:
            break
        clips += [utterance.read(), _PAUSE]
        text += utterance.text
    return np.concatenate(clips), text


def delays(heard: Sequence[tuple[float, Result]]) -> tuple[list[float], list[float]]:
    """From verbatim results and when they came: the delay of each character, and of each final.

    A character has appeared once a result reaches its place. When it was spoken comes from the
    final's word times, a word's span being shared evenly among its characters.
    """
    characters, finals = [], []
    appeared: list[float] = []
    for now, result in heard:
        appeared = appeared[: len(result.text)]
        appeared += [now] * (len(result.text) - len(appeared))
        if result.is_final:
            spoken = [
                end
                for word in result.words
                for end in np.linspace(word.start, word.end, len(word.text) + 1)[1:]
            ]
            characters += list(np.subtract(appeared, spoken))
            finals.append(now - spoken[-1])
            appeared = []
    return characters, finals


def percentiles(seconds: Sequence[float]) -> str:
    median, late = 1000 * np.percentile(seconds, [50, 95])
    return f"{median:.0f} / {late:.0f} ms (n = {len(seconds)})"
