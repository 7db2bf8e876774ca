"""Diarisation errors, with each reference speaker paired with the label that suits it best."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

Turns = Iterable[tuple[float, float, str]]
_FRAME = 0.01  # seconds


@dataclass(frozen=True)
class SpeakerErrors:
    """Seconds, with no collar. Where two people speak at once, each one's time counts."""

    speech: float = 0.0
    missed: float = 0.0
    false_alarm: float = 0.0
    confused: float = 0.0
    single: float = 0.0  # time in which exactly one person speaks
    single_wrong: float = 0.0  # the part of it that has the wrong label or none

    def __add__(self, other: "SpeakerErrors") -> "SpeakerErrors":
        return SpeakerErrors(*np.add(astuple(self), astuple(other)).tolist())

    @property
    def rate(self) -> float:
        """The diarisation error rate."""
        return (self.missed + self.false_alarm + self.confused) / self.speech

    @property
    def single_rate(self) -> float:
        """The share of single-speaker time that has the wrong label or none."""
        return self.single_wrong / self.single


def speaker_errors(reference: Turns, found: Turns) -> SpeakerErrors:
    """Compare two lists of (start, end, speaker) for one recording."""
    reference, found = list(reference), list(found)
    frames = round(max((end for _, end, _ in reference + found), default=0) / _FRAME)
    truth, guess = _activity(reference, frames), _activity(found, frames)
    rows, columns = linear_sum_assignment(truth.astype(np.float32) @ guess.T, maximize=True)
    right = (truth[rows] & guess[columns]).sum(axis=0)
    speaking, labelled = truth.sum(axis=0), guess.sum(axis=0)
    both, is_single = np.minimum(speaking, labelled), speaking == 1
    counts = speaking, speaking - both, labelled - both, both - right, is_single, is_single > right
    return SpeakerErrors(*(float(count.sum()) * _FRAME for count in counts))


def _activity(turns: list[tuple[float, float, str]], frames: int) -> np.ndarray:
    speakers = sorted({speaker for *_, speaker in turns})
    active = np.zeros((len(speakers), frames), bool)
    for start, end, speaker in turns:
        active[speakers.index(speaker), round(start / _FRAME) : round(end / _FRAME)] = True
    return active
