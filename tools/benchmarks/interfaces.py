"""Each feature through each interface, on a tiny input, a usual one, and one ten times larger."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import soundfile

import asrhmm
from asrhmm.audio.samples import SAMPLE_RATE
from benchmarks.page import Row
from benchmarks.speech import MODELS, clips, recognizer

ASRHMM = [sys.executable, "-m", "asrhmm"]
SIZES = {"5 s": 5, "1 min": 60, "10 min": 600}


def command(
    *arguments: object, program: Sequence[str] = ASRHMM, **environment: str
) -> tuple[float, float]:
    """Wall seconds and peak resident MB of one run."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # A child's peak starts from its parent's size, so a small shell stands between us.
    with tempfile.NamedTemporaryFile("r") as report:
        timed = ["/usr/bin/time", "-f", "%M", "-o", report.name, *program, *map(str, arguments)]
        subprocess.run(timed, env=os.environ | environment, check=True, **quiet)
        return time.perf_counter() - start, int(report.read()) / 1024


def interfaces(data: Path) -> Iterator[Row]:
    yield "Feature", "Interface", *SIZES
    with tempfile.TemporaryDirectory() as scratch, _server() as url:
        files = [
            _recording(data, Path(scratch) / f"{length}.wav", length) for length in SIZES.values()
        ]
        profile = Path(scratch) / "profile"

        def by_command(arguments: Callable[[Path], list[object]]) -> Iterator[str]:
            command(*arguments(files[0]))
            return ("{:.1f} s, {:.0f} MB".format(*command(*arguments(file))) for file in files)

        def by_call(call: Callable[[Path], object]) -> Iterator[str]:
            call(files[0])
            for file in files:
                start = time.perf_counter()
                call(file)
                yield f"{time.perf_counter() - start:.2f} s"

        def upload(file: Path) -> None:
            form = {"files": {"file": file.read_bytes()}, "data": {"model": "whisper-1"}}
            httpx.post(f"{url}/v1/audio/transcriptions", timeout=120, **form).raise_for_status()

        for model in MODELS:
            name, loaded = f"transcribe, {model}", recognizer(model)
            yield (
                name,
                "command",
                *by_command(lambda f, model=model: ["transcribe", f, "--model", model]),
            )
            yield name, "Python", *by_call(loaded.transcribe)
        hybrid = recognizer("hybrid")
        yield "transcribe, hybrid", "server", *by_call(upload)
        yield (
            "with a grammar",
            "Python",
            *by_call(lambda f: hybrid.transcribe(f, grammar="smart-home")),
        )
        yield "align", "command", *by_command(lambda f: ["align", f, f.with_suffix(".txt")])
        yield (
            "align",
            "Python",
            *by_call(lambda f: asrhmm.align(hybrid, f, f.with_suffix(".txt").read_text("utf-8"))),
        )
        yield "spot", "command", *by_command(lambda f: ["spot", f, "-k", "中国"])
        yield "spot", "Python", *by_call(lambda f: list(asrhmm.Spotter(hybrid, ["中国"]).find(f)))
        yield "adapt", "command", *by_command(lambda f: ["adapt", f, f, "-o", profile])


def first_run(data: Path) -> Iterator[Row]:
    """With nothing compiled yet, neither our kernels nor librosa's."""
    yield "Command", "First run", "Later runs"
    samples = Path(__file__).parents[2] / "audio_samples"
    commands = {
        f"transcribe --model {m}": ["transcribe", samples / "weather.wav", "--model", m]
        for m in MODELS
    }
    commands |= {name: [name, samples / "transcripts.tsv"] for name in ("segment", "tag")}
    for name, arguments in commands.items():
        with tempfile.TemporaryDirectory() as cache:
            runs = [command(*arguments, NUMBA_CACHE_DIR=cache)[0] for _ in range(2)]
        yield f"`{name}`", *(f"{spent:.1f} s" for spent in runs)


def _recording(data: Path, path: Path, seconds: int) -> Path:
    """Clips of test-cv end to end, with their text beside them."""
    everything = clips(data, "test-cv")[3:]
    lengths = np.cumsum([len(clip.samples) for clip in everything]) / SAMPLE_RATE
    if seconds < 10:
        some = [min(everything, key=lambda clip: abs(len(clip.samples) / SAMPLE_RATE - seconds))]
    else:
        some = everything[: np.abs(lengths - seconds).argmin() + 1]
    soundfile.write(path, np.concatenate([clip.samples for clip in some]), SAMPLE_RATE)
    path.with_suffix(".txt").write_text("\n".join(clip.text for clip in some), "utf-8")
    return path


@contextmanager
def _server() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(
        [*ASRHMM, "serve", "--port", str(port)], stderr=subprocess.DEVNULL
    ) as server:
        try:
            for _ in range(300):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()
