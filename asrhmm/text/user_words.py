"""A user's own words: one a line, optionally followed by a frequency, a tag and a reading.

    云计算 5 n
    李铭 nr li3 ming2
    iPhone ài fèng

jieba's user dictionaries are of this form. As there, a frequency of 0 means "not a word".
"""

import math
import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from asrhmm.errors import InputError
from asrhmm.text import syllables
from asrhmm.textfiles import read_lines

MAX_WORD_LENGTH = 200

Words = str | os.PathLike[str] | Iterable[str]  # a file, or its lines

_LONGEST_TAG = 4
_FREQUENCY = re.compile(r"\d{1,18}(\.\d+)?", re.ASCII)
_TAG = re.compile(r"[a-z]+|[A-Z]g|PER|LOC|ORG|TIME")


class UserWord(NamedTuple):
    text: str
    frequency: int | None = None
    tag: str | None = None
    reading: tuple[str, ...] = ()  # numbered syllables


def read_user_words(words: Words, encoding: str | None = None) -> list[UserWord]:
    """The entries of a file or of of its lines, in order. Blank lines and "# ..." are skipped."""
    if isinstance(words, str | os.PathLike):
        name, lines = str(words), read_lines(words, encoding)
    else:
        name, lines = "words", list(words)
    entries = []
    for number, line in enumerate(lines, 1):
        fields = line.split()
        try:
            if fields and fields[0] != "#":
                entries.append(_parse(fields))
        except InputError as error:
            raise InputError(f"{name}:{number}: {error}") from None
    return entries


def _parse(fields: list[str]) -> UserWord:
    """A word may hold spaces (Edu Trust认证), so it runs up to the first field of another kind."""
    if len(fields) > MAX_WORD_LENGTH:
        raise InputError(f"{len(fields)} fields; give one word a line")
    word, *rest = fields
    while rest and not _starts_details(word, rest):
        word += " " + rest.pop(0)
    if len(word) > MAX_WORD_LENGTH:
        raise InputError(f"a word of more than {MAX_WORD_LENGTH} characters; give one word a line")
    frequency = tag = None
    if rest and _FREQUENCY.fullmatch(rest[0]):
        frequency = math.ceil(float(rest.pop(0)))
    if rest and _TAG.fullmatch(rest[0]):
        tag = rest.pop(0)
    if rest and frequency is None and _FREQUENCY.fullmatch(rest[0]):  # other tools' order
        frequency = math.ceil(float(rest.pop(0)))
    if rest and not _is_reading(rest):
        raise InputError(
            f"{' '.join(fields[1:])!r} is not a frequency, a tag and a reading with tones,"
            " as in '李铭 10 nr li3 ming2'"
        )
    return UserWord(word, frequency, tag, syllables.parse_reading(" ".join(rest)))


def _starts_details(word: str, rest: list[str]) -> bool:
    """After a Latin word, a long lower-case field is more of the word: machine learning."""
    is_tag = _TAG.fullmatch(rest[0]) and not (word.isascii() and len(rest[0]) > _LONGEST_TAG)
    return bool(_FREQUENCY.fullmatch(rest[0]) or is_tag or _is_reading(rest))


def _is_reading(fields: list[str]) -> bool:
    return any(not syllable.isalpha() for syllable in syllables.parse(" ".join(fields)) or ())
