"""The user dictionary, whose words are kept whole whatever the model's scores.

Matching ignores width and script. A match never breaks a BOND: "AI" is not found in "MAIL", nor
anything inside a URL. Where words overlap, those that cover the most characters win.
"""

import math
import threading
from typing import NamedTuple

import numpy as np

from asrhmm.compiled import compiled
from asrhmm.errors import InputError
from asrhmm.text import hashing
from asrhmm.text.alphabet import RARE_HAN, Alphabet, code_points, from_code_points
from asrhmm.text.segment.constraints import BOND, CHINESE, JOIN, fence
from asrhmm.text.user_words import MAX_WORD_LENGTH, UserWord

_PER_CHARACTER, _PER_WORD = 1 << 20, 1 << 10  # more characters, then fewer words, then frequency


class _Index(NamedTuple):
    table: np.ndarray  # a hash table of the words and their prefixes
    worth: np.ndarray  # int64, in parallel; 0 for a mere prefix


class UserDictionary:
    """A set of words that may change while other threads read it."""

    def __init__(self, alphabet: Alphabet) -> None:
        self._alphabet = alphabet
        self._characters = code_points(alphabet.characters)
        self._index: _Index | None = None
        self._lock = threading.Lock()
        self.added: dict[str, UserWord] = {}  # by `key`
        self.removed: frozenset[str] = frozenset()

    def key(self, text: str) -> str:
        """`text` with narrow ASCII and simplified characters."""
        return from_code_points(self._fold(code_points(text)))

    def _fold(self, codes: np.ndarray) -> np.ndarray:
        return _fold(codes, self._alphabet.indices, self._alphabet.kinds, self._characters)

    def update(self, entries: list[UserWord]) -> None:
        """Add entries; one of frequency 0 is removed instead, and is then never output whole."""
        for entry in entries:
            if not 0 < len(entry.text.strip()) <= MAX_WORD_LENGTH or "\n" in entry.text:
                limits = f"one line of 1 to {MAX_WORD_LENGTH} characters"
                raise InputError(f"{entry.text[:20]!r}: a word must be {limits}")
        keys = self.key("\n".join(entry.text.strip() for entry in entries)).split("\n")
        changes = dict(zip(keys, entries, strict=False))
        removals = {key for key, entry in changes.items() if entry.frequency == 0}
        with self._lock:
            self.added.update(changes)
            for key in removals:
                del self.added[key]
            self.removed = self.removed.difference(changes) | removals
            self._index = None

    def impose(self, codes: np.ndarray, constraints: np.ndarray) -> None:
        """Constrain the gaps in and around each added word in `codes`, so that it is one word."""
        if self.added:
            _impose(self._index or self._build_index(), self._fold(codes), constraints)

    def _build_index(self) -> _Index:
        with self._lock:
            stops = np.cumsum([len(key) for key in self.added], dtype=np.int64)
            codes = code_points("".join(self.added))
            ends = np.zeros(len(codes), bool)
            ends[stops - 1] = True
            table, slots = hashing.build(hashing.prefix_hashes(codes, ends))
            worth = [
                len(key) * _PER_CHARACTER - _PER_WORD + int(4 * math.log(entry.frequency or 1))
                for key, entry in self.added.items()
            ]
            self._index = _Index(
                table, hashing.spread(table, slots[ends], np.array(worth, np.int64))
            )
            return self._index


@compiled
def _fold(
    codes: np.ndarray, indices: np.ndarray, kinds: np.ndarray, characters: np.ndarray
) -> np.ndarray:
    folded = np.empty(len(codes), np.uint32)
    for i, code in enumerate(codes):
        if kinds[code] == CHINESE and indices[code] > RARE_HAN:
            folded[i] = characters[indices[code]]
        else:
            folded[i] = code - 0xFEE0 if 0xFF01 <= code <= 0xFF5E else code
    return folded


@compiled
def _impose(index: _Index, codes: np.ndarray, constraints: np.ndarray) -> None:
    count = len(codes)
    best, stops = np.zeros(count + 1, np.int64), np.zeros(count, np.int64)
    for start in range(count - 1, -1, -1):
        best[start], key = best[start + 1], hashing.EMPTY
        for last in range(start, start if constraints[start - 1] == BOND else count):
            key = hashing.extend(key, codes[last])
            slot = hashing.find(index.table, key)
            if slot < 0:
                break
            worth = index.worth[slot] + best[last + 1]
            if index.worth[slot] and constraints[last] != BOND and worth >= best[start]:
                best[start], stops[start] = worth, last + 1
    start = 0
    while start < count:
        if stops[start]:
            fence(constraints, start, stops[start], JOIN)
        start = max(stops[start], start + 1)
