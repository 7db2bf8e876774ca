"""A path through a grammar, read back as words and slots.

A label is a spoken character's code point, or from FIRST_MARKER up an index into the grammar's
markers. These make no sound, and each is one of:

    WORD_END + the word as the grammar writes it, where that is not as it was spoken
    TAG_START
    TAG_END + the tag
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from asrhmm.phonetics.syllabary import spelling_of
from asrhmm.text.normalize.numeral_words import NUMERALS
from asrhmm.text.numerals import write_numerals

FIRST_MARKER = 0x110000
WORD_END, TAG_START, TAG_END = " ", "{", "}"

# Running text keeps these in characters, but a program that reads a slot wants the number.
_LONE_NUMBERS = {name: str(n) for n, name in enumerate("零一二三四五六七八九十")} | {"两": "2"}


@dataclass(frozen=True)
class Match:
    words: list[tuple[str, int]]  # each word, and how many spoken characters it covers
    slots: dict[str, str]


def interpret(labels: Iterable[int], markers: Sequence[str], *, verbatim: bool = False) -> Match:
    """The words and slots of a path, or of its beginning. With `verbatim` they stay as spoken."""
    words: list[tuple[str, int]] = []
    values: dict[str, list[str]] = {}
    spoken, tag_starts = "", []
    for label in labels:
        if label < FIRST_MARKER:
            spoken += chr(label)
            continue
        marker = markers[label - FIRST_MARKER]
        kind, text = marker[0], marker[1:]
        if kind == WORD_END:
            as_written = not verbatim or any(map(spelling_of, spoken))  # English has no other form
            words.append((text if text and as_written else spoken, len(spoken)))
            spoken = ""
        elif kind == TAG_START:
            tag_starts.append(len(words))
        else:
            name, assigned, value = (part.strip() for part in text.partition("="))
            span = [word for word, _ in words[tag_starts.pop() :]]
            if assigned or span:
                values.setdefault(name, []).append(value if assigned else _text(span, verbatim))
    if spoken and not any(map(spelling_of, spoken)):
        words.append((spoken, len(spoken)))
    return Match(words, {name: ",".join(found) for name, found in values.items()})


def _text(words: list[str], verbatim: bool) -> str:
    if verbatim:
        return "".join(words)
    is_number = set("".join(words)) <= set(NUMERALS + "负点")
    text = "".join(word for word, _ in write_numerals(words, is_number=is_number))
    size = text.removeprefix("负")
    size = _LONE_NUMBERS.get(size, size)
    return "-" * text.startswith("负") + size if size[:1].isdigit() else text
