"""Augmented windows of a corpus's speech, with their phones. A lot's number decides its content."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from asrhmm.acoustic.whisper.inputs import STRIDE, decibels
from asrhmm.audio.features import FrontEnd
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.errors import InputError
from asrhmm.training.corpora import Utterance
from asrhmm.training.encoder.batches import Clip, read_clips
from asrhmm.training.head.augment import Augmenter, Dice

LOT_SECONDS = 120
_SHORTEST, _LONGEST = 0.5, 12.0  # seconds after which a window takes no further clip
_MOST_SAMPLES = 28 * SAMPLE_RATE
_HIGH_VOICE_WEIGHT = 2
_BACKGROUND, _BACKGROUND_ALONE = 0.5, 0.04  # shares of the windows
_MOST_FAILURES = 200  # unusable clips in a row


class Example(NamedTuple):
    """A spectrum in decibels, or later its encoding, and what is said in it."""

    frames: np.ndarray
    phones: list[int]


def levels(samples: np.ndarray, bands: int) -> np.ndarray:
    """The mel spectrum of `samples` in decibels, in whole output frames."""
    mfcc = FrontEnd(bands=bands).accept(samples)
    return decibels(mfcc[: len(mfcc) // STRIDE * STRIDE])


class Examples:
    """Draws favour high voices, and speakers of whom there is little."""

    def __init__(self, utterances: Sequence[Utterance], augmenter: Augmenter, bands: int) -> None:
        counts = Counter(utterance.speaker for utterance in utterances)
        weights = np.array([counts[u.speaker] ** -0.5 for u in utterances])
        weights[[u.voice == "high" for u in utterances]] *= _HIGH_VOICE_WEIGHT
        self._utterances, self._shares = utterances, weights / weights.sum()
        self._augmenter, self._bands = augmenter, bands
        self.problems: list[str] = []  # a line for each utterance that was skipped

    def lot(self, number: int) -> Iterator[Example]:
        """About LOT_SECONDS of windows."""
        dice, samples = np.random.default_rng(number), 0
        clips = self._clips(dice)
        crowd = [next(clips).samples for _ in range(6)]
        while samples < LOT_SECONDS * SAMPLE_RATE:
            x, phones = self._speech(clips, dice)
            x, kind = self._augmenter.room(x, dice), dice.random()
            if kind < _BACKGROUND:
                background = self._augmenter.background(len(x), crowd, dice)
                x = x + background * 10 ** -dice.uniform(0.25, 1.25)  # 5 to 25 dB down
                if kind < _BACKGROUND_ALONE:
                    x, phones = self._augmenter.room(background, dice), []
            samples += len(x)
            yield Example(levels(self._augmenter.channel(x, dice), self._bands), phones)

    def _speech(self, clips: Iterator[Clip], dice: Dice) -> tuple[np.ndarray, list[int]]:
        wanted, x, phones = SAMPLE_RATE * dice.uniform(_SHORTEST, _LONGEST), np.zeros(0), []
        while len(x) < wanted:
            clip = next(clips)
            voice = self._augmenter.voice(clip.samples, dice)
            if len(x) + len(voice) > _MOST_SAMPLES:
                break
            x = np.append(x, voice / voice.std() * 10 ** dice.uniform(-0.25, 0.25))
            phones += clip.phones
        return x, phones

    def _clips(self, dice: Dice) -> Iterator[Clip]:
        failures = 0
        while failures < _MOST_FAILURES:
            clips, problems = read_clips(
                [self._utterances[dice.choice(len(self._shares), p=self._shares)]]
            )
            self.problems += problems
            failures = 0 if clips else failures + 1
            yield from clips
        raise InputError(f"no usable clip among {failures}; {self.problems[-1]}")
