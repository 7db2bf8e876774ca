"""Beside Whisper, and beside Kaldi's search."""

import resource
import shutil
import struct
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from asrhmm.acoustic.adaptation import NO_PROFILE
from asrhmm.audio.features import FrontEnd
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.decoder.search import Search
from asrhmm.decoder.tokens import Pruning
from asrhmm.evaluation.cer import score
from asrhmm.recognize.scoring import Scorer
from benchmarks.page import DOCS, Row
from benchmarks.speech import MODELS, SETS, clips, recognizer, seconds

WHISPERS = ("tiny", "base", "small")
CONVERTED = Path(__file__).parents[2] / "build" / "whisper"
Transcriber = Callable[[np.ndarray], str]


def whisper(data: Path) -> Iterator[Row]:
    """The systems take turns on each clip, so that a busy machine slows them all alike."""
    systems = {f"asrhmm {model}": partial(_ours, model) for model in MODELS}
    systems |= {f"Whisper-{size}": _whisper(size) for size in WHISPERS}
    for transcriber in systems.values():
        transcriber(clips(data, SETS[0])[0].samples)
    cpu: Counter[str] = Counter()
    texts = defaultdict(list)
    for name in SETS:
        for clip in clips(data, name):
            for system, transcriber in systems.items():
                start = time.process_time()
                texts[system, name].append(transcriber(clip.samples))
                cpu[system] += time.process_time() - start

    duration, points = sum(seconds(clips(data, name)) for name in SETS), {}
    yield "System", *(f"CER, {n}" for n in SETS), "× real time", "× Whisper-tiny", "× Whisper-small"
    for system, spent in cpu.items():
        counts = [score((c.text for c in clips(data, name)), texts[system, name]) for name in SETS]
        points[system] = duration / spent, [count.cer for count in counts]
        speeds = (total / spent for total in (duration, cpu["Whisper-tiny"], cpu["Whisper-small"]))
        rates = (f"{c.cer:.1f} ({c.errors}/{c.characters})" for c in counts)
        yield system, *rates, *(f"{speed:.3g}" for speed in speeds)
    _draw(points)


def kaldi(data: Path) -> Iterator[Row]:
    """Both search the model's own graph and scores, with no rescoring and no limit on tokens."""
    from asrhmm.graph.openfst import unflatten

    if not shutil.which("decode-faster"):
        raise SystemExit("Kaldi's decode-faster is not on PATH; conda-forge's kaldi has it")
    yield "Graph", "Beam", "Same best paths", "Kaldi, µs a frame", "asrhmm, µs a frame", "Ratio"
    for name in MODELS:
        model = recognizer(name).model
        beam, scorer, matrices = model.tuning.pruning.beam, Scorer(model, NO_PROFILE), []
        for clip in clips(data, SETS[0])[::2]:
            transform = model.acoustic.transform.stream(final=True)
            mfcc = FrontEnd(pitch=model.tuning.uses_pitch).accept(clip.samples)
            matrices.append(
                scorer.costs(np.concatenate([transform.accept(mfcc), transform.finish()]))
            )
        with tempfile.TemporaryDirectory() as scratch:
            unflatten(model.graph).write(f"{scratch}/graph.fst")
            theirs, their_time = _decode_faster(Path(scratch), matrices, beam)

        off = model.no_rescoring
        search = Search(
            model.graph, off, Pruning(beam, 10**6, 0, 1), model.acoustic.topology.onsets
        )
        search.advance(matrices[0])  # loads the compiled code
        search.unfinished_lattice()
        ours, start = [], time.process_time()
        for costs in matrices:
            search.start({0: 0.0})
            search.advance(costs)
            ours.append(
                (search.lattice() or search.unfinished_lattice()).best_path()["label"].tolist()
            )
        our_time, frames = time.process_time() - start, sum(map(len, matrices))
        same = sum(a == b for a, b in zip(ours, theirs, strict=True))
        times = (f"{spent / frames * 1e6:.1f}" for spent in (their_time, our_time))
        yield name, beam, f"{same} of {len(ours)}", *times, f"{their_time / our_time:.1f}"


def _decode_faster(
    folder: Path, costs: list[np.ndarray], beam: float
) -> tuple[list[list[int]], float]:
    """The paths, and the CPU seconds beyond those of a run that does little but read."""
    with (folder / "scores.ark").open("wb") as file:
        for number, matrix in enumerate(costs):
            shape = struct.pack("<bibi", 4, matrix.shape[0], 4, matrix.shape[1])
            file.write(b"%d \0BFM " % number + shape + (-matrix).tobytes())

    def run(width: float) -> tuple[str, float]:
        options = ["--acoustic-scale=1", f"--beam={width}", "--min-active=0"]
        command = ["decode-faster", *options, "graph.fst", "ark:scores.ark", "ark,t:-"]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        output = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
        return output, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    (output, spent), (_, overhead) = run(beam), run(0.01)
    return [list(map(int, line.split()[1:])) for line in output.splitlines()], spent - overhead


def _ours(model: str, samples: np.ndarray) -> str:
    return recognizer(model).transcribe(samples, SAMPLE_RATE).text


def _whisper(size: str) -> Transcriber:
    from faster_whisper import WhisperModel

    if not (CONVERTED / size).exists():
        from ctranslate2.converters import TransformersConverter

        files = ["tokenizer.json", "preprocessor_config.json"]
        converter = TransformersConverter(f"openai/whisper-{size}", copy_files=files)
        converter.convert(str(CONVERTED / size), quantization="int8")
    model = WhisperModel(str(CONVERTED / size), device="cpu", compute_type="int8", cpu_threads=1)
    options = {"language": "zh", "beam_size": 1, "temperature": 0, "without_timestamps": True}

    def transcribe(samples: np.ndarray) -> str:
        segments, _ = model.transcribe(samples, initial_prompt="以下是普通话的句子。", **options)
        return "".join(segment.text for segment in segments)

    return transcribe


def _draw(points: dict[str, tuple[float, list[float]]]) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for index, axes in enumerate(figure.subplots(1, len(SETS), sharey=True)):
        for system, (speed, rates) in points.items():
            colour, rise = ("#c0392b", -16) if system.startswith("asrhmm") else ("#566573", 8)
            axes.plot(speed, rates[index], "o", color=colour, markersize=8)
            offset = {"xytext": (0, rise), "textcoords": "offset points"}
            axes.annotate(system, (speed, rates[index]), ha="center", color=colour, **offset)
        axes.set(title=SETS[index], xscale="log", xlim=(1, 500), ylim=(0, 50))
        axes.set_xticks([1, 3, 10, 30, 100, 300], [f"{n}×" for n in (1, 3, 10, 30, 100, 300)])
        axes.set(
            xlabel="speed on one core, against real time",
            ylabel="character errors, %" * (not index),
        )
        axes.grid(alpha=0.3)
    figure.savefig(DOCS / "images" / "error-against-speed.png", dpi=100)
