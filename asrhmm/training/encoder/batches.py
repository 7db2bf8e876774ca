"""A corpus as batches of clips of similar length, holding only one pool of audio at a time."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from operator import attrgetter

import numpy as np

from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.errors import InputError
from asrhmm.phonetics.phones import syllable_phones
from asrhmm.training.corpora import Utterance
from asrhmm.training.transcripts import syllables

POOL_SIZE = 600  # utterances; training can resume at the start of any pool
LONGEST_CLIP = 24.0  # seconds; slowed down and padded, it still fits the network's positions
_WORD_SECONDS, _LONGEST_PHRASE = 1.2, 7
_BLOCK = SAMPLE_RATE // 50  # an output frame
_MARGIN = 8  # blocks kept on either side of the speech, for its faint consonants


@dataclass(frozen=True)
class Clip:
    samples: np.ndarray
    phones: list[int]


@dataclass(frozen=True)
class Pool:
    batches: list[list[Clip]]
    problems: list[str]  # a line for each utterance that was skipped


class Pools:
    """Every pool of a training run, each the same whenever it is asked for."""

    def __init__(
        self, utterances: Sequence[Utterance], epochs: float, batch_seconds: float
    ) -> None:
        # A recording's segments stay together, so that it is decoded once.
        self._recordings = [list(run) for _, run in groupby(utterances, attrgetter("path"))]
        self._per_epoch = math.ceil(len(utterances) / POOL_SIZE)
        self._epochs, self._batch_seconds = epochs, batch_seconds
        self._epoch = -1
        self._order: list[Utterance] = []

    def __len__(self) -> int:
        return math.ceil(self._epochs * self._per_epoch)

    def __getitem__(self, index: int) -> Pool:
        epoch, part = divmod(index, self._per_epoch)
        if epoch != self._epoch:
            shuffled = random.Random(epoch).sample(self._recordings, len(self._recordings))
            self._epoch, self._order = epoch, list(chain.from_iterable(shuffled))
        start, end = (i * len(self._order) // self._per_epoch for i in (part, part + 1))
        clips, problems = read_clips(self._order[start:end])
        dice = random.Random(index)
        return Pool(_batch(_chain_words(clips, dice), self._batch_seconds, dice), problems)


def read_clips(utterances: Iterable[Utterance]) -> tuple[list[Clip], list[str]]:
    """The usable clips without their outer silence, and a line for each of the others."""
    clips, problems = [], []
    for utterance in utterances:
        try:
            samples = utterance.read()
        except InputError as error:
            problems.append(str(error))
            continue
        try:
            clips.append(_clip(samples, utterance.text))
        except InputError as error:
            problems.append(f"{utterance.path}: {error}")
    return clips, problems


def block_levels(samples: np.ndarray) -> np.ndarray:
    """The standard deviation of each 20 ms."""
    return samples[: len(samples) // _BLOCK * _BLOCK].reshape(-1, _BLOCK).std(axis=1)


def _clip(samples: np.ndarray, text: str) -> Clip:
    phones = [phone for syllable in syllables(text) for phone in syllable_phones(syllable)]
    levels = block_levels(samples)
    if len(levels) < 2 * len(phones):
        raise InputError(f"too short for its {len(phones) // 2} syllables")
    loud = np.flatnonzero(levels > 0.03 * np.quantile(levels, 0.97))
    if not len(loud):
        raise InputError("silent")
    samples = samples[max(loud[0] - _MARGIN, 0) * _BLOCK : (loud[-1] + _MARGIN) * _BLOCK]
    if len(samples) > LONGEST_CLIP * SAMPLE_RATE:
        raise InputError(f"longer than {LONGEST_CLIP:g} s; cut it into sentences")
    return Clip(samples.copy(), phones)


def _chain_words(clips: list[Clip], dice: random.Random) -> list[Clip]:
    """Join isolated words into random phrases, or the network would expect silence after each."""
    words = [clip for clip in clips if len(clip.samples) < _WORD_SECONDS * SAMPLE_RATE]
    sentences = [clip for clip in clips if len(clip.samples) >= _WORD_SECONDS * SAMPLE_RATE]
    while words:
        count = dice.randint(1, _LONGEST_PHRASE)
        phrase, words = words[:count], words[count:]
        samples = np.concatenate([word.samples for word in phrase])
        sentences.append(Clip(samples, [phone for word in phrase for phone in word.phones]))
    return sentences


def _batch(clips: list[Clip], seconds: float, dice: random.Random) -> list[list[Clip]]:
    batches: list[list[Clip]] = []
    for clip in sorted(clips, key=lambda clip: len(clip.samples)):
        if not batches or len(batches[-1]) * len(clip.samples) > seconds * SAMPLE_RATE:
            batches.append([])
        batches[-1].append(clip)
    return dice.sample(batches, len(batches))
