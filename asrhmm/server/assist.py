"""Recognised words as Home Assistant's sentence matcher, hassil, needs them.

It finds a device by its exact name, and fails at a comma. It reads a value in figures always, but
in characters only in its most regular form: not 百分之百, nor 两千七.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import accumulate

from asrhmm.grammar.wordings import wordings
from asrhmm.recognize.results import Numeral, Word
from asrhmm.text.normalize.numeral_words import NUMERALS

_UNIT = re.compile("度|摄氏度|个?小时|分|秒")
_SETS = ("到", "至", "为", "成")


def command_text(
    words: Sequence[Word], names: Iterable[str] = (), script: Callable[[str], str] = str
) -> str:
    """Values in figures, other numerals as spoken, and a mark at the end alone.

    `words` are in simplified characters, which `script` may convert. Any of `names` that was said
    is spelled as it is given: 3号灯.
    """
    said = [word.spoken if isinstance(word, Numeral) else word.text for word in words]
    spoken = "".join(said)
    # What is written for each spoken character.
    cells = list(script(spoken))
    spans = _named(spoken, names)
    named = {index for start, end in spans for index in range(start, end)}
    for word, text, end in zip(words, said, accumulate(map(len, said)), strict=True):
        start = end - len(text)
        is_setting = end == len(spoken) and spoken.endswith(_SETS, 0, start)
        is_value = is_setting or _UNIT.match(spoken, end) or _UNIT.search(text) or "%" in word.text
        if isinstance(word, Numeral) and is_value and named.isdisjoint(range(start, end)):
            cells[start:end] = _spread(script(word.text), end - start)
        if word.mark.isspace() or end == len(spoken):
            cells[end - 1] += word.mark
    for (start, end), name in spans.items():
        if name != spoken[start:end]:
            cells[start:end] = _spread(name + cells[end - 1][1:], end - start)
    return "".join(cells)


def _spread(text: str, count: int) -> list[str]:
    return [*[""] * (count - 1), text]


def _named(spoken: str, names: Iterable[str]) -> dict[tuple[int, int], str]:
    """The name at each span of `spoken` that says one, and is not part of a longer number."""
    by_wording: dict[str, str] = {}
    for name in names:
        with suppress(ValueError):  # a name that Mandarin cannot say
            for wording in wordings(name):
                if wording and wording in spoken and by_wording.get(wording) != wording:
                    by_wording[wording] = name
    if not by_wording:
        return {}
    start, end = f"(?<![{NUMERALS}])|(?![{NUMERALS}])", f"(?![{NUMERALS}])|(?<![{NUMERALS}])"
    longest_first = "|".join(map(re.escape, sorted(by_wording, key=len, reverse=True)))
    found = re.finditer(f"(?:{start})(?:{longest_first})(?:{end})", spoken)
    return {match.span(): by_wording[match[0]] for match in found}
