"""Who speaks from when to when."""

from typing import NamedTuple

import numpy as np

_LONGEST_PAUSE = 1.0  # seconds, inside one turn
_MARGIN = 0.15  # seconds added at each end, for faint sounds and the detector's delay


class Turn(NamedTuple):
    """A stretch of one person's speech.

    Args:
        start: In seconds.
        end: In seconds.
        speaker: A known voice's name, or else "1", "2" and so on.

    >>> (turn,) = asrhmm.diarize("audio_samples/date.wav")
    >>> turn.speaker, round(turn.end - turn.start)
    ('1', 3)
    """

    start: float
    end: float
    speaker: str


def join_turns(spans: np.ndarray, speakers: list[str], duration: float) -> list[Turn]:
    """Turns that do not overlap, from windows' (n, 2) spans and their speakers."""
    middles = (spans[:-1, 1] + spans[1:, 0]) / 2
    starts = np.maximum(spans[:, 0] - _MARGIN, [0, *middles]).tolist()
    ends = np.minimum(spans[:, 1] + _MARGIN, [*middles, duration]).tolist()
    turns: list[Turn] = []
    for turn in map(Turn, starts, ends, speakers):
        is_same = bool(turns) and turns[-1].speaker == turn.speaker
        if is_same and turn.start - turns[-1].end < _LONGEST_PAUSE:
            turn = turn._replace(start=turns.pop().start)
        turns.append(turn)
    return turns
