"""Beside Whisper, and beside Kaldi's search."""

import resource
import shutil
import struct
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from asrhmm.acoustic.adaptation import NO_PROFILE
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.decoder.search import Search
from asrhmm.decoder.token_passing import Pruning
from asrhmm.evaluation.cer import comparable, score
from asrhmm.graph.arrays import SYLLABLE_LABELS
from asrhmm.recognize.scoring import Scorer
from benchmarks.graph import set_frames
from benchmarks.page import Row
from benchmarks.speech import MODELS, SETS, WILD, Clip, clips, recognizer, seconds

TURBO = "large-v3-turbo"
WILD_STRIDE, READ_STRIDE = 3, 8  # it takes over ten seconds a clip
CONVERTED = Path(__file__).parents[2] / "build" / "whisper"
KALDI_GRAPHS = (("hybrid", 1), ("hybrid", 2), ("hybrid", 3), ("classic", 2))
KALDI_BEAMS = {"large": 20, "hybrid": 20, "classic": 12}
Transcriber = Callable[[Clip], str]


def whisper(data: Path) -> Iterator[Row]:
    yield "System", "CER", "× real time", "× Whisper-tiny"
    yield from _race(clips(data, WILD), MODELS, ("tiny", "base"))


def turbo(data: Path) -> Iterator[Row]:
    some = clips(data, WILD)[::WILD_STRIDE]
    samples, text = np.concatenate([c.samples for c in some]), "".join(c.text for c in some)
    yield "Input", "System", "CER", "× real time", f"× Whisper-{TURBO}"
    for name, inputs in ((f"{len(some)} clips", some), ("Joined", [Clip(samples, text, "", "")])):
        yield from ((name, *row) for row in _race(inputs, ["large"], [TURBO]))


def turbo_read(data: Path) -> Iterator[Row]:
    yield "Set", "Clips", "CER, asrhmm large", f"CER, Whisper-{TURBO}"
    for name in SETS:
        some = clips(data, name)[::READ_STRIDE]
        systems = partial(_ours, "large"), _whisper(TURBO)
        yield name, len(some), *(_rate(some, list(map(system, some))) for system in systems)


def whisper_read(data: Path) -> Iterator[Row]:
    yield "System", *(f"CER, {name}" for name in SETS)
    for size in ("tiny", "base", "small"):
        heard = ((clips(data, n), [_whisper(size)(c) for c in clips(data, n)]) for n in SETS)
        yield f"Whisper-{size}", *(_rate(some, texts) for some, texts in heard)


def _race(some: list[Clip], models: Sequence[str], sizes: Sequence[str]) -> Iterator[Row]:
    """The systems take turns on each clip, so that a busy machine slows them all alike."""
    systems = {f"asrhmm {model}": partial(_ours, model) for model in models}
    for transcriber in systems.values():
        transcriber(some[0]._replace(samples=some[0].samples[: 3 * SAMPLE_RATE]))  # loads the code
    systems |= {f"Whisper-{size}": _whisper(size) for size in sizes}
    cpu: Counter[str] = Counter()
    texts = defaultdict(list)
    for clip in some:
        for system, transcriber in systems.items():
            start = time.process_time()
            texts[system].append(transcriber(clip))
            cpu[system] += time.process_time() - start
    for system, spent in cpu.items():
        speeds = (total / spent for total in (seconds(some), cpu[f"Whisper-{sizes[0]}"]))
        yield system, _rate(some, texts[system]), *(f"{speed:.3g}" for speed in speeds)


def _rate(some: list[Clip], texts: list[str]) -> str:
    counts = score((clip.text for clip in some), texts)
    return f"{counts.cer:.1f} ({counts.errors}/{counts.characters})"


def kaldi(data: Path, graphs: Sequence[tuple[str, int]] = KALDI_GRAPHS) -> Iterator[Row]:
    """Kaldi searches the exported HCLG, and we the same graph's arrays, with no rescoring."""
    from asrhmm.training.assemble import graph_compiler
    from asrhmm.training.export import export_stages

    if not shutil.which("decode-faster"):
        raise SystemExit("Kaldi's decode-faster is not on PATH; conda-forge's kaldi has it")
    yield (
        *("Model", "Order", "Beam", "Same best paths", "CER with G alone"),
        *("Kaldi, µs a frame", "asrhmm, µs a frame", "Ratio"),
    )
    some = clips(data, SETS[0])[::2]
    for name, order in graphs:
        model, beam = recognizer(name).model, KALDI_BEAMS[name]
        matrices = [*map(Scorer(model, NO_PROFILE).costs, set_frames(data, name, SETS[0], 2))]
        with tempfile.TemporaryDirectory() as scratch:
            export_stages(model.folder, Path(scratch), order=order)
            theirs, their_time = _decode_faster(Path(scratch), matrices, beam)

        graph = graph_compiler(model.folder, replace(model.tuning.graph, order=order)).graph()
        pruning, onsets = Pruning(beam, 10**6, 0, 1), model.acoustic.topology.onsets
        search = Search(graph.hclg, model.no_rescoring, pruning, onsets)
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
        texts = [
            "".join(model.text.split(x)[0] for x in path if x < SYLLABLE_LABELS) for path in theirs
        ]
        times = (f"{spent / frames * 1e6:.1f}" for spent in (their_time, our_time))
        agreement, ratio = f"{same} of {len(ours)}", f"{their_time / our_time:.1f}"
        yield name, order, beam, agreement, _rate(some, texts), *times, ratio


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
        command = ["decode-faster", *options, "HCLG.fst", "ark:scores.ark", "ark,t:-"]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        output = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
        return output, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    (output, spent), (_, overhead) = run(beam), run(0.01)
    return [list(map(int, line.split()[1:])) for line in output.splitlines()], spent - overhead


def _ours(model: str, clip: Clip) -> str:
    return comparable(recognizer(model).transcribe(clip.samples, SAMPLE_RATE), clip.text)


@cache
def _whisper(size: str) -> Transcriber:
    from faster_whisper import WhisperModel

    if not (CONVERTED / size).exists():
        from ctranslate2.converters import TransformersConverter

        files = ["tokenizer.json", "preprocessor_config.json"]
        converter = TransformersConverter(f"openai/whisper-{size}", copy_files=files)
        converter.convert(str(CONVERTED / size), quantization="int8")
    model = WhisperModel(str(CONVERTED / size), device="cpu", compute_type="int8", cpu_threads=1)
    options = {"language": "zh", "beam_size": 1, "temperature": 0, "without_timestamps": True}

    def transcribe(clip: Clip) -> str:
        segments, _ = model.transcribe(
            clip.samples, initial_prompt="以下是普通话的句子。", **options
        )
        return "".join(segment.text for segment in segments)

    return transcribe
