"""Forced alignment: words placed, passages found, errors reported, and pronunciation scores."""

import random
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrhmm import Alignment, Transcript, Word
from asrhmm.alignment.aligner import align_script
from asrhmm.alignment.pronunciation import PASS_MARK
from asrhmm.alignment.recording import Recording, record
from asrhmm.alignment.results import Character
from asrhmm.alignment.script import read_aloud
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.phonetics.phones import split_syllable
from asrhmm.recognize.model import Model
from asrhmm.recognize.results import result
from asrhmm.textfiles import read_blocks
from benchmarks.page import Row
from benchmarks.speech import MODELS, SETS, WILD, recognizer, utterances_of

Heard = Sequence[tuple[str, Recording]]  # transcripts and their recordings
KINDS = ("tone", "initial", "final")
_UNSPOKEN = 30_000  # characters on each side of a passage
_MARKS = (0.2, 0.35, PASS_MARK, 0.65, 0.8)


class Change(NamedTuple):
    kind: str
    said: str  # the pinyin of the character that was replaced
    character: Character  # its replacement, as graded


def alignment(data: Path) -> Iterator[Row]:
    yield (
        *("Model", "Set", "Words placed", "Reports for 100 words", "Placed in a long text"),
        *("Unspoken words placed", "Added sentences reported", "Missing sentences reported"),
    )
    for name in MODELS:
        for subset in (WILD, SETS[1]) if name == "hybrid" else (WILD,):
            model, some = recognizer(name).model, heard(data, name, subset)
            placed, reports = placement(model, some)
            shares = *in_long_text(model, some, _other_text(data)), *edits_reported(model, some)
            yield (
                name,
                subset,
                f"{placed:.1%}",
                f"{100 * reports:.1f}",
                *(f"{x:.1%}" for x in shares),
            )


def pronunciation(data: Path) -> Iterator[Row]:
    yield "Model", "Set", "False flags", "Changes flagged", *map(str.title, KINDS), "Heard right"
    for name in MODELS:
        for subset in (*SETS, WILD) if name == "hybrid" else SETS[:1]:
            correct, changes = grades(recognizer(name).model, heard(data, name, subset))
            shares = [
                _flagged(correct),
                _flagged(each.character for each in changes),
                *(_flagged(each.character for each in changes if each.kind == k) for k in KINDS),
                np.mean([c.heard == said for _, said, c in changes if c.flagged]),
            ]
            yield name, subset, *(f"{share:.1%}" for share in shares)


def pass_marks(data: Path) -> Iterator[Row]:
    """On dev, where the scores are calibrated: false flags should be 3 to 4% at PASS_MARK."""
    correct, changes = grades(recognizer("hybrid").model, heard(data, "hybrid", "dev"))
    yield "Score below", *_MARKS
    yield "False flags", *(f"{_flagged(correct, mark):.1%}" for mark in _MARKS)
    wrong = [each.character for each in changes]
    yield "Changes flagged", *(f"{_flagged(wrong, mark):.1%}" for mark in _MARKS)


def long_alignment(data: Path) -> Iterator[Row]:
    """The time to align what has been heard: clips in random order, with their texts."""
    yield "Audio", "Characters", "Words placed", "CPU seconds"
    model, some = recognizer("hybrid").model, heard(data, "hybrid", SETS[1])
    aligned(model, *some[0])
    for count in (50, 500):
        texts, recordings = zip(*random.Random(0).choices(some, k=count), strict=True)
        text, (recording, times) = "\n".join(texts), joined(model, recordings)
        start = time.process_time()
        words = aligned(model, text, recording).transcript.words
        spent, placed = time.process_time() - start, np.mean([*map(_is_placed, words)])
        yield f"{times[-1] / 60:.0f} min", len(text), f"{placed:.1%}", f"{spent:.1f}"


@cache
def heard(data: Path, model: str, name: str) -> Heard:
    """About a hundred clips at most, spread over the set."""
    some = utterances_of(data, name)
    some = some[:: max(round(len(some) / 100), 1)]
    recordings = (record(recognizer(model), clip.read(), SAMPLE_RATE) for clip in some)
    return [
        (clip.text, each._replace(features=np.array(each.features)))
        for clip, each in zip(some, recordings, strict=True)
    ]


def aligned(model: Model, text: str, recording: Recording) -> Alignment:
    return align_script(model, recording, read_aloud(model, text))


def placement(model: Model, some: Heard) -> tuple[float, float]:
    """Of correct transcripts' words: the share with a time, and the disagreements for each."""
    found = [aligned(model, *pair) for pair in some]
    words = [word for each in found for word in each.transcript.words]
    reports = sum(len(each.disagreements) for each in found)
    # Counted in the text, since a word that is taken for an unspoken note is not among `words`.
    count = sum(len(read_aloud(model, text).words) for text, _ in some)
    return sum(map(_is_placed, words)) / count, reports / count


