"""A user's own words: one a line, optionally followed by a frequency, a tag and a pronunciation.

    云计算 5 n
    李铭 nr li3 ming2
    iPhone ài fèng

jieba's user dictionaries are of this form. As there, a frequency of 0 means "not a word".
A spreadsheet's rows are read too, with the same fields in cells, perhaps under a header.
"""

import math
import os
import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from asrhmm.errors import InputError
from asrhmm.phonetics.pinyin import parse_pinyin, parse_pronunciation
from asrhmm.text.normalize.spoken import HAN
from asrhmm.textfiles import SEPARATOR_ROW, read_lines

MAX_WORD_LENGTH = 200

Words = str | os.PathLike[str] | Iterable[str]  # a file, or its lines

_LONGEST_TAG = 4
_FREQUENCY = re.compile(r"\d{1,18}(\.\d+)?")
_TAG = re.compile(r"[a-z]+|[A-Z]g|PER|LOC|ORG|TIME")
_INVISIBLE = re.compile("[\0\u200b\ufeff]")  # pasted in with a word, they keep it from matching
_MISREAD = re.compile("[\xa1-\u05ff]+")  # a word or two of GBK can be valid UTF-8: 学习 is ѧϰ
_NO_ENTRY = re.compile(rf"#\s|#?$|```|[,;]{{2,}}$|{SEPARATOR_ROW}")
_HEADER = re.compile(
    r"(?i)(?:words?|terms?|text|names?|(?:hot|key)words?|词[语条汇]?|单词|热词|关键词|术语|名称|姓名)"
    r"(?: (?:freq(?:uency)?|count|weight|tag|pos|reading|pinyin|词频|频率|权重|词性|拼音|读音))+"
)
_TITLE = re.compile(r"(?i).+(?:词[表库典]|列表|[名清]单| list| words)")
_ROW = re.compile(
    r'(?:"(?P<quoted>[^"\s][^"]*)"|(?!\d+,\d{3})(?P<bare>[^\t,;，]++))(?P<others>[\t,;，].*|(?<="))'
)
_CELL_SIGNS = re.compile('[,;，"]')
# jieba reads a line from its end, so a word may end in what looks like a frequency or a tag.
_COUNTED_NAME = re.compile(r"([^\t,;]+ \d+(?= \d)|[^\t,;]+(?= \d+ [a-z])) (\d+(?: [a-z]+)?)")
# Without a frequency or a tag, these are more likely mistakes than words.
_SLIPS = {
    "give one word a line": re.compile(
        rf"[{HAN}] [{HAN}]|[^\d],.|.,[^\d]|.[;，；、|｜].|^(?:\d+[.)）](?!\d)|[-*•] )."
    ),
    "start a heading with '# '": re.compile(r".[:：]$|^[\[【].+[\]】]$"),
    "give a file's name alone, not in a list": re.compile(r"(?i).\.(?:txt|csv|tsv|dict)$"),
}


class UserWord(NamedTuple):
    """One entry of a word list. What its line leaves out is None or empty."""

    text: str
    frequency: int | None = None
    tag: str | None = None
    pronunciation: tuple[str, ...] = ()  # numbered syllables


def read_user_words(words: Words, encoding: str | None = None) -> list[UserWord]:
    """The entries of a word list, in order.

    Blank lines, "# ...", and a table's header with any title above it are skipped.

    Args:
        words: A file, or its lines.
        encoding: The file's, if it is not UTF-8, UTF-16 or GBK.

    >>> read_user_words(["李铭 nr li3 ming2"])
    [UserWord(text='李铭', frequency=None, tag='nr', pronunciation=('li3', 'ming2'))]
    """
    if isinstance(words, str | os.PathLike):
        name, lines = str(words), read_lines(words, encoding)
    else:
        name, lines = "words", list(map(str, words))
    lines = [_INVISIBLE.sub("", line).strip() for line in lines]
    first = _after_header(lines)
    numbered = {}
    for number, line in enumerate(lines[first:], first + 1):
        try:
            if not _NO_ENTRY.match(line):
                numbered[number] = _parse(line)
        except InputError as error:
            raise InputError(f"{name}:{number}: {error}") from None
    entries = list(numbered.values())
    if not first and _has_title(numbered):
        raise InputError(
            f"{name}:{min(numbered)}: {entries[0].text[:20]!r} looks like a title;"
            " start it with '# ', or give it a frequency if it is a word"
        )
    if isinstance(words, str | os.PathLike) and _MISREAD.fullmatch(
        "".join(e.text for e in entries)
    ):
        raise InputError(
            f"{name}: reads as {entries[0].text!r}; so short a file must be saved as UTF-8, not GBK"
        )
    return entries


