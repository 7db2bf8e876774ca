"""A pass whose words come from the joint search, a window at a time.

The graph search runs first, at a small part of the cost. It finds the utterances, the hotwords and
the alternatives, its agreement is evidence for the confidences, and where it hears nothing the
decoder is not asked.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import cast

import numpy as np
from scipy.special import expit, logit

from asrhmm.acoustic.transforms.frozen import FrozenStream, Window
from asrhmm.decoder.joint.lexicon import MARKS, is_english
from asrhmm.decoder.joint.timing import Timed
from asrhmm.decoder.joint.vocabulary import continues
from asrhmm.decoder.joint.weights import JointWeights
from asrhmm.decoder.model import Model
from asrhmm.decoder.own_words import OwnWords
from asrhmm.recognize.passes import Listener, Pass, Utterance
from asrhmm.recognize.reading import spaced, times
from asrhmm.recognize.results import Alternative, Result, Word, result
from asrhmm.recognize.scoring import Scorer

# It sets the style: simplified characters, and the marks that are single tokens.
_PROMPT = "以下是普通话的句子,请写上标点。"
_CONTEXT_TOKENS, _HOTWORD_TOKENS = 32, 48
_SUREST = 0.999


class JointPass(Pass):
    """For dictation with a model whose tuning has `joint` weights."""

    def __init__(
        self, model: Model, listener: Listener, scorer: Scorer, own: OwnWords, *, pause: float
    ) -> None:
        super().__init__(model, listener, scorer, final=True, pause=pause)
        self._model, self._search, self._own = model, model.joint_search, own
        self._windows = cast(FrozenStream, self._transform)
        self._weights = cast(JointWeights, model.tuning.joint)
        self._context: list[int] = []

    def _utterances(self, mfcc: np.ndarray) -> Iterator[Utterance]:
        return self._refined(self._windows.windows(mfcc))

    def _last_utterances(self) -> Iterator[Utterance]:
        return self._refined(self._windows.last_windows())

    def _refined(self, windows: Iterable[Window]) -> Iterator[Utterance]:
        for window in windows:
            origin = self.time
            drafts = [*self._decode(window.features), self._conclude(is_pause=window.ends_in_pause)]
            drafted = [word for draft in drafts for word in draft.result.words]
            words = self._words(window, origin, drafted) if drafted else []
            edges = [draft.closed_at for draft in drafts[:-1]]
            owners = np.searchsorted(edges, [word.start for word in words])
            for index, draft in enumerate(drafts):
                own = spaced(word for word, at in zip(words, owners, strict=True) if at == index)
                yield draft._replace(result=_with_alternatives(result(own), draft.result))

    def _words(self, window: Window, origin: float, drafted: list[Word]) -> list[Word]:
        hotwords = [word for word in drafted if word.text in self._own.written]
        expected = ",".join(
            dict.fromkeys([*(w.text for w in hotwords), *self._own.in_english.values()])
        )
        tokenize = self._search.decoder.tokenize
        context = tokenize(expected and f"{expected}。")[:_HOTWORD_TOKENS] + tokenize(_PROMPT)
        costs = self._scorer.costs(window.features[window.heard])
        found = self._search(window.encoded, costs, context + self._context)
        if found is None:
            return drafted
        self._context = _from_whole_character(
            found.tokens[-_CONTEXT_TOKENS:], self._search.decoder.pieces
        )
        pieces = self._pieces(found.units, window.heard, origin, _characters(drafted))
        return self._segmented(_with_hotwords(_joined_letters(pieces), hotwords))

    def _pieces(
        self, units: list[Timed], frames: np.ndarray, origin: float, drafted: list[Word]
    ) -> list[Word]:
        """A Word for each character and each run of letters."""
        said = [unit for unit in units if unit.end > unit.start]
        firsts = frames[[unit.start for unit in said]]
        lasts = frames[[unit.end - 1 for unit in said]]
        spans = iter(zip(*times(self._model.tuning, firsts, lasts + 1, origin), strict=True))
        pieces: list[Word] = []
        for unit in units:
            if unit.end > unit.start:
                piece = Word(unit.text, *next(spans))
                confidence = expit(
                    np.dot(self._weights.calibration, evidence(unit, piece, drafted))
                )
                pieces.append(replace(piece, confidence=float(confidence)))
            elif unit.text in MARKS and pieces and not pieces[-1].mark:
                pieces[-1] = replace(pieces[-1], mark=MARKS[unit.text])
        return pieces

    def _segmented(self, pieces: list[Word]) -> list[Word]:
        """Characters are joined into words. English words and hotwords are whole already."""
        words: list[Word] = []
        spellings = self._own.in_english
        for is_character, group in groupby(
            pieces, lambda p: len(p.text) == 1 and not p.text.isascii()
        ):
            run = list(group)
            if not is_character:
                words += (replace(p, text=spellings.get(p.text.lower(), p.text)) for p in run)
                continue
            for text in self._model.analyzer.segment("".join(p.text + p.mark for p in run)):
                if count := sum(character not in MARKS.values() for character in text):
                    words.append(_merged(run[:count]))
                    del run[:count]
        return words


def evidence(unit: Timed, piece: Word, drafted: Sequence[Word]) -> tuple[float, ...]:
    """What a confidence rests on: the unit's share, its sound, and the graph search's agreement."""
    agreeing = (
        d for d in drafted if d.text == piece.text and d.start < piece.end and piece.start < d.end
    )
    support = max((word.confidence for word in agreeing), default=0.0)
    share = min(max(unit.share, 1 - _SUREST), _SUREST)
    return 1.0, logit(share), math.log1p(max(unit.cost, 0)), support, is_english(unit.text)


def _characters(words: Iterable[Word]) -> list[Word]:
    return [replace(word, text=character) for word in words for character in word.text]


def _merged(parts: Sequence[Word]) -> Word:
    text, confidence = "".join(p.text for p in parts), min(p.confidence for p in parts)
    return replace(parts[-1], text=text, start=parts[0].start, confidence=confidence)


def _joined_letters(pieces: list[Word]) -> list[Word]:
    joined: list[Word] = []
    for piece in pieces:
        goes_on = is_english(piece.text) and piece.text[0] != " "
        if goes_on and joined and is_english(joined[-1].text) and not joined[-1].mark:
            joined[-1] = _merged([joined[-1], piece])
        else:
            joined.append(replace(piece, text=piece.text.strip()))
    return joined


def _with_hotwords(pieces: list[Word], hotwords: list[Word]) -> list[Word]:
    """Each hotword that the graph search heard takes the place of what lies in its time."""
    for hotword in hotwords:
        middles = [(piece.start + piece.end) / 2 for piece in pieces]
        first, end = np.searchsorted(middles, [hotword.start, hotword.end]).tolist()
        if end > first:
            old = _merged(pieces[first:end])
            confidence = max(hotword.confidence, old.confidence * (old.text == hotword.text))
            pieces[first:end] = [replace(old, text=hotword.text, confidence=confidence)]
    return pieces


def _with_alternatives(best: Result, draft: Result) -> Result:
    """The graph search's hypotheses share whatever doubt the best one leaves."""
    if not draft.alternatives or not best.words:
        return best
    text = "".join(word.text for word in best.words)
    others = [other for other in draft.alternatives if other.text != text]
    others = others[: len(draft.alternatives) - 1]
    odds = math.prod(word.confidence for word in best.words)
    rest = sum(other.confidence for other in others)
    share = max(odds, 0.5) if others else 1.0
    others = [replace(other, confidence=(1 - share) * other.confidence / rest) for other in others]
    return replace(best, alternatives=(Alternative(text, share, best.words), *others))


def _from_whole_character(tokens: list[int], pieces: Sequence[bytes]) -> list[int]:
    while tokens and continues(pieces[tokens[0]]):
        tokens = tokens[1:]
    return tokens