def in_long_text(model: Model, some: Heard, other: str, count: int = 10) -> tuple[float, float]:
    """Passages of `count` clips between unspoken texts.

    Returns the share of their words that lie within their own clip, and the unspoken words that
    were placed, for each spoken one.
    """
    right, wrong, total = 0, 0, 0
    before, after = other[:_UNSPOKEN] + "\n", "\n" + other[_UNSPOKEN : 2 * _UNSPOKEN]
    for first in range(0, min(len(some), 6 * count) - count + 1, count):
        texts, recordings = zip(*some[first : first + count], strict=True)
        recording, times = joined(model, recordings)
        edges = np.cumsum([len(before), *(len(text) + 1 for text in texts)])
        place = 0
        for word in aligned(model, before + "\n".join(texts) + after, recording).transcript.words:
            clip = np.searchsorted(edges, place + len(word.before), "right") - 1
            place += len(word.before + word.text + word.mark)
            if 0 <= clip < count:
                total += 1
                right += (
                    _is_placed(word)
                    and times[clip] <= (word.start + word.end) / 2 <= times[clip + 1]
                )
            else:
                wrong += _is_placed(word)
    return right / total, wrong / total


def edits_reported(model: Model, some: Heard) -> tuple[float, float]:
    """For three clips in a row: another's sentence added to the text, and the second left out."""
    added, missing = [], []
    for first in range(0, min(len(some), 60) - 2, 3):
        (a, b, c), recordings = zip(*some[first : first + 3], strict=True)
        recording, times = joined(model, recordings)
        extra = some[(first + len(some) // 2) % len(some)][0]
        found = aligned(model, "\n".join([a, extra, b, c]), recording).disagreements
        added.append(any(len(d.text) - len(d.heard) >= len(extra) / 2 for d in found))
        found = aligned(model, "\n".join([a, c]), recording).disagreements
        missing.append(any(times[1] < (d.start + d.end) / 2 < times[2] for d in found))
    return float(np.mean(added)), float(np.mean(missing))


def grades(model: Model, some: Heard) -> tuple[list[Character], list[Change]]:
    """The graded characters of correct transcripts, and for each clip one change of each kind."""
    chance, correct, changes = random.Random(0), [], []
    for text, recording in some:
        characters = aligned(model, text, recording).characters
        correct += (each for each in characters if each.pinyin)
        for kind in KINDS:
            if change := changed(model, text, characters, kind, chance):
                index, wrong = change
                found = aligned(model, wrong, recording).characters[index]
                changes.append(Change(kind, characters[index].pinyin, found))
    return correct, changes


def changed(
    model: Model, text: str, characters: Sequence[Character], kind: str, chance: random.Random
) -> tuple[int, str] | None:
    """The index of a character, and `text` with it replaced by one that differs in `kind` alone."""
    if any(word.is_aside for word in read_aloud(model, text).words):
        return None
    places = [place for place, character in enumerate(text) if character.isalnum()]
    if [text[place] for place in places] != [each.text for each in characters]:
        return None  # it has figures or English
    for index in chance.sample(range(len(places)), len(places)):
        if pinyin := characters[index].pinyin:
            parts = _parts(pinyin)
            others = [
                character
                for other, character in _unambiguous_characters(model).items()
                if [a != b for a, b in zip(parts, other, strict=True)] == [k == kind for k in KINDS]
            ]
            if others:
                at = places[index]
                return index, text[:at] + chance.choice(others) + text[at + 1 :]
    return None


def joined(model: Model, recordings: Sequence[Recording]) -> tuple[Recording, np.ndarray]:
    """One recording from several, and the times at which they start and the last ends."""
    times = (
        np.cumsum([0, *(len(r.features) for r in recordings)])
        * model.tuning.transform.frame_seconds
    )
    words = tuple(
        Word(word.text, word.start + start, word.end + start)
        for each, start in zip(recordings, times.tolist(), strict=False)
        for word in each.heard.words
    )
    features = np.concatenate([each.features for each in recordings])
    return Recording(features, Transcript((result(words),), float(times[-1]))), times


def _flagged(characters: Iterable[Character], mark: float = PASS_MARK) -> float:
    return float(np.mean([each.score is not None and each.score < mark for each in characters]))


def _is_placed(word: Word) -> bool:
    return word.confidence > 0 and word.end > word.start


def _parts(pinyin: str) -> tuple[str, str, str]:
    initial, final = split_syllable(pinyin)
    return final[-1], initial, final[:-1]


@cache
def _unambiguous_characters(model: Model) -> dict[tuple[str, str, str], str]:
    """For each syllable with a full tone, a character that the model knows to have no other."""
    ways = defaultdict(set)
    symbols, syllables, _ = model.text.pronunciations
    for symbol, syllable in zip(symbols.tolist(), syllables.tolist(), strict=True):
        ways[model.text.split(symbol)[0]].add(syllable)
    only = {character: own.pop() for character, own in sorted(ways.items()) if len(own) == 1}
    return {_parts(s): c for c, s in only.items() if not c.isascii() and s[-1] != "5"}


def _other_text(data: Path) -> str:
    """Talk, which shares more phrases with speech than written prose does."""
    blocks = read_blocks(data / "text/raw/research/meetings.txt.xz")
    return next(text for text in accumulate(blocks) if len(text) >= 2 * _UNSPOKEN)