def _after_header(lines: list[str]) -> int:
    """The index of the line below a row such as "词语,词频", which may be under a title; or 0."""
    rows = (pair for pair in enumerate(lines, 1) if not _NO_ENTRY.match(pair[1]))
    for number, line in islice(rows, 2):
        fields = _CELL_SIGNS.sub(" ", line).split()
        is_phrase = line.isascii() and line == " ".join(fields)  # such as "word count"
        if _HEADER.fullmatch(" ".join(fields)) and not is_phrase:
            return number
        if fields[1:] and _FREQUENCY.fullmatch(fields[1]):
            break
    return 0


def _has_title(numbered: dict[int, UserWord]) -> bool:
    """Whether the first entry is set apart, and reads as a title or alone has no details."""
    if len(numbered) < 2:
        return False
    (number, first), *rest = numbered.items()
    if number + 1 in numbered or first != UserWord(first.text):
        return False
    is_table = len(rest) > 1 and all(entry != UserWord(entry.text) for _, entry in rest)
    return is_table or bool(_TITLE.fullmatch(first.text))


def _parse(line: str) -> UserWord:
    """A word may hold spaces (Edu Trust认证), so it runs up to the first field of another kind."""
    first_cell, later_cells = _split_row(line)
    word, *rest = first_cell.split()
    if len(rest) >= MAX_WORD_LENGTH:
        raise InputError(f"{len(rest) + 1} fields; give one word a line")
    if rest and word.isascii() and (counted := _COUNTED_NAME.fullmatch(line)):
        word, rest = counted[1], counted[2].split()
    while rest and not _starts_details(word, rest):
        word += " " + rest.pop(0)
    if len(word) > MAX_WORD_LENGTH:
        raise InputError(f"a word of more than {MAX_WORD_LENGTH} characters; give one word a line")
    details = rest + later_cells.split()
    for remedy, slip in _SLIPS.items():
        if not details and slip.search(word):
            raise InputError(f"{word[:20]!r}: {remedy}, or add a frequency if this is one word")
    return _entry(word, details)


def _split_row(line: str) -> tuple[str, str]:
    """A spreadsheet's first cell and the others. In 1,000元 the comma belongs to the word."""
    if match := _ROW.fullmatch(line):
        first, others = match["quoted"] or match["bare"], _CELL_SIGNS.sub(" ", match["others"])
        fields = others.split()
        if match["others"][:1] == "\t" or not fields or _starts_details(first, fields):
            return first, others
    return line, ""


def _entry(word: str, details: list[str]) -> UserWord:
    rest, frequency, tag = list(details), None, None
    if rest and _FREQUENCY.fullmatch(rest[0]):
        frequency = math.ceil(float(rest.pop(0)))
    if rest and _TAG.fullmatch(rest[0]):
        tag = rest.pop(0)
    if rest and frequency is None and _FREQUENCY.fullmatch(rest[0]):  # other tools' order
        frequency = math.ceil(float(rest.pop(0)))
    if rest and not _is_pronunciation(rest):
        raise InputError(
            f"{' '.join(details)[:40]!r} is not a frequency, a tag and a reading with tones,"
            " as in '李铭 10 nr li3 ming2'"
        )
    return UserWord(word, frequency, tag, parse_pronunciation(" ".join(rest)) if rest else ())


def _starts_details(word: str, rest: list[str]) -> bool:
    """After a Latin word, a long lower-case field is more of the word: machine learning."""
    is_tag = _TAG.fullmatch(rest[0]) and not (word.isascii() and len(rest[0]) > _LONGEST_TAG)
    return bool(_FREQUENCY.fullmatch(rest[0]) or is_tag or _is_pronunciation(rest))


def _is_pronunciation(fields: list[str]) -> bool:
    return any(not syllable.isalpha() for syllable in parse_pinyin(" ".join(fields)) or ())
