"""The English words that the text model treats as single symbols.

In training text each is one private-use character, so that it is counted like any other.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from asrhmm.phonetics.english import with_tones
from asrhmm.text.alphabet import OTHER, SPECIALS, Alphabet, from_code_points
from asrhmm.text.model import EnglishWords
from asrhmm.text.normalize.spoken import HAN

_PRIVATE_USE = 0xE000
_WORD = "(?<![A-Za-z])[A-Za-z]{2,}"
_BESIDE_CHINESE = re.compile(f"(?<=[{HAN}]){_WORD}|{_WORD}(?=[{HAN}])")
_NOT_A_WORD = re.compile(r"[ivx]+|(.)\1\1+")  # Roman numerals and blanks to fill in
_PHRASE = re.compile("[A-Za-z]+(?: [A-Za-z]+)*")
_LONGEST_PHRASE = 3  # words; a longer one is quoted English and not a loan
_LONGEST_ACRONYM, _LONGEST_SPELLED = 5, 3  # letters, in capitals and otherwise


def commonest_english(sources: Iterable[Sequence[str]], count: int) -> list[str]:
    """The words most often set into Chinese sentences, each in its usual case.

    Each source's counts are damped, which favours the words that all kinds of text use.
    """
    scores: defaultdict[str, float] = defaultdict(float)
    cases: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for sentences in sources if count else ():
        uses: Counter[str] = Counter()
        for written, number in Counter(_BESIDE_CHINESE.findall("\n".join(sentences))).items():
            uses[written.lower()] += number
            cases[written.lower()][written] += math.sqrt(number) * _care(written)
        for word, number in uses.items():
            scores[word] += math.log1p(number)
    usual = {word: max(forms, key=forms.__getitem__) for word, forms in cases.items()}
    words = [word for word in scores if not _NOT_A_WORD.fullmatch(word)]
    words.sort(key=lambda word: -scores[word] * _usefulness(usual[word]))
    return [usual[word] for word in words[:count]]


def _care(word: str) -> float:
    """A leading capital may only start a heading, but nobody types WiFi by accident."""
    return 1.0 if word.islower() or word.isupper() else 0.75 if word.istitle() else 2.0


def _usefulness(word: str) -> float:
    """Two letters are easily spelled out, and most names belong to one story."""
    return 0.7 if len(word) == 2 else 0.8 if word.istitle() else 1.0


def mark_english(sentences: Iterable[str], words: Sequence[str]) -> list[str]:
    """Spoken sentences with each of `words` as its private-use character.

    Other short runs of letters stay, since they are spelled out in speech. The rest become OTHER:
    their letters would only teach sequences that nobody says.
    """
    characters = {word.lower(): chr(_PRIVATE_USE + number) for number, word in enumerate(words)}

    def marked(word: str) -> str:
        is_spelled = len(word) <= (_LONGEST_ACRONYM if word.isupper() else _LONGEST_SPELLED)
        return characters.get(word.lower(), word if is_spelled else SPECIALS[OTHER])

    def phrase(match: re.Match[str]) -> str:
        parts = match[0].split()
        return "".join(map(marked, parts)) if len(parts) <= _LONGEST_PHRASE else SPECIALS[OTHER]

    return [_PHRASE.sub(phrase, sentence) for sentence in sentences]


def with_english(alphabet: Alphabet, words: Sequence[str]) -> Alphabet:
    """The alphabet of marked text, in which `words` follow the characters."""
    codes, indices = _PRIVATE_USE + np.arange(len(words)), alphabet.indices.copy()
    indices[codes] = len(alphabet) + np.arange(len(words))
    characters = alphabet.characters + from_code_points(codes)
    return replace(alphabet, characters=characters, indices=indices)


def pronounce_english(words: Sequence[str]) -> EnglishWords:
    """`words` with the ways in which a Mandarin speaker says them."""
    rows = [
        (number, " ".join(syllables), cost)
        for number, word in enumerate(words)
        for syllables, cost in with_tones(word).items()
    ]
    types = np.uint16, np.bytes_, np.float32
    columns = (np.array([row[i] for row in rows], kind) for i, kind in enumerate(types))
    return EnglishWords(np.array(words, np.str_), *columns)
