"""Which of Whisper's tokens may come next, and the units that each writes.

Tokens are runs of UTF-8 bytes, so a rare character takes two or three. What may follow depends on
the `pending` bytes of a character that is not yet whole.
"""

import re
from codecs import utf_8_decode
from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from asrhmm.decoder.joint.lexicon import MARKS, SIGNS, UnitLexicon

_LETTERS, _FIGURES = re.compile(" ?'?[A-Za-z]+"), re.compile(" ?[0-9]+")


class Kind(IntEnum):
    """What a token writes."""

    WORDS = 0
    FIGURES = 1
    SIGN = 2
    MARK = 3


class Choice(NamedTuple):
    """A token, the units that it completes, and the bytes that it leaves pending."""

    token: int
    kind: Kind
    units: tuple[str, ...]
    pending: bytes


class Choices(NamedTuple):
    """The same as arrays. Choice c writes units[offsets[c]:offsets[c + 1]]."""

    tokens: np.ndarray
    kinds: np.ndarray
    offsets: np.ndarray
    units: np.ndarray
    completions: np.ndarray  # (choices, 2): the range of units that its pending bytes may become


def continues(piece: bytes) -> bool:
    """Whether a token starts in the middle of a character."""
    return b"\x80" <= piece < b"\xc0"


class TokenVocabulary:
    """Tokens that write anything which the lexicon cannot say are never offered."""

    def __init__(self, pieces: Sequence[bytes], lexicon: UnitLexicon) -> None:
        self._lexicon, self._pieces = (
            lexicon,
            [(token, piece) for token, piece in enumerate(pieces) if piece],
        )
        self._continuations = [pair for pair in self._pieces if continues(pair[1])]
        self._completions = {b"": (0, 0)}
        for number, code in enumerate(map(str.encode, lexicon.characters)):
            for prefix in (code[:size] for size in range(1, len(code))):
                self._completions[prefix] = self._completions.get(prefix, (number,))[0], number + 1
        self.after = cache(self._after)

    def _after(self, pending: bytes) -> tuple[list[Choice], Choices]:
        found, numbers = [], []
        for token, piece in self._continuations if pending else self._pieces:
            if choice := self._choice(token, pending + piece):
                own = list(map(self._lexicon.number, choice.units))
                if None not in own:
                    found.append(choice)
                    numbers.append(own)
        return found, Choices(
            np.array([choice.token for choice in found], int),
            np.array([choice.kind for choice in found], int),
            np.array([0, *accumulate(map(len, numbers))]),
            np.array([number for own in numbers for number in own], int),
            np.array([self._completions[choice.pending] for choice in found], int).reshape(-1, 2),
        )

    def _choice(self, token: int, data: bytes) -> Choice | None:
        try:
            text, used = utf_8_decode(data, "strict", False)
        except UnicodeDecodeError:
            return None
        if (pending := data[used:]) not in self._completions:
            return None
        if not pending:
            if _LETTERS.fullmatch(text):
                return Choice(token, Kind.WORDS, (text,), b"")
            if _FIGURES.fullmatch(text):
                return Choice(token, Kind.FIGURES, tuple(text.strip()), b"")
            if text in MARKS or text in SIGNS:
                return Choice(token, Kind.MARK if text in MARKS else Kind.SIGN, (text,), b"")
        if any(character.isascii() or character in MARKS for character in text.removeprefix(" ")):
            return None
        return Choice(token, Kind.WORDS, tuple(text), pending)
