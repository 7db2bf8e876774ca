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

_FREQUENCY = re.compile(r"\d{1,18}(\.\d+)?", re.ASCII)
_TAG = re.compile(r"[a-z_]+|[A-Z]g|PER|LOC|ORG|TIME")


class UserWord(NamedTuple):
    text: str
    frequency: int | None = None
    tag: str | None = None
    reading: tuple[str, ...] = ()  # numbered syllables


def read_user_words(words: Words, encoding: str | None = None) -> list[UserWord]:
    """The entries of a file or of a list of lines, in order. Blank lines and "# ..." are skipped."""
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
    word, *rest = fields
    while rest and not (_FREQUENCY.fullmatch(rest[0]) or _TAG.fullmatch(rest[0]) or _tones(rest)):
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
    reading = _tones(rest)
    if rest and not reading:
        raise InputError(
            f"{' '.join(fields[1:])!r} is not a frequency, a tag and a reading with tones,"
            " as in '李铭 10 nr li3 ming2'"
        )
    return UserWord(word, frequency, tag, reading)


def _tones(fields: list[str]) -> tuple[str, ...]:
    """The fields as a reading, if they are pinyin with a tone; syllables without one are neutral."""
    reading = syllables.parse(" ".join(fields)) if fields else None
    if not reading or all(syllable.isalpha() for syllable in reading):
        return ()
    return tuple(syllable + "5" * syllable.isalpha() for syllable in reading)
