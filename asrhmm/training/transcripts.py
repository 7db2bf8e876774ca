"""What a transcript sounds like, for training."""

import re

from pypinyin import Style, lazy_pinyin

from asrhmm.errors import InputError
from asrhmm.phonetics.phones import LETTER_NAMES, split_syllable
from asrhmm.text.normalize.scripts import to_simplified
from asrhmm.text.normalize.spoken import MARKS, spell_numerals, spoken_form

_LONGEST_ACRONYM = 5


def syllables(text: str) -> list[str]:
    """Pinyin with tone numbers, 5 for the neutral tone, or an InputError if it cannot be told.

    Numerals are spelled out and capitals are read by name. Foreign words are not guessed at.
    """
    spoken = to_simplified(spoken_form(text))
    foreign = [c for c in spell_numerals(text) if c.isalpha() and c not in spoken_form(c)]
    foreign += re.findall(rf"[A-Za-z]{{{_LONGEST_ACRONYM + 1},}}|[A-Za-z]+[a-z]+", spoken)
    if foreign:
        raise InputError(f"no Mandarin reading for {foreign[0]!r} in {text!r}")
    pronunciations: list[str] = []
    for letter, characters in re.findall(f"([A-Za-z])|([^A-Za-z{MARKS}]+)", spoken):
        if letter:
            pronunciations += LETTER_NAMES[letter.upper()][0]
        else:
            pronunciations += lazy_pinyin(characters, Style.TONE3, neutral_tone_with_five=True)
    for pronunciation in pronunciations:
        try:
            split_syllable(pronunciation)
        except ValueError:
            raise InputError(f"no Mandarin reading for {pronunciation!r} in {text!r}") from None
    if not pronunciations:
        raise InputError(f"nothing to pronounce in {text!r}")
    return pronunciations
