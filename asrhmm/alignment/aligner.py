"""Aligning a text of any length to its recording: from frames and syllables to times and words."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np
from scipy.special import expit

from asrhmm.alignment.disagreements import differences
from asrhmm.alignment.forced import Forced, Placed, force
from asrhmm.alignment.pronunciation import PASS_MARK
from asrhmm.alignment.recording import Recording, record
from asrhmm.alignment.results import (
    AlignedSentence,
    AlignedTranscript,
    AlignedWord,
    Alignment,
    Character,
    Disagreement,
)
from asrhmm.alignment.script import Script, read_aloud
from asrhmm.alignment.subtitles import Subtitles, read_subtitles
from asrhmm.phonetics.phones import split_syllable
from asrhmm.recognize.model import Model
from asrhmm.recognize.recognizer import Audio, Recognizer
from asrhmm.recognize.results import Word
from asrhmm.text.user_words import Words

_LEAST_CONFIDENCE = 0.001  # of a word that has a time, since 0 means that it was not spoken
_FOREIGN_EXCESS, _FOREIGN_SOFTNESS = 10.0, 2.5  # nats a syllable at which confidence is a half
_OPENERS = re.compile(r"[“‘「『（(《〈【\[]{1,8}$")
_SENTENCE_END = re.compile(r"(?:[。？！?!]|\.(?=\s))[。？！?!…”’」』）)\"'\s]*")
_NOTE = re.compile(r"（[^（）]*）|\([^()]*\)|\[[^\[\]]*\]|【[^【】]*】")


def align(
    recognizer: Recognizer,
    audio: Audio,
    text: str,
    sample_rate: int | None = None,
    *,
    words: Words | None = None,
    progress: Callable[[float], object] = lambda seconds: None,
) -> Alignment:
    """Find when each word of a text is said, how well, and where text and audio disagree.

    Args:
        recognizer: Its model hears the audio.
        audio: A file, or mono samples at `sample_rate`.
        text: Plain text, or the contents of an SRT, WebVTT, ASS or LRC file.
        sample_rate: In Hz, for samples.
        words: Names and terms, perhaps with their pinyin: a file, or its lines.
        progress: Is called with the seconds of audio heard so far.

    >>> alignment = asrhmm.align(asrhmm.Recognizer(), "audio_samples/hello.wav", "你好，世界！")
    >>> [word.text for word in alignment.transcript.words]
    ['你好', '世界']
    """
    if words is not None and not isinstance(words, str | os.PathLike):
        words = list(words)  # it is read more than once
    subtitles = read_subtitles(text)
    if subtitles:
        script = read_aloud(recognizer.model, subtitles.text, words, subtitles.translations)
    else:
        script = read_aloud(recognizer.model, text, words)
    recording = record(recognizer, audio, sample_rate, words, progress)
    return align_script(recognizer.model, recording, script, subtitles)


def align_script(
    model: Model, recording: Recording, script: Script, subtitles: Subtitles | None = None
) -> Alignment:
    """As `align`, for a recording that has been heard. `script` is the text of any `subtitles`."""
    forced, heard = force(model, recording, script), recording.heard
    clock = _Clock(model, heard.duration)
    characters = _characters(forced, script, clock)
    sentences = dict(_sentences(script, characters, subtitles))
    if subtitles:
        spoken = [_spoken_span(sentences.get(n)) for n in range(len(subtitles.cues))]
        subtitles = subtitles.retimed(spoken, heard.duration)
    disagreements = (
        Disagreement(clock.start(start), clock.end(end) if said else clock.start(start), text, said)
        for start, end, text, said in differences(
            forced, script, model.tuning.search.grammar_tolerance
        )
    )
    return Alignment(
        AlignedTranscript(tuple(sentences.values()), heard.duration, heard.warning, heard.notices),
        tuple(character for own in characters.values() for character in own),
        () if model.acoustic.topology.blank_inside_syllables else tuple(_phones(forced, clock)),
        tuple(disagreements),
        subtitles,
    )


class _Clock:
    """Frames as seconds. An encoder marks one instant of each phone, within its real extent."""

    def __init__(self, model: Model, duration: float) -> None:
        facts, self.duration = model.tuning.transform, duration
        self._frame, self._lead = facts.frame_seconds, facts.lead
        self._tail = facts.tail if model.acoustic.topology.blank_inside_syllables else -facts.lead

    def start(self, frame: int) -> float:
        return self._within_audio(frame * self._frame - self._lead)

    def end(self, frame: int) -> float:
        return self._within_audio(frame * self._frame + self._tail)

    def _within_audio(self, seconds: float) -> float:
        return min(max(round(float(seconds), 3), 0.0), self.duration)


def _characters(forced: Forced, script: Script, clock: _Clock) -> dict[int, list[Character]]:
    """Those of each word, by its number and in order. An aside that was not spoken has none."""
    groups: list[list[Placed]] = []
    for each in forced.placed:
        if each.syllable.text:
            groups.append([])
        groups[-1].append(each)
    # At the very start of a recording, the lead can put several starts at zero.
    starts = [clock.start(group[0].start) for group in groups]
    for index in range(1, len(starts)):
        starts[index] = min(max(starts[index], round(starts[index - 1] + 0.02, 3)), clock.duration)
    spoken = defaultdict(list)
    for group, (start, limit) in zip(groups, pairwise([*starts, clock.duration]), strict=True):
        end = min(max(clock.end(group[-1].end), start), limit)
        spoken[group[0].word].append(_character(group, start, end, forced.excess))

    found: dict[int, list[Character]] = {}
    for before, after in pairwise([-1, *spoken, len(script.words)]):
        numbers = [n for n in range(before + 1, after) if not script.words[n].is_aside]
        missing = [(n, s.text) for n in numbers for s in script.words[n].syllables if s.text]
        if missing:
            until = spoken[after][0].start if after in spoken else None
            start = spoken[before][-1].end if before in spoken else until or 0.0
            edges = np.linspace(start, start if until is None else until, len(missing) + 1).round(3)
            for (number, text), span in zip(missing, pairwise(edges.tolist()), strict=True):
                found.setdefault(number, []).append(Character(text, *span, 0.0))
        if after in spoken:
            found[after] = spoken[after]
    return found


def _character(group: list[Placed], start: float, end: float, excess: np.ndarray) -> Character:
    syllable, grade = group[0].syllable, group[0].grade
    if grade is None:
        cost = excess[group[0].start : group[-1].end].sum() / len(group)
        confidence = float(expit((_FOREIGN_EXCESS - cost) / _FOREIGN_SOFTNESS))
        return Character(syllable.text, start, end, max(confidence, _LEAST_CONFIDENCE))
    score = max(grade.score, _LEAST_CONFIDENCE)
    return Character(
        *(syllable.text, start, end, score),
        score=score,
        pinyin=syllable.pinyin.partition(" ")[0],
        heard=grade.heard,
        flagged=score < PASS_MARK,
    )


def _phones(forced: Forced, clock: _Clock) -> Iterator[Word]:
    for each in forced.placed:
        if not each.syllable.is_foreign:
            initial, final = split_syllable(each.syllable.pinyin.partition(" ")[0])
            yield Word(initial, clock.start(each.start), clock.end(each.initial_end))
            yield Word(final, clock.start(each.final_start), clock.end(each.end))


def _sentences(
    script: Script, characters: dict[int, list[Character]], subtitles: Subtitles | None
) -> Iterator[tuple[int, AlignedSentence]]:
    """Each with its number, which for subtitles is its cue's."""
    text, written = script.text, [script.words[number] for number in characters]
    cue_starts = np.array([span.start for span in subtitles.ranges] if subtitles else [0])
    cues = (np.searchsorted(cue_starts, [word.start for word in written], "right") - 1).tolist()
    edges, numbers = [0], [cues[0]]  # where each word's share of the text begins, and its sentence
    for (before, after), cue in zip(pairwise(written), cues[1:], strict=True):
        gap = text[before.end : after.start]
        if subtitles:
            edge = int(cue_starts[cue]) - before.end if cue > numbers[-1] else None
        else:
            edge = _sentence_end(gap)
        numbers.append(cue if subtitles else numbers[-1] + (edge is not None))
        edges.append(before.end + (_opening(gap) if edge is None else edge))

    words = []
    for word, own, (first, last) in zip(
        written, characters.values(), pairwise([*edges, len(text)]), strict=True
    ):
        opening = first + _opening(text[first : word.start])
        confidence = sum(character.confidence for character in own) / len(own)
        words.append(
            AlignedWord(
                *(text[opening : word.end], own[0].start, own[-1].end, confidence),
                mark=text[word.end : last],
                before=text[first:opening],
            )
        )
    for number, group in groupby(zip(numbers, words, strict=True), lambda pair: pair[0]):
        members = tuple(word for _, word in group)
        timed: Sequence[Word] = [word for word in members if word.confidence] or members
        yield number, AlignedSentence(members, True, timed[0].start, timed[-1].end)


def _sentence_end(gap: str) -> int | None:
    """Where a sentence ends between two words. A note after its last mark still belongs to it."""
    if "\n" in gap:
        return gap.rindex("\n") + 1
    masked = _NOTE.sub(lambda note: " " * len(note[0]), gap)
    return match.end() if (match := _SENTENCE_END.search(masked)) else None


def _opening(gap: str) -> int:
    """Where the quotes and brackets begin that open the word after `gap`."""
    match = _OPENERS.search(gap, max(len(gap) - 8, 0))
    return match.start() if match else len(gap)


def _spoken_span(sentence: AlignedSentence | None) -> tuple[float, float] | None:
    return (sentence.start, sentence.end) if sentence and sentence.confidence else None
