"""Spell out a tagged corpus's figures, write them again, and see what else the grammar touches.

Words in characters that get rewritten are counted apart where the corpus tags them as numerals or
times, which is a matter of style, and where it does not, which is corruption.
"""

import re
import time
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum
from pathlib import Path

from asrhmm.text.normalize.spoken import spell_numerals
from asrhmm.text.numerals import write_numerals
from asrhmm.training.text.corpus import read_corpus
from benchmarks.page import Row

NUMERAL = re.compile("[零一二两三四五六七八九十百千万亿]")


class Outcome(Enum):
    RESTORED = "In figures", "restored exactly"
    LEFT = "", "left as spoken (small counts, for the most part)"
    CHANGED = "", "written as something else"
    KEPT = "In characters, holding a numeral", "kept"
    RESTYLED = "", "a number or date, put into figures"
    CORRUPTED = "", "any other word, corrupted"


def numerals(data: Path) -> Iterator[Row]:
    outcomes, seconds, total = Counter[Outcome](), 0.0, 0
    for sentence in read_corpus(next(data.glob("text/tagged/pd1998-dev.*"))):  # to load the rules
        write_numerals([spell_numerals(word) for word in sentence.words])
    for sentence in read_corpus(next(data.glob("text/tagged/pd1998-test.*"))):
        printed = [_narrow(word) for word in sentence.words]
        spoken = [spell_numerals(word) for word in printed]
        seconds -= time.process_time()
        result = write_numerals(spoken)
        seconds += time.process_time()
        total, end = total + len(spoken), 0
        for written, count in result:
            span = slice(end, end := end + count)
            before, said = "".join(printed[span]), "".join(spoken[span])
            if NUMERAL.search(said):
                outcomes[_judge(before, said, written, sentence.tags[span])] += 1
    yield "Words", "Outcome", "Count"
    for outcome in Outcome:
        yield *outcome.value, outcomes[outcome]
    yield "All", "handled per CPU second", f"{total / seconds / 1e6:.2f} million"


def _narrow(word: str) -> str:
    """The corpus has full-width figures, and a raised dot for the decimal point."""
    return re.sub(r"(?<=\d)·", ".", unicodedata.normalize("NFKC", word))


def _judge(printed: str, spoken: str, written: str, tags: Sequence[str]) -> Outcome:
    if re.search(r"\d", printed):
        return {spoken: Outcome.LEFT, printed: Outcome.RESTORED}.get(written, Outcome.CHANGED)
    if written == printed:
        return Outcome.KEPT
    return Outcome.RESTYLED if {"m", "t"} & set(tags) else Outcome.CORRUPTED
