"""Cut text into words. The words always join up to the text: white space is kept as words too."""

import re
from codecs import utf_32_le_decode, utf_32_le_encode
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from asrhmm.compiled import compiled
from asrhmm.hmm import lattice
from asrhmm.text import hashing
from asrhmm.text.alphabet import Alphabet, code_points
from asrhmm.text.lexicon import Lexicon
from asrhmm.text.segment.constraints import (
    BOND,
    CHINESE,
    CUT,
    OPEN,
    boundary_constraints,
    fence,
    find_addresses,
)
from asrhmm.text.segment.crf import pad
from asrhmm.text.segment.segmenters import NgramSegmenter, Segmenter, allowed_tags
from asrhmm.text.segment.two_pass import best_ends
from asrhmm.text.segment.user_dictionary import UserDictionary
from asrhmm.text.typed_once import bind_tables

_PIECE = 1 << 15  # longer text is worked in pieces, which keeps memory flat
_LONGEST_INNER = 4
_MARGIN = 256  # of context on each side when choosing where a piece ends
_BREAKS = tuple(map(re.compile, (r"\n", r"[。！？]", r"[\s，]")))

EndSearch = Callable[[np.ndarray, np.ndarray], np.ndarray]  # as `Segmenter.best_ends`


class Token(NamedTuple):
    """A word. Offsets count code points, the end excluded."""

    text: str
    start: int
    end: int


class Segmentation(NamedTuple):
    words: list[str]
    probability: float  # among all ways to cut the same text


def split_at(text: str, ends: np.ndarray) -> list[str]:
    """The words of `text`, given whether each character ends one."""
    if "\0" in text or not text:
        return [text[a:b] for a, b in pairwise([0, *(np.flatnonzero(ends) + 1).tolist()])]
    out = bytearray(8 * len(text))
    return split_joined(out, join_words(code_points(text), ends, out))


def split_joined(out: bytearray, size: int) -> list[str]:
    """The words that `join_words` wrote."""
    return utf_32_le_decode(out[:size], "surrogatepass")[0].split("\0")


def split_like(text: str, words: Iterable[str]) -> list[str]:
    """`text` in parts as long as `words`."""
    return [text[a:b] for a, b in pairwise(accumulate(map(len, words), initial=0))]


