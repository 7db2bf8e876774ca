"""Spoken numerals as they are written: 百分之三点五 becomes 3.5%.

The grammar is graph/numerals.py. Here its stored transducer is composed with the words, without
pynini, and the best path of that lattice is written.
A rewrite starts and ends at word boundaries, which is what keeps it out of 一起 and 张三.
"""

import re
from collections.abc import Sequence
from functools import cache
from itertools import accumulate

import numpy as np

from asrhmm import storage
from asrhmm.compiled import Index, compiled
from asrhmm.hmm.lattice import Lattice, best_path
from asrhmm.text.alphabet import code_points, from_code_points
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
_BOUNDARY_CODE = ord(BOUNDARY)
_NO_OUTPUT = -1


def write_numerals(words: Sequence[str], *, is_number: bool = False) -> list[tuple[str, int]]:
    """Each written word, with the number of spoken `words` that it covers.

    Punctuation may be among the words: no rewrite spans it. Numerals that have two readings stay
    as spoken, unless `is_number` says that the words are one number: 八点零五 is then 8.05.

    >>> write_numerals(["涨", "了", "百分之", "三点五"])
    [('涨', 1), ('了', 1), ('3.5%', 2)]
    """
    transducer, written, start = _transducer(), list[tuple[str, int]](), 0
    codes = code_points(BOUNDARY.join(w.replace(BOUNDARY, _JOINED) or _JOINED for w in words))
    offsets = list(accumulate(((len(word) or 1) + 1 for word in words), initial=0))
    while start < len(words):
        if words[start][:1] not in transducer.initials:
            written.append((words[start], 1))
            start += 1
            continue
        stop = offsets[min(start + _LONGEST, len(words))] - 1
        output, count = transducer.longest_match(codes[offsets[start] : stop])
        end = start + count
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
        states, *columns = part.arrays["arcs"]
        self._arcs = np.array(columns)  # input, output, target and cost; ordered by state and input
        self._final_costs, self._start = part.arrays["final_costs"], part.settings["start"]
        self._first = states.searchsorted(np.arange(len(self._final_costs) + 1))
        self.initials = set(map(chr, self._first_inputs(self._start)))

    def longest_match(self, codes: np.ndarray) -> tuple[str, int]:
        """The output for the words that `codes` begin with, and their count; or "" and 1."""
        output, count = _rewrite(self._first, self._arcs, self._final_costs, self._start, codes)
        return (from_code_points(output), count) if count else ("", 1)

    def _first_inputs(self, state: int) -> set[int]:
        inputs, _, targets, _ = self._arcs[:, self._first[state] : self._first[state + 1]]
        return set(inputs[inputs > 0].tolist()).union(
            *map(self._first_inputs, targets[inputs == 0])
        )


@compiled
def _rewrite(
    first: np.ndarray, arcs: np.ndarray, final_costs: np.ndarray, start: int, codes: np.ndarray
) -> tuple[np.ndarray, int]:
    """The cheapest output for the most words that the transducer accepts, and how many they are."""
    states, taken = [start], [(0, 0, 0)][:0]  # of the lattice's nodes, and (source, target, arc)
    low = words = matched = accepted_low = accepted_high = 0
    for position in range(len(codes) + 1):
        node = low
        while node < len(states):  # the arcs that read nothing
            _follow(first, arcs, 0, node, node + 1, states, taken)
            node += 1
        high = len(states)
        if position == len(codes) or codes[position] == _BOUNDARY_CODE:
            words += 1
            for node in range(low, high):
                if final_costs[states[node]] < np.inf:
                    matched, accepted_low, accepted_high = words, low, high
        if position == len(codes) or codes[position] == 0 or low == high:
            break
        for node in range(low, high):
            _follow(first, arcs, np.int64(codes[position]), node, high, states, taken)
        low = high
    if not matched:
        return np.empty(0, np.int32), 0

    count = len(taken) + accepted_high - accepted_low
    columns, costs = np.empty((3, count), np.int32), np.empty(count, np.float32)
    for index in range(count):
        if index < len(taken):
            source, target, arc = taken[index]
            is_silent = arcs[1, arc] == 0 and arcs[0, arc] != _BOUNDARY_CODE  # 0 is _JOINED
            output, costs[index] = _NO_OUTPUT if is_silent else arcs[1, arc], arcs[3, arc]
        else:
            source, target = accepted_low + index - len(taken), len(states)
            output, costs[index] = _NO_OUTPUT, final_costs[states[source]]
        columns[0, index], columns[1, index], columns[2, index] = source, target, output
    outputs = best_path(Lattice(columns[0], columns[1], columns[2], costs))
    return outputs[outputs != _NO_OUTPUT], matched


@compiled
def _follow(
    first: np.ndarray,
    arcs: np.ndarray,
    symbol: Index,
    node: int,
    first_open: int,
    states: list[int],
    taken: list[tuple[int, int, int]],
) -> None:
    """Take the arcs that read `symbol`. They may join the nodes from `first_open` on."""
    for arc in range(first[states[node]], first[states[node] + 1]):
        if arcs[0, arc] > symbol:
            break
        if arcs[0, arc] == symbol:
            target = first_open
            while target < len(states) and states[target] != arcs[2, arc]:
                target += 1
            if target == len(states):
                states.append(arcs[2, arc])
            taken.append((node, target, arc))


@cache
def _transducer() -> _Transducer:
    return _Transducer(storage.load(FOLDER, KIND))
