"""Augmented windows of a corpus's speech, with their phones. A lot's number decides its content."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from asrhmm.acoustic.whisper.inputs import STRIDE, decibels
from asrhmm.audio.features import FrontEnd
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.errors import InputError
from asrhmm.text.normalize.spoken import MARKS
from asrhmm.training.corpora import Utterance
from asrhmm.training.encoder.batches import Clip, block_levels, read_clips
from asrhmm.training.head.augment import Augmenter, Dice

LOT_SECONDS = 120
_LENGTHS = (0.5, 8.0), (0.5, 8.0), (8.0, 18.0)  # seconds after which a window takes no further clip
_MOST_SAMPLES = 28 * SAMPLE_RATE
_HIGH_VOICE_WEIGHT = 2
_LONGEST_WORD = 4  # characters
_FEWEST_WORDS = 50  # that are worth windows of their own
_LONE_WORD, _FAST, _BACKGROUND, _BACKGROUND_ALONE = 0.3, 0.5, 0.55, 0.04  # shares of the windows
_TEMPOS = 1, 1.5
# Syllables in a second of sound, and the limits on the tempo that may reach them.
_TALK = (5.5, 9.5), (1, 2.3)
_WORDS = (3, 5.5), (0.65, 1.5)
_FADE = 320  # samples, for a word that was cut out of a sentence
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
    """Windows of sentences, half of them sped up to the pace of talk, and of lone words."""

    def __init__(self, utterances: Sequence[Utterance], augmenter: Augmenter, bands: int) -> None:
        self.problems: list[str] = []  # a line for each utterance that was skipped
        self._utterances, self._augmenter, self._bands = utterances, augmenter, bands
        self._words = [u for u in utterances if len(u.text.strip(MARKS)) <= _LONGEST_WORD]

    def lot(self, number: int) -> Iterator[Example]:
        """About LOT_SECONDS of windows."""
        dice, samples = np.random.default_rng(number), 0
        clips, words = self._clips(self._utterances, dice), self._clips(self._words, dice)
        crowd = [next(clips)[0].samples for _ in range(6)]
        while samples < LOT_SECONDS * SAMPLE_RATE:
            is_lone = dice.random() < _LONE_WORD and len(self._words) >= _FEWEST_WORDS
            x, phones = self._word(words, dice) if is_lone else self._speech(clips, dice)
            x, kind = self._augmenter.room(x, dice), dice.random()
            if kind < _BACKGROUND:
                background = self._augmenter.background(len(x), crowd, dice)
                x = x + background * 10 ** -dice.uniform(0.15, 1.25)  # 3 to 25 dB down
                if kind < _BACKGROUND_ALONE:
                    x, phones = self._augmenter.room(background, dice), []
            samples += len(x)
            yield Example(levels(self._augmenter.channel(x, dice), self._bands), phones)

    def _word(self, words: Iterator[tuple[Clip, str]], dice: Dice) -> tuple[np.ndarray, list[int]]:
        clip, voice = next(words)
        steps = np.arange(len(clip.samples))
        x = clip.samples * np.minimum(np.minimum(steps, steps[::-1]) / _FADE, 1)
        x = self._augmenter.voice(x, voice, _tempo(clip, *_WORDS, dice), dice)
        x = np.pad(x, dice.integers(SAMPLE_RATE // 3, size=2))
        return x + dice.standard_normal(len(x)) * 10 ** -dice.uniform(1.4, 3), clip.phones

    def _speech(
        self, clips: Iterator[tuple[Clip, str]], dice: Dice
    ) -> tuple[np.ndarray, list[int]]:
        wanted, is_fast = SAMPLE_RATE * dice.uniform(*dice.choice(_LENGTHS)), dice.random() < _FAST
        x, phones = np.zeros(0), list[int]()
        while len(x) < wanted:
            clip, voice = next(clips)
            tempo = _tempo(clip, *_TALK, dice) if is_fast else dice.uniform(*_TEMPOS)
            said = self._augmenter.voice(clip.samples, voice, tempo, dice)
            if len(x) + len(said) > _MOST_SAMPLES:
                break
            x, phones = np.append(x, said), phones + clip.phones
        return x, phones

    def _clips(self, utterances: Sequence[Utterance], dice: Dice) -> Iterator[tuple[Clip, str]]:
        """With their voices. Draws favour high ones, and speakers of whom there is little."""
        counts = Counter(utterance.speaker for utterance in utterances)
        weights = np.array([counts[u.speaker] ** -0.5 for u in utterances])
        weights[[u.voice == "high" for u in utterances]] *= _HIGH_VOICE_WEIGHT
        failures = 0
        while failures < _MOST_FAILURES:
            utterance = utterances[dice.choice(len(weights), p=weights / weights.sum())]
            clips, problems = read_clips([utterance])
            self.problems += problems
            failures = 0 if clips else failures + 1
            yield from ((clip, utterance.voice) for clip in clips)
        raise InputError(f"no usable clip among {failures}; {self.problems[-1]}")


def _tempo(
    clip: Clip, rates: tuple[float, float], limits: tuple[float, float], dice: Dice
) -> float:
    loudness = block_levels(clip.samples)
    seconds = (
        (loudness > 0.1 * np.quantile(loudness, 0.97)).mean() * len(clip.samples) / SAMPLE_RATE
    )
    return float(np.clip(dice.uniform(*rates) * seconds / (len(clip.phones) / 2), *limits))
