"""A server of our own on loopback, under real-time Vosk clients that share its two cores."""

import asyncio
import json
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil
from websockets.asyncio.client import connect

from asrhmm import Recognizer, Result, Word
from asrhmm.audio.samples import SAMPLE_RATE, as_int16
from asrhmm.evaluation.cer import score
from asrhmm.training.corpora import Utterance
from benchmarks.interfaces import ASRHMM
from benchmarks.live import delays, dictation, percentiles
from benchmarks.page import Row
from benchmarks.speech import utterances_of

_FRAME = SAMPLE_RATE // 10
_STAGGER_SECONDS = 5.0  # callers do not all begin on the same syllable


def server(data: Path) -> Iterator[Row]:
    yield "Server", "Measured"
    yield from load(utterances_of(data, "test-cv"), "hybrid")


@dataclass
class _Call:
    lags: list[float] = field(default_factory=list)  # from a frame's last sample to its reply
    heard: list[tuple[float, Result]] = field(default_factory=list)
    last_text: str = ""

    @property
    def text(self) -> str:
        return "".join(result.text for _, result in self.heard if result.is_final) + self.last_text


def load(
    utterances: Sequence[Utterance], model: str, streams: int = 50, seconds: float = 40
) -> Iterator[Row]:
    starts = np.linspace(0, len(utterances), streams, endpoint=False, dtype=int)
    scripts = [dictation([*utterances[i:], *utterances[:i]], seconds) for i in starts]
    audios, references = [as_int16(audio) for audio, _ in scripts], [text for _, text in scripts]

    command = [*ASRHMM, "serve", "--model", model, "--port", "0", "--jobs", "2"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(filter(None, (re.search(r"//\S+", line) for line in process.stderr)))[0]
            asyncio.run(_load(process, f"ws:{address}", [audios[0][: 10 * SAMPLE_RATE]]))
            idle, used = process.memory_info().rss, sum(process.cpu_times()[:2])
            calls, peak = asyncio.run(_load(process, f"ws:{address}", audios))
            used = sum(process.cpu_times()[:2]) - used
        finally:
            process.terminate()

    recognizer = Recognizer(model)
    offline = (recognizer.transcribe(audio, SAMPLE_RATE, verbatim=True).text for audio in audios)
    served, files = score(references, (call.text for call in calls)), score(references, offline)
    lags = [lag for call in calls for lag in call.lags]
    characters = [delay for call in calls for delay in delays(call.heard)[0]]
    yield f"{streams} streams: a frame's reply lags, median / 95%", f"{percentiles(lags)}"
    yield "A character appears after its end, median / 95%", f"{percentiles(characters)}"
    each, cost = (peak - idle) / streams, used * SAMPLE_RATE / sum(map(len, audios))
    yield "Memory, idle and per stream", f"{idle / 1e6:.0f} + {each / 1e6:.1f} MB"
    yield "Server CPU per audio second", f"{1000 * cost:.1f} ms"
    yield "CER, served / `transcribe`", f"{served.cer:.2f} / {files.cer:.2f}"


async def _load(
    server: psutil.Process, address: str, audios: Sequence[np.ndarray]
) -> tuple[list[_Call], int]:
    waits = np.linspace(0, _STAGGER_SECONDS, len(audios))
    calls = asyncio.gather(*(_call(address, *pair) for pair in zip(audios, waits, strict=True)))
    peak = 0
    while not calls.done():
        peak = max(peak, server.memory_info().rss)
        await asyncio.sleep(0.2)
    return await calls, peak


async def _call(address: str, audio: np.ndarray, wait: float) -> _Call:
    """Frames leave on the clock, whether or not the server keeps up."""
    await asyncio.sleep(wait)
    call, ends = _Call(), range(_FRAME, len(audio), _FRAME)
    async with (
        connect(address, ping_interval=None, proxy=None) as socket,
        asyncio.TaskGroup() as group,
    ):
        await socket.send(json.dumps({"config": {"sample_rate": SAMPLE_RATE}}))
        started = time.perf_counter()

        async def speak() -> None:
            for end in ends:
                await asyncio.sleep(started + end / SAMPLE_RATE - time.perf_counter())
                await socket.send(audio[end - _FRAME : end].tobytes())
            await socket.send('{"eof" : 1}')

        group.create_task(speak())
        for end in ends:
            result = _result(json.loads(await socket.recv()))
            now = time.perf_counter() - started
            call.lags.append(now - end / SAMPLE_RATE)
            call.heard.append((now, result))
        call.last_text = json.loads(await socket.recv())["text"]
    return call


def _result(reply: dict) -> Result:
    if "partial" in reply:
        return Result(tuple(Word(text, 0, 0) for text in reply["partial"].split()), False, 0, 0)
    words = tuple(Word(word["word"], word["start"], word["end"]) for word in reply["result"])
    return Result(words, True, words[0].start, words[-1].end)
