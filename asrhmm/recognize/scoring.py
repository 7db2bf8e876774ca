"""From a transform's frames to the search's costs, for one speaker."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from asrhmm.acoustic.adaptation import (
    NO_PROFILE,
    AdaptationExample,
    Profile,
    fmllr,
    fmllr_statistics,
    mapped,
)
from asrhmm.recognize.model import Model
from asrhmm.recognize.results import Word

_EAGERNESS = 1.3  # nats for each frame of silence
_UPDATE_SYLLABLES = 25  # heard between updates
_RETENTION = 0.85  # of the old statistics at an update, so that a new speaker takes over
_MOST_BLOCKS = 400  # enough for the longest utterance; what they drop is the silence before it


class Scorer:
    """Scaled acoustic costs, with no adaptation beyond a stored profile."""

    def __init__(self, model: Model, profile: Profile) -> None:
        """A profile adapts only the pass that it was made for."""
        profile = profile if profile.sources == model.acoustic_sources else NO_PROFILE
        self._model, self._affine = model, profile.affine
        self._gaussians = profile.adapted(model.acoustic.gaussians)

    def costs(self, features: np.ndarray) -> np.ndarray:
        """Each frame's best pdf costs nothing, which makes searches of one frame comparable."""
        scores = self._gaussians.score(mapped(features, self._affine))
        scores -= scores.max(axis=1, keepdims=True)
        scores *= -self._model.tuning.graph.acoustic_scale
        return scores

    def accumulate(self, features: np.ndarray) -> None:
        """The search has consumed these frames."""

    def update(self, words: Sequence[Word]) -> None:
        """The frames accumulated since the last call were heard as these words."""


class EagerScorer(Scorer):
    """Penalises silence, for partial results: there a deletion looks worse than an insertion."""

    def costs(self, features: np.ndarray) -> np.ndarray:
        costs = super().costs(features)
        costs[:, self._model.acoustic.topology.silence_pdfs] += _EAGERNESS
        return costs


class AdaptingScorer(Scorer):
    """Follows the speaker by fMLLR, taking what was recognised for the transcript."""

    def __init__(self, model: Model, profile: Profile) -> None:
        super().__init__(model, profile)
        self._blocks: deque[np.ndarray] = deque(maxlen=_MOST_BLOCKS)
        self._examples: list[tuple[np.ndarray, list[str]]] = []
        self._statistics = fmllr_statistics(
            self._gaussians, model.acoustic.topology, [], self._affine
        )

    def costs(self, features: np.ndarray) -> np.ndarray:
        # Here and not in `update`, so that a stream which has ended does not pay for it.
        if sum(len(word) for _, words in self._examples for word in words) >= _UPDATE_SYLLABLES:
            self._estimate()
        return super().costs(features)

    def accumulate(self, features: np.ndarray) -> None:
        self._blocks.append(features)

    def update(self, words: Sequence[Word]) -> None:
        if words and self._blocks:
            self._examples.append((np.concatenate(self._blocks), [word.text for word in words]))
        self._blocks.clear()

    def _estimate(self) -> None:
        spelled = [
            (frames, self._model.lexicon.syllables(words)) for frames, words in self._examples
        ]
        examples = [AdaptationExample(frames, np.concatenate(parts)) for frames, parts in spelled]
        new = fmllr_statistics(
            self._gaussians, self._model.acoustic.topology, examples, self._affine
        )
        self._statistics, self._examples = new.plus(self._statistics, _RETENTION), []
        self._affine = fmllr(self._gaussians, self._statistics)
