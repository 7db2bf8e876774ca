"""Punctuation, from the text model's silent states and the speaker's pauses.

The search weighs marks only to predict the next character. Once the words are settled, a second,
tiny Viterbi chooses the mark after each, now knowing how long each pause was. Where words
come with the marks that Whisper's decoder proposed, those are weighed too.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from asrhmm.compiled import kernel
from asrhmm.lm.ngram import Ngrams, advance
from asrhmm.recognize.model import Model
from asrhmm.recognize.results import Word
from asrhmm.text.normalize.spoken import MARKS

_CHOICES = ("", *MARKS)
_QUESTION = _CHOICES.index("？")
_ENDS_SENTENCE = np.isin(_CHOICES, ("。", "？"))
# The cost of any mark against the seconds of pause where it would stand.
_PAUSES, _PAUSE_COSTS = (0.0, 0.1, 0.3, 0.7), (2.2, -1.0, -3.5, -5.0)
_STOP_INSIDE_COST = 1.5  # a speaker who has finished a sentence usually ends the utterance
_COMMA_AT_END_COST = 2.0
# A question word often stands too far back for the n-grams to see.
_ASKS = re.compile(
    r"(?!.*(?:不知道|不管|无论|没什么|许多))"
    r".*(?:(?:什么|怎么|怎样|如何|哪|谁|多少|多久|几[点号岁]|是否)(?!.?[都也怕])|(.)[不没]\1|难道|[吗呢]$)"
)
_LONG_NUMBER = re.compile(
    "[零〇幺一二三四五六七八九]{7,}"
)  # read in groups, with pauses between them
_ASKING_REACH = 14  # characters
_QUESTION_COST, _ASKED_COST = 2.5, -3.0
_PROPOSED_COST, _SAME_MARK_COST = -4.0, -2.0  # for any mark where one was proposed, and for it


class Punctuator:
    """For one stream: a sentence left open by one utterance goes on in the next."""

    def __init__(self, model: Model) -> None:
        self._text, self._marks = model.text, model.marks
        self._history = model.text.start_state

    def punctuate(
        self, words: Sequence[Word], *, is_pause: bool, is_last: bool
    ) -> tuple[Word, ...]:
        pauses = [after.start - word.end for word, after in pairwise(words)]
        costs = np.zeros((len(words), len(_CHOICES)))
        costs[:-1, 1:] = np.interp(pauses, _PAUSES, _PAUSE_COSTS)[:, None]
        costs[:-1, _ENDS_SENTENCE] += _STOP_INSIDE_COST
        text, ends = "".join(w.text for w in words), np.cumsum([len(w.text) for w in words])
        for number in _LONG_NUMBER.finditer(text):
            costs[(number.start() < ends) & (ends < number.end()), 1:] = np.inf
        ending = text[-_ASKING_REACH:]
        costs[:-1, _QUESTION] += _QUESTION_COST
        costs[-1, _QUESTION] = _ASKED_COST if is_pause and _ASKS.match(ending) else _QUESTION_COST
        for row, word in zip(costs, words, strict=True):
            if word.mark:
                row[1:] += _PROPOSED_COST
                row[_CHOICES.index(word.mark)] += _SAME_MARK_COST
        if is_pause:
            costs[-1, ~_ENDS_SENTENCE] = np.inf if is_last else _COMMA_AT_END_COST
            costs[-1, 0] = np.inf

        histories, came_from = np.zeros((2, *costs.shape), np.int64)
        _choose_marks(
            self._text.ngrams,
            (self._history, self._text.start_state),
            self._text.word_symbols(*(word.text for word in words)),
            np.append(0, ends),
            self._marks,
            costs,
            histories,
            came_from,
        )
        choice = int(costs[-1].argmin())
        self._history = int(histories[-1, choice])
        marked = list(words)
        for index in reversed(range(len(words))):
            if _CHOICES[choice] != words[index].mark:
                marked[index] = replace(words[index], mark=_CHOICES[choice])
            choice = came_from[index, choice]
        return tuple(marked)


@kernel
def _choose_marks(
    ngrams: Ngrams,
    states: tuple[int, int],
    symbols: np.ndarray,
    offsets: np.ndarray,
    marks: np.ndarray,
    costs: np.ndarray,
    histories: np.ndarray,
    came_from: np.ndarray,
) -> None:
    """Turn `costs` (words, choices) into those of the best path that ends with each choice.

    `states` are the language model's before the first word, and at the start of a sentence.
    """
    for word in range(len(costs)):
        for choice in range(costs.shape[1]):
            best = np.inf
            for before in range(costs.shape[1] if word else 1):
                cost = costs[word - 1, before] if word else 0.0
                history = histories[word - 1, before] if word else states[0]
                for index in range(offsets[word], offsets[word + 1] + (choice > 0)):
                    symbol = symbols[index] if index < offsets[word + 1] else marks[choice - 1]
                    step, history = advance(ngrams, history, np.int64(symbol))
                    cost += step
                if cost < best:
                    best, came_from[word, choice] = cost, before
                    histories[word, choice] = states[1] if _ENDS_SENTENCE[choice] else history
            costs[word, choice] += best
