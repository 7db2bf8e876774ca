"""jieba's interface on asrhmm's model: write `from asrhmm import jieba` for `import jieba`.

Words and tags follow Peking University's standard. `HMM` and `use_paddle` are accepted and have
no effect, since one model cuts all text. Added words are shared with `asrhmm.segment`.
It has `cut`, `lcut`, `cut_for_search`, `lcut_for_search`, `tokenize`, `load_userdict`, `add_word`,
`del_word`, `suggest_freq`, `initialize`, `setLogLevel`, and `cut` and `lcut` in `posseg`.

>>> from asrhmm import jieba
>>> jieba.lcut("我们喜欢北京")
['我们', '喜欢', '北京']
"""

import os
from collections.abc import Iterator
from typing import IO

from asrhmm.errors import InputError
from asrhmm.text.default import analyzer as _analyzer
from asrhmm.textfiles import decode

Text = str | bytes


def as_text(sentence: Text) -> str:
    return sentence if isinstance(sentence, str) else decode(sentence, "text", keep_endings=True)


def lcut(
    sentence: Text, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
) -> list[str]:
    """`cut_all` gives the words of the search mode, in order of position."""
    if cut_all:
        tokens = _analyzer.tokenize(as_text(sentence), search=True)
        return [token.text for token in sorted(tokens, key=lambda t: (t.start, t.end))]
    return _analyzer.segment(as_text(sentence))


def cut(
    sentence: Text, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
) -> Iterator[str]:
    return iter(lcut(sentence, cut_all))


def lcut_for_search(sentence: Text, HMM: bool = True) -> list[str]:
    return _analyzer.segment(as_text(sentence), search=True)


def cut_for_search(sentence: Text, HMM: bool = True) -> Iterator[str]:
    return iter(lcut_for_search(sentence))


def tokenize(
    unicode_sentence: str, mode: str = "default", HMM: bool = True
) -> Iterator[tuple[str, int, int]]:
    if mode not in ("default", "search"):
        raise InputError(f"mode must be 'default' or 'search', not {mode!r}")
    return iter(_analyzer.tokenize(unicode_sentence, search=mode == "search"))


def load_userdict(f: str | os.PathLike[str] | IO[str] | IO[bytes]) -> None:
    """Add the words of a path or an open file."""
    if isinstance(f, str | os.PathLike):
        _analyzer.load_words(f)
    else:
        _analyzer.load_words(as_text(f.read()).splitlines())


def add_word(word: Text, freq: int | str | None = None, tag: str | None = None) -> None:
    _analyzer.add_word(as_text(word), None if freq is None else int(freq), tag)


def del_word(word: Text) -> None:
    _analyzer.remove_word(as_text(word))


def suggest_freq(segment: str | tuple[str, ...], tune: bool = False) -> int:
    """The frequency that keeps a string whole (1) or a tuple apart (0); `tune` applies it."""
    frequency = int(isinstance(segment, str))
    if tune:
        add_word("".join(segment), frequency)
    return frequency


def initialize() -> None:
    """Load the compiled code now rather than at the first cut."""
    _analyzer.segment("你好")


def setLogLevel(log_level: int) -> None:
    """Nothing is logged, at any level."""
