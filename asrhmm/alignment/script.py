"""A written text as it would be read aloud, word by word."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from asrhmm.alignment.figures import FIGURE, SIGNS, spoken_forms
from asrhmm.alignment.lexicon import Lexicon, Syllable, Unit, followed_by, foreign, given
from asrhmm.errors import InputError
from asrhmm.recognize.model import Model
from asrhmm.text.analyzer import TextAnalyzer
from asrhmm.text.normalize.spoken import HAN
from asrhmm.text.user_words import Words, read_user_words

MAX_CHARACTERS = 500_000  # some forty hours of speech

# Full-width forms, but for the comma, which never parts thousands.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) != "，"}
_UNIT = re.compile(
    rf"""(?P<figure>{FIGURE})
    | (?: (?P<han>[{HAN}]) | (?P<foreign>[^\W0-9_{HAN}]+ (?:['’][a-z]+)?) )
      (?P<after>[+=&@×÷]{{1,2}})?""",
    re.VERBOSE,
)
_TIME_STAMP = r"[0-9]{1,2}(?::[0-9]{2}){1,2}"
# What a transcript may hold beside its speech.
_ASIDE = re.compile(
    rf"""\([^()\n]{{1,60}}\) | \[[^\[\]\n]{{1,60}}\] | 【[^【】\n]{{1,60}}】 | <[^<>\n]{{1,30}}>
    | (?:^|(?<=[。?!\]]))[ \t\u3000-]*
      (?: [^\s，。?!:]{{0,12}}\ *{_TIME_STAMP}(?=\s|$)                  # 王芳 00:12
        | [^\s，。?!:(]{{1,10}}(?:\ \w{{1,10}})?\ ?(?:\([^()\n]{{1,20}}\))?
          (?::(?![0-9])|(?<![0-9]):)                                    # 王芳：
        | [0-9]{{1,3}}[.、)](?![0-9]) | [①-⑳] )                         # a list's number
    """,
    re.VERBOSE | re.MULTILINE,
)
_PINYIN = re.compile("[a-z]+[1-5]")


class ScriptWord(NamedTuple):
    """The word text[start:end] of a script."""

    start: int
    end: int
    units: tuple[Unit, ...]
    is_aside: bool = False  # a speaker's name or a note, which need not be spoken

    @property
    def syllables(self) -> list[Syllable]:
        """Those of its usual pronunciation."""
        return [slot[0] for unit in self.units for slot in unit[0].slots]


class Script(NamedTuple):
    """A text and its words. What lies between the words has no pronunciation."""

    text: str
    words: list[ScriptWord]


def read_aloud(
    model: Model, text: str, words: Words | None = None, asides: Sequence[range] = ()
) -> Script:
    """Cut `text` into words, each with the ways to say it.

    `words` is a user's word list, whose pronunciations are obeyed. `asides` are further ranges of
    the text that need not be spoken.

    >>> script = read_aloud(Model.load("hybrid"), "3:30见")
    >>> "".join(syllable.text for syllable in script.words[0].syllables)
    '三点三十分'
    """
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the text has more than {MAX_CHARACTERS:,} characters; align it in parts")
    narrow = text.translate(_NARROW)
    is_aside = bytearray(len(text))
    for span in [*(range(*match.span()) for match in _ASIDE.finditer(narrow)), *asides]:
        is_aside[span.start : span.stop] = b"\1" * len(span)
    analyzer = model.analyzer if words is None else TextAnalyzer(model.folder, words)
    is_edge = bytearray(len(text) + 1)
    for edge in accumulate(map(len, analyzer.segment(text))):
        is_edge[edge] = 1

    found: list[ScriptWord] = []
    is_joined = False
    for match, unit in _units(model, text, narrow):
        start, end = match.span()
        last = found[-1] if found else None
        if last and (is_joined or not any(is_edge[last.end : start + 1])):
            found[-1] = last._replace(end=end, units=(*last.units, unit))
        else:
            found.append(ScriptWord(start, end, (unit,), bool(is_aside[start])))
        is_joined = bool(match["sign"]) and len(found[-1].units) < 8  # 1+2=3 is one word
    if not found:
        raise InputError(f"the text has nothing that can be spoken: {text[:40]!r}")

    own = {entry.text: entry.pronunciation for entry in read_user_words(words or ())}
    for index, word in enumerate(found if any(own.values()) else ()):
        if pinyin := own.get(written := text[word.start : word.end]):
            found[index] = word._replace(units=(given(written, pinyin),))
    return Script(text, found)


def _units(model: Model, text: str, narrow: str) -> Iterator[tuple[re.Match[str], Unit]]:
    lexicon, pinyin = Lexicon(model), _pinyin(model, text)
    for match in _UNIT.finditer(narrow):
        start, end = match.span()
        if match["figure"]:
            unit = lexicon.figure(spoken_forms(match))
        elif match["han"]:
            # A figure's first tone is not known here.
            is_third = pinyin[end][-1:] == "3" or narrow[end : end + 1].isdigit()
            unit = lexicon.character(match["han"], pinyin[start], is_third)
        else:
            unit = foreign(match["foreign"])
        for sign in match["after"] or "":
            unit = followed_by(unit, lexicon.figure(tuple(filter(None, SIGNS[sign]))))
        yield match, unit


def _pinyin(model: Model, text: str) -> list[str]:
    """The syllable of each character in its context, or "", and one more for the text's end."""
    found: list[str] = []
    for item in model.analyzer.pinyin(text, "numbers"):
        is_read = _PINYIN.fullmatch(item) and not text.startswith(item, len(found))
        found += [item] if is_read else [""] * len(item)
    return [*found, ""]
