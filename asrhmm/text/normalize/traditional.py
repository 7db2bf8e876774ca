"""Simplified characters to Taiwan's traditional ones, one for one.

Most characters have one form, which OpenCC knows. Those with several are the steps of a CRF, whose
labels number their forms. It sees our words and tags, and OpenCC's choices as mere features:
OpenCC knows more words, but matches across them (美國曆史, 這是隻有).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrhmm.hmm import trellis
from asrhmm.text import hashing
from asrhmm.text.alphabet import code_points, from_code_points
from asrhmm.text.normalize.forms import FOLDER, Forms, load_forms
from asrhmm.text.normalize.scripts import to_traditional
from asrhmm.text.tag.attributes import NOTHING, SHAPE
from asrhmm.text.tag.labeller import Labeller
from asrhmm.text.tag.tagger import SPACE_TAG

CHARACTER = SHAPE  # the column that is zero only between sequences
SHARED_COLUMNS = range(NOTHING + 1, NOTHING + 4)  # these mean the same for any character
_SPACE, _NEWLINE = map(ord, " \n")
_PRIME = np.uint64(0x100000001B3)


class Steps(NamedTuple):
    """The characters of a text that have several forms."""

    default: np.ndarray  # uint32: the whole text, converted by OpenCC a word at a time
    positions: np.ndarray
    forms: np.ndarray  # uint32 (steps, width): label n is column n - 1
    attributes: np.ndarray  # int64 (steps, columns)


@dataclass(frozen=True)
class Converter:
    """The script model."""

    forms: Forms
    crf: Labeller

    def convert(self, words: Sequence[str], tags: Sequence[str]) -> str:
        """The words end to end in traditional characters. A tag may be empty, but no word."""
        # In training, every line had a line break on each side.
        words, tags = ["\n", *words, "\n"], [SPACE_TAG, *tags, SPACE_TAG]
        codes, positions, forms, attributes = find_steps(words, tags, self.forms)
        if len(positions):
            emissions = -self.crf.costs(attributes).astype(np.float64)
            emissions[:, 1:][forms == 0] = -np.inf
            _, path = trellis.viterbi(self.crf.transitions[0], self.crf.transitions, emissions)
            chosen = forms[np.arange(len(path)), path - 1]
            # A form that the model has never met is one that OpenCC's dictionary is sure of.
            is_known = (forms == codes[positions, None]).any(axis=1)
            codes[positions[is_known]] = chosen[is_known]
        return from_code_points(codes[1:-1])

    def save(self, folder: Path) -> None:
        self.forms.save(folder)
        self.crf.save(folder / "crf")


@cache
def load_converter(folder: Path = FOLDER) -> Converter:
    """The script model in `folder`; by default the bundled one, which serves every text model."""
    return Converter(load_forms(folder), Labeller.load(folder / "crf"))


def by_dictionary(codes: np.ndarray, ends: np.ndarray | None = None) -> np.ndarray:
    """OpenCC's conversion of code points. Its phrases stay inside words, if `ends` marks those."""
    # It takes neither NULs nor lone surrogates.
    is_han = (codes >= 0x3400) & ((codes < 0xA000) | ((codes >= 0x20000) & (codes < 0x40000)))
    plain = np.where(is_han, codes, _SPACE)
    if ends is not None:
        plain = np.insert(plain, np.flatnonzero(ends) + 1, _NEWLINE)
    converted = code_points(to_traditional(from_code_points(plain)))
    return np.where(is_han, converted[plain != _NEWLINE], codes)


def find_steps(words: Sequence[str], tags: Sequence[str], table: Forms) -> Steps:
    """Where `words` leave a choice, and what bears on it."""
    codes, ends = _spelled(words)
    default = by_dictionary(codes, ends)
    at, forms = table.with_several(codes)
    numbers = (np.cumsum(ends) - ends)[at]  # of each step's word
    starts, stops = np.append(0, np.flatnonzero(ends) + 1)[[numbers, numbers + 1]]
    offset, bmes_tag = at - starts, 2 * (at == starts) + (at == stops - 1)

    far_left, left, _, right, far_right = _around(codes, at, 2)
    previous, word, following = _around(_hashes(words), numbers, 1)
    previous_tag, tag, next_tag = _around(_hashes([f"/{tag}" for tag in tags]), numbers, 1)
    in_word, in_text, unchanged = (
        (forms == text[at, None]) @ np.arange(1, forms.shape[1] + 1)
        for text in (default, by_dictionary(codes), codes)
    )
    shared = [(in_word, in_text, bmes_tag), (in_word, stops - starts), (unchanged, tag)]
    own = [
        *((in_word, in_text, bmes_tag), (in_word, bmes_tag == 3), (word, offset), (tag, bmes_tag)),
        *((left,), (right,), (far_left,), (far_right,), (left, bmes_tag), (right, bmes_tag)),
        *((far_left, left), (left, right), (right, far_right), (previous,), (following,)),
        *((previous, word), (word, following), (previous_tag, bmes_tag), (next_tag, bmes_tag)),
    ]
    columns = [np.zeros(len(at), np.uint64), *map(_combined, shared + own)]
    columns.insert(CHARACTER, codes[at].astype(np.uint64))
    return Steps(default, at, forms, np.column_stack(columns).view(np.int64))


def _spelled(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The code points of `words`, and whether each ends a word."""
    codes = code_points("".join(words))
    ends = np.zeros(len(codes), bool)
    ends[np.cumsum(np.fromiter(map(len, words), np.int64)) - 1] = True
    return codes, ends


def _hashes(words: Sequence[str]) -> np.ndarray:
    codes, ends = _spelled(words)
    return hashing.prefix_hashes(codes, ends)[ends]


def _around(values: np.ndarray, at: np.ndarray, reach: int) -> np.ndarray:
    """(2 * reach + 1, len(at)): the values near each index, and zero beyond the ends."""
    margin = np.zeros(reach, values.dtype)
    return np.concatenate([margin, values, margin])[np.arange(2 * reach + 1)[:, None] + at]


def _combined(columns: Sequence[np.ndarray]) -> np.ndarray:
    return reduce(lambda a, b: a * _PRIME + b, (column.astype(np.uint64) for column in columns))
