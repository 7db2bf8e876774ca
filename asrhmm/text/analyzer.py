"""Everything that the text model does with text, behind one object."""

import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate
from typing import Literal

import numpy as np

from asrhmm import storage
from asrhmm.errors import InputError, ModelError
from asrhmm.hmm import lattice
from asrhmm.phonetics.pinyin import marked, parse_pronunciation
from asrhmm.text.alphabet import BOUNDARY, Alphabet, code_points
from asrhmm.text.lexicon import FIRST_LIST, USE, USED_AS_WORD, Lexicon
from asrhmm.text.model import TextModel
from asrhmm.text.normalize.forms import load_forms
from asrhmm.text.normalize.simplified import Simplifier
from asrhmm.text.normalize.spoken import split_sentences
from asrhmm.text.pinyin import Pronouncer, Speller
from asrhmm.text.segment.constraints import boundary_constraints
from asrhmm.text.segment.crf import pad
from asrhmm.text.segment.nbest import ranked_segmentations
from asrhmm.text.segment.segmenters import (
    NgramSegmenter,
    TextbookSegmenter,
    allowed_tags,
    load_segmenter,
)
from asrhmm.text.segment.spacing import space_words
from asrhmm.text.segment.tokenizer import Segmentation, Token, Tokenizer, split_at, split_like
from asrhmm.text.tag.attributes import TAG, TRAITS, Vocabulary, describe
from asrhmm.text.tag.methods import Method
from asrhmm.text.tag.shortcut import Shortcut
from asrhmm.text.tag.tagger import SPACE_TAG, Entity, EntityFinder, Tagger, entity_spans
from asrhmm.text.typed_once import typed_once
from asrhmm.text.user_words import UserWord, Words, read_user_words

Tones = Literal["marks", "numbers", "none"]
_TONE_STYLES: dict[str, Callable[[str], str]] = {
    "marks": cache(marked),
    "numbers": str,
    "none": lambda s: s[:-1],
}
_describe = typed_once(describe)
_SPELLING_PIECE = re.compile(r"(?s).{1,2000}(?:[\n。？！，,.?!]|$)|.{1,2000}\S*\s?")


