"""Train the script model on traditional text, by simplifying it and learning the way back."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from asrhmm.text.alphabet import code_points
from asrhmm.text.analyzer import TextAnalyzer
from asrhmm.text.normalize.forms import Forms
from asrhmm.text.normalize.scripts import to_simplified
from asrhmm.text.normalize.traditional import (
    CHARACTER,
    SHARED_COLUMNS,
    Converter,
    by_dictionary,
    find_steps,
)
from asrhmm.text.tag.attributes import NOTHING
from asrhmm.training.text.crf import Schedule
from asrhmm.training.text.labellers import train_labeller

SCHEDULE = Schedule(epochs=6, rate=0.4, dropout=0.25, l1=0.07, l2=0.1)
_WIDTH = 4  # forms of one character
_MIN_COUNT = 3  # for a form that OpenCC never writes
_BLOCK = 500  # lines analysed at once
_INTERCHANGEABLE = code_points("台臺")  # writers mix these, but one transcript should not
_NOT_STANDARD = "凈恒裏"  # in Taiwan, though some writers use them
_HAN = np.arange(0x3400, 0xA000, dtype=np.uint32)


class Pair(NamedTuple):
    """The same text in both scripts, of the same length."""

    simplified: str
    traditional: str


def paired(lines: Sequence[str]) -> list[Pair]:
    """Each traditional line with its simplified form. That direction is all but unambiguous."""
    simplify = partial(to_simplified, taiwan=True)
    pairs = (Pair(simplify(line), line) for line in lines)
    return [pair for pair in pairs if len(pair.simplified) == len(pair.traditional)]


def count_forms(text: Sequence[Pair], dictionary: Sequence[Pair]) -> Forms:
    """The forms that OpenCC writes, and others that `text` uses often, with their shares of it."""
    options: defaultdict[int, set[int]] = defaultdict(set)
    for simplified, _ in _blocks([*text, *dictionary]):
        codes = code_points(simplified)
        for new, old in _count_pairs(codes, by_dictionary(codes)):
            options[new].add(old)
    for new, old in _count_pairs(_HAN, by_dictionary(_HAN, np.ones(len(_HAN), bool))):
        options[new].add(old)
    counts = Counter[tuple[int, int]]()
    for pair in _blocks(text):
        counts.update(_count_pairs(*map(code_points, pair)))
    for (new, old), count in counts.items():
        # A character left as it is may be a slip.
        if new != old and count >= _MIN_COUNT and chr(old) not in _NOT_STANDARD:
            options[new].add(old)
    attested = set(counts)
    for pair in _blocks(paired([word for _, word in dictionary])):
        attested.update(_count_pairs(*map(code_points, pair)))
    changing = sorted(new for new, forms in options.items() if forms != {new})
    traditional = np.zeros((len(changing), _WIDTH), np.uint32)
    costs = np.full(traditional.shape, np.inf, np.float32)
    for row, new in enumerate(changing):
        ranked = sorted(((counts[new, old] + 1, old) for old in options[new]), reverse=True)
        seen, forms = np.array(ranked[:_WIDTH]).T
        traditional[row, : len(forms)] = forms
        for column, old in enumerate(forms.tolist()):
            if (new, old) in attested:
                costs[row, column] = np.log(seen.sum() / seen[column])
    return Forms(np.array(changing, np.uint32), traditional, costs)


def train_converter(
    forms: Forms,
    text: Sequence[Pair],
    dictionary: Sequence[Pair],
    analyzer: TextAnalyzer,
    schedule: Schedule = SCHEDULE,
) -> Converter:
    """`dictionary` holds words and phrases, which cover the subjects that `text` never touches."""
    # A feature must occur twice to be kept.
    blocks = _blocks([*text, *dictionary, *dictionary])
    examples = (_examples(block, forms, analyzer) for block in blocks)
    attributes, labels = map(np.concatenate, zip(*examples, strict=True))
    picks = [[(0, column)] for column in SHARED_COLUMNS]
    others = set(range(attributes.shape[1])) - {*SHARED_COLUMNS, CHARACTER, NOTHING}
    picks += [[(0, CHARACTER), (0, column)] for column in (NOTHING, *sorted(others))]
    names = ["", *map(str, range(1, _WIDTH + 1))]
    follows = np.ones((len(names), len(names)), bool)
    return Converter(forms, train_labeller(attributes, labels, names, picks, follows, schedule))


def _examples(block: Pair, table: Forms, analyzer: TextAnalyzer) -> tuple[np.ndarray, np.ndarray]:
    """Attributes and labels, with a row of zeros after each line."""
    words = analyzer.segment(block.simplified)
    default, at, forms, attributes = find_steps(words, analyzer.tag_words(words), table)
    written = code_points(block.traditional)[at]
    is_free = np.isin(written, _INTERCHANGEABLE)
    usual = np.where(np.isin(default[at], _INTERCHANGEABLE), default[at], _INTERCHANGEABLE[0])
    is_right = forms == np.where(is_free, usual, written)[:, None]
    known = is_right.any(axis=1)
    lines = np.cumsum(default == ord("\n"))[at[known]]
    breaks = np.flatnonzero(np.diff(lines, append=-1)) + 1
    labels = is_right[known].argmax(axis=1) + 1
    return np.insert(attributes[known], breaks, 0, axis=0), np.insert(labels, breaks, 0)


def _blocks(pairs: Sequence[Pair]) -> Iterator[Pair]:
    for start in range(0, len(pairs), _BLOCK):
        yield Pair(*map("\n".join, zip(*pairs[start : start + _BLOCK], strict=True)))


def _count_pairs(first: np.ndarray, second: np.ndarray) -> dict[tuple[int, int], int]:
    keys, counts = np.unique(first.astype(np.int64) << 32 | second, return_counts=True)
    return {divmod(key, 1 << 32): n for key, n in zip(keys.tolist(), counts.tolist(), strict=True)}
