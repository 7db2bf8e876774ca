"""Traditional characters that the alphabet cannot fold, because they are simplified ones too.

著 is 着 in 看著 but itself in 著名, and 乾 is 干 except in 乾隆. The character HMM chooses.
"""

import re
from collections.abc import Callable
from functools import cached_property

import numpy as np

from asrhmm.text.alphabet import RARE_HAN, Alphabet, code_points, from_code_points
from asrhmm.text.likeliest import likeliest_choices
from asrhmm.text.model import TextModel
from asrhmm.text.normalize.forms import Forms

_CONTEXT = np.arange(-4, 5)  # the offsets that the HMM sees around a doubtful character
_REACH = 30  # characters on each side that show which script a line is in
_BATCH = 2000  # doubtful characters in one lattice


class Simplifier:
    """`model` is called only when it is needed, which simplified text seldom makes it."""

    def __init__(self, alphabet: Alphabet, forms: Forms, model: Callable[[], TextModel]) -> None:
        self._alphabet, self._forms, self._model = alphabet, forms, model
        rows, columns = np.nonzero(np.isfinite(forms.costs))
        old, new = forms.traditional[rows, columns], forms.simplified[rows]
        self._options = {
            int(old[i]): (int(new[i]), float(forms.costs[rows[i], columns[i]]))
            for i in np.flatnonzero(alphabet.indices[old] != alphabet.indices[new])
            if _is_common(chr(new[i]))  # or every 么 would be weighed against 幺
        }
        self._doubtful = _any_of(np.array(list(self._options)))

    def simplify(self, text: str) -> str:
        """`text` with those characters settled; the very same object if none is in doubt."""
        if not self._doubtful.search(text):
            return text
        found = (match.start() for match in self._doubtful.finditer(text))
        doubts = np.array([at for at in found if not self._is_simplified(text, at)], np.int64)
        if not len(doubts):
            return text
        codes = code_points(text).copy()
        for start in range(0, len(doubts), _BATCH):
            self._settle(codes, doubts[start : start + _BATCH])
        return from_code_points(codes)

    def _is_simplified(self, text: str, at: int) -> bool:
        before, after = text[max(at - _REACH, 0) : at], text[at + 1 : at + _REACH]
        near = before.rpartition("\n")[2] + after.partition("\n")[0]
        simplified, traditional = self._telltales
        return bool(simplified.search(near)) and not traditional.search(near)

    @cached_property
    def _telltales(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        """The characters of only the one script, and of only the other."""
        new, old = self._forms.simplified, self._forms.traditional
        folded = code_points(self._alphabet.characters)[self._alphabet.indices[old]]
        is_folded = (folded != old) & (self._alphabet.indices[old] > RARE_HAN)
        return _any_of(np.setdiff1d(new, old)), _any_of(old[is_folded])

    def _settle(self, codes: np.ndarray, doubts: np.ndarray) -> None:
        model = self._model()
        seen = np.unique((doubts[:, None] + _CONTEXT).clip(0, len(codes) - 1))
        counts = 1 + np.isin(seen, doubts)
        offered, costs = np.repeat(codes[seen], counts), np.zeros(counts.sum())
        others = np.cumsum(counts)[counts > 1] - 1
        options = map(self._options.__getitem__, codes[doubts].tolist())
        offered[others], costs[others] = zip(*options, strict=True)
        width = len(model.bmes_tags)
        symbols = model.alphabet.indices[offered, None] * width + np.arange(width)
        choices = likeliest_choices(model, counts * width, symbols.ravel(), costs.repeat(width))
        codes[seen] = offered[choices // width]


def _is_common(character: str) -> bool:
    """Whether it is among the 3,755 of GB 2312's first level."""
    return b"\xb0" <= character.encode("gb2312", "ignore") < b"\xd8"


def _any_of(codes: np.ndarray) -> re.Pattern[str]:
    """Of the Basic Multilingual Plane only, where a class is a bitmap and not a list."""
    return re.compile(f"[{from_code_points(codes[codes < 0x10000])}]")
