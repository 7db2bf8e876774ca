"""NIST's RTTM, which diarisation's scoring tools read: ten fields a turn, parted by spaces."""

from collections.abc import Iterable

from asrhmm.speakers.turns import Turn


def rttm(turns: Iterable[Turn], recording: str) -> str:
    """Spaces in the recording's name and the speakers' become underscores.

    >>> rttm([Turn(0.5, 2, "Li Ming")], "monday")
    'SPEAKER monday 1 0.500 1.500 <NA> <NA> Li_Ming <NA> <NA>\\n'
    """
    return "".join(
        f"SPEAKER {_field(recording)} 1 {start:.3f} {round(end, 3) - round(start, 3):.3f}"
        f" <NA> <NA> {_field(speaker)} <NA> <NA>\n"
        for start, end, speaker in turns
    )


def _field(text: str) -> str:
    return "_".join(text.split()) or "_"
