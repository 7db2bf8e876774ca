"""Where marks fall inside the test sets' sentences, whatever the mark."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from asrhmm.evaluation.cer import normalise
from asrhmm.training.text.scoring import Matches
from benchmarks.page import Row
from benchmarks.speech import ALL_MODELS, WILD, Clip, clips, transcribe


def punctuation(data: Path) -> Iterator[Row]:
    yield "Model", "Set", "Precision", "Recall", "F1", "Marks"
    for model in ALL_MODELS:
        for name in ("test-cv", WILD):
            some = punctuated_clips(data, name)
            heard = (transcript.text for transcript in transcribe(model, some))
            found = mark_matches(zip((clip.text for clip in some), heard, strict=True))
            shares = found.precision, found.recall, found.f1
            yield model, name, *(f"{share:.1f}" for share in shares), found.expected


def punctuated_clips(data: Path, name: str) -> list[Clip]:
    """Many of the wild sets' references were written with no marks, so those are left out."""
    return [c for c in clips(data, name) if "wild" not in name or _inner_marks(c.text)[1]]


def mark_matches(pairs: Iterable[tuple[str, str]]) -> Matches:
    """For pairs of a reference and a transcript."""
    matches = Matches()
    for reference, heard in pairs:
        (text, marks), (guess, guessed) = _inner_marks(reference), _inner_marks(heard)
        places = _places(text, guess)
        matches.right += len(marks & {places[place] for place in guessed})
        matches.expected += len(marks)
        matches.proposed += len(guessed)
    return matches


def marked_gaps(reference: str, words: Sequence[str]) -> list[bool]:
    """Whether `reference` has a mark where each of the recognised `words` ends."""
    (text, marks), spellings = _inner_marks(reference), list(map(normalise, words))
    places = _places(text, "".join(spellings))
    return [places.get(end) in marks for end in accumulate(map(len, spellings))]


def _inner_marks(text: str) -> tuple[str, set[int]]:
    clauses = [
        clause for part in re.split("[，。？、！；：,]", text) if (clause := normalise(part))
    ]
    return "".join(clauses), set(accumulate(map(len, clauses[:-1])))


def _places(text: str, guess: str) -> dict[int, int]:
    """For each gap of `guess`, the gap of `text` that it aligns with."""
    return {
        edit.dest_start + n: min(edit.src_start + n, edit.src_end)
        for edit in Levenshtein.opcodes(text, guess)
        for n in range(1, edit.dest_end - edit.dest_start + 1)
    }
