"""A written text as it would be read aloud, word by word."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from asrhmm.alignment.figures import FIGURE, MEASURES, SUFFIXES, SYMBOLS, spoken_forms
from asrhmm.alignment.lexicon import ScriptLexicon, Syllable, Unit, followed_by, foreign, given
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
    | (?: (?P<measure_word>(?<=[0-9])[{"".join(MEASURES)}]) | (?P<han>[{HAN}])
        | (?P<symbol>[{"".join(SYMBOLS)}](?![α-ω]))
        | (?P<foreign>[^\W0-9_{HAN}] [^\W0-9_²³{HAN}]* (?:['’][a-z]+)?) )
      (?P<after>[+=&@×÷]{{1,2}} | (?<=[元块次个人里米])/)?""",
    re.VERBOSE,
)
TIME_STAMP = r"[0-9]{1,2}(?::[0-9]{2}){1,2}"
# What a transcript may hold beside its speech.
_ASIDE = re.compile(
    rf"""\([^()\n]{{1,60}}\) | \[[^\[\]\n]{{1,60}}\] | 【[^【】\n]{{1,60}}】 | <[^<>\n]{{1,30}}>
    | (?:^|(?<=[。?!\]]))[ \t\u3000-]*
      (?: [^\s，。?!:]{{0,12}}\ *{TIME_STAMP}(?=\s|$)                  # 王芳 00:12
        | [^\s，。?!:(]{{1,10}}(?:\ \w{{1,10}})?\ ?(?:\([^()\n]{{1,20}}\))?
          (?::(?![0-9])|(?<![0-9]):)                                    # 王芳：
        | [0-9]{{1,3}}[.、)](?![0-9]) | [①-⑳] )                         # a list's number
    """,
    re.VERBOSE | re.MULTILINE,
)
_STOP = re.compile("[。?!\n]")
_PINYIN = re.compile("[a-z]+[1-5]")


class ScriptWord(NamedTuple):
    """The word text[start:end] of a script."""

    start: int
    end: int
    units: tuple[Unit, ...]
    is_aside: bool = False  # a speaker's name or a note, which need not be spoken
    cohesion: tuple[float, float] = (0.0, 0.0)  # with the words before and after; 1 in a clause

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
            found.append(ScriptWord(start, end, (unit,)))
        is_joined = bool(match["sign"]) and len(found[-1].units) < 8  # 1+2=3 is one word
    if not found:
        raise InputError(f"the text has nothing that can be spoken: {text[:40]!r}")

    if all(is_aside[word.start] for word in found):  # then there is nothing else to say
        is_aside = bytearray(len(text))
    own = {entry.text: entry.pronunciation for entry in read_user_words(words or ())}
    gaps = [0.0, *(_cohesion(narrow[a.end : b.start]) for a, b in pairwise(found)), 0.0]
    for index, (start, end, units, *_) in enumerate(found):
        if pinyin := own.get(text[start:end]):
            units = (given(text[start:end], pinyin),)
        cohesion = gaps[index], gaps[index + 1]
        found[index] = ScriptWord(start, end, units, bool(is_aside[start]), cohesion)
    return Script(text, found)


def _cohesion(gap: str) -> float:
    """How unlikely a reader is to start or stop between two words with this between them."""
    return 1.0 if not gap else 0.0 if _STOP.search(gap) else 0.4


def _units(model: Model, text: str, narrow: str) -> Iterator[tuple[re.Match[str], Unit]]:
    lexicon, pinyin = ScriptLexicon(model), _pinyin(model, text)
    for match in _UNIT.finditer(narrow):
        start, end = match.span()
        if match["figure"]:
            unit = lexicon.figure(spoken_forms(match))
        elif sign := match["measure_word"] or match["symbol"]:
            unit = lexicon.figure(tuple((MEASURES | SYMBOLS)[sign]))
        elif match["han"]:
            # A figure's first tone is not known here.
            is_third = pinyin[end][-1:] == "3" or narrow[end : end + 1].isdigit()
            unit = lexicon.character(match["han"], pinyin[start], is_third)
        else:
            unit = foreign(match["foreign"])
        for sign in match["after"] or "":
            unit = followed_by(unit, lexicon.figure(tuple(filter(None, SUFFIXES[sign]))))
        yield match, unit


def _pinyin(model: Model, text: str) -> list[str]:
    """The syllable of each character in its context, or "", and one more for the text's end."""
    found: list[str] = []
    for item in model.analyzer.pinyin(text, "numbers"):
        is_read = _PINYIN.fullmatch(item) and not text.startswith(item, len(found))
        found += [item] if is_read else [""] * len(item)
    return [*found, ""]