class Tokenizer:
    """A segmenter with the rules of spelling and a user dictionary around it.

    `simplify` gives, for a text, the text of the same length that the model is to read.
    """

    def __init__(
        self, alphabet: Alphabet, segmenter: Segmenter, simplify: Callable[[str], str] = str
    ) -> None:
        self.alphabet, self.segmenter, self._simplify = alphabet, segmenter, simplify
        self.user_dictionary = UserDictionary(alphabet)
        self._has_two_passes = isinstance(segmenter, NgramSegmenter) and segmenter.has_two_passes

    @cached_property
    def _cut(self) -> Callable[[bytes, bytearray], int]:
        assert isinstance(self.segmenter, NgramSegmenter)
        alphabet, segmenter = self.alphabet, self.segmenter
        tables = segmenter.model.ngrams, segmenter.pair_cache, alphabet.indices, alphabet.kinds
        return bind_tables(_cut, tables, b"", bytearray())

    def takes_shortcut(self) -> bool:
        """Whether the two passes alone decide the cuts, so that one compiled call can make them."""
        return self._has_two_passes and not (
            self.user_dictionary.added or self.user_dictionary.removed
        )

    def pieces(self, text: str) -> Iterator[str]:
        """Parts of moderate length that end with a word, and if possible a line or a sentence."""
        start, probe = 0, _PIECE
        while len(text) - probe > _PIECE:
            breaks = (pattern.search(text, probe, probe + _PIECE) for pattern in _BREAKS)
            near = next((match.end() for match in breaks if match), probe)
            ends = self.ends(text[near - _MARGIN : near + 2 * _MARGIN])[_MARGIN - 1 : 2 * _MARGIN]
            if ends.any():
                stop = near + int(ends.argmax())
                yield text[start:stop]
                start = stop
            probe = max(start, near) + _PIECE
        if start < len(text):
            yield text[start:]

    def words(self, text: str) -> list[str]:
        if len(text) <= 2 * _PIECE:
            return self._piece_words(text) if text else []
        return list(chain.from_iterable(map(self._piece_words, self.pieces(text))))

    def _piece_words(self, text: str) -> list[str]:
        if self.takes_shortcut():
            simplified, out = self._simplify(text), bytearray(8 * len(text))
            size = self._cut(utf_32_le_encode(simplified, "surrogatepass")[0], out)
            if size:
                words = split_joined(out, size)
                return words if simplified is text else split_like(text, words)
        return split_at(text, self.ends(text))

    def ends(self, piece: str, search: EndSearch | None = None) -> np.ndarray:
        """Whether each character of a piece that is not empty ends a word.

        `search` decides that in place of the segmenter's `best_ends`.
        """
        return (search or self.segmenter.best_ends)(*self.read(piece, search))

    def read(self, text: str, search: EndSearch | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The padded characters, and the gaps as spelling and the user's words fix them."""
        simplified = self._simplify(text)
        codes = code_points(simplified)
        constraints, has_address = boundary_constraints(codes, self.alphabet.kinds)
        for start, end in find_addresses(text) if has_address else ():
            fence(constraints, start, end, BOND)
        self.user_dictionary.impose(codes, constraints)
        if simplified != text:  # a user's word may be in either script
            self.user_dictionary.impose(code_points(text), constraints)
        characters = pad(codes, self.alphabet.indices)
        unsettled = bool(self.user_dictionary.removed)
        while unsettled:
            ends = (search or self.segmenter.best_ends)(characters, constraints)
            unsettled = self._break_removed(text, ends, constraints)
        return characters, constraints

    def _break_removed(self, text: str, ends: np.ndarray, constraints: np.ndarray) -> bool:
        """Cut each removed word where it parts most easily; say whether there were any."""
        start, found = 0, False
        for word in split_at(self.user_dictionary.key(text), ends):
            if len(word) > 1 and word in self.user_dictionary.removed:
                inner = np.append(np.full(len(word) - 1, OPEN, np.uint8), np.uint8(CUT))
                characters = pad(code_points(word), self.alphabet.indices)
                cuts = self._posteriors(characters, inner)[:-1, self.segmenter.bmes_tags.ends_word]
                constraints[start + cuts.sum(axis=1).argmax()], found = CUT, True
            start += len(word)
        return found

    def posteriors(self, text: str) -> np.ndarray:
        """(len(text), tags): the probability of each tag for each character."""
        parts = [self._posteriors(*self.read(piece)) for piece in self.pieces(text)]
        return np.concatenate([np.empty((0, len(self.segmenter.bmes_tags))), *parts])

    def _posteriors(self, characters: np.ndarray, constraints: np.ndarray) -> np.ndarray:
        allowed = allowed_tags(constraints, self.segmenter.bmes_tags)
        posteriors = np.zeros(allowed.shape)
        paths = self.segmenter.lattice(characters, allowed)
        posteriors[allowed] = lattice.choice_posteriors(paths, int(allowed.sum()))
        return posteriors[:-1]

    def search_tokens(self, text: str, lexicon: Lexicon) -> Iterator[Token]:
        """Each word, after the shorter words inside it: what a search engine should index."""
        start, simplified, removed = 0, self._simplify(text), self.user_dictionary.removed
        for word in self.words(text):
            if len(word) > 2:
                codes = code_points(simplified[start : start + len(word)])
                spans = _inner_words(codes, self.alphabet.indices, self.alphabet.kinds, lexicon)
                key = self.user_dictionary.key(word) if removed else word
                for a, b in spans:
                    if key[a:b] not in removed:
                        yield Token(word[a:b], start + a, start + b)
            yield Token(word, start, start + len(word))
            start += len(word)


@compiled
def _cut(tables: Any, text: bytes, out: bytearray) -> int:
    """Write UTF-32 `text` to `out` with NULs between words, and return the bytes written.

    One call with plain arguments keeps short sentences fast. It returns 0 for text that needs
    the general path: that with a NUL of its own, or perhaps an address.
    """
    ngrams, pair_cache, indices, kinds = tables.contents
    codes = np.frombuffer(text, np.uint32)
    constraints, has_address = boundary_constraints(codes, kinds)
    if has_address:
        return 0
    return join_words(codes, best_ends(ngrams, pair_cache, pad(codes, indices), constraints), out)


@compiled
def join_words(codes: np.ndarray, ends: np.ndarray, out: bytearray) -> int:
    """Write UTF-32 with NULs between words to `out`, and count its bytes; 0 if `codes` has a NUL.

    Splitting one string at NULs is several times faster than slicing out each word.
    """
    parted, size = np.frombuffer(out, np.uint32), 0
    for i in range(len(codes)):
        if codes[i] == 0:
            return 0
        parted[size] = codes[i]
        size += 1 + ends[i]
    return 4 * (size - 1)


@compiled
def _inner_words(
    codes: np.ndarray, indices: np.ndarray, kinds: np.ndarray, lexicon: Lexicon
) -> list[tuple[int, int]]:
    """The spans of known Chinese words inside a word, shortest first."""
    spans = []
    for length in range(2, min(len(codes), _LONGEST_INNER + 1)):
        for start in range(len(codes) - length + 1):
            key, is_chinese = hashing.EMPTY, True
            for code in codes[start : start + length]:
                key, is_chinese = (
                    hashing.extend(key, indices[code]),
                    is_chinese and kinds[code] == CHINESE,
                )
            slot = hashing.find(lexicon.table, key)
            if is_chinese and slot >= 0 and lexicon.entries[slot] >> 1:
                spans.append((start, start + length))
    return spans
