"""Tell a corpus's format from its early lines."""

import re
from collections.abc import Callable, Sequence

from asrhmm.text.normalize.spoken import HAN
from asrhmm.training.text.options import CorpusFormat

# The groups: an opening bracket, the word, its tag, and the tag after a closing bracket.
TAGGED_WORD = re.compile(r"(\[(?=.+/))?(.+?)/([A-Za-z][A-Za-z0-9]*)(?:\]/?([A-Za-z]*))?")
CHARACTER_LABEL = re.compile(r"O|([BMIES])[23]?(?:[-_](\S+))?")  # a tag, and a tag or type
SAMPLE_LINES = 2000

_LONGEST_MEAN_WORD = 3
_MOST_MARKUP = 0.6  # per Chinese word
_CHINESE_RUN = re.compile(f"[{HAN}]+")
_MARKUP = re.compile(r"[/／|_]|(?<=\S)[,;](?=\S)|[A-Za-z][-\w]*", re.ASCII)


def detect_format(sample: Sequence[str]) -> CorpusFormat:
    """The format that most lines have."""
    lines = [line for line in sample if line and not line.startswith("# ")]
    tests: dict[CorpusFormat, Callable[[str], object]] = {
        CorpusFormat.CONLLU: lambda line: line.count("\t") == 9,
        CorpusFormat.CHARACTERS: _ends_in_label,
        CorpusFormat.TAGGED: lambda line: TAGGED_WORD.fullmatch(line.split()[0]),
    }
    for format, test in tests.items():
        if 2 * sum(bool(test(line)) for line in lines) > len(lines):
            return format
    return CorpusFormat.WORDS


def is_plain_text(sample: Sequence[str]) -> bool:
    """There, spaces are few and what lies between them is longer than words are."""
    runs = _CHINESE_RUN.findall("\n".join(sample))
    is_long = sum(map(len, runs)) > _LONGEST_MEAN_WORD * len(runs)
    return is_long and detect_format(sample) == CorpusFormat.WORDS


def has_unknown_markup(sample: Sequence[str]) -> bool:
    """Labels or separators of some other format, which would pass for words: 我们_PN, 我们/喜欢."""
    text = "\n".join(sample)
    is_dense = len(_MARKUP.findall(text)) > _MOST_MARKUP * len(_CHINESE_RUN.findall(text))
    return is_dense and detect_format(sample) == CorpusFormat.WORDS


def _ends_in_label(line: str) -> bool:
    fields = line.split()
    return (len(fields) <= 2 or len(fields[0]) == 1) and bool(CHARACTER_LABEL.fullmatch(fields[-1]))
