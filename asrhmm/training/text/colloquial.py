"""Put back into dialogue what its writers and transcribers leave out: fillers and erhua."""

import random
import re
from collections.abc import Iterable, Iterator

from asrhmm.text.normalize.spoken import HAN

_FILLERS = ("嗯", "嗯，", "嗯，", "呃", "呃，", "那个", "那个，", "嗯，那个", "这个，")
_FILLER_RATE, _ERHUA_RATE = 0.03, 0.2  # of clauses, and of words that can take 儿
_CLAUSE_START = re.compile(f"(?:^|(?<=[，。？！]))(?=[{HAN}]{{4}})")
_WORD_END = "(?=[，。？！的了吧呢吗啊是有就在])"  # the text is not yet cut into words


def as_said(lines: Iterable[str], erhua_words: Iterable[str]) -> Iterator[str]:
    """Lines with a filler before a few clauses, and 儿 after a few of the words that take it.

    Args:
        lines: Dialogue in simplified characters. The same lines always give the same result.
        erhua_words: Such as 门口儿. Those of two characters are ignored, since a single character
            is too often part of another word.

    >>> sorted(set(as_said(["门口。"] * 50, ["门口儿"])))
    ['门口。', '门口儿。']
    """
    chance = random.Random(0)
    stems = sorted({re.escape(word[:-1]) for word in erhua_words if len(word) > 2})
    stem = re.compile(f"(?:{'|'.join(stems) or '(?!)'}){_WORD_END}")

    def with_erhua(match: re.Match[str]) -> str:
        return match[0] + "儿" * (chance.random() < _ERHUA_RATE)

    def filler(_: re.Match[str]) -> str:
        return chance.choice(_FILLERS) if chance.random() < _FILLER_RATE else ""

    return (_CLAUSE_START.sub(filler, stem.sub(with_erhua, line)) for line in lines)
