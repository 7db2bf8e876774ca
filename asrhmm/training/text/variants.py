"""Copies of training clauses with other people's names and other years in them.

One month of one newspaper names the same few people again and again, so a model trained on it
alone knows few of the characters that names are made of. Word lists know many more.
"""

import random
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby

from asrhmm.text.user_words import UserWord
from asrhmm.training.text.corpus import Sentence

_YEAR = re.compile("一九[一二三四五六七八九〇○]{2}年")
_CLAUSE_ENDS = frozenset("，。！？；")
_MIN_BEARERS = 5  # of a surname
_USES_PER_NAME = 40
_FOREIGN_TAGS = ("nrt",)  # jieba's tag for transliterated names


class Variants:
    def __init__(self, corpus: Sequence[Sentence], listed: Iterable[UserWord]) -> None:
        self._random = random.Random(0)
        pairs = [p for s in corpus for p in zip(s.words or (), s.tags or (), strict=False)]
        common = {word for word, tag in pairs if tag != "nr"}
        people = {name for s in corpus for name in self._names(s).values() if len(name) == 2}
        bearers = Counter(surname for surname, _ in people)
        self._surnames = sorted(
            name for name in bearers.elements() if bearers[name] >= _MIN_BEARERS
        )
        in_names = Counter("".join(given for _, given in people))
        in_text = Counter("".join(word for word, tag in pairs if tag != "nr"))
        entries = [entry for entry in listed if entry.text not in common]
        # Lists take many phrases for names, so characters that are common elsewhere are ruled out.
        self._full_names = [
            (word[0], word[1:])
            for word, _, tag, _ in entries
            if tag == "nr" and len(word) == 3 and bearers[word[0]] >= _MIN_BEARERS
            if common.isdisjoint((word[:2], word[1:]))
            if all(in_text[c] < _USES_PER_NAME * (in_names[c] + 0.5) for c in word[1:])
        ]
        self._foreign = [e.text for e in entries if e.tag in _FOREIGN_TAGS and len(e.text) > 2]

    def of(self, sentence: Sentence) -> list[Sentence]:
        """The sentence's clauses that have a name or a year, with those changed."""
        if not (sentence.words and sentence.tags and self._full_names):
            return []
        words = [self._year() if _YEAR.fullmatch(word) else word for word in sentence.words]
        for index, name in self._names(sentence).items():
            words[index : index + len(name)] = self._another(name)
        old, new = ([0, *accumulate(map(len, side))] for side in (sentence.words, words))
        moved = dict(zip(old, new, strict=True))
        names = [(moved[a], moved[b], kind) for a, b, kind in sentence.entities or ()]
        clauses = list(accumulate((word in _CLAUSE_ENDS for word in words), initial=0))
        variants = []
        for _, group in groupby(range(len(words)), clauses.__getitem__):
            indices = list(group)
            part = slice(indices[0], indices[-1] + 1)
            if words[part] != sentence.words[part]:
                low, high = new[part.start], new[part.stop]
                own = [(a - low, b - low, kind) for a, b, kind in names if low <= a < b <= high]
                variants.append(
                    Sentence("".join(words[part]), words[part], sentence.tags[part], own, True)
                )
        return variants

    @staticmethod
    def _names(sentence: Sentence) -> dict[int, tuple[str, ...]]:
        """The words of each person's name, by the number of the first."""
        words = sentence.words or []
        numbers = {offset: n for n, offset in enumerate(accumulate(map(len, words), initial=0))}
        spans = [
            (numbers[a], numbers[b])
            for a, b, kind in sentence.entities or ()
            if kind == "PER" and words
        ]
        return {first: tuple(words[first:stop]) for first, stop in spans}

    def _another(self, name: tuple[str, ...]) -> tuple[str, ...]:
        choose, chance = self._random.choice, self._random.random
        if len(name) == 2:
            surname, given = choose(self._full_names)
            if len(name[1]) == 1:
                return choose(self._surnames), given[1]
            if chance() < 0.2:
                return surname, given
            return choose(self._surnames), given[0] + choose(self._full_names)[1][1]
        if len(name) == 1 and len(name[0]) > 2 and self._foreign:
            first, second = choose(self._foreign), choose(self._foreign)
            return (first if chance() < 0.3 else first[:2] + second[-self._random.randint(1, 2) :],)
        return name

    def _year(self) -> str:
        return (
            "二〇"
            + self._random.choice("〇一二三")
            + self._random.choice("〇一二三四五六七八九")
            + "年"
        )
