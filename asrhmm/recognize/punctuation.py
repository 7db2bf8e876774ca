"""Punctuation, from the text on both sides of each gap and from the speaker's pauses.

The search weighs marks only to predict the next character, so they are chosen again once the words
are settled. A logistic model joins the evidence about each gap: the punctuation network's, the
pause, and any mark that Whisper's decoder proposed. The best path through a lattice of clauses
then places the marks, so that no clause is too long to read.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from asrhmm.hmm import lattice
from asrhmm.recognize.model import Model
from asrhmm.recognize.results import Word
from asrhmm.text.normalize.punctuation import load_punctuation
from asrhmm.text.normalize.spoken import MARKS

_CHOICES = ("", *MARKS)
_QUESTION = _CHOICES.index("？")
_ENDS_SENTENCE = np.isin(_CHOICES, ("。", "？"))
_CONTEXT = 20  # characters of an unfinished sentence that the next utterance looks back on


class GapWeights(NamedTuple):
    """Of the evidence for a mark in a gap, in log odds. tools/fit_punctuation.py estimates them."""

    bias: float
    network: float  # its log odds
    confidence: float  # the mean of two words' on each side
    trusted: float  # those two multiplied, since misheard words mislead the network
    pause: float  # ln(1 + seconds / _BRIEF_PAUSE)
    nearby_pause: float  # the same for the longer pause in the gaps beside it
    proposed: float  # 1 where the decoder wrote a mark


WEIGHTS = GapWeights(-3.3, -0.16, 1.13, 1.14, 3.43, -1.56, 0.0)
# For models with that decoder. tools/fit_punctuation.py estimates both.
JOINT_WEIGHTS = GapWeights(-0.61, 0.88, -2.02, -0.34, 2.25, -1.07, 1.96)
_BRIEF_PAUSE = 0.1  # seconds
_MARK_BONUS = 0.5  # F1 is best where marks are written at less than even odds
_IN_WORD_COST = 1.5  # low, since the segmenter also joins misheard characters
_IN_IDIOM_COST = 10.0
_ENGLISH_TRUST = 2.0  # times the weight of a proposed mark, added between English words
_LONG_CLAUSE, _LONG_CLAUSE_COST = 28, 0.7  # characters, and the cost of each one more
_SHORT_UTTERANCE, _SHORT_UTTERANCE_COST = 5, 2.0  # characters; so few read well without a mark
_LONGEST_CLAUSE = 60  # words; it keeps the lattice linear in the utterance
_LONG_NUMBER = re.compile("[零〇幺一二三四五六七八九]{7,}")  # read in groups, with pauses between
_IN_NUMBER_COST = 50.0

# Which mark, where there is one.
_SAME_MARK_BONUS = 2.0  # for the decoder's own
_STOP_INSIDE_COST = 1.0  # a speaker who has finished a sentence usually ends the utterance
_COMMA_AT_END_COST = 1.0
# Most of the training text is news, whose questions are few.
_ASKS = re.compile(
    r"(?!.*(?:不知道|不管|无论|没什么|许多))"
    r".*(?:(?:什么|怎么|怎样|如何|哪|谁|多少|多久|几[点号岁]|是否)(?!.?[都也怕])|(.)[不没]\1|难道|[吗呢]$)"
)
_ASKING_REACH = 14  # characters
_QUESTION_COST, _ASKED_BONUS = 1.0, 2.0


class Evidence(NamedTuple):
    """About the gap after each word of an utterance."""

    gaps: np.ndarray  # (words, len(GapWeights)): whether there is a mark
    marks: np.ndarray  # (words, len(_CHOICES)) log scores: which one it would be


class Punctuator:
    """For one stream: a sentence left open by one utterance goes on in the next."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._weights = JOINT_WEIGHTS if model.tuning.search.joint else WEIGHTS
        self._context = ""
        self._unmarked = 0  # characters since the last mark

    def punctuate(
        self, words: Sequence[Word], *, is_pause: bool, is_last: bool
    ) -> tuple[Word, ...]:
        """`words` with their marks.

        Args:
            words: One utterance, not empty. A mark that a word has already counts as a proposal.
            is_pause: Whether a pause ended the utterance. If so, it ends with a mark.
            is_last: Whether the stream ends here. If so, that mark ends a sentence.
        """
        evidence = self.evidence(words)
        text, scores = "".join(word.text for word in words), evidence.marks
        scores[:, 0] = -np.inf
        scores[:-1, _ENDS_SENTENCE] -= _STOP_INSIDE_COST
        asks = is_pause and _ASKS.match(text[-_ASKING_REACH:])
        scores[:, _QUESTION] -= _QUESTION_COST
        scores[-1, _QUESTION] += _QUESTION_COST + _ASKED_BONUS if asks else 0
        if is_pause:
            scores[-1, ~_ENDS_SENTENCE] -= np.inf if is_last else _COMMA_AT_END_COST

        ends = np.cumsum([len(word.text) for word in words])
        costs = self._inner_costs(words, ends) - evidence.gaps @ self._weights - _MARK_BONUS
        costs += _SHORT_UTTERANCE_COST * (len(text) <= _SHORT_UTTERANCE)
        places = _clause_ends(ends + self._unmarked, costs)[: None if is_pause else -1]
        marks = {place: _CHOICES[scores[place].argmax()] for place in places}
        marked = tuple(replace(word, mark=marks.get(n, "")) for n, word in enumerate(words))

        self._unmarked = int(ends[-1] - ends[places[-1]] if places else ends[-1] + self._unmarked)
        stops = [n for n, mark in marks.items() if mark in "。？"]
        self._context = (text[ends[stops[-1]] :] if stops else self._context + text)[-_CONTEXT:]
        return marked

    def evidence(self, words: Sequence[Word]) -> Evidence:
        """What `punctuate` weighs. It changes nothing."""
        texts = [word.text for word in words]
        scores = load_punctuation().log_probabilities(self._context + "".join(texts))
        scores = scores[len(self._context) + np.cumsum(list(map(len, texts))) - 1]
        odds = logsumexp(scores[:, 1:], axis=1) - scores[:, 0]
        sure = [word.confidence for word in words]
        confidence = np.array([fmean(sure[max(n - 1, 0) : n + 3]) for n in range(len(words))])
        seconds = np.array([0, *(after.start - word.end for word, after in pairwise(words)), 0, 0])
        pauses = np.log1p(seconds.clip(0, 1) / _BRIEF_PAUSE)
        nearby = np.maximum(pauses[:-2], pauses[2:])
        proposed = np.equal.outer([word.mark for word in words], _CHOICES)
        proposed[:, 0] = False
        gaps = 1.0, odds, confidence, odds * confidence, pauses[1:-1], nearby, proposed.any(axis=1)
        return Evidence(
            np.column_stack(np.broadcast_arrays(*gaps)), scores + _SAME_MARK_BONUS * proposed
        )

    def _inner_costs(self, words: Sequence[Word], ends: np.ndarray) -> np.ndarray:
        """Against marks inside a word or a number, which a speaker's pause may have parted.

        The segmenter and the network read neighbouring English words as one, so between those a
        proposed mark is favoured instead.
        """
        analyzer, texts = self._model.analyzer, [word.text for word in words]
        cuts = list(accumulate(map(len, analyzer.segment("".join(texts)))))
        costs = np.where(np.isin(ends, cuts), 0, _IN_WORD_COST)
        for place, (word, after) in enumerate(pairwise(words)):
            if word.mark and (word.text[-1] + after.text[0]).isascii():
                costs[place] = -_ENGLISH_TRUST * self._weights.proposed
        spans = [(a, b) for a in range(len(texts)) for b in (a + 2, a + 3) if b <= len(texts)]
        phrases = ["".join(texts[a:b]) for a, b in spans]
        for (a, b), phrase, is_listed in zip(
            spans, phrases, analyzer.are_listed(phrases), strict=True
        ):
            if is_listed and len(phrase) > 3:  # an idiom or a long name
                costs[a : b - 1] = _IN_IDIOM_COST
        for number in _LONG_NUMBER.finditer("".join(texts)):
            costs[(number.start() < ends) & (ends < number.end())] = _IN_NUMBER_COST
        return costs


def _clause_ends(ends: np.ndarray, costs: np.ndarray) -> list[int]:
    """The words that end clauses, given where each ends and the cost of a mark after it."""
    first, more = np.divmod(np.arange(len(ends) * _LONGEST_CLAUSE, dtype=np.int32), _LONGEST_CLAUSE)
    fits = first + more < len(ends)
    first, last = first[fits], (first + more)[fits]
    excess = (ends[last] - np.append(0, ends)[first] - _LONG_CLAUSE).clip(min=0)
    totals = (costs[last] + _LONG_CLAUSE_COST * excess).astype(np.float32)
    return lattice.best_path(lattice.Lattice(first, last + 1, last, totals)).tolist()
