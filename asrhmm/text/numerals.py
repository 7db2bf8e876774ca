"""Spoken numerals as they are written: 百分之三点五 becomes 3.5%.

The grammar is graph/numerals.py. Here its stored transducer is walked, without pynini.
A rewrite starts and ends at word boundaries, which is what keeps it out of 一起 and 张三.
"""

import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache

from asrhmm import storage
from asrhmm.text.normalize.ambiguity import REACH, is_ambiguous
from asrhmm.text.normalize.numeral_words import NUMERALS

FOLDER, KIND = storage.BUNDLED / "numerals", "numeral grammar"
BOUNDARY = "|"  # between words, on both sides of the transducer
_JOINED = "\0"  # in the output, for each boundary that was dropped
_UNMARKED = str.maketrans("", "", BOUNDARY + _JOINED)
# A numeral that is still in characters, beside an expression or linked to it.
_LINK = "(?:[到至比、]|[加减乘除]以?|等于)"
_OPENED = re.compile(f"(?:^| )[{NUMERALS}]+(?: {_LINK})?$")
_CONTINUED = re.compile(f"[零二两三四五六七八九十]|{_LINK}[二两三四五六七八九十](?![{NUMERALS}点])")
_LONGEST = 200  # words in one expression
_REMEMBERED = 4096  # beginnings of expressions: text repeats them, and partial results more so

_Paths = dict[int, tuple[float, str]]  # the cheapest cost and output that reach each state


def write_numerals(words: Sequence[str], *, is_number: bool = False) -> list[tuple[str, int]]:
    """Each written word, with the number of spoken `words` that it covers.

    Punctuation may be among the words: no rewrite spans it. Numerals that have two readings stay
    as spoken, unless `is_number` says that the words are one number: 八点零五 is then 8.05.
    """
    transducer, written, start = _transducer(), list[tuple[str, int]](), 0
    while start < len(words):
        if words[start][:1] not in transducer.initials:
            written.append((words[start], 1))
            start += 1
            continue
        output, end = transducer.longest_match(words, start)
        spoken, figures = "".join(words[start:end]), output.translate(_UNMARKED)
        is_kept = figures in ("", spoken)
        if not is_kept:
            before = "".join(words[max(start - REACH, 0) : start])
            after = "".join(words[end : end + REACH])
            is_kept = _is_partial([word for word, _ in written[-2:]], spoken, figures, after)
            is_kept = is_kept or (not is_number and is_ambiguous(before, spoken, after))
        if is_kept:
            written += [(word, 1) for word in words[start:end]]
        else:
            written += [
                (w.replace(_JOINED, ""), w.count(_JOINED) + 1) for w in output.split(BOUNDARY)
            ]
        start = end
    return written


def _is_partial(written: Sequence[str], spoken: str, figures: str, after: str) -> bool:
    """Whether `figures` would run into another number, or be half of one: 3:1520, 三4月份."""
    last = "".join(written)[-1:]
    return bool(
        (figures[0].isdigit() and (last.isdigit() or _OPENED.search(" ".join(written))))
        or (figures[-1].isdigit() and after[:1].isdigit())
        or (spoken[-1] in NUMERALS and figures[-1].isdigit() and _CONTINUED.match(after))
        or (figures[-1] == "点" and _CONTINUED.match(after[:1]))
    )


class _Transducer:
    def __init__(self, part: storage.Part) -> None:
        self._final_costs = part.arrays["final_costs"].tolist()
        self._columns = part.arrays["arcs"]
        self._arcs = cache(self._arcs_of)  # most states are never reached
        self._start = self._close({part.settings["start"]: (0.0, "")})
        self.initials = {symbol for state in self._start for symbol in self._arcs(state)} - {""}
        self._read = lru_cache(_REMEMBERED)(self._read_anew)

    def longest_match(self, words: Sequence[str], start: int) -> tuple[str, int]:
        """The output, empty if nothing matches, and the index of the first word after it."""
        match = "", start + 1
        for end in range(start + 1, min(len(words), start + _LONGEST) + 1):
            output, paths = self._read(tuple(words[start:end]))
            if output:
                match = output, end
            if not paths:
                break
        return match

    def _read_anew(self, words: tuple[str, ...]) -> tuple[str, _Paths]:
        """The output if `words` match, and the paths that go on to another word."""
        paths = self._read(words[:-1])[1] if words[1:] else self._start
        for symbol in words[-1].replace(BOUNDARY, _JOINED) or _JOINED:
            paths = self._close(self._follow(paths, symbol))
        ends = ((cost + self._final_costs[state], text) for state, (cost, text) in paths.items())
        cost, output = min(ends, default=(math.inf, ""))
        return output if cost < math.inf else "", self._close(self._follow(paths, BOUNDARY))

    def _arcs_of(self, state: int) -> dict[str, list[tuple[int, int, str]]]:
        """Each arc's target, cost and output, by the symbol that it reads."""
        arcs: dict[str, list[tuple[int, int, str]]] = {}
        first, stop = self._columns[0].searchsorted([state, state + 1])
        for read, write, target, cost in self._columns[1:, first:stop].T.tolist():
            symbol = chr(read) if read else ""
            output = chr(write) if write else _JOINED * (symbol == BOUNDARY)
            arcs.setdefault(symbol, []).append((target, cost, output))
        return arcs

    def _follow(self, paths: _Paths, symbol: str) -> _Paths:
        reached: _Paths = {}
        for state, (cost, text) in paths.items():
            for target, arc_cost, output in self._arcs(state).get(symbol, ()):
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
