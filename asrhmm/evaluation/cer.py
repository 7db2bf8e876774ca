"""Character error rate, with the raw counts behind it.

Both sides are converted to simplified characters (OpenCC), numerals are spelled out (cn2an), and
punctuation and spaces are dropped, so that only what was said is compared. An English word counts
as one character.
"""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple, dataclass

import cn2an
from rapidfuzz.distance import Levenshtein

from asrhmm.recognize.results import Numeral, Transcript
from asrhmm.text.normalize.scripts import to_simplified


@dataclass(frozen=True)
class ErrorCounts:
    """Counts over any number of utterances; add them to pool."""

    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0
    characters: int = 0  # in the references
    utterances: int = 0
    wrong_utterances: int = 0

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def cer(self) -> float:
        """Errors per hundred reference characters."""
        return 100 * self.errors / max(self.characters, 1)

    def __add__(self, other: "ErrorCounts") -> "ErrorCounts":
        return ErrorCounts(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        return (
            f"CER {self.cer:.2f}% ({self.substitutions} sub, {self.deletions} del, "
            f"{self.insertions} ins in {self.characters} characters)"
        )


def normalise(text: str) -> str:
    """The characters of a text that count."""
    return "".join(tokens(text))


def tokens(text: str) -> list[str]:
    """The same, with each English word as one item."""
    text = to_simplified(unicodedata.normalize("NFKC", text))
    if any(map(str.isdigit, text)):
        with warnings.catch_warnings(action="ignore"):  # about numbers too long to read as one
            text = cn2an.transform(text, "an2cn")
    return re.findall(r"[A-Z]+|[^\W_]", text.upper().replace("〇", "零").replace("'", ""))


def comparable(heard: Transcript, reference: str) -> str:
    """The text to score: as it was spoken, unless the reference has figures too.

    3:30 cannot be spelled back into the 三点半 that was heard, and that the reference has.
    """
    if any(map(str.isdecimal, reference)):
        return heard.text
    return "".join((w.spoken if isinstance(w, Numeral) else w.text) + w.mark for w in heard.words)


def count_errors(reference: str, hypothesis: str) -> ErrorCounts:
    said, heard = tokens(reference), tokens(hypothesis)
    edits = Counter(edit.tag for edit in Levenshtein.editops(said, heard))
    return ErrorCounts(
        edits["replace"], edits["delete"], edits["insert"], len(said), 1, int(bool(edits))
    )


def score(references: Iterable[str], hypotheses: Iterable[str]) -> ErrorCounts:
    """Pooled counts over pairs of texts."""
    pairs = zip(references, hypotheses, strict=True)
    return sum((count_errors(*pair) for pair in pairs), ErrorCounts())
