"""Listening for any Mandarin, under the full language model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from asrhmm.decoder.rescoring import HOTWORD_LABELS, Rescorer
from asrhmm.decoder.search import Search
from asrhmm.decoder.token_passing import Pruning
from asrhmm.graph.arrays import SYLLABLE_LABELS
from asrhmm.lm.ngram import advance
from asrhmm.recognize.hotwords import Hotwords
from asrhmm.recognize.hypotheses import PathReader, Span, spoken
from asrhmm.recognize.model import Model
from asrhmm.recognize.results import Result, Word, result

# An utterance may stop in the middle of a sentence, and the next may take that sentence up.
_UNFINISHED_COST = 4.0
_RESUMING_COST = 0.5
_UNLIKELY_END = 7.0  # a sentence that costs this much to close is not over; less delays real ends
_MOST_CLAIMED = 8  # recognised words that one of the user's may replace
_HISTORY = 4  # symbols; no language model here sees further back


class Dictation:
    """A `Listener` that searches the dictation graph, with the hotwords beside it."""

    rejects = False

    def __init__(
        self, model: Model, pruning: Pruning, hotwords: Hotwords, alternatives: int
    ) -> None:
        self._model, self._hotwords, self._alternatives = model, hotwords, alternatives
        self._marks = set(model.marks.tolist())
        self._ends_word = model.text.bmes_tags.ends_word.tolist()
        self._reader = PathReader(model.tuning, self._spell, self._agree)
        rescorer = Rescorer(model.text.ngrams, model.bonuses, hotwords.trie)
        self.search = Search(model.graph.less_g, rescorer, pruning, model.acoustic.topology.onsets)
        self.search.start({model.text.start_state: 0.0})

    def advance(self, costs: np.ndarray, pause: int) -> int | None:
        # The search counts in the language model's nats, so its weight divides the other costs.
        weight = self._model.tuning.search.lm_weight
        return self.search.advance(costs if weight == 1 else costs / np.float32(weight), pause)

    def is_midway(self) -> bool:
        ended, anywhere = (
            self.search.lattice(self._model.text.end_symbol),
            self.search.unfinished_lattice(),
        )
        return ended is None or ended.costs[0] - anywhere.costs[0] > _UNLIKELY_END

    def partial(self, origin: float) -> tuple[Word, ...]:
        return self._reader.words(self.search.best_path(), origin)

    def conclude(self, origin: float, *, is_pause: bool) -> Result:
        if is_pause:
            lattice = self.search.lattice(self._model.text.end_symbol, _UNFINISHED_COST)
            lattice = lattice or self.search.unfinished_lattice()
        else:
            lattice = self.search.cut()
        path = lattice.best_path()
        if is_pause:
            self.search.start(self._next_histories(spoken(path)["label"]))
        alternatives = self._reader.alternatives(lattice, self._alternatives, origin)
        words = self._reader.confident_words(lattice, path, origin)
        return replace(result(words), alternatives=alternatives)

    def _next_histories(self, labels: np.ndarray) -> dict[int, float]:
        text, state = self._model.text, 0
        for label in labels[-_HISTORY:].tolist():
            state = advance(text.ngrams, state, label)[1] if label < SYLLABLE_LABELS else 0
        after_comma = advance(text.ngrams, state, int(self._model.marks[0]))[1]
        resumed = {state: _RESUMING_COST, after_comma: _RESUMING_COST} if state else {}
        return resumed | {text.start_state: 0.0}

    def _spell(self, labels: Sequence[int]) -> Iterator[Span]:
        labels = [label for label in labels if label not in self._marks]
        words = self._words(labels)
        return (
            self._claim_homophones(list(words), labels)
            if self._hotwords.by_pronunciation
            else words
        )

    def _claim_homophones(self, words: list[Span], labels: list[int]) -> Iterator[Span]:
        """The longest run of whole words that reads as a hotword becomes that word."""
        usual = self._model.lexicon.usual_syllables
        said = [SYLLABLE_LABELS + int(usual[x]) if x < SYLLABLE_LABELS else 0 for x in labels]
        done = 0
        for index, word in enumerate(words):
            if word.start < done:
                continue
            for last in words[index : index + _MOST_CLAIMED]:
                number = self._hotwords.by_pronunciation.get(tuple(said[word.start : last.end]))
                if number is not None:
                    word = Span(self._hotwords.texts[number], word.start, last.end)
            yield word
            done = word.end

    def _words(self, labels: list[int]) -> Iterator[Span]:
        word, start = "", 0
        for end, label in enumerate(labels, 1):
            if label >= HOTWORD_LABELS:
                word, is_whole = self._hotwords.texts[label - HOTWORD_LABELS], True
            elif label >= SYLLABLE_LABELS:
                continue
            else:
                character, bmes_tag = self._model.text.split(label)
                word, is_whole = word + character, self._ends_word[bmes_tag]
            if is_whole or end == len(labels):
                yield Span(word, start, end)
                word, start = "", end

    def _agree(self, labels: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The same character at any tag. A hotword is not in doubt for having homophones."""
        agree = labels // len(self._ends_word) == others // len(self._ends_word)
        is_hotword = np.maximum(labels, others) >= SYLLABLE_LABELS
        if is_hotword.any():
            known = [
                self._model.lexicon.usual_syllables,
                np.arange(SYLLABLE_LABELS),
                self._hotwords.last_syllables,
            ]
            syllables = np.concatenate(known)
            agree[is_hotword] = syllables[labels[is_hotword]] == syllables[others[is_hotword]]
        return agree
