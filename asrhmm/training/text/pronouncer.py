"""Build the tables that read characters aloud, from CC-CEDICT's and pypinyin's phrases."""

from collections import Counter, defaultdict
from functools import cache

import numpy as np
from pypinyin.phrases_dict import phrases_dict
from pypinyin.pinyin_dict import pinyin_dict
from pypinyin_dict.phrase_pinyin_data import cc_cedict

from asrhmm.text.alphabet import CODE_POINTS, Alphabet
from asrhmm.text.pinyin import Pronouncer
from asrhmm.training.text.polyphones import BY_TAG
from asrhmm.training.text.vocabulary import numbered, pronunciations_of

_CITATION_TONES = {("一", "yi2"): "yi1", ("一", "yi4"): "yi1", ("不", "bu2"): "bu4"}


def build_pronouncer(alphabet: Alphabet) -> Pronouncer:
    """Pronunciations of all characters, and of the phrases in `alphabet` that need their own."""
    main = {chr(code): pronunciations_of(chr(code))[:1] for code in pinyin_dict} | {
        "〇": ("ling2",)
    }
    usual = {
        character: pronunciations[0] for character, pronunciations in main.items() if pronunciations
    }
    usual |= {word: pronunciation for word, pronunciation in BY_TAG.items() if len(word) == 1}
    known = set(alphabet.characters) & set(usual)
    phrases = {
        word: _choose(word)
        for word in sorted({*phrases_dict, *cc_cedict.phrases_dict})
        if len(word) > 1 and known.issuperset(word)
    }
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for word, pronunciation in phrases.items():
        for character, bmes_tag, syllable in zip(
            word, f"B{'M' * (len(word) - 2)}E", pronunciation, strict=True
        ):
            if syllable in pronunciations_of(character):
                counts[f"{character}/{bmes_tag}"][syllable] += 1
    by_bmes_tag = {
        key: seen.most_common(1)[0][0] for key, seen in counts.items() if seen.total() > 2
    }
    pronunciations = {
        key: syllable for key, syllable in by_bmes_tag.items() if syllable != usual[key[0]]
    }
    pronunciations |= {
        word: " ".join(pronunciation)
        for word, pronunciation in phrases.items()
        if any(
            len(pronunciations_of(c)) > 1 or usual[c] != s
            for c, s in zip(word, pronunciation, strict=True)
        )
    }
    syllables = ("", *sorted(set(usual.values())))
    numbers = np.zeros(CODE_POINTS, np.uint16)
    numbers[list(map(ord, usual))] = np.searchsorted(syllables, list(usual.values()))
    return Pronouncer(pronunciations | BY_TAG, syllables, numbers)


@cache
def _choose(word: str) -> list[str]:
    """CC-CEDICT marks neutral tones; among its pronunciations, pypinyin's is the common one."""
    common = phrases_dict.get(word)
    pronunciation = []
    for index, marked in enumerate(cc_cedict.phrases_dict.get(word) or phrases_dict[word]):
        options = [numbered(syllable) for syllable in marked]
        liked = [numbered(common[index][0])] if common else []
        liked += [
            s for s in options if s[-1] == "5" and s[:-1] == pronunciations_of(word[index])[0][:-1]
        ]
        syllable = next(
            s for s in [*liked, *pronunciations_of(word[index]), *options] if s in options
        )
        pronunciation.append(_CITATION_TONES.get((word[index], syllable), syllable))
    return pronunciation
