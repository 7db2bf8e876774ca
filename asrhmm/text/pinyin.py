"""Characters to pinyin by context, and pinyin to characters by the character HMM."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from asrhmm import storage
from asrhmm.hmm.windows import search_in_windows
from asrhmm.phonetics.pinyin import parse_pinyin
from asrhmm.text.alphabet import Alphabet, code_points
from asrhmm.text.likeliest import likeliest_choices
from asrhmm.text.model import TextModel

_LONGEST_PHRASE = 8
_NAME_TAGS = ("nr", "ns", "nz")
# Nats for a tone other than the dictionary's: dictionaries and typists disagree on neutral tones.
_NEUTRAL_MISMATCH, _TONE_MISMATCH = 2.0, 9.0
_SANDHI = {"yi1": "24", "bu4": "2"}
_PINYIN_RUN = re.compile(r"(?i)((?:[a-zà-ǜ\u0300-\u030c]|(?<=u):|(?<=[a-zü])[0-5](?!\d))+)")


@dataclass(frozen=True)
class Pronouncer:
    """Keys are folded words, or a character followed by /tag, /name, /B, /M or /E."""

    pronunciations: dict[str, str]  # numbered syllables, parted by spaces
    syllables: tuple[str, ...]  # the first is empty
    main: np.ndarray  # uint16 per code point: its usual syllable

    def read(
        self, words: Sequence[str], tags: Sequence[str], alphabet: Alphabet
    ) -> Iterator[list[str]]:
        """Each word's syllables, "" for a character that has none."""
        text = "".join(words)
        folded = alphabet.fold(text)
        own, simplified = self.main[code_points(text)], self.main[code_points(folded)]
        usual = [self.syllables[n] for n in np.where(simplified, simplified, own).tolist()]
        stops = np.cumsum([len(word) for word in words]).tolist()
        start = settled = 0
        for index, (stop, tag) in enumerate(zip(stops, tags, strict=True)):
            if stop > settled and usual[start:stop] != [""]:
                # An idiom may have been cut into several words; two characters may meet by chance.
                longer = (end for end in stops[index + 1 : index + 4][::-1] if end - start > 2)
                settled = next(
                    (end for end in longer if folded[start:end] in self.pronunciations), stop
                )
                found = self._read_word(folded[start:settled], tag)
                usual[start:settled] = [
                    a or b for a, b in zip(found, usual[start:settled], strict=True)
                ]
            yield usual[start:stop]
            start = stop

    def _read_word(self, word: str, tag: str) -> list[str]:
        pronunciations = self.pronunciations
        whole = pronunciations.get(f"{word}/{tag}") or pronunciations.get(word)
        if whole or len(word) == 1:
            return (whole or "").split(" ")
        found: list[str] = []
        while (start := len(found)) < len(word):
            stops = range(min(len(word), start + _LONGEST_PHRASE), start + 1, -1)
            phrase = next(
                (word[start:stop] for stop in stops if word[start:stop] in pronunciations), ""
            )
            bmes_tag = "B" if start == 0 else "E" if start == len(word) - 1 else "M"
            bmes_tag = "name" if tag in _NAME_TAGS else bmes_tag
            found += pronunciations.get(phrase or f"{word[start]}/{bmes_tag}", "").split(" ")
        return found

    def save(self, folder: Path) -> None:
        """Write the `pinyin` part of the text model in `folder`."""
        lines = "\n".join(
            f"{key}\t{pronunciation}" for key, pronunciation in sorted(self.pronunciations.items())
        )
        arrays = {"readings": np.frombuffer(lines.encode(), np.uint8), "main": self.main}
        storage.save(
            folder / "pinyin", "pronouncer", arrays | {"syllables": np.array(self.syllables)}
        )

    @classmethod
    def load(cls, folder: Path) -> "Pronouncer":
        """Read the `pinyin` part of the text model in `folder`."""
        arrays = storage.load(folder / "pinyin", "pronouncer").arrays
        fields = arrays["readings"].tobytes().decode().replace("\n", "\t").split("\t")
        pronunciations = dict(zip(fields[::2], fields[1::2], strict=True))
        return cls(pronunciations, tuple(arrays["syllables"].tolist()), arrays["main"])


class Speller:
    """Chooses characters for syllables with the recogniser's lexicon and language model."""

    def __init__(self, model: TextModel) -> None:
        self._model = model
        self._rows: defaultdict[str, list[int]] = defaultdict(list)  # by toneless spelling
        for row, syllable in enumerate(model.pronunciations.syllables.tolist()):
            self._rows[syllable[:-1]].append(row)
        self._candidates: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def spell(self, pinyin: str) -> str:
        """What is not pinyin stays as it is, and spaces beside pinyin go."""
        steps: list[tuple[np.ndarray, np.ndarray]] = []
        written: list[str | None] = []  # per step; None where the model chooses
        fixed = cache(self._fixed)  # one step serves every use of a character
        parts = _PINYIN_RUN.split(pinyin)  # runs of letters at the odd positions
        parsed = [self._parse(part) if index % 2 else None for index, part in enumerate(parts)]
        for index, (part, own) in enumerate(zip(parts, parsed, strict=True)):
            if own:
                steps += map(self._homophones, own)
                written += [None] * len(own)
                continue
            if index and parsed[index - 1]:
                part = part.lstrip(" '’" if any(parsed[index + 1 : index + 2]) else " ")
            if any(parsed[index + 1 : index + 2]):
                part = part.rstrip(" ")
            for character in part:
                steps.append(fixed(character))
                written.append(character)
        symbols = search_in_windows(self._best, steps)
        chosen = self._model.alphabet.decode(symbols // len(self._model.bmes_tags))
        return "".join(given or own for given, own in zip(written, chosen, strict=True))

    def _parse(self, run: str) -> list[str] | None:
        parsed = parse_pinyin(run)
        known = parsed and all(syllable.rstrip("12345") in self._rows for syllable in parsed)
        return parsed if known else None

    def _homophones(self, syllable: str) -> tuple[np.ndarray, np.ndarray]:
        if syllable not in self._candidates:
            pronunciations, spelling = self._model.pronunciations, syllable.rstrip("12345")
            rows, tone = self._rows[spelling], syllable[len(spelling) :]
            costs = pronunciations.costs[rows] + [
                _mismatch(own, tone) for own in pronunciations.syllables[rows]
            ]
            symbols, merged = np.unique(pronunciations.symbols[rows], return_inverse=True)
            self._candidates[syllable] = symbols, -np.log(np.bincount(merged, np.exp(-costs)))
        return self._candidates[syllable]

    def _fixed(self, character: str) -> tuple[np.ndarray, np.ndarray]:
        symbols = self._model.symbol(character, 0) + np.arange(len(self._model.bmes_tags))
        return symbols, np.zeros(len(symbols))

    def _best(self, steps: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        if not steps:
            return np.zeros(0, np.int64)
        symbols, costs = map(np.concatenate, zip(*steps, strict=True))
        counts = np.array([len(step[0]) for step in steps])
        return symbols[likeliest_choices(self._model, counts, symbols, costs)]


def _mismatch(syllable: str, tone: str) -> float:
    if tone in ("", syllable[-1]) or tone in _SANDHI.get(syllable, ""):
        return 0.0
    return _NEUTRAL_MISMATCH if "5" in (tone, syllable[-1]) else _TONE_MISMATCH
