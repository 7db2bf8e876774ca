"""Parts of speech and named entities: two levels of the HMM, each with optional CRF weights."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from asrhmm.compiled import compiled, routine, spliced
from asrhmm.errors import InputError, ModelError
from asrhmm.hmm.lattice import best_path
from asrhmm.text.alphabet import OTHER
from asrhmm.text.lexicon import USE, USED_AS_WORD
from asrhmm.text.segment.constraints import CHINESE, NUMBER, PERCENT
from asrhmm.text.tag.attributes import FIRST, SHAPE, TRAITS, Vocabulary, describe_spans
from asrhmm.text.tag.labeller import Labeller, add_costs
from asrhmm.text.tag.level import Emissions, Level, emit
from asrhmm.text.tag.methods import Method
from asrhmm.text.tag.search import Settings, best_labels, label_lattice
from asrhmm.text.tag.shortlists import Shortlists, best_label, cheapest
from asrhmm.text.tag.words import candidate_words, doubtful_lattice, lexicon_cost
from asrhmm.text.typed_once import typed_once

SPACE_TAG = "w"
ENTITY_TAGS = {"nr": "PER", "ns": "LOC", "nt": "ORG"}
# After white space and words outside any name come each type's begin, middle, end and single.
ENTITY_LABELS = ("", "O", *(f"{p}-{kind}" for kind in ENTITY_TAGS.values() for p in "BMES"))
_WORD_WEIGHT = 0.3  # of the tagged corpus's word frequencies, beside the character HMM
_FORBIDDEN = 100.0  # nats; finite, so that pruning never leaves a dead end
_NONE_GIVEN = np.empty((0, 2), np.int64)


class Entity(NamedTuple):
    """A name that `asrhmm.entities` found.

    Args:
        text: The name as it is written.
        type: "PER" for a person, "LOC" for a place or "ORG" for an organisation.
        start: Where it starts, in code points.
        end: Where it ends, that code point excluded.

    >>> asrhmm.entities("他去了上海")
    [Entity(text='上海', type='LOC', start=3, end=5)]
    """

    text: str
    type: str
    start: int
    end: int


class _Scores(NamedTuple):
    """All that one method needs to label words, as one argument for compiled code."""

    level: Level
    settings: Settings
    lists_all: bool  # as for `emit`
    crf: tuple[np.ndarray, ...]  # `Labeller.weights`
    uses_crf: bool
    spelling_tags: tuple[int, ...]  # for foreign words, numbers and signs; 0 where there is none
    replaceable: np.ndarray  # bool (labels,): those that a user's label stands in for
    is_name: np.ndarray  # bool (labels,): those among ENTITY_TAGS


class _Labelling:
    """A level and its CRF. A model stored without its level is scored by the CRF alone."""

    PART: str
    _LEVEL_WEIGHT: float  # beside the CRF
    _PRUNING: Mapping[str, tuple[float, float]]  # each method's `Settings.width` and `beam`
    _LISTS_ALL: bool

    def __init__(self, crf: Labeller, level: Level | None = None) -> None:
        self.crf, self.labels, self.has_level = crf, crf.labels, level is not None
        self.level = level or Level.uniform(len(crf.labels))
        self.scores = cache(self._scores_of)

    @classmethod
    def load(cls, model: Path) -> Self:
        """From a text model's folder."""
        level = model / f"{cls.PART}-level"
        return cls(Labeller.load(model / cls.PART), Level.load(level) if level.exists() else None)

    def save(self, model: Path) -> None:
        """Into a text model's folder."""
        self.crf.save(model / self.PART)
        self.level.save(model / f"{self.PART}-level")

    def _replaceable(self) -> list[bool]:
        return [True] * len(self.labels)

    def _scores_of(self, method: str) -> _Scores:
        if method not in self._PRUNING:
            raise InputError(f"method must be one of {', '.join(Method)}, not {method!r}")
        uses_crf = method == Method.CRF
        if not uses_crf and not self.has_level:
            raise ModelError("this text model has only the crf method; train it again for hmm")
        weight, gains = (self._LEVEL_WEIGHT, self.crf.transitions) if uses_crf else (1.0, 0)
        costs = np.minimum(weight * self.level.transitions - gains, _FORBIDDEN)
        return _Scores(
            self.level,
            Settings(costs.astype(np.float32), weight, *self._PRUNING[method]),
            self._LISTS_ALL,
            self.crf.weights,
            uses_crf,
            tuple(self.labels.index(t) if t in self.labels else 0 for t in ("nx", "m", "w")),
            np.array(self._replaceable()),
            np.array([label in ENTITY_TAGS for label in self.labels]),
        )

    def _best_labels(
        self, attributes: np.ndarray, given: list[tuple[int, int]], method: str
    ) -> np.ndarray:
        fixed = np.array(given, np.int64) if given else _NONE_GIVEN
        return _choose_labels(attributes, fixed, self.scores(method))


class Tagger(_Labelling):
    """The level of tags. `TextAnalyzer.tag` is the way to use it."""

    PART = "tagger"
    _LEVEL_WEIGHT = 0.4
    _PRUNING = {Method.HMM: (6.0, 7.0), Method.CRF: (5.0, 6.5)}  # noqa: RUF012
    _LISTS_ALL = False

    def best_ends(
        self, codes: np.ndarray, margins: np.ndarray, vocabulary: Vocabulary
    ) -> np.ndarray:
        """Whether each code point ends a word, when words and tags are chosen together.

        `margins` are the character HMM's, as `candidate_words` takes them.
        """
        return _choose_ends(codes, margins, vocabulary, self.scores(Method.HMM))

    def best_tags(
        self, attributes: np.ndarray, given: Mapping[int, str], method: str = Method.CRF
    ) -> np.ndarray:
        """Label numbers. `given` holds the user's tags by word number; unknown ones are ignored."""
        known = [(word, self.labels.index(t)) for word, t in given.items() if t in self.labels]
        return self._best_labels(attributes, known, method)