class TextAnalyzer:
    """A text model and a user's words. Parts load on first use; threads may share one analyzer.

    `tag` and `entities` choose words and tags together, so now and then their words are not those
    of `segment`.

    Args:
        model: A bundled model's name, or a model directory.
        words: A user dictionary: a file, or its lines.

    >>> asrhmm.TextAnalyzer(words=["喜欢北京"]).segment("我们喜欢北京")
    ['我们', '喜欢北京']
    """

    def __init__(self, model: str | os.PathLike[str] = "hybrid", words: Words = ()) -> None:
        self._folder = storage.text_folder(model)
        self._alphabet = Alphabet.load(self._folder)
        self._simplify = Simplifier(self._alphabet, load_forms(), lambda: self._model).simplify
        self._tokenizer = Tokenizer(self._alphabet, load_segmenter(self._folder), self._simplify)
        self._user_dictionary = self._tokenizer.user_dictionary
        self._has_tagger = (self._folder / "tagger").exists()
        self.has_entities = (self._folder / "entities").exists()
        self._shortcut = cache(self._new_shortcut)
        self.load_words(words)

    def load_words(self, words: Words, encoding: str | None = None) -> None:
        """Add the entries of a user dictionary.

        Args:
            words: A file, or its lines: a word, and perhaps its frequency, tag and pinyin.
            encoding: Of a file that is not UTF-8, UTF-16 or GBK.

        >>> asrhmm.load_words(["云上书店 nz"])
        >>> asrhmm.tag("去云上书店")
        [('去', 'v'), ('云上书店', 'nz')]
        """
        self._user_dictionary.update(read_user_words(words, encoding))

    def add_word(
        self,
        word: str,
        frequency: int | None = None,
        tag: str | None = None,
        pronunciation: str = "",
    ) -> None:
        """Make `word` a word wherever it occurs.

        Args:
            word: The word.
            frequency: It only settles overlaps between added words. 0 removes the word.
            tag: Its part of speech.
            pronunciation: Its pinyin, a syllable for each character.

        >>> asrhmm.add_word("蓝色小屋")
        >>> asrhmm.segment("在蓝色小屋")
        ['在', '蓝色小屋']
        """
        if frequency is not None and frequency < 0:
            raise InputError(f"{word!r}: a frequency must be 0 or more, not {frequency}")
        self._user_dictionary.update(
            [UserWord(word, frequency, tag, parse_pronunciation(pronunciation))]
        )

    def remove_word(self, word: str) -> None:
        """Never give `word` as one word, whether it came from you or from the model.

        >>> asrhmm.remove_word("天气")
        >>> "天气" in asrhmm.segment("今天天气很好")
        False
        """
        self.add_word(word, 0)

    def segment(self, text: str, *, search: bool = False) -> list[str]:
        """Cut a text into words, which join up to it.

        Args:
            text: Any text.
            search: Put before each word the shorter words inside it, for a search index.

        >>> asrhmm.segment("我们喜欢北京")
        ['我们', '喜欢', '北京']
        """
        if search:
            return [token.text for token in self.tokenize(text, search=True)]
        return self._tokenizer.words(text)

    def spaced(self, text: str, *, tags: bool = False, method: str = Method.CRF) -> Iterator[str]:
        """Parts of `text` with one space between words and none around lines.

        `tags` adds /tag to each word, by `method` as for `tag`.
        """
        is_mid_line = False
        for piece in self._tokenizer.pieces(text):
            if tags:
                ends, attributes, given = self._cut_with_tags(piece)
                names = self._tags(attributes, given, method)
            else:
                ends, names = self._tokenizer.ends(piece), None
            part, is_mid_line = space_words(piece, ends, names, self._alphabet, is_mid_line)
            yield part

    def tokenize(self, text: str, *, search: bool = False) -> list[Token]:
        """The words of `text` with their offsets. `search` is as for `segment`.

        >>> asrhmm.tokenize("喜欢北京")
        [Token(text='喜欢', start=0, end=2), Token(text='北京', start=2, end=4)]
        """
        if search:
            return list(self._tokenizer.search_tokens(text, self._lexicon))
        words = self.segment(text)
        offsets = [0, *accumulate(map(len, words))]
        return list(map(Token, words, offsets, offsets[1:]))

    def segmentations(self, text: str, count: int = 5) -> list[Segmentation]:
        """The likeliest ways to cut a sentence, best first, with their probabilities.

        Args:
            text: A sentence.
            count: How many, at most.

        >>> asrhmm.segmentations("喜欢北京", 2)[0].words
        ['喜欢', '北京']
        """
        cuts = self.iter_segmentations(text, count)
        return [Segmentation(list(words), probability) for words, probability in cuts]

    def iter_segmentations(self, text: str, count: int) -> list[tuple[Iterator[str], float]]:
        """As `segmentations` of `text` and `count`, but each cut makes its words lazily."""
        return ranked_segmentations(self._tokenizer, text, count)

    def pieces(self, text: str) -> Iterator[str]:
        """Parts of `text` that can be analysed one at a time. Each ends with a word."""
        return self._tokenizer.pieces(text)

    @property
    def bmes_tags(self) -> tuple[str, ...]:
        """The names of the columns of `posteriors`."""
        return self._tokenizer.segmenter.bmes_tags.names

    def posteriors(self, text: str) -> np.ndarray:
        """The probability of each BMES tag at each character of `text`, by forward-backward.

        >>> asrhmm.posteriors("我喜欢").round().astype(int).tolist()  # columns B, M, E and S
        [[0, 0, 0, 1], [1, 0, 0, 0], [0, 0, 1, 0]]
        """
        return self._tokenizer.posteriors(text)

    @property
    def tags(self) -> tuple[str, ...]:
        """The model's tag set; empty if its corpus had no tags."""
        return self._tagger.labels[1:] if self._has_tagger else ()

    def were_trained(self, words: Sequence[str]) -> list[bool]:
        """Whether each of `words` is in the model's training corpus, digits and widths aside."""
        return (self._describe(words)[:-1, TRAITS + USE] >= USED_AS_WORD).tolist()

    def are_listed(self, words: Sequence[str]) -> list[bool]:
        """Whether each of `words` is in the model's training corpus or in its word lists."""
        traits = self._describe(words)[:-1, TRAITS:]
        return ((traits[:, USE] >= USED_AS_WORD) | traits[:, FIRST_LIST:].any(axis=1)).tolist()

    def tag(self, text: str, *, method: str = Method.CRF) -> list[tuple[str, str]]:
        """Each word of `text` with its part of speech, chosen together.

        Args:
            text: Any text. White space comes back as words, tagged "w".
            method: "hmm" for the generative model alone. "crf" adds discriminative weights, and
                is more accurate.

        >>> TextAnalyzer().tag("他把门关上了", method="hmm")[:3]
        [('他', 'r'), ('把', 'p'), ('门', 'n')]
        """
        tagged: list[tuple[str, str]] = []
        for piece in self._tokenizer.pieces(text):
            if found := self._by_shortcut(piece, method, entities=False):
                tagged += zip(found[0], map(self._tag_names.__getitem__, found[1]), strict=True)
                continue
            ends, attributes, given = self._cut_with_tags(piece)
            tagged += zip(split_at(piece, ends), self._tags(attributes, given, method), strict=True)
        return tagged

    def tag_words(self, words: Sequence[str], *, method: str = Method.CRF) -> list[str]:
        """The parts of speech of `words`, which are already cut. `method` is as for `tag`.

        >>> TextAnalyzer().tag_words(["一", "把", "椅子"])
        ['m', 'q', 'n']
        """
        return self._tags(self._describe(self._simplified(words)), self._given_tags(words), method)

    def entities(self, text: str, *, method: str = Method.CRF) -> list[Entity]:
        """The people, places and organisations that `text` names.

        Args:
            text: Any text.
            method: "hmm" or "crf", as for `tag`.

        >>> TextAnalyzer().entities("他去了上海")
        [Entity(text='上海', type='LOC', start=3, end=5)]
        """
        found, start = [], 0
        for piece in self._tokenizer.pieces(text):
            labels: Iterable[int]
            if labelled := self._by_shortcut(piece, method, entities=True):
                words, labels = labelled
            else:
                ends, attributes, given = self._cut_with_tags(piece)
                words = split_at(piece, ends)
                labels = self._entity_labels(attributes, given, method)
            offsets = list(accumulate(map(len, words), initial=start))
            for first, last, kind in entity_spans(labels):
                a, b = offsets[first], offsets[last + 1]
                found.append(Entity(text[a:b], kind, a, b))
            start += len(piece)
        return found

    def entity_types(self, words: Sequence[str], *, method: str = Method.CRF) -> list[str | None]:
        """The type of the entity that each of `words` is part of. `method` is as for `tag`.

        >>> TextAnalyzer().entity_types(["他", "去", "了", "上海"])
        [None, None, None, 'LOC']
        """
        types: list[str | None] = [None] * len(words)
        attributes, given = self._describe(self._simplified(words)), self._given_tags(words)
        for first, last, kind in entity_spans(self._entity_labels(attributes, given, method)):
            types[first : last + 1] = [kind] * (last + 1 - first)
        return types

    def pinyin(self, text: str, tones: Tones = "marks") -> list[str]:
        """A syllable for each Chinese character. Words without one are given as they are.

        Args:
            text: Any text.
            tones: "marks", "numbers" or "none".

        >>> asrhmm.pinyin("在银行行走", "numbers")
        ['zai4', 'yin2', 'hang2', 'xing2', 'zou3']
        """
        if tones not in _TONE_STYLES:
            raise InputError(f"tones must be one of {', '.join(_TONE_STYLES)}, not {tones!r}")
        style = _TONE_STYLES[tones]
        out: list[str] = []
        for words in self._words_by_piece(text):
            tags = self._tags_if_any(words)
            pronunciations = list(
                self._pronouncer.read(self._simplified(words), tags, self._alphabet)
            )
            own = {
                index: entry.pronunciation
                for index, entry in self._entries(words)
                if entry.pronunciation
            }
            for index, (word, pronunciation) in enumerate(zip(words, pronunciations, strict=True)):
                if index in own or all(pronunciation):
                    out += map(style, own.get(index, pronunciation))
                    continue
                for at, (character, syllable) in enumerate(zip(word, pronunciation, strict=True)):
                    if not syllable and at and not pronunciation[at - 1]:
                        out[-1] += character
                    else:
                        out.append(style(syllable) if syllable else character)
        return out

    def from_pinyin(self, pinyin: str) -> str:
        """The likeliest characters for `pinyin`, which has tone marks, tone numbers or no tones.

        >>> asrhmm.from_pinyin("wo xihuan kan dianying")
        '我喜欢看电影'
        """
        return "".join(map(self._speller.spell, _SPELLING_PIECE.findall(pinyin)))

    def traditional(self, text: str) -> str:
        """`text` in Taiwan's traditional characters, one for one, so the wording is unchanged.

        >>> TextAnalyzer().traditional("头发在发光")
        '頭髮在發光'
        """
        from asrhmm.text.normalize.traditional import load_converter  # OpenCC is slow to import

        convert, pieces = load_converter().convert, self._words_by_piece(text)
        return "".join(convert(words, self._tags_if_any(words)) for words in pieces)

    def log_likelihood(self, text: str) -> float:
        """ln P(`text`), summed over all segmentations by the forward algorithm.

        Each sentence, and each stretch after white space, starts afresh.

        >>> asrhmm.log_likelihood("我喜欢看电影") > asrhmm.log_likelihood("影电看欢喜我")
        True
        """
        total, segmenter = 0.0, self._tokenizer.segmenter
        if not isinstance(segmenter, TextbookSegmenter):
            segmenter = NgramSegmenter(self._model)
        for piece in self._tokenizer.pieces("\n".join(split_sentences(text))):
            codes = code_points(self._simplify(piece))
            characters = pad(codes, self._alphabet.indices)
            allowed = allowed_tags(
                boundary_constraints(codes, self._alphabet.kinds)[0], segmenter.bmes_tags
            )
            paths = segmenter.lattice(characters, allowed)
            steps = np.nonzero(allowed)[0][paths.choices]
            paths.costs[characters[1:][steps] == BOUNDARY] = 0  # stopping is free
            total -= lattice.total_cost(paths)
        return total

    def perplexity(self, text: str) -> float:
        """The text model's perplexity for each character of `text`, white space aside.

        >>> asrhmm.perplexity("我喜欢看电影") < asrhmm.perplexity("影电看欢喜我")
        True
        """
        count = len("".join(text.split()))
        if not count:
            raise InputError("an empty text has no perplexity")
        return math.exp(-self.log_likelihood(text) / count)

    def _words_by_piece(self, text: str) -> Iterator[list[str]]:
        return map(self._tokenizer.words, self._tokenizer.pieces(text))

    def _simplified(self, words: Sequence[str]) -> Sequence[str]:
        simplified = self._simplify(text := "".join(words))
        return words if simplified is text else split_like(simplified, words)

    def _tags_if_any(self, words: Sequence[str]) -> list[str]:
        return self.tag_words(words) if self._has_tagger else [""] * len(words)

    def _describe(self, words: Sequence[str]) -> np.ndarray:
        """The attributes of `words` and of a closing line break."""
        if not all(words):
            raise InputError("a word is empty")
        codes = code_points("".join(words))
        ends = np.zeros(len(codes), bool)
        ends[[stop - 1 for stop in accumulate(map(len, words))]] = True
        return _describe(codes, ends, self._vocabulary)

    def _by_shortcut(
        self, piece: str, method: str, *, entities: bool
    ) -> tuple[list[str], bytearray] | None:
        """The words and the numbers of their labels, unless the general path is needed."""
        if not (self._tokenizer.takes_shortcut() and self._is_joint):
            return None
        simplified = self._simplify(piece)
        found = self._shortcut(method, entities).label(simplified)
        if found and simplified is not piece:
            return split_like(piece, found[0]), found[1]
        return found

    def _new_shortcut(self, method: str, entities: bool) -> Shortcut:
        assert isinstance(self._tokenizer.segmenter, NgramSegmenter)
        finder = self._entity_finder if entities else None
        return Shortcut(self._tokenizer.segmenter, self._vocabulary, self._tagger, finder, method)

    def _cut_with_tags(self, piece: str) -> tuple[np.ndarray, np.ndarray, dict[int, str]]:
        """Where words end when they are chosen with their tags; their attributes; users' tags."""
        codes, vocabulary = code_points(self._simplify(piece)), self._vocabulary

        def search(characters: np.ndarray, constraints: np.ndarray) -> np.ndarray:
            margins = self._tokenizer.segmenter.margins(characters, constraints)
            return self._tagger.best_ends(codes, margins, vocabulary)

        ends = self._tokenizer.ends(piece, search if self._is_joint else None)
        given = self._given_tags(split_at(piece, ends)) if self._user_dictionary.added else {}
        return ends, _describe(codes, ends, vocabulary), given

    def _tags(self, attributes: np.ndarray, given: dict[int, str], method: str) -> list[str]:
        numbers = self._tagger.best_tags(attributes, given, method)[:-1].tolist()
        tags = list(map(self._tag_names.__getitem__, numbers))
        for index, tag in given.items():
            tags[index] = tag
        return tags

    def _entries(self, words: Sequence[str]) -> Iterator[tuple[int, UserWord]]:
        """The user's entries among `words`, with their positions."""
        if self._user_dictionary.added:
            text, added = "".join(words), self._user_dictionary.added
            keys = (
                split_like(self._user_dictionary.key(t), words)
                for t in (text, self._simplify(text))
            )
            for index, (as_written, simplified) in enumerate(zip(*keys, strict=True)):
                if entry := added.get(as_written) or added.get(simplified):
                    yield index, entry

    def _given_tags(self, words: Sequence[str]) -> dict[int, str]:
        return {index: entry.tag for index, entry in self._entries(words) if entry.tag}

    def _entity_labels(
        self, attributes: np.ndarray, given: dict[int, str], method: str
    ) -> list[int]:
        finder = self._entity_finder
        if self._has_tagger:
            attributes[:, TAG] = self._tagger.best_tags(attributes, given, method)
        return finder.best_labels(attributes, given, method).tolist()

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._alphabet.indices, self._alphabet.kinds, self._lexicon)

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon.load(self._folder)

    @cached_property
    def _tagger(self) -> Tagger:
        if not self._has_tagger:
            raise ModelError(f"{self._folder}: has no tagger; train it on a corpus with tags")
        return Tagger.load(self._folder)

    @cached_property
    def _tag_names(self) -> list[str]:
        return [SPACE_TAG, *self._tagger.labels[1:]]

    @cached_property
    def _is_joint(self) -> bool:
        return self._has_tagger and self._tagger.has_level

    @cached_property
    def _entity_finder(self) -> EntityFinder:
        if not self.has_entities:
            raise ModelError(
                f"{self._folder}: has no entities; train it on a corpus that marks them"
            )
        return EntityFinder.load(self._folder)

    @cached_property
    def _model(self) -> TextModel:
        return TextModel.load(self._folder)

    @cached_property
    def _pronouncer(self) -> Pronouncer:
        return Pronouncer.load(self._folder)

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self._model)
