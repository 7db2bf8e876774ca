"""The three models that can place characters in words, behind one interface.

`WeightPlacer` is the default. `NgramPlacer` runs Viterbi on the character HMM's full order, with
no other evidence. `TextbookPlacer` is the first-order HMM whose states are the places alone.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from asrhmm import storage
from asrhmm.hmm import lattice, trellis
from asrhmm.hmm.discrete import HMM
from asrhmm.text import place_weights
from asrhmm.text.alphabet import BOUNDARY
from asrhmm.text.gaps import CUT, JOIN
from asrhmm.text.lexicon import Lexicon
from asrhmm.text.model import TextModel
from asrhmm.text.place_weights import PlaceWeights
from asrhmm.text.places import PLACES, Places

_PART = "segmenter"


class Placer(ABC):
    """`characters` are alphabet indices between two BOUNDARYs; `gaps` leave those two out."""

    places: Places

    @abstractmethod
    def lattice(self, characters: np.ndarray, allowed: np.ndarray) -> lattice.Lattice:
        """The lattice whose choices are the true cells of `allowed_places`."""

    @abstractmethod
    def best_ends(self, characters: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """Whether each character ends a word."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...


def allowed_places(gaps: np.ndarray, places: Places) -> np.ndarray:
    """(characters + 1, places) bool: what the gaps allow, with a row for the closing BOUNDARY."""
    around = np.concatenate([[CUT], gaps, [CUT]])[:, None]
    before, after = around[:-1], around[1:]
    return np.where(places.starts_word, before < JOIN, before != CUT) & np.where(
        places.ends_word, after < JOIN, after != CUT
    )


@dataclass
class WeightPlacer(Placer):
    weights: PlaceWeights
    lexicon: Lexicon
    places: Places = PLACES[4]

    def lattice(self, characters: np.ndarray, allowed: np.ndarray) -> lattice.Lattice:
        scores = place_weights.score_places(self.weights, self.lexicon, characters)[1:]
        moves = np.where(
            self.places.follows, self.weights.transitions * place_weights.UNIT, -np.inf
        )
        emissions = np.where(allowed, scores * place_weights.UNIT, -np.inf)
        return lattice.from_trellis(moves[self.places.single], moves, emissions)

    def best_ends(self, characters: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        scores = place_weights.score_places(self.weights, self.lexicon, characters)
        return place_weights.best_ends(self.weights.transitions, scores, gaps)

    def save(self, folder: Path) -> None:
        storage.save(folder / _PART, "place weights", self.weights._asdict())


@dataclass
class NgramPlacer(Placer):
    model: TextModel

    def __post_init__(self) -> None:
        self.places = self.model.places

    def lattice(self, characters: np.ndarray, allowed: np.ndarray) -> lattice.Lattice:
        return self.model.place_lattice(characters[1:], allowed)

    def best_ends(self, characters: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        allowed = allowed_places(gaps, self.places)
        path = lattice.best_path(self.lattice(characters, allowed))
        return self.places.ends_word[np.nonzero(allowed)[1][path[:-1]]]

    def save(self, folder: Path) -> None:
        storage.save(folder / _PART, "n-gram placer", {})


@dataclass
class TextbookPlacer(Placer):
    hmm: HMM  # emits alphabet indices; the state S emits BOUNDARY

    def __post_init__(self) -> None:
        self.places = PLACES[len(self.hmm.start)]

    def _trellis(self, characters: np.ndarray, allowed: np.ndarray) -> tuple[np.ndarray, ...]:
        start, moves, emissions = self.hmm.trellis(characters[1:])
        # A boundary is certain, and a character that training never saw says nothing.
        emissions[(characters[1:] == BOUNDARY)] = 0
        return start, moves, np.where(allowed, np.maximum(emissions, -50), -np.inf)

    def lattice(self, characters: np.ndarray, allowed: np.ndarray) -> lattice.Lattice:
        return lattice.from_trellis(*self._trellis(characters, allowed))

    def best_ends(self, characters: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        _, path = trellis.viterbi(*self._trellis(characters, allowed_places(gaps, self.places)))
        return self.places.ends_word[path[:-1]]

    def save(self, folder: Path) -> None:
        arrays = {name: getattr(self.hmm, name) for name in ("start", "transitions", "emissions")}
        storage.save(folder / _PART, "textbook HMM", arrays)


def load_placer(folder: Path) -> Placer:
    match storage.kind(folder / _PART):
        case "n-gram placer":
            return NgramPlacer(TextModel.load(folder))
        case "textbook HMM" as kind:
            return TextbookPlacer(HMM(**storage.load(folder / _PART, kind).arrays))
    weights = PlaceWeights(**storage.load(folder / _PART, "place weights").arrays)
    return WeightPlacer(weights, Lexicon.load(folder))
