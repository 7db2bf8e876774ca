"""Where a recording has sound, found from its spectrum alone.

This errs toward sound: it only keeps silence and steady noise from an encoder, and whatever it lets
through is judged by the phones.
"""

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

_GROUPS = 16  # of mel bands
_BRIEF, _STEADY, _MEMORY = 5, 15, 301  # frames over which levels are averaged, and the floor held
_RISE = 7.0  # decibels over the floor, in the three groups that rise most
_RANGE = 50.0  # decibels under the loudest sound nearby, below which nothing counts
_MARGIN = 20  # frames kept on each side of a sound, for its faint edges


def has_sound(levels: np.ndarray) -> np.ndarray:
    """For each frame of a mel spectrum in decibels, (frames, bands), whether it is near a sound."""
    power = (10 ** (levels / 10)).reshape(len(levels), _GROUPS, -1).mean(axis=2, dtype=np.float64)
    brief, steady = (
        10 * np.log10(uniform_filter1d(power, span, axis=0).clip(1e-9))
        for span in (_BRIEF, _STEADY)
    )
    peak = maximum_filter1d(brief.max(axis=1), _MEMORY)
    floor = np.maximum(minimum_filter1d(steady, _MEMORY, axis=0), peak[:, None] - _RANGE)
    rise = np.sort(brief - floor, axis=1)[:, -3:].mean(axis=1)
    return maximum_filter1d(rise > _RISE, 2 * _MARGIN + 1)


def longest_run(flags: np.ndarray) -> tuple[int, int]:
    """The start and end of the longest run of true values, the last of equals; (0, 0) if none."""
    runs = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
    start, end = max(reversed(runs), key=lambda run: run[1] - run[0], default=(0, 0))
    return start, end
