"""Spoken numerals as they are written: 百分之三点五 becomes 3.5%.

The grammar is graph/numerals.py. Here its stored transducer is walked, without pynini.
A rewrite starts and ends at word boundaries, which is what keeps it out of 一起 and 张三.
"""

import math
from collections.abc import Sequence
from functools import cache

from asrhmm import storage

FOLDER, KIND = storage.BUNDLED / "numerals", "numeral grammar"
BOUNDARY = "|"  # between words, on both sides of the transducer
_JOINED = "\0"  # in the output, for each boundary that was dropped

_Paths = dict[int, tuple[float, str]]  # the cheapest cost and output that reach each state


def write_numerals(words: Sequence[str]) -> list[tuple[str, int]]:
    """Each written word, with the number of spoken `words` that it covers."""
    transducer, written, start = _transducer(), list[tuple[str, int]](), 0
    while start < len(words):
        output, end = transducer.longest_match(words, start)
        touching = (
            written and written[-1][0][-1:].isdigit() and output.lstrip(_JOINED)[:1].isdigit()
        )
        if not output or touching:  # 3:15 and then 20 would read as 3:1520
            written += [(word, 1) for word in words[start:end]]
        else:
            written += [
                (w.replace(_JOINED, ""), w.count(_JOINED) + 1) for w in output.split(BOUNDARY)
            ]
        start = end
    return written


class _Transducer:
    def __init__(self, part: storage.Part) -> None:
        self._final_costs = part.arrays["final_costs"].tolist()
        self._arcs: dict[tuple[int, str], list[tuple[int, int, str]]] = {}
        for state, read, write, target, cost in part.arrays["arcs"].tolist():
            symbol = chr(read) if read else ""
            output = chr(write) if write else _JOINED * (symbol == BOUNDARY)
            self._arcs.setdefault((state, symbol), []).append((target, cost, output))
        self._start = self._close({part.settings["start"]: (0.0, "")})
        self._initials = {symbol for state, symbol in self._arcs if state in self._start}

    def longest_match(self, words: Sequence[str], start: int) -> tuple[str, int]:
        """The output, empty if nothing matches, and the index of the first word after it."""
        match, paths = ("", start + 1), self._start
        if words[start][:1] not in self._initials:
            return match
        for index in range(start, len(words)):
            for symbol in words[index].replace(BOUNDARY, _JOINED) or _JOINED:
                paths = self._close(self._follow(paths, symbol))
            ends = (
                (cost + self._final_costs[state], text) for state, (cost, text) in paths.items()
            )
            cost, output = min(ends, default=(math.inf, ""))
            if cost < math.inf:
                match = output, index + 1
            if not (paths := self._close(self._follow(paths, BOUNDARY))):
                break
        return match

    def _follow(self, paths: _Paths, symbol: str) -> _Paths:
        reached: _Paths = {}
        for state, (cost, text) in paths.items():
            for target, arc_cost, output in self._arcs.get((state, symbol), ()):
                path = cost + arc_cost, text + output
                reached[target] = min(path, reached.get(target, path))
        return reached

    def _close(self, paths: _Paths) -> _Paths:
        """Add the paths that go on by writing without reading."""
        frontier = paths
        while frontier := self._follow(frontier, ""):
            for state, path in frontier.items():
                paths[state] = min(path, paths.get(state, path))
        return paths


@cache
def _transducer() -> _Transducer:
    return _Transducer(storage.load(FOLDER, KIND))
