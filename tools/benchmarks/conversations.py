"""Recordings whose speakers are known: real meetings, and conversations made of read sentences."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from asrhmm.audio.files import read_audio
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.training.corpora import read_corpus

_FRAME = SAMPLE_RATE // 100
_FEWEST_SENTENCES = 3


class Recording(NamedTuple):
    name: str
    samples: np.ndarray
    turns: list[tuple[float, float, str]]


def meetings(data: Path) -> Iterator[Recording]:
    for path in sorted(data.glob("meetings/*.opus")):
        rows = map(str.split, path.with_suffix(".rttm").read_text().splitlines())
        turns = [(float(row[3]), float(row[3]) + float(row[4]), row[7]) for row in rows]
        yield Recording(path.stem, read_audio(path), turns)


@cache
def voices(data: Path, name: str) -> dict[str, list[np.ndarray]]:
    """Each speaker's sentences, at one loudness and without the silence at their ends."""
    found = defaultdict(list)
    for utterance in read_corpus(data / "speech" / f"{name}.tsv").utterances:
        found[utterance.speaker].append(_trimmed(utterance.read()))
    return {speaker: said for speaker, said in found.items() if len(said) >= _FEWEST_SENTENCES}


def conversations(data: Path, name: str, count: int, brisk: bool = False) -> Iterator[Recording]:
    """Two to six voices say three to five sentences each, in any order, 0 to 0.5 s apart.

    If `brisk`, a turn is only 1 to 3 s of a sentence, and pauses last 0.2 s at most.
    """
    dice, sentences = np.random.default_rng(0), voices(data, name)
    for number in range(count):
        said = [
            (speaker, sentences[speaker][index])
            for speaker in dice.choice(list(sentences), 2 + number % 5, replace=False).tolist()
            for index in dice.permutation(len(sentences[speaker]))[: dice.integers(3, 6)]
        ]
        if brisk:
            said = [(speaker, piece) for speaker, x in said for piece in _pieces(x, dice)]
        parts, turns, time = [], [], 0.0
        for index in dice.permutation(len(said)):
            speaker, samples = said[index]
            pause = np.zeros(int(dice.uniform(0, 0.2 if brisk else 0.5) * SAMPLE_RATE), np.float32)
            parts += [samples, pause]
            turns.append((time, time + len(samples) / SAMPLE_RATE, speaker))
            time += (len(samples) + len(pause)) / SAMPLE_RATE
        yield Recording(f"{name}-{number}", np.concatenate(parts), turns)


def monologues(data: Path, name: str) -> Iterator[Recording]:
    """All that each speaker says."""
    for speaker, said in voices(data, name).items():
        samples = np.concatenate(said)
        yield Recording(speaker, samples, [(0.0, len(samples) / SAMPLE_RATE, speaker)])


def _pieces(samples: np.ndarray, dice: np.random.Generator) -> list[np.ndarray]:
    cuts = np.cumsum(dice.integers(SAMPLE_RATE, 3 * SAMPLE_RATE, len(samples) // SAMPLE_RATE))
    return np.split(samples, cuts[cuts < len(samples) - SAMPLE_RATE])


def _trimmed(samples: np.ndarray) -> np.ndarray:
    """By level alone, so that the reference owes nothing to the detector. Clicks are too brief."""
    frames = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)
    levels = 10 * np.log10(frames.var(axis=1) + 1e-10)
    floor, peak = np.percentile(levels, [10, 95])
    is_loud = levels > max(peak - 25, (floor + peak) / 2)
    kept = np.flatnonzero(uniform_filter1d(is_loud.astype(float), 21) > 0.5)
    speech = frames[kept[0] : kept[-1] + 1].ravel() if len(kept) else samples
    return speech * np.float32(0.05 / speech.std())