class EntityFinder(_Labelling):
    """The level of entities, above words and tags. `TextAnalyzer.entities` is the way to use it."""

    PART = "entities"
    _LEVEL_WEIGHT = 0.1
    _PRUNING = {Method.HMM: (12.0, 12.0), Method.CRF: (10.0, 10.0)}  # noqa: RUF012
    _LISTS_ALL = True  # a name may hold a word that was never seen in one

    def _replaceable(self) -> list[bool]:
        """A user's name is a whole name of its type, or else part of a longer name."""
        return [label[:1] in ("O", "S") for label in self.labels]

    def best_labels(
        self, attributes: np.ndarray, given: Mapping[int, str], method: str = Method.CRF
    ) -> np.ndarray:
        """Numbers in ENTITY_LABELS. `attributes` include the tags, and `given` has the user's."""
        wholes = ((word, f"S-{ENTITY_TAGS.get(tag, tag)}") for word, tag in given.items())
        known = [(word, self.labels.index(whole)) for word, whole in wholes if whole in self.labels]
        return self._best_labels(attributes, known, method)


def entity_spans(labels: Iterable[int]) -> Iterator[tuple[int, int, str]]:
    """Each entity's first and last word and its type, from the words' numbers in ENTITY_LABELS."""
    first, previous = 0, -2
    for word, label in enumerate(labels):
        if label > 1:
            bmes_tag, kind = ENTITY_LABELS[label].split("-")
            first = word if bmes_tag in "BS" or word > previous + 1 else first
            previous = word
            if bmes_tag in "ES":
                previous = -2
                yield first, word, kind


@compiled
def choose_ends(
    codes: np.ndarray, margins: np.ndarray, vocabulary: Vocabulary, scores: _Scores
) -> np.ndarray:
    """The kernel of `Tagger.best_ends`."""
    starts, stops, costs = candidate_words(margins)
    ends, overlaps = np.zeros(len(codes), np.bool_), False
    for word in range(len(stops)):
        ends[stops[word] - 1] = True
        overlaps |= word > 0 and starts[word] < stops[word - 1]
    if overlaps:
        kept, words = doubtful_lattice(starts, stops, costs)
        attributes = describe_spans(codes, starts[kept], stops[kept], vocabulary)
        emissions = _emissions(attributes, scores)
        for arc, word in enumerate(kept):
            words.costs[arc] += _WORD_WEIGHT * emissions.word_costs[arc]
            is_name = scores.is_name[best_label(emissions.lists, arc)]
            words.costs[arc] += lexicon_cost(attributes, arc, stops[word] - starts[word], is_name)
            ends[stops[word] - 1] = False
        path = best_path(label_lattice(words, scores.level, emissions, scores.settings))
        for choice in path[:-2]:
            ends[stops[kept[choice // len(scores.replaceable)]] - 1] = True
    return ends


@compiled
def choose_labels(attributes: np.ndarray, given: np.ndarray, scores: _Scores) -> np.ndarray:
    """Each word's label. `given` has a row (word, label) for each of the user's labels."""
    emissions = _emissions(attributes, scores)
    lists = emissions.lists
    if scores.uses_crf:
        add_costs(scores.crf, attributes, lists)
    for row in range(len(given)):
        _impose(lists, given[row, 0], given[row, 1], scores.replaceable)
    return best_labels(scores.level, emissions, scores.settings)


_choose_ends, _choose_labels = typed_once(choose_ends), typed_once(choose_labels)


@spliced
def _emissions(attributes: np.ndarray, scores: _Scores) -> Emissions:
    emissions = emit(scores.level, attributes, scores.settings.weight, scores.lists_all)
    _tag_by_spelling(attributes, emissions.lists, scores.spelling_tags)
    return emissions


@routine
def _impose(lists: Shortlists, word: int, label: int, replaceable: np.ndarray) -> None:
    """Put `label` in the place of the word's `replaceable` labels, at the best of their costs."""
    counts, labels, costs = lists
    fallback, cost, kept = cheapest(lists, word), np.float32(np.inf), 0
    for rank in range(counts[word]):
        if replaceable[labels[word, rank]]:
            cost = min(cost, costs[word, rank])
        else:
            labels[word, kept], costs[word, kept] = labels[word, rank], costs[word, rank]
            kept += 1
    labels[word, kept], costs[word, kept] = label, cost if cost < np.inf else fallback
    counts[word] = kept + 1


@routine
def _tag_by_spelling(attributes: np.ndarray, lists: Shortlists, tags: tuple[int, ...]) -> None:
    """Settle unknown words that are not Chinese, of which a newspaper corpus has too few."""
    foreign, number, sign = tags
    for word in range(len(attributes)):
        first, last = attributes[word, SHAPE] >> 8 & 0xFF, attributes[word, SHAPE] & 0xFF
        is_known = (
            attributes[word, TRAITS + USE] >= USED_AS_WORD and attributes[word, FIRST] != OTHER
        )
        if (
            attributes[word, SHAPE]
            and not is_known
            and (CHINESE not in (first, last) or last == NUMBER)
        ):
            kind = max(first, last)
            tag = (
                foreign if kind > NUMBER else number if kind == NUMBER or last == PERCENT else sign
            )
            if tag:
                lists.costs[word, 0] = cheapest(lists, word)
                lists.counts[word], lists.labels[word, 0] = 1, tag
