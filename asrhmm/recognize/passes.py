"""One pass over a stream: transform, Gaussians and search, cut into utterances.

An utterance ends at a pause, which must be longer where the search is in the middle of a sentence
or a phrase. A long utterance ends at a shorter one. With none at all it is cut: the search settles
on its best token and carries on from there, so no character is lost or heard twice.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from asrhmm.audio.features import FRAME_SECONDS
from asrhmm.decoder.search import NEVER, Search
from asrhmm.recognize.language import LanguageTally
from asrhmm.recognize.model import Model
from asrhmm.recognize.results import Result, Word, result
from asrhmm.recognize.scoring import Scorer

# Seconds. A pause is counted from where the search writes a character, just before its end.
LIVE_PAUSE = 0.66
FILE_PAUSE = 1.0
_UNFINISHED_PAUSE = 1.6
_BREATH = 0.4
_REVIEW = 1.28  # between looks at an utterance's length
_LONG_UTTERANCE = 15
LONGEST_UTTERANCE = 30
_LONE_WORD_LENIENCE = 0.5  # on the least clarity: with no context, real syllables are less clear


class Listener(Protocol):
    """What is being listened for. `origin` is the time of the search's first frame."""

    search: Search  # the one that finds the pauses
    rejects: bool  # it judges for itself whether anything was said

    def advance(self, costs: np.ndarray, pause: int) -> int | None: ...
    def is_midway(self) -> bool: ...
    def partial(self, origin: float) -> tuple[Word, ...]: ...
    def conclude(self, origin: float, *, is_pause: bool) -> Result: ...


class DecodedUtterance(NamedTuple):
    result: Result
    closed_at: float
    is_pause: bool  # or else it was cut
    clarity: float  # see SearchOptions


class Pass:
    def __init__(
        self, model: Model, listener: Listener, scorer: Scorer, *, final: bool, pause: float
    ) -> None:
        self._transform = model.acoustic.transform.stream(final)
        self._listener, self._scorer, self._pause = listener, scorer, pause
        self._frame_seconds = model.tuning.transform.frame_seconds
        self._origin = 0.0
        self._spoken = 0.0  # seconds since the utterance's first sound, as last reviewed
        self._sounded = 0.0  # the cost of hearing the utterance so far as silence
        self._silence_pdfs = model.acoustic.topology.silence_pdfs
        self._least_clarity = 0.0 if listener.rejects else model.tuning.search.least_clarity
        self._patience = 0  # frames for which an unfinished sentence is still awaited
        self.language = LanguageTally(model.tuning.search.least_mean_clarity)
        self.features = model.tuning.transform.features
        self.frames_taken = 0  # of the front end's
        self.on_frames: Callable[[np.ndarray], object] | None = None  # gets the transform's output

    @property
    def time(self) -> float:
        """How far the search has come."""
        return self._origin + self._listener.search.frames * self._frame_seconds

    def accept(self, mfcc: np.ndarray) -> list[DecodedUtterance]:
        self.frames_taken += len(mfcc)
        return list(self._utterances(mfcc))

    def finish(self) -> list[DecodedUtterance]:
        """Close the last utterance. Further frames start another."""
        utterances = list(self._last_utterances())
        self._origin = self.frames_taken * FRAME_SECONDS
        return utterances

    def partial(self) -> tuple[Word, ...]:
        return self._listener.partial(self._origin)

    def _utterances(self, mfcc: np.ndarray) -> Iterator[DecodedUtterance]:
        return self._decode(self._transform.accept(mfcc))

    def _last_utterances(self) -> Iterator[DecodedUtterance]:
        yield from self._decode(self._transform.finish())
        yield self._conclude(is_pause=True)

    def _decode(self, features: np.ndarray) -> Iterator[DecodedUtterance]:
        if self.on_frames:
            self.on_frames(features)
        search, review = self._listener.search, self._frames(_REVIEW)
        while len(features):
            block = features[: min(review - search.frames % review, self._patience or review)]
            is_long = self._spoken >= _LONG_UTTERANCE
            seconds = min(self._pause, _BREATH) if is_long else self._pause
            pause = NEVER if self._patience else self._frames(seconds)
            costs = self._scorer.costs(block)
            paused_after = self._listener.advance(costs, pause)
            self._sounded += float(costs[:paused_after, self._silence_pdfs].min(axis=1).sum())
            self._scorer.accumulate(heard := block[:paused_after])
            features, self._patience = features[len(heard) :], max(self._patience - len(heard), 0)
            if paused_after is not None:
                left = self._frames(_UNFINISHED_PAUSE) - search.frames_since_speech_ended()
                if left > 0 and not is_long and self._listener.is_midway():
                    self._patience = left
                else:
                    yield self._conclude(is_pause=True)
            elif search.frames % review == 0:
                self._spoken = search.frames_since_speech_began() * self._frame_seconds
                if self._spoken >= LONGEST_UTTERANCE:
                    yield self._conclude(is_pause=False)

    def _tally(self, clarity: float, syllables: int) -> None:
        self.language.add(clarity, syllables)

    def _frames(self, seconds: float) -> int:
        return round(seconds / self._frame_seconds)

    def _conclude(self, *, is_pause: bool) -> DecodedUtterance:
        origin, self._origin = self._origin, self.time
        self._spoken, self._patience = 0.0, 0
        heard = self._listener.conclude(origin, is_pause=is_pause)
        syllables = sum(1 if word.text.isascii() else len(word.text) for word in heard.words)
        clarity, self._sounded = self._sounded / max(syllables, 1), 0.0
        self._tally(clarity, syllables)
        if clarity < self._least_clarity * (_LONE_WORD_LENIENCE if syllables <= 2 else 1):
            heard = result(())
        self._scorer.update(heard.words)
        return DecodedUtterance(heard, self._origin, is_pause, clarity)
