"""Where subtitles break: at punctuation and pauses, and never inside a word, a number or a name."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np

from asrhmm.recognize.results import Result, Word
from asrhmm.text.normalize import numeral_words

MAX_CHARACTERS = 18
MAX_SECONDS = 7.0
_BREAKING_PAUSE = 0.7
_LONGEST_INNER_PAUSE = 2.0  # seconds; speakers pause inside numbers and names, but not for longer
_RUNNING_ON = 0.3  # seconds between segments, below which the speaker was cut off
_SENTENCE_ENDS = frozenset("。？！?!")
_CLINGING = frozenset("的地得了着过吗呢吧啊们")  # a cue should not begin with one of these
# How firmly two neighbours belong together. Only what is too long for any cue is broken.
_IN_NAME, _IN_WORD = 1, 2
_DIGITS = f"[\\d{numeral_words.NUMERALS}〇兩萬億]+"
_UNITS = "|".join(
    sorted(
        f"{numeral_words.UNITS} {numeral_words.COUNTERS} {numeral_words.CLASSIFIERS} 分 %".split(),
        key=len,
        reverse=True,
    )
)
_NUMBER = re.compile(
    f"(?:第|负|[百千]分之)?{_DIGITS}(?:(?:分之|[点點.:]){_DIGITS})*[多余几]?[万亿]?(?:{_UNITS})?半?"
)


def split_into_cues(segments: Iterable[Result]) -> Iterator[Sequence[Word]]:
    """The words of each cue, for the segments of one speaker or channel, in order of time.

    >>> texts = "他 在 这 所 偏远 的 学校 教 了 二十 六 年 的 语文 和 数学 课程".split()
    >>> words = tuple(Word(text, n / 4, (n + 1) / 4) for n, text in enumerate(texts))
    >>> [cue_text(cue) for cue in split_into_cues([Result(words, True, 0, 4.25)])]
    ['他在这所偏远的学校教了', '二十六年的语文和数学课程']
    """
    words: list[Word] = []
    segment_starts = set()
    for segment in segments:
        segment_starts.add(len(words))
        words += segment.words
    if not words:
        return
    bonds, breaks = _bonds(words), [0]
    for index, (before, after) in enumerate(pairwise(words), 1):
        pause, is_new = after.start - before.end, index in segment_starts
        if bonds[index] and pause < (_RUNNING_ON if is_new else _LONGEST_INNER_PAUSE):
            continue
        if is_new or _SENTENCE_ENDS & set(before.mark) or pause >= _BREAKING_PAUSE:
            breaks.append(index)
    for start, stop in pairwise([*breaks, len(words)]):
        yield from _divide(words[start:stop], bonds[start:stop])


def cue_text(words: Sequence[Word]) -> str:
    """`words` with their marks, on one line."""
    return " ".join("".join(word.text + word.mark for word in words).split())


def _bonds(words: Sequence[Word]) -> np.ndarray:
    """For each word, how firmly it belongs to the one before.

    The text is analysed anew, since a recogniser cuts words before it has heard what follows.
    """
    from asrhmm.text.default import analyzer  # slow to load, and other formats do without it

    parts = [word.text + word.mark for word in words]
    text = "".join(parts)
    bonds = np.full(len(text) + 1, _IN_WORD)
    bonds[list(accumulate(map(len, analyzer.segment(text)), initial=0))] = 0
    for name in analyzer.entities(text):
        bonds[name.start + 1 : name.end] = bonds[name.start + 1 : name.end].clip(min=_IN_NAME)
    for number in _NUMBER.finditer(text):
        bonds[number.start() + 1 : number.end()] = _IN_WORD
    is_joined = [False, *(not word.mark for word in words[:-1])]
    return bonds[list(accumulate(map(len, parts[:-1]), initial=0))] * is_joined


def _divide(words: Sequence[Word], bonds: np.ndarray) -> list[Sequence[Word]]:
    """Cut at the best boundary until each piece can be read at a glance."""
    length, seconds = len(cue_text(words)), words[-1].end - words[0].start
    fits = length <= MAX_CHARACTERS and seconds <= MAX_SECONDS
    if fits or len(words) == 1 or (bonds[1:].all() and length <= 2 * MAX_CHARACTERS):
        return [words]

    def merit(index: int) -> tuple[int, bool, float]:
        before, after = words[index - 1], words[index]
        lopsided = (2 * index / len(words) - 1) ** 2
        pause = after.start - before.end
        # Keeping away from the ends keeps the recursion shallow whatever the pauses are.
        is_central = min(index, len(words) - index) >= len(words) // 8
        worth = bool(before.mark) + 2 * pause - 1.5 * lopsided - (after.text in _CLINGING)
        return -bonds[index], is_central, worth

    cut = max(range(1, len(words)), key=merit)
    return _divide(words[:cut], bonds[:cut]) + _divide(words[cut:], bonds[cut:])
