"""Parts of speech and named entities for words that are already cut."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from asrhmm.hmm import trellis
from asrhmm.text.labeller import TAG, Labeller

ENTITY_TAGS = {"nr": "PER", "ns": "LOC", "nt": "ORG"}
# After white space and words outside any name come each type's begin, middle, end and single.
ENTITY_LABELS = ("", "O", *(f"{p}-{kind}" for kind in ENTITY_TAGS.values() for p in "BMES"))
_WIDTH, _BEAM = 5, 6.0  # tags tried per word, and how far below the best in nats


class Entity(NamedTuple):
    """A name. Offsets count code points, the end excluded."""

    text: str
    type: str
    start: int
    end: int


@dataclass(frozen=True)
class Tagger(Labeller):
    def best_tags(self, attributes: np.ndarray, given: Mapping[int, str]) -> np.ndarray:
        """Label numbers. `given` holds the user's tags by word number; unknown ones are ignored."""
        emissions = self.emissions(attributes)
        for word, tag in given.items():
            if tag in self.labels:
                emissions[word] = np.where(np.equal(self.labels, tag), 0, -np.inf)
        return trellis.second_order_viterbi(self.transitions, emissions, 0, _WIDTH, _BEAM)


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
            place, kind = ENTITY_LABELS[path[word]].split("-")
            first = word if place in "BS" else first
            if place in "ES":
                yield first, word, kind
