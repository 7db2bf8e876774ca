"""jieba.posseg's interface: words with their parts of speech."""

from collections.abc import Iterator
from typing import NamedTuple

from asrhmm.jieba import Text, as_text
from asrhmm.text.default import analyzer


class pair(NamedTuple):
    word: str
    flag: str

    def __str__(self) -> str:
        return f"{self.word}/{self.flag}"


def lcut(sentence: Text, HMM: bool = True, use_paddle: bool = False) -> list[pair]:
    return list(map(pair._make, analyzer.tag(as_text(sentence))))


def cut(sentence: Text, HMM: bool = True, use_paddle: bool = False) -> Iterator[pair]:
    return iter(lcut(sentence))
