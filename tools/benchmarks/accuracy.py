"""Error rates and confidence."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.stats import mannwhitneyu

from asrhmm import Recognizer, Transcript
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.evaluation.cer import normalise
from benchmarks import speech
from benchmarks.page import Row
from benchmarks.speech import ALL_MODELS, SETS, WILD, Clip, clips, errors, recognizer, transcripts

WIDE_BEAM = 16


def error_rates(data: Path) -> Iterator[Row]:
    yield "Model", "Set", "Condition", "CER", "Sub.", "Del.", "Ins.", "Characters"

    def row(
        model: str, name: str, condition: str, some: list[Clip], heard: list[Transcript]
    ) -> Row:
        e = errors(some, heard)
        counts = e.substitutions, e.deletions, e.insertions, e.characters
        return model, name, condition, f"{e.cer:.1f}", *counts

    for model in ALL_MODELS:
        for name in (WILD, *SETS):
            yield row(model, name, "files", clips(data, name), transcripts(data, model, name))
        pooled = [
            p for n in SETS for p in zip(clips(data, n), transcripts(data, model, n), strict=True)
        ]
        for voice in ("high", "low"):
            some, heard = zip(*(pair for pair in pooled if pair[0].voice == voice), strict=True)
            yield row(model, "both", f"{voice} voices", some, heard)
        if model == "hybrid":
            name = "test-commands"
            yield row(model, name, "no grammar", clips(data, name), transcripts(data, model, name))
            some = clips(data, SETS[0])
            live = [recognizer(model).stream().whole([clip.samples]) for clip in some]
            yield row(model, SETS[0], "live finals", some, live)
            for channel in ("8 kHz", "noise"):
                yield row(model, SETS[0], channel, some, transcripts(data, model, SETS[0], channel))


def wide_beam(data: Path) -> Iterator[Row]:
    yield f"classic with `--beam {WIDE_BEAM}`", "CER", "× real time"
    wide = Recognizer("classic", beam=WIDE_BEAM)
    for name in SETS:
        some, start = clips(data, name), time.process_time()
        heard = [wide.transcribe(clip.samples, SAMPLE_RATE) for clip in some]
        speed = speech.seconds(some) / (time.process_time() - start)
        yield name, f"{errors(some, heard).cer:.1f}", f"{speed:.0f}"


def no_speech(data: Path) -> Iterator[Row]:
    length = 30 * SAMPLE_RATE
    phase = 2 * np.pi * 50 * np.arange(length) / SAMPLE_RATE
    sounds = {
        "zeros": np.zeros(length),
        "hiss": np.random.default_rng(0).normal(0, 0.03, length),
        "hum": sum(0.05 / k * np.sin(k * phase) for k in (1, 2, 3, 5)),
    } | {name: np.resize(noise, length) for name, noise in speech.noise_recordings(data).items()}
    yield "Characters from 30 s of", *sounds
    for model in ALL_MODELS:
        heard = (
            recognizer(model).transcribe(x, SAMPLE_RATE, verbatim=True) for x in sounds.values()
        )
        yield model, *(len(transcript.text) for transcript in heard)


def confidence(data: Path) -> Iterator[Row]:
    bands = ((0, 0.5), (0.5, 0.8), (0.8, 0.95), (0.95, 1))
    yield "Model", "AUC", *(f"Right at {low}–{high}" for low, high in bands)
    for model in ALL_MODELS:
        pairs = [
            pair
            for name in SETS
            for clip, heard in zip(clips(data, name), transcripts(data, model, name), strict=True)
            for pair in _judged_words(clip.text, heard)
        ]
        sure, right = np.array(pairs).T
        area = (
            mannwhitneyu(sure[right == 1], sure[right == 0]).statistic
            / right.sum()
            / (1 - right).sum()
        )
        groups = (right[(low <= sure) & (sure < high)] for low, high in bands)
        yield (
            model,
            f"{area:.3f}",
            *(f"{g.mean():.0%} of {len(g)}" if len(g) else "none" for g in groups),
        )


def _judged_words(text: str, heard: Transcript) -> Iterator[tuple[float, bool]]:
    spellings = [normalise(word.text) for word in heard.words]
    right = np.zeros(sum(map(len, spellings)), bool)
    for block in Levenshtein.opcodes(normalise(text), "".join(spellings)).as_matching_blocks():
        right[block.b : block.b + block.size] = True
    parts = np.split(right, np.cumsum([len(spelling) for spelling in spellings]))
    return ((word.confidence, part.all()) for word, part in zip(heard.words, parts, strict=False))
