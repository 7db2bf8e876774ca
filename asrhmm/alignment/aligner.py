"""Aligning a text of any length to its recording, and finding where they disagree.

The recording is recognised first. Runs of syllables that both texts share are anchors. Between two
anchors, the text is wrong if it sounds much worse than what was heard. All else is force-aligned a
few dozen characters at a time, so time and memory grow only with the length.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import LCSseq

from asrhmm.alignment.forced import Forced, force
from asrhmm.alignment.recording import Recording, record
from asrhmm.alignment.script import Script, read_aloud
from asrhmm.phonetics.phones import PHONES
from asrhmm.recognize.model import Model
from asrhmm.recognize.recognizer import Audio, Recognizer
from asrhmm.recognize.results import Transcript, Word, result

_ANCHOR = 3  # syllables in a row
_MARGIN = 2  # characters aligned on each side of a piece, and thrown away
_PIECE = 24
_SLACK = 0.6  # seconds around recognised speech in which unrecognised speech may lie


@dataclass(frozen=True)
class Disagreement:
    """Between `start` and `end`, the text has `text` and the audio has `heard`."""

    start: float
    end: float
    text: str
    heard: str


@dataclass(frozen=True)
class Alignment:
    """Words that were not found have confidence 0, and share the time where they should be."""

    transcript: Transcript  # the text as written, a sentence a segment
    characters: tuple[Word, ...]  # as spoken
    phones: tuple[Word, ...]  # empty with a hybrid model
    disagreements: tuple[Disagreement, ...]


class _Point(NamedTuple):
    """A place between characters, in the text and in what was heard."""

    text: int
    heard: int


def align(
    recognizer: Recognizer, audio: Audio, text: str, sample_rate: int | None = None
) -> Alignment:
    """Times for the words and characters of `text` in a file, or in samples at `sample_rate`."""
    script = read_aloud(recognizer.model, text)
    return align_script(recognizer.model, record(recognizer, audio, sample_rate), script)


def align_script(model: Model, recording: Recording, script: Script) -> Alignment:
    return _Aligner(model, recording, script).run()


class _Aligner:
    def __init__(self, model: Model, recording: Recording, script: Script) -> None:
        self._model, self._features, self._script = model, recording.features, script
        self._duration, words = recording.heard.duration, recording.heard.words
        self._heard = "".join(word.text for word in words)
        self._heard_syllables = model.lexicon.syllables(word.text for word in words)
        edges = (np.linspace(word.start, word.end, len(word.text) + 1) for word in words)
        self._heard_times = np.array([pair for edge in edges for pair in pairwise(edge)]).reshape(
            -1, 2
        )
        self._is_near_speech = np.full(len(self._features), not words)
        for word in words:
            self._is_near_speech[
                self._frame(word.start - _SLACK) : self._frame(word.end + _SLACK)
            ] = True

        self._times = np.zeros((len(script.characters), 2))
        self._found = np.zeros(len(script.characters))
        self._phones: list[Word] = []

    def run(self) -> Alignment:
        disagreements, stretch = [], [_Point(0, 0)]
        for first, last in self._anchors():
            if not self._agrees(stretch[-1], first):
                self._align(stretch)
                disagreements.append(self._give_up(stretch[-1], first))
                stretch = []
            stretch += (
                _Point(first.text + n, first.heard + n) for n in range(last.text - first.text + 1)
            )
        self._align(stretch)

        # Pieces were aligned apart, so their edges are put in order here.
        starts = np.maximum.accumulate(self._times[:, 0].clip(0, self._duration))
        ends = self._times[:, 1].clip(starts, np.append(starts[1:], self._duration))
        columns = starts.round(3).tolist(), ends.round(3).tolist(), self._found.tolist()
        characters = tuple(map(Word, self._script.characters, *columns))
        transcript = Transcript(tuple(map(result, self._sentences(characters))), self._duration)
        return Alignment(transcript, characters, _in_order(self._phones), tuple(disagreements))

    def _anchors(self) -> Iterator[tuple[_Point, _Point]]:
        """The two ends of each, and last an empty one at the end of both texts."""
        written, heard = (
            list(map(_toneless, part)) for part in (self._script.syllables, self._heard_syllables)
        )
        blocks = [list(block) for block in LCSseq.opcodes(written, heard).as_matching_blocks()]
        blocks = [block for block in blocks if block[2] >= _ANCHOR or not block[2]]
        for before, after in pairwise(blocks):
            # A syllable that fits either side of a missing passage belongs before the longer pause.
            text, at = before[0] + before[2], before[1] + before[2]
            is_omission = after[2] > _ANCHOR and (text == after[0] or at == after[1])
            if is_omission and written[text] == heard[at]:
                edges = np.array([at, after[1]])
                if self._pauses_before(edges + 1) > self._pauses_before(edges):
                    before[2] += 1
                    after[:] = after[0] + 1, after[1] + 1, after[2] - 1
        for text, at, size in blocks:
            yield _Point(text, at), _Point(text + size, at + size)

    def _pauses_before(self, characters: np.ndarray) -> float:
        return (self._heard_times[characters, 0] - self._heard_times[characters - 1, 1]).sum()

    def _agrees(self, first: _Point, last: _Point) -> bool:
        length = max(last.text - first.text, last.heard - first.heard)
        if not length:
            return True
        wide_first, wide_last = _widened(first, last, _Point(0, 0), self._end)
        frames = self._frames(wide_first, wide_last)
        written = self._force(frames, wide_first, wide_last)
        syllables = self._heard_syllables[wide_first.heard : wide_last.heard]
        heard = force(self._model, self._features, frames, syllables)
        if written is None or heard is None:
            return written is not None
        return written.cost - heard.cost <= self._model.tuning.search.grammar_tolerance * math.sqrt(
            length
        )

    def _align(self, stretch: list[_Point]) -> None:
        """`stretch` holds every point at which a piece of agreeing text may be cut."""
        cuts = stretch[:1]
        for before, point, after in zip(stretch[:-4], stretch[2:], stretch[4:], strict=False):
            is_inside_anchor = after == (before.text + 2 * _MARGIN, before.heard + 2 * _MARGIN)
            if is_inside_anchor and point.text - cuts[-1].text >= _PIECE:
                cuts.append(point)
        for first, last in pairwise([*cuts, stretch[-1]]):
            wide_first, wide_last = _widened(first, last, stretch[0], stretch[-1])
            if forced := self._force(self._frames(wide_first, wide_last), wide_first, wide_last):
                own = slice(first.text - wide_first.text, last.text - wide_first.text)
                self._times[first.text : last.text] = forced.times[own]
                self._found[first.text : last.text] = 1
                self._phones += (phone for phones in forced.phones[own] for phone in phones)
            else:
                self._give_up(first, last)

    def _give_up(self, first: _Point, last: _Point) -> Disagreement:
        if last.heard > first.heard:
            start, end = self._heard_times[first.heard, 0], self._heard_times[last.heard - 1, 1]
        else:
            start = end = self._heard_times[first.heard - 1, 1] if first.heard else 0.0
        edges = np.linspace(start, end, last.text - first.text + 1)
        self._times[first.text : last.text] = np.column_stack([edges[:-1], edges[1:]])
        texts = (
            self._script.characters[first.text : last.text],
            self._heard[first.heard : last.heard],
        )
        return Disagreement(round(float(start), 3), round(float(end), 3), *texts)

    @property
    def _end(self) -> _Point:
        return _Point(len(self._script.characters), len(self._heard))

    def _force(self, frames: np.ndarray, first: _Point, last: _Point) -> Forced | None:
        syllables = self._script.syllables[first.text : last.text]
        return force(self._model, self._features, frames, syllables)

    def _frames(self, first: _Point, last: _Point) -> np.ndarray:
        """From the end of the character heard before to the start of the one after."""
        times = self._heard_times
        start = self._frame(times[first.heard - 1, 1]) if first.heard else 0
        end = self._frame(times[last.heard, 0]) if last.heard < len(times) else None
        return start + np.flatnonzero(self._is_near_speech[start:end])

    def _frame(self, seconds: float) -> int:
        return max(round(seconds / self._model.tuning.transform.frame_seconds), 0)

    def _sentences(self, characters: tuple[Word, ...]) -> Iterator[tuple[Word, ...]]:
        sentence: list[Word] = []
        for token in self._script.tokens:
            own = characters[token.start : token.end]
            found = min(character.confidence for character in own)
            sentence.append(Word(token.text, own[0].start, own[-1].end, found, token.mark))
            if token.ends_sentence:
                yield tuple(sentence)
                sentence = []


def _widened(first: _Point, last: _Point, low: _Point, high: _Point) -> tuple[_Point, _Point]:
    before = min(_MARGIN, first.text - low.text, first.heard - low.heard)
    after = min(_MARGIN, high.text - last.text, high.heard - last.heard)
    return _Point(first.text - before, first.heard - before), _Point(
        last.text + after, last.heard + after
    )


def _toneless(syllables: np.ndarray) -> str:
    return " ".join(PHONES[initial] + PHONES[final][:-1] for initial, final in syllables.tolist())


def _in_order(phones: list[Word]) -> tuple[Word, ...]:
    ends = [min(phone.end, after.start) for phone, after in pairwise(phones)]
    ends += [phone.end for phone in phones[-1:]]
    return tuple(
        Word(p.text, p.start, max(end, p.start)) for p, end in zip(phones, ends, strict=True)
    )
