"""Test speech, as it is and through worse channels, and what the models make of it."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

from asrhmm import Recognizer, Transcript
from asrhmm.audio.files import read_audio
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.evaluation.cer import ErrorCounts, comparable, score
from asrhmm.training.corpora import Utterance, read_corpus

MODELS = ("hybrid", "classic")
ALL_MODELS = ("large", *MODELS)  # for the tables in which large is worth its time
WILD = "test-wild"
SETS = ("test-aishell", "test-cv")

recognizer = cache(Recognizer)


class Clip(NamedTuple):
    samples: np.ndarray
    text: str
    speaker: str
    voice: str


def utterances_of(data: Path, name: str) -> list[Utterance]:
    return read_corpus(data / "speech" / f"{name}.tsv").utterances


@cache
def clips(data: Path, name: str, channel: str = "") -> list[Clip]:
    """`channel` may be "8 kHz" or "noise"."""
    utterances = utterances_of(data, name)
    audio = [utterance.read() for utterance in utterances]
    if channel == "8 kHz":
        audio = [
            soxr.resample(soxr.resample(x, SAMPLE_RATE, 8000), 8000, SAMPLE_RATE) for x in audio
        ]
    elif channel == "noise":
        random, noises = np.random.default_rng(0), list(noise_recordings(data).values())
        audio = [_with_noise(x, noises[n % len(noises)], random) for n, x in enumerate(audio)]
    return [Clip(x, u.text, u.speaker, u.voice) for x, u in zip(audio, utterances, strict=True)]


def noise_recordings(data: Path) -> dict[str, np.ndarray]:
    return {path.stem: read_audio(path) for path in sorted(data.glob("noise/test/*"))}


@cache
def transcripts(data: Path, model: str, name: str, channel: str = "") -> list[Transcript]:
    return transcribe(model, clips(data, name, channel))


def transcribe(model: str, some: Iterable[Clip], **options: object) -> list[Transcript]:
    return [recognizer(model).transcribe(clip.samples, SAMPLE_RATE, **options) for clip in some]


def errors(some: Iterable[Clip], heard: Iterable[Transcript]) -> ErrorCounts:
    references = [clip.text for clip in some]
    return score(references, map(comparable, heard, references))


def seconds(some: Iterable[Clip]) -> float:
    return sum(len(clip.samples) for clip in some) / SAMPLE_RATE


def _with_noise(speech: np.ndarray, noise: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """10 dB below the whole clip's power."""
    part = np.resize(np.roll(noise, -random.integers(len(noise))), len(speech))
    return speech + part * np.float32(speech.std() / part.std() / 10**0.5)
