"""Forced alignment of a script to a recording of any length.

Anchors cut both into pieces, so time and memory grow only with the length. Each piece is aligned
twice. The recognised words give the cost at which each frame can be explained; the script's words
then compete with a filler that costs that much and a penalty. So the script is left only where
it sounds far worse than the recogniser's own choice, however poor the recording or the model.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asrhmm.acoustic.adaptation import NO_PROFILE
from asrhmm.alignment.anchors import find_anchors
from asrhmm.alignment.lexicon import ScriptLexicon, Syllable
from asrhmm.alignment.network import FILLER, Departure, Path, ScriptHmm
from asrhmm.alignment.pronunciation import Grade, Grader
from asrhmm.alignment.recording import Recording
from asrhmm.alignment.script import Script, ScriptWord
from asrhmm.recognize.model import Model
from asrhmm.recognize.scoring import Scorer

# Seconds. A longer piece, which has no anchor, is aligned in overlapping windows.
_SHORTEST_PIECE, _LONGEST_PIECE = 6, 30
_KEPT_SHARE = 0.7  # of such a window; the rest is aligned again with what follows it
_FASTEST_SPEECH = 8  # syllables a second
_LONG_GAP = 40  # syllables of the script between anchors, on each side of which there is a cut
_FILLER_PENALTY = 7.0  # nats for each syllable heard
_INSERTION = Departure(opening=13.0, skipping=np.inf, breaking=2.0)
_OMISSION = Departure(opening=22.0, skipping=8.0, breaking=4.0)
_JUMP = Departure(opening=40.0, skipping=0.0, breaking=25.0)  # over far more text than would fit
_CONTEXT = 0.2  # seconds of pause on each side of a syllable in which a rival may lie


class Placed(NamedTuple):
    """A syllable of the script's word number `word`. Frames are the recording's."""

    word: int
    syllable: Syllable
    start: int
    initial_end: int
    final_start: int
    end: int
    grade: Grade | None = None  # none for a foreign word's

    def delayed(self, frames: int) -> "Placed":
        """The same, so many frames later."""
        start, initial_end, final_start, end = (frame + frames for frame in self[2:6])
        return self._replace(start=start, initial_end=initial_end, final_start=final_start, end=end)


class Forced(NamedTuple):
    """A script's syllables in time, beside the recogniser's."""

    placed: list[Placed]  # in order; words that were not spoken have none
    heard: list[Syllable]
    heard_frames: np.ndarray  # (heard, 2): where each starts and ends
    excess: np.ndarray  # what each frame costs beyond the recognised words' cost there
    is_filler: np.ndarray  # for each frame


def force(model: Model, recording: Recording, script: Script) -> Forced:
    """Place each syllable of `script` that `recording` bears out, or has other speech for."""
    return _Aligner(model, recording, script).run()


class _Aligner:
    def __init__(self, model: Model, recording: Recording, script: Script) -> None:
        self._model, self._features, self._words = model, recording.features, script.words
        self._scorer, self._grader = Scorer(model, NO_PROFILE), Grader(model.acoustic.topology)
        self._frame_seconds = model.tuning.transform.frame_seconds
        self._syllables = [word.syllables for word in script.words]
        self._offsets = np.cumsum([0, *map(len, self._syllables)])

        # The recogniser times whole words, so the times of their characters start as estimates.
        lexicon, spans, opens_word = ScriptLexicon(model), list[tuple[float, float]](), list[bool]()
        self._heard: list[ScriptWord] = []
        for word in recording.heard.words:
            units = lexicon.heard(word.text)
            self._heard += (ScriptWord(0, 0, (unit,)) for unit in units)
            spans += pairwise(np.linspace(word.start, word.end, len(units) + 1))
            opens_word += (not place for place in range(len(units)))
        self._opens_word, self._spans = np.array(opens_word, bool), np.reshape(spans, (-1, 2))
        frames = self._spans / self._frame_seconds
        self._middles = frames.mean(axis=1).clip(0, len(self._features) - 1)
        self._result = Forced(
            [],
            [word.syllables[0] for word in self._heard],
            frames.round().astype(int),
            np.zeros(len(self._features), np.float32),
            np.zeros(len(self._features), bool),
        )

    def run(self) -> Forced:
        word = frame = 0
        longest = self._frames(_LONGEST_PIECE)
        for last_word, last_frame in [*self._cuts(), (len(self._words), len(self._features))]:
            while last_frame - frame > longest:
                # The window should take its share of the text, unless that cannot all be spoken.
                written = self._offsets[last_word] - self._offsets[word]
                here, heard = (
                    self._count_heard(frame, end) for end in (frame + longest, last_frame)
                )
                expected = written * here / heard if _could_replace(written, heard) else 0
                word, frame = self._align(range(word, last_word), frame, frame + longest, expected)
            if last_frame > frame:
                self._align(range(word, last_word), frame, last_frame, None)
            word, frame = last_word, last_frame
        return self._result

    def _cuts(self) -> Iterator[tuple[int, int]]:
        """Words and frames at which pieces start: at pauses, where anchors leave a choice."""
        seconds = len(self._features) * self._frame_seconds
        if seconds <= _LONGEST_PIECE and self._offsets[-1] <= 2 * _FASTEST_SPEECH * seconds:
            return
        words, frames, merits = self._possible_cuts()
        shortest, last = self._frames(_SHORTEST_PIECE), -1
        is_far = np.diff(self._offsets[words], prepend=0, append=self._offsets[-1]) > _LONG_GAP
        required = np.flatnonzero(is_far[:-1] | is_far[1:]).tolist()
        for stop in [*required, len(words)]:
            while True:
                earliest = (frames[last] if last >= 0 else 0) + shortest
                first, end = np.searchsorted(frames[:stop], [earliest, earliest + shortest])
                if first >= stop:
                    break
                last = int(first + merits[first : max(end, first + 1)].argmax())
                yield int(words[last]), int(frames[last])
            if stop < len(words):
                last = stop
                yield int(words[last]), int(frames[last])

    def _possible_cuts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each word that starts inside an anchor, its frame, and how safe a cut there is."""
        numbers: dict[str, int] = {}
        text, heard = (
            np.array([numbers.setdefault(s.spelling, len(numbers)) for s in syllables], int)
            for syllables in ((s for own in self._syllables for s in own), self._result.heard)
        )
        starts, heard_starts, lengths = find_anchors(text, heard).T
        into = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
        depths = np.minimum(into, lengths.repeat(lengths) - into)
        written, at = starts.repeat(lengths) + into, heard_starts.repeat(lengths) + into
        words = np.searchsorted(self._offsets, written)
        # Either anchor could claim a syllable at its edge, so longer ones are cut further in.
        is_inside = depths >= np.where(lengths.repeat(lengths) > 6, 2, 1)
        kept = np.flatnonzero(is_inside & (self._offsets[words] == written))
        words, at, depths = words[kept], at[kept], depths[kept]
        pauses = self._spans[at, 0] - self._spans[at - 1, 1]
        seconds = self._spans[at, 0] + self._model.tuning.transform.lead - pauses / 2
        frames = (seconds / self._frame_seconds).round().astype(int).clip(0, len(self._features))
        merits = pauses.clip(0, 0.5) + self._opens_word[at] + (depths > 1)
        is_onward = np.diff(np.maximum.accumulate(frames), prepend=0) > 0
        return words[is_onward], frames[is_onward], merits[is_onward]

    def _align(self, words: range, start: int, end: int, expected: float | None) -> tuple[int, int]:
        """Align a piece, or a window of `expected` syllables. Return the next word and frame."""
        is_open = expected is not None
        costs = self._scorer.costs(self._features[start:end].astype(np.float32))
        reference, penalties = self._reference(costs, start)
        filler = reference + penalties
        numbers = self._within_reach(words, len(costs), is_open)
        written = self._offsets[words.stop] - self._offsets[words.start]
        is_crowded = written > _LONG_GAP + self._capacity(len(costs)) and not is_open
        departures = _INSERTION, _JUMP if is_crowded else _OMISSION
        found = self._placed(numbers, costs, filler, departures, expected)
        if found is None:  # too few frames even to leave the words out
            return words.start, end
        placed, path = found
        kept = len(costs)
        if is_open:
            kept = round(_KEPT_SHARE * kept)
            late = next((each.word for each in placed if each.end > kept), None)
            first = next((each for each in placed if each.word == late), None)
            if first and first.start > kept // 2:
                kept = min(kept, first.start)
            elif first:  # a word so long that it must be kept for the window to advance
                kept = max(each.end for each in placed if each.word == late)
            placed = [each for each in placed if each.end <= kept]
        following = (placed[-1].word + 1 if placed else words.start) if is_open else words.stop
        settled = range(words.start, following)
        placed = self._with_replaced(placed, settled, costs[:kept], filler, path, start)
        excess = self._result.excess[start:end] = path.costs - reference
        self._result.placed.extend(p.delayed(start) for p in self._graded(placed, costs, excess))
        self._result.is_filler[start:end] = path.arcs == FILLER
        return following, start + kept

    def _reference(self, costs: np.ndarray, start: int) -> tuple[np.ndarray, np.ndarray]:
        """Each frame's cost as the recognised words, and its share of the filler's penalties."""
        first, stop = np.searchsorted(self._middles, [start, start + len(costs)]).tolist()
        network = self._network(self._heard[first:stop])
        path, penalties = network.best_path(costs), np.zeros(len(costs))
        if path is None:
            return np.zeros(len(costs)), penalties
        for each in reversed(_syllables(network, path, range(first, stop))):
            penalties[each.start : each.end] = _FILLER_PENALTY / (each.end - each.start)
            self._result.heard[each.word] = each.syllable
            self._result.heard_frames[each.word] = start + each.start, start + each.end
        return path.costs, penalties

    def _within_reach(self, words: range, frames: int, is_open: bool) -> Sequence[int]:
        """Of more words than the frames can hold, only those beside an anchor can be placed."""
        most = self._capacity(frames)
        low, high = self._offsets[[words.start, words.stop]]
        head, tail = np.searchsorted(self._offsets, [low + most, high - most]).tolist()
        if is_open:
            return range(words.start, min(head, words.stop))
        return [*range(words.start, head), *range(tail - 1, words.stop)] if head < tail else words

    def _with_replaced(
        self,
        placed: list[Placed],
        words: range,
        costs: np.ndarray,
        filler: np.ndarray,
        path: Path,
        origin: int,
    ) -> list[Placed]:
        """Force words that were left out onto speech of about their length, and amend `path`."""
        edges = [(words.start - 1, 0, 0), *((p.word, p.start, p.end) for p in placed)]
        added: list[Placed] = []
        for (before, _, start), (after, end, _) in pairwise([*edges, (words.stop, len(costs), 0)]):
            if after - before < 2:
                continue
            missing = range(before + 1, after)
            written = sum(len(self._syllables[n]) for n in missing if not self._words[n].is_aside)
            if not _could_replace(written, self._count_heard(origin + start, origin + end)):
                continue
            if found := self._placed(missing, costs[start:end], filler[start:end], [_INSERTION]):
                added += (each.delayed(start) for each in found[0])
                path.costs[start:end], path.arcs[start:end] = found[1].costs, found[1].arcs
        return sorted(placed + added, key=lambda each: each.start)

    def _placed(
        self,
        numbers: Sequence[int],
        costs: np.ndarray,
        filler: np.ndarray,
        departures: Sequence[Departure],
        expected: float | None = None,
    ) -> tuple[list[Placed], Path] | None:
        network = self._network([self._words[n] for n in numbers], departures, expected)
        path = network.best_path(costs, filler)
        return path and (_syllables(network, path, numbers), path)

    def _network(
        self,
        words: list[ScriptWord],
        departures: Sequence[Departure] = (),
        expected: float | None = None,
    ) -> ScriptHmm:
        topology, scale = self._model.acoustic.topology, self._model.tuning.graph.acoustic_scale
        return ScriptHmm(topology, scale, words, departures, expected)

    def _graded(
        self, placed: list[Placed], costs: np.ndarray, excess: np.ndarray
    ) -> Iterator[Placed]:
        context = self._frames(_CONTEXT)
        for before, each, after in zip([None, *placed], placed, [*placed[1:], None], strict=False):
            if not each.syllable.is_foreign:
                start = max(each.start - context, before.end if before else 0)
                end = min(each.end + context, after.start if after else len(costs))
                left = before.syllable if before and before.end == each.start else None
                right = after.syllable if after and after.start == each.end else None
                own = float(excess[each.start : each.end].sum())
                grade = self._grader.grade(each.syllable, costs[start:end], own, left, right)
                each = each._replace(grade=grade)
            yield each

    def _count_heard(self, start: int, end: int) -> int:
        return int(np.ptp(np.searchsorted(self._middles, [start, end])))

    def _capacity(self, frames: int) -> float:
        """The most syllables that can be said in so many frames."""
        return _FASTEST_SPEECH * frames * self._frame_seconds + 1

    def _frames(self, seconds: float) -> int:
        return round(seconds / self._frame_seconds)


def _could_replace(written: int, heard: int) -> bool:
    """Whether so many syllables of text could be what was heard. In noise, most go unheard."""
    return min(written, heard) > 0 and max(written, heard) <= 3 * min(written, heard) + 3


def _syllables(network: ScriptHmm, path: Path, numbers: Sequence[int]) -> list[Placed]:
    """The syllables along `path`, through a network of the words `numbers`."""
    placed = []
    for start, end in pairwise(np.flatnonzero(np.diff(path.arcs, prepend=-9, append=-9)).tolist()):
        if path.arcs[start] >= 0:
            arc, parts = network.arcs[path.arcs[start]], path.parts[start:end].tolist()
            middle = start + parts.count(1), end - parts.count(2)
            placed.append(Placed(numbers[arc.word], arc.syllable, start, *middle, end))
    return placed
