"""When each unit of the joint search's text was said, and how: a Viterbi alignment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asrhmm.decoder.joint.lexicon import Pronunciation, UnitLexicon
from asrhmm.decoder.joint.prefixes import add_phone
from asrhmm.phonetics.phones import SILENCE


class Timed(NamedTuple):
    """A character that was heard, a run of letters, or a mark, which takes no frames."""

    text: str
    start: int
    end: int
    share: float  # among the tokens that were proposed in its place


def align(
    lexicon: UnitLexicon, costs: np.ndarray, units: Sequence[str], shares: Sequence[float]
) -> list[Timed]:
    """Figures come out as the characters that were said. `costs` are as for `prefixes`."""
    blanks = np.append(0, costs[SILENCE].cumsum(dtype=np.float64))
    ends, steps = blanks.astype(np.float32), []
    for unit in units:
        number = lexicon.number(unit) or 0
        ways, first = lexicon.pronunciations[number], lexicon.table.ways[number]
        trellises = [_trellis(ends, costs, way) for way in ways]
        totals = np.array([rows[-1] for rows in trellises])
        totals += lexicon.table.costs[first : first + len(ways), None]
        steps.append((ways, trellises, totals.argmin(axis=0)))
        ends = totals.min(axis=0)

    timed, time = [], costs.shape[1]
    for unit, share, (ways, trellises, best) in reversed([*zip(units, shares, steps, strict=True)]):
        way, rows = ways[best[time]], trellises[best[time]]
        spans: list[tuple[int, int]] = []
        for phone, before in zip(way.phones[::-1], rows[-2::-1], strict=True):
            start, end = _last_phone(before[: time + 1], costs[phone, :time], blanks)
            spans.insert(0, (start, end))
            time = start
        if way.text:
            syllables = zip(way.text, spans[::2], spans[1::2], strict=True)
            own = [Timed(text, a[0], b[1], share) for text, a, b in syllables]
        elif spans:
            own = [Timed(unit, spans[0][0], spans[-1][1], share)]
        else:
            own = [Timed(unit, time, time, share)]
        timed += own[::-1]
    return timed[::-1]


def _trellis(ends: np.ndarray, costs: np.ndarray, way: Pronunciation) -> list[np.ndarray]:
    rows = [ends]
    for phone in way.phones:
        rows.append(rows[-1].copy())
        add_phone(rows[-1], costs, phone)
    return rows


def _last_phone(before: np.ndarray, phone: np.ndarray, blanks: np.ndarray) -> tuple[int, int]:
    """The start and end of a phone that follows `before`, with blanks from it to the end."""
    sums = np.append(0, phone.cumsum(dtype=np.float64))
    entries = (before - sums)[:-1]
    end = 1 + int((np.minimum.accumulate(entries) + (sums - blanks[: len(sums)])[1:]).argmin())
    return int(entries[:end].argmin()), end
