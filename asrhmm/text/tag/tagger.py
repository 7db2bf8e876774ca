"""Parts of speech and named entities for words that are already cut."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from asrhmm.compiled import compiled
from asrhmm.hmm import trellis
from asrhmm.text.alphabet import OTHER
from asrhmm.text.lexicon import USE, USED_AS_WORD
from asrhmm.text.segment.constraints import CHINESE, NUMBER, PERCENT
from asrhmm.text.tag.labeller import FIRST, SHAPE, TAG, TRAITS, Labeller

SPACE_TAG = "w"
ENTITY_TAGS = {"nr": "PER", "ns": "LOC", "nt": "ORG"}
# After white space and words outside any name come each type's begin, middle, end and single.
ENTITY_LABELS = ("", "O", *(f"{p}-{kind}" for kind in ENTITY_TAGS.values() for p in "BMES"))
_WIDTH, _BEAM = 5, 6.0  # tags tried per word, and how far below the best in nats
_DECISIVE = 1000.0  # nats


class Entity(NamedTuple):
    """A name. Offsets count code points, the end excluded."""

    text: str
    type: str
    start: int
    end: int


@dataclass(frozen=True)
class Tagger(Labeller):
    @cached_property
    def _spelling_tags(self) -> tuple[int, ...]:
        """The numbers of the tags for foreign words, numbers and signs; 0 in another tag set."""
        return tuple(self.labels.index(t) if t in self.labels else 0 for t in ("nx", "m", "w"))

    def best_tags(self, attributes: np.ndarray, given: Mapping[int, str]) -> np.ndarray:
        """Label numbers. `given` holds the user's tags by word number; unknown ones are ignored."""
        emissions = self.emissions(attributes)
        _tag_by_spelling(attributes, emissions, *self._spelling_tags)
        for word, tag in given.items():
            if tag in self.labels:
                emissions[word] = np.where(np.equal(self.labels, tag), 0, -np.inf)
        return trellis.second_order_viterbi(self.transitions, emissions, 0, _WIDTH, _BEAM)


@compiled
def _tag_by_spelling(
    attributes: np.ndarray, emissions: np.ndarray, foreign: int, number: int, sign: int
) -> None:
    """Settle unknown words that are not Chinese, of which a newspaper corpus has too few."""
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
                emissions[word, tag] = _DECISIVE


@dataclass(frozen=True)
class EntityFinder(Labeller):
    def find(
        self, attributes: np.ndarray, tags: np.ndarray, given: Mapping[int, str]
    ) -> Iterator[tuple[int, int, str]]:
        """Each entity's first and last word and its type. The last word must be white space."""
        attributes[:, TAG] = tags
        emissions = self.emissions(attributes)
        for word, tag in given.items():
            kind = ENTITY_TAGS.get(tag, tag)
            if kind in ENTITY_TAGS.values():  # a name of that type, or part of a longer name
                own = ENTITY_LABELS.index(f"S-{kind}")
                wholes = [n for n, label in enumerate(ENTITY_LABELS) if label[:1] in ("O", "S")]
                best = emissions[word, wholes].max()
                emissions[word, wholes] = -np.inf
                emissions[word, own] = best
        _, path = trellis.viterbi(self.transitions[0], self.transitions, emissions)
        first = 0
        for word in np.flatnonzero(path > 1).tolist():
            bmes_tag, kind = ENTITY_LABELS[path[word]].split("-")
            first = word if bmes_tag in "BS" else first
            if bmes_tag in "ES":
                yield first, word, kind
