"""The order of G. Only the graph search runs more than once."""

import time
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from asrhmm.acoustic.adaptation import NO_PROFILE
from asrhmm.audio.features import FrontEnd
from asrhmm.decoder.search import NEVER
from asrhmm.evaluation.cer import ErrorCounts, score
from asrhmm.graph.dictation import DictationCompiler
from asrhmm.recognize.dictation import Dictation
from asrhmm.recognize.hotwords import Hotwords
from asrhmm.recognize.model import Model
from asrhmm.recognize.scoring import Scorer
from benchmarks.page import Row
from benchmarks.speech import MODELS, Clip, clips, recognizer, seconds

STRIDES = {"dev-wild": 1, "dev": 2}


def graph_orders(data: Path, names: Sequence[str] = MODELS) -> Iterator[Row]:
    yield (
        *("Model", "Order", "States", "MB zipped", "Compiles in"),
        *(f"CER, {name}" for name in STRIDES),
        "Search, × real time",
    )
    for name in names:
        model, variants, sizes = recognizer(name).model, [], []
        for order in (1, 2, 3):
            inputs, start = replace(model.tuning.graph, order=order), time.process_time()
            graph = DictationCompiler(model.text, model.acoustic.topology, inputs).graph()
            spent = time.process_time() - start
            variants.append(replace(model, graph=graph))
            stored = [array.tobytes() for array in (*graph.hclg, graph.g_costs, graph.free_costs)]
            megabytes = sum(len(zlib.compress(array)) for array in stored) / 1e6
            states = f"{len(graph.hclg.final_costs):,}"
            sizes.append((order, states, f"{megabytes:.1f}", f"{spent:.0f} s"))
        for size, (counts, speed) in zip(sizes, race(data, name, variants), strict=True):
            yield name, *size, *(f"{each.cer:.1f}" for each in counts), f"{speed:.0f}"


def race(data: Path, name: str, variants: list[Model]) -> list[tuple[list[ErrorCounts], float]]:
    """Each variant's errors on each set, and its speed. They take turns on each clip's scores."""
    scorer = Scorer(recognizer(name).model, NO_PROFILE)
    counts, cpu, audio = [[] for _ in variants], np.zeros(len(variants)), 0.0
    for variant in variants:  # loads the compiled code
        _search(variant, np.zeros((1, len(variant.acoustic.topology.onsets)), np.float32))
    for part, stride in STRIDES.items():
        some, texts = clips(data, part)[::stride], [[] for _ in variants]
        for frames in set_frames(data, name, part, stride):
            costs = scorer.costs(frames)
            for index, variant in enumerate(variants):
                start = time.process_time()
                texts[index].append(_search(variant, costs))
                cpu[index] += time.process_time() - start
        for own, heard in zip(counts, texts, strict=True):
            own.append(score((clip.text for clip in some), heard))
        audio += seconds(some)
    return list(zip(counts, audio / cpu, strict=True))


@cache
def set_frames(data: Path, name: str, part: str, stride: int) -> list[np.ndarray]:
    return [transformed(recognizer(name).model, clip) for clip in clips(data, part)[::stride]]


def transformed(model: Model, clip: Clip) -> np.ndarray:
    """The frames that the model's Gaussians score."""
    bands, pitch = model.tuning.transform.features
    front_end, stream = FrontEnd(bands=bands, pitch=pitch), model.acoustic.transform.stream(True)
    mfcc = np.concatenate([front_end.accept(clip.samples), front_end.finish()])
    return np.concatenate([stream.accept(mfcc), stream.finish()])


def _search(model: Model, costs: np.ndarray) -> str:
    listener = Dictation(model, model.tuning.search.pruning, Hotwords(), alternatives=0)
    listener.advance(costs, NEVER)
    return listener.conclude(0, is_pause=True).text
