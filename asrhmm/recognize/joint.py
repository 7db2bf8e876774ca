"""A pass whose words come from the joint search, a window at a time.

The graph search runs first, at a small part of the cost. It finds the utterances, the hotwords and
the alternatives, its agreement is evidence for the confidences, and where it hears nothing the
decoder is not asked.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import dropwhile, islice
from typing import cast

import numpy as np

from asrhmm.acoustic.transforms.frozen import FrozenStream, Window
from asrhmm.decoder.joint.vocabulary import continues
from asrhmm.recognize.hotwords import Hotwords
from asrhmm.recognize.joint_words import pieces_of, words_of
from asrhmm.recognize.language import LanguageTally
from asrhmm.recognize.model import Model
from asrhmm.recognize.passes import DecodedUtterance, Listener, Pass
from asrhmm.recognize.results import Alternative, Result, Word, result
from asrhmm.recognize.scoring import Scorer

# It sets the style: simplified characters, and the marks that are single tokens.
_PROMPT = "以下是普通话的句子,请写上标点。"
_CONTEXT_TOKENS, _HOTWORD_TOKENS = 32, 48


class JointPass(Pass):
    """For dictation with a model whose tuning has `joint` weights."""

    def __init__(
        self, model: Model, listener: Listener, scorer: Scorer, hotwords: Hotwords, *, pause: float
    ) -> None:
        super().__init__(model, listener, scorer, final=True, pause=pause)
        self._model, self._search, self._hotwords = model, model.joint_search, hotwords
        self.language = LanguageTally(model.tuning.search.least_mandarin)
        self._windows = cast(FrozenStream, self._transform)
        self._context: list[int] = []

    def _utterances(self, mfcc: np.ndarray) -> Iterator[DecodedUtterance]:
        return self._refined(self._windows.windows(mfcc))

    def _last_utterances(self) -> Iterator[DecodedUtterance]:
        return self._refined(self._windows.last_windows())

    def _tally(self, clarity: float, syllables: int) -> None:
        """Whisper's decoder tells the language of whatever is clear enough to be written."""
        if clarity < self._least_clarity:
            self.language.add(0.0, syllables)

    def _refined(self, windows: Iterable[Window]) -> Iterator[DecodedUtterance]:
        for window in windows:
            origin = self.time
            drafts = [*self._decode(window.features), self._conclude(is_pause=window.ends_in_pause)]
            drafted = [word for draft in drafts for word in draft.result.words]
            words = self._words(window, origin, drafted) if drafted and len(window.heard) else []
            edges = [draft.closed_at for draft in drafts[:-1]]
            owners = np.searchsorted(edges, [word.start for word in words])
            for index, draft in enumerate(drafts):
                said = tuple(word for word, at in zip(words, owners, strict=True) if at == index)
                yield draft._replace(result=_with_alternatives(result(said), draft.result))

    def _words(self, window: Window, origin: float, drafted: list[Word]) -> list[Word]:
        spotted = [word for word in drafted if word.text in self._hotwords.written]
        costs = self._scorer.costs(window.features[window.heard])
        found = self._search(window.encoded, costs, self._prompt(spotted))
        if found is None:
            return drafted
        self.language.add(found.mandarin, sum(len(word.text) for word in drafted))
        pieces = self._search.decoder.pieces
        self._context = list(
            dropwhile(lambda t: continues(pieces[t]), found.tokens[-_CONTEXT_TOKENS:])
        )
        heard = pieces_of(found.units, window.heard, origin, drafted, self._model.tuning)
        return words_of(self._model, heard, spotted, self._hotwords)

    def _prompt(self, spotted: list[Word]) -> list[int]:
        """English hotwords are offered even if unheard: the graph search knows them least well."""
        english = islice(self._hotwords.in_english.values(), _HOTWORD_TOKENS)
        expected = "".join(
            f"{text}," for text in dict.fromkeys([*(w.text for w in spotted), *english])
        )
        tokenize = self._search.decoder.tokenize
        return tokenize(expected)[:_HOTWORD_TOKENS] + tokenize(_PROMPT) + self._context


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
