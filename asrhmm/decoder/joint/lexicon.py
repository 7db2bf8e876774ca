"""How each unit of Whisper's text may be said: a character, a figure, a mark or a run of letters.

A figure is said in any of its usual ways, and what was heard is what is kept, so the decoder's
knowledge of figures helps while the numeral grammar alone decides how they are written. English is
a filler HMM whose length follows its spelling.
"""

import re
from collections import defaultdict
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from asrhmm.phonetics.phones import PHONES, syllable_phones
from asrhmm.text.model import TextModel
from asrhmm.text.normalize.spoken import HAN

FILLER = len(PHONES)  # a phone that matches any frame, at a fixed cost
NO_SYMBOL = -1
MARKS = {",": "，", " ": "，", "、": "、", "?": "？", "。": "。", "!": "。", ".": "。"}
SIGNS = {".": ("", "点"), ":": ("点", "比"), "%": ("",)}  # after a figure
MOST_LETTERS = 12  # a longer run is taken to last as long as this one

_PRONUNCIATIONS = 3  # of a character
_RAREST_PRONUNCIATION = (
    4.0  # the decoder has already weighed the context that decides a pronunciation
)
_SYLLABLES = {
    **dict(
        zip(
            "零一二三四五六七八九",
            ("ling2", "yi1", "er4", "san1", "si4", "wu3", "liu4", "qi1", "ba1", "jiu3"),
            strict=True,
        )
    ),
    **{"幺": "yao1", "两": "liang3", "十": "shi2", "百": "bai3", "千": "qian1", "万": "wan4"},
    **{"分": "fen1", "之": "zhi1", "点": "dian3", "比": "bi3"},
}


class Pronunciation(NamedTuple):
    """`text` is what was said, in characters; it is empty for a mark and for English."""

    text: str
    phones: tuple[int, ...]
    cost: float


class PhoneTable(NamedTuple):
    """Unit u is said in the ways ways[u]:ways[u + 1]; way w has phones[starts[w]:starts[w + 1]]."""

    ways: np.ndarray
    starts: np.ndarray
    phones: np.ndarray
    costs: np.ndarray
    symbols: np.ndarray  # each unit's first symbol in the text model, or NO_SYMBOL


class UnitLexicon:
    """Characters are numbered first, by code point. `bonus` is taken off for each syllable."""

    def __init__(self, text: TextModel, bonus: float) -> None:
        units = _characters(text)
        self.characters = "".join(units)
        symbols = [text.symbol(character, 0) for character in units]
        units |= {figure: _said(*_figure(int(figure))) for figure in "0123456789"}
        units |= {mark: _said("") for mark in MARKS}
        units |= {sign: _said(*ways) for sign, ways in SIGNS.items()}
        for count in range(1, MOST_LETTERS + 1):
            units["a" * count] = _fillers(1 + count // 4, count + 1)
            units["A" * count] = _fillers(1 + count // 4, 2 * count + 1)
        self._numbers = {name: number for number, name in enumerate(units)}
        self.pronunciations = list(units.values())
        ways = [way for own in self.pronunciations for way in own]
        self.table = PhoneTable(
            np.array([0, *accumulate(map(len, self.pronunciations))]),
            np.array([0, *accumulate(len(way.phones) for way in ways)]),
            np.array([phone for way in ways for phone in way.phones]),
            np.array([way.cost - bonus * len(way.text) for way in ways], np.float32),
            np.array(symbols + [NO_SYMBOL] * (len(units) - len(symbols))),
        )

    def number(self, unit: str) -> int | None:
        """None for a character that cannot be said."""
        if is_english(unit):
            unit = ("A" if unit.isupper() else "a") * min(len(unit.strip()), MOST_LETTERS)
        return self._numbers.get(unit)


def is_english(unit: str) -> bool:
    """Whether a unit is a run of letters. A space before it starts a new word."""
    return unit.isascii() and unit[-1:].isalpha()


def _characters(text: TextModel) -> dict[str, list[Pronunciation]]:
    costs: dict[str, dict[str, float]] = defaultdict(dict)
    for symbol, syllable, cost in zip(
        *(column.tolist() for column in text.pronunciations), strict=True
    ):
        own = costs[text.split(symbol)[0]]
        own[syllable] = min(own.get(syllable, _RAREST_PRONUNCIATION), cost)
    return {
        character: [
            Pronunciation(character, syllable_phones(syllable), own[syllable])
            for syllable in sorted(own, key=own.__getitem__)[:_PRONUNCIATIONS]
        ]
        for character, own in sorted(costs.items())
        if re.fullmatch(f"[{HAN}]", character)
    }


def _figure(value: int) -> list[str]:
    """The 百分之 of a percentage comes before its first figure."""
    if not value:
        return ["", "零", "万", "百分之零"]
    names = ["一二三四五六七八九"[value - 1], *["两"] * (value == 2)]
    ways = [name + size for name in names for size in ("", *"十百千万")]
    ways += ["十", "百"] * (value == 1)
    return [*ways, *("百分之" + way for way in ways), *["幺"] * (value == 1)]


def _said(*texts: str) -> list[Pronunciation]:
    return [
        Pronunciation(text, sum((syllable_phones(_SYLLABLES[c]) for c in text), ()), 0.0)
        for text in texts
    ]


def _fillers(least: int, most: int) -> list[Pronunciation]:
    return [Pronunciation("", (FILLER,) * count, 0.0) for count in range(least, most + 1)]
