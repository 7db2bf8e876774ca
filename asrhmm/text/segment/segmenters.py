"""The three models that can give characters their BMES tags, behind one interface.

`NgramSegmenter`, the default, is the character HMM itself. `CrfSegmenter` labels the raw text from
which that learns. `TextbookSegmenter` is the first-order HMM whose states are the tags alone.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from asrhmm import storage
from asrhmm.hmm import lattice, trellis
from asrhmm.hmm.discrete import HMM
from asrhmm.text.alphabet import BOUNDARY
from asrhmm.text.bmes import BMES_TAGS, BmesTags
from asrhmm.text.lexicon import Lexicon
from asrhmm.text.model import TextModel
from asrhmm.text.segment import crf, two_pass
from asrhmm.text.segment.constraints import CUT, JOIN
from asrhmm.text.segment.crf import CrfWeights
from asrhmm.text.typed_once import typed_once

_PART = "segmenter"
_tag_margins = typed_once(two_pass.tag_margins)


class Segmenter(ABC):
    """`characters` are alphabet indices between two BOUNDARYs; `constraints` omit those two."""

    bmes_tags: BmesTags

    @abstractmethod
    def lattice(self, characters: np.ndarray, allowed: np.ndarray) -> lattice.Lattice:
        """The lattice whose choices are the true cells of `allowed_tags`."""

    @abstractmethod
    def best_ends(self, characters: np.ndarray, constraints: np.ndarray) -> np.ndarray:
        """Whether each character ends a word."""

    def margins(self, characters: np.ndarray, constraints: np.ndarray) -> np.ndarray:
        """(characters, tags) float32: what giving each character each tag adds to the best cost."""
        allowed = allowed_tags(constraints, self.bmes_tags)
        margins = np.full(allowed.shape, np.inf, np.float32)
        paths = self.lattice(characters, allowed)
        margins[allowed] = lattice.choice_margins(paths, int(np.count_nonzero(allowed)))
        return margins[:-1]

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write the segmenter's part of the text model in `folder`."""


def allowed_tags(constraints: np.ndarray, bmes_tags: BmesTags) -> np.ndarray:
    """(characters + 1, tags) bool: what the gaps allow, with a row for the closing BOUNDARY."""
    around = np.concatenate([[CUT], constraints, [CUT]])[:, None]
    before, after = around[:-1], around[1:]
    return np.where(bmes_tags.starts_word, before < JOIN, before != CUT) & np.where(
        bmes_tags.ends_word, after < JOIN, after != CUT
    )


@dataclass
class CrfSegmenter(Segmenter):
    """A CRF over characters, pairs and the lexicon's words."""

    weights: CrfWeights
    lexicon: Lexicon
    bmes_tags: BmesTags = BMES_TAGS[4]

    def lattice(self, characters: np.ndarray, allowed: np.ndarray) -> lattice.Lattice:
        scores = crf.score_tags(self.weights, self.lexicon, characters)[1:]
        moves = np.where(self.bmes_tags.follows, self.weights.transitions * crf.UNIT, -np.inf)
        emissions = np.where(allowed, scores * crf.UNIT, -np.inf)
        return lattice.from_trellis(moves[self.bmes_tags.single], moves, emissions)

    def best_ends(self, characters: np.ndarray, constraints: np.ndarray) -> np.ndarray:
        scores = crf.score_tags(self.weights, self.lexicon, characters)
        return crf.best_ends(self.weights.transitions, scores, constraints)

    def save(self, folder: Path) -> None:
        storage.save(folder / _PART, "place weights", self.weights._asdict())


@dataclass
class NgramSegmenter(Segmenter):
    """The recogniser's language model, with the characters observed."""

    model: TextModel

    def __post_init__(self) -> None:
        self.bmes_tags = self.model.bmes_tags
        self.has_two_passes = len(self.bmes_tags) == 4
        self.pair_cache = two_pass.new_pair_cache()

    def lattice(self, characters: np.ndarray, allowed: np.ndarray) -> lattice.Lattice:
        return self.model.bmes_lattice(characters[1:], allowed)

    def best_ends(self, characters: np.ndarray, constraints: np.ndarray) -> np.ndarray:
        if not self.has_two_passes:
            return self.exact_ends(characters, constraints)
        return two_pass.best_ends(self.model.ngrams, self.pair_cache, characters, constraints)

    def margins(self, characters: np.ndarray, constraints: np.ndarray) -> np.ndarray:
        if not self.has_two_passes:
            return super().margins(characters, constraints)
        return _tag_margins(self.model.ngrams, self.pair_cache, characters, constraints)

    def exact_ends(self, characters: np.ndarray, constraints: np.ndarray) -> np.ndarray:
        """As `best_ends`, by Viterbi at the full order over every gap."""
        allowed = allowed_tags(constraints, self.bmes_tags)
        path = lattice.best_path(self.lattice(characters, allowed))
        return self.bmes_tags.ends_word[np.nonzero(allowed)[1][path[:-1]]]

    def save(self, folder: Path) -> None:
        storage.save(folder / _PART, "n-gram placer", {})


@dataclass
class TextbookSegmenter(Segmenter):
    """The first-order HMM, which Baum-Welch can train on raw text."""

    hmm: HMM  # emits alphabet indices; the state S emits BOUNDARY

    def __post_init__(self) -> None:
        self.bmes_tags = BMES_TAGS[len(self.hmm.start)]

    def _trellis(self, characters: np.ndarray, allowed: np.ndarray) -> tuple[np.ndarray, ...]:
        start, moves, emissions = self.hmm.trellis(characters[1:])
        # A boundary is certain, and a character that training never saw says nothing.
        emissions[(characters[1:] == BOUNDARY)] = 0
        return start, moves, np.where(allowed, np.maximum(emissions, -50), -np.inf)

    def lattice(self, characters: np.ndarray, allowed: np.ndarray) -> lattice.Lattice:
        return lattice.from_trellis(*self._trellis(characters, allowed))

    def best_ends(self, characters: np.ndarray, constraints: np.ndarray) -> np.ndarray:
        _, path = trellis.viterbi(
            *self._trellis(characters, allowed_tags(constraints, self.bmes_tags))
        )
        return self.bmes_tags.ends_word[path[:-1]]

    def save(self, folder: Path) -> None:
        arrays = {name: getattr(self.hmm, name) for name in ("start", "transitions", "emissions")}
        storage.save(folder / _PART, "textbook HMM", arrays)


def load_segmenter(folder: Path) -> Segmenter:
    """Whichever kind the text model in `folder` was trained with."""
    match storage.kind(folder / _PART):
        case "n-gram placer":
            return NgramSegmenter(TextModel.load(folder))
        case "textbook HMM" as kind:
            return TextbookSegmenter(HMM(**storage.load(folder / _PART, kind).arrays))
    weights = CrfWeights(**storage.load(folder / _PART, "place weights").arrays)
    return CrfSegmenter(weights, Lexicon.load(folder))
