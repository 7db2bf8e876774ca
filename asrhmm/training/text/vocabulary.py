"""Choose the model's characters and count their pronunciations."""

import re
import string
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

import numpy as np
from pypinyin import Style, lazy_pinyin
from pypinyin.contrib.tone_convert import to_tone3
from pypinyin.pinyin_dict import pinyin_dict
from pypinyin_dict.pinyin_data import ktghz2013

from asrhmm.phonetics.lexicon import PronunciationTable
from asrhmm.text.alphabet import (
    BOUNDARY,
    CODE_POINTS,
    DIGIT,
    OTHER,
    RARE_HAN,
    SPECIALS,
    Alphabet,
    code_points,
)
from asrhmm.text.bmes import BmesTags
from asrhmm.text.normalize.scripts import to_simplified
from asrhmm.text.normalize.spoken import HAN, MARKS
from asrhmm.text.segment import constraints
from asrhmm.training.text.polyphones import BY_TAG

MAX_CHARACTERS = 10_000  # six tags each must fit a 16-bit symbol
_MIN_COUNT = 3  # for a character outside the standard lists
_PUNCTUATION = MARKS + "！；：“”（）《》—…·.%-/"
_LOOKALIKES = dict(
    zip(
        ",?!;:()‘’「」『』〈〉【】[]〔〕―─–•・‧‰○妳",
        "，？！；：（）“”“”“”《》（）（）（）———···%〇你",
        strict=True,
    )
)
_ASSIGNED = [*range(0x33500), *range(0xE0000, 0xE0200)]  # the planes that Unicode has filled
_TAG_ODDS = 3
_PRONUNCIATION_FLOOR = 0.02  # for a pronunciation that the corpus does not show in that tag
# Readings that pypinyin gives but the phone set lacks: hums, and a few dialect syllables.
_UNSPEAKABLE = re.compile(r"(h?m|hng|ê.*|cei|bong|din|wong|biang)\d")
_HESITATIONS = {"嗯": "en", "呃": "e"}  # said in any pitch, whatever tone the dictionary gives
_HAN = re.compile(f"[{HAN}]")


@cache
def pronunciations_of(character: str) -> tuple[str, ...]:
    """A character's current pronunciations, the main one first."""
    code = ord(character)
    marked = pinyin_dict.get(code, "").split(",")[:1] + ktghz2013.pinyin_dict.get(code, "").split(
        ","
    )
    syllables = [numbered(syllable) for syllable in marked if syllable]
    syllables += {"嗯": ["en1", "en4"], "这": ["zhei4"], "那": ["nei4"]}.get(character, [])
    return tuple(s for s in dict.fromkeys(syllables) if not _UNSPEAKABLE.fullmatch(s))


@cache
def numbered(syllable: str) -> str:
    """háng as hang2."""
    return to_tone3(syllable, neutral_tone_with_five=True)


def build_alphabet(texts: Iterable[str]) -> Alphabet:
    """The 8,105 standard characters, GB 2312's, and any others that `texts` use repeatedly."""
    standard = set(map(chr, ktghz2013.pinyin_dict))
    han = _HAN.findall("".join(map(chr, _ASSIGNED)))
    simplified = to_simplified("\n".join(han)).split("\n")
    folds = {old: new for old, new in zip(han, simplified, strict=True) if old not in standard}
    folds |= _LOOKALIKES
    counts = np.zeros(CODE_POINTS, np.int64)
    for text in texts:
        counts += np.bincount(code_points(text), minlength=CODE_POINTS)
    weights: Counter[str] = Counter()
    for character in han:
        required = (
            character in standard or character == "〇" or character.encode("gb2312", "ignore")
        )
        weights[folds.get(character, character)] += counts[ord(character)] + (
            10**9 * bool(required)
        )
    chosen = [c for c, weight in weights.most_common(MAX_CHARACTERS) if weight >= _MIN_COUNT]
    chosen = sorted(
        filter(pronunciations_of, chosen), key=lambda c: (pronunciations_of(c)[0], -weights[c], c)
    )
    characters = SPECIALS + _PUNCTUATION + string.ascii_uppercase + "".join(chosen)
    kinds = np.full(CODE_POINTS, constraints.SIGN, np.uint8)
    kinds[_ASSIGNED] = [constraints.kind_of(chr(code)) for code in _ASSIGNED]
    indices = _index_code_points(characters, folds)
    indices[kinds == constraints.SPACE] = BOUNDARY
    return Alphabet(characters, indices, kinds)


def _index_code_points(characters: str, folds: Mapping[str, str]) -> np.ndarray:
    known = {character: index for index, character in enumerate(characters)}
    indices = np.full(CODE_POINTS, OTHER, np.uint16)
    for code in _ASSIGNED:
        character = chr(code)
        plain = unicodedata.normalize("NFKC", character).upper()
        if character in known or len(plain) > 1 or unicodedata.category(character) == "No":
            plain = character
        plain = folds.get(plain, plain)
        fallback = DIGIT if plain.isdecimal() else RARE_HAN if _HAN.match(plain) else OTHER
        indices[code] = known.get(plain, fallback)
    return indices


def count_pronunciations(
    words: Mapping[str, int],
    tagged: Mapping[tuple[str, str], int],
    alphabet: Alphabet,
    bmes_tags: BmesTags,
) -> PronunciationTable:
    """P(pronunciation | character, tag), from the frequencies of words and of (word, tag) pairs.

    Words are read by pypinyin, as the acoustic models' transcripts are. It has one pinyin for a
    character that stands alone (地 is always di4), so there the tags decide the larger share.
    """
    counts: defaultdict[tuple[str, int], Counter[str]] = defaultdict(Counter)
    for word, frequency in words.items():
        if not all(map(pronunciations_of, word)):
            continue
        word_tags = bmes_tags.of_words(np.arange(len(word)) == len(word) - 1).tolist()
        syllables = lazy_pinyin(word, Style.TONE3, neutral_tone_with_five=True)
        for character, bmes_tag, syllable in zip(word, word_tags, syllables, strict=True):
            if not _UNSPEAKABLE.fullmatch(syllable):
                counts[character, bmes_tag][syllable] += frequency
    by_tag: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (word, tag), frequency in tagged.items():
        if len(word) == 1 and word in BY_TAG:
            by_tag[word][BY_TAG.get(f"{word}/{tag}", BY_TAG[word])] += frequency
    for character, tag_counts in by_tag.items():
        alone = counts[character, bmes_tags.single]
        scale = _TAG_ODDS * alone.total() / tag_counts.total()
        alone.update({syllable: round(scale * count) for syllable, count in tag_counts.items()})
    rows = []
    for index, character in enumerate(alphabet.characters):
        known = pronunciations_of(character)
        for bmes_tag in range(len(bmes_tags) if known else 0):
            seen = counts[character, bmes_tag] + Counter(known[:1])
            shares = dict.fromkeys(known, _PRONUNCIATION_FLOOR)
            for syllable, count in seen.items():
                if syllable in known or count > 0.002 * seen.total():
                    shares[syllable] = max(count / seen.total(), _PRONUNCIATION_FLOOR)
            if character in _HESITATIONS:
                shares = {_HESITATIONS[character] + tone: 1.0 for tone in "1245"}
            total = sum(shares.values())
            symbol = index * len(bmes_tags) + bmes_tag
            rows += [
                (symbol, syllable, np.log(total / share)) for syllable, share in shares.items()
            ]
    symbols, names, costs = zip(*rows, strict=True)
    return PronunciationTable(
        np.array(symbols, np.uint16), np.array(names), np.array(costs, np.float32)
    )
