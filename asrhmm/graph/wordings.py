"""The ways in which people say a word that a grammar has in writing."""

import re
import unicodedata
from functools import cache

import opencc

from asrhmm.text.spoken import HAN, spell_digits, spell_numerals, spoken_form

_PLAIN = re.compile(f"[{HAN.replace('〇', '')}A-Z]+")
_CODE = re.compile(r"\w+|[\d-]{7,}")  # may be read digit by digit
_ALSO_SAID = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        ("两(?=[千万亿])", "二"),
        ("(?<!十)二(?=[百千万])|^二$", "两"),
        (
            "(?<=百[一二三四五六七八九])十$|(?<=千[一二三四五六七八九])百$|(?<=万[一二三四五六七八九])千$",
            "",
        ),
        ("点三十分", "点半"),
        ("点十五分", "点一刻"),
        ("(点.{2,3})分$", r"\1"),
        ("(?<=[一二三四五六七八九十])日", "号"),
        ("百分之百", "百分之一百"),
    )
]


def wordings(word: str) -> list[str]:
    """Simplified characters and capitals, the commonest way first; [""] for mere punctuation.

    A ValueError names a letter that Mandarin has no way to say.
    """
    word = _simplifier().convert(word)
    if _PLAIN.fullmatch(word):
        return [word]
    for character in spell_numerals(word):
        if character.isalnum() and not spoken_form(character):
            raise ValueError(f"no Mandarin reading for {character!r}")
    forms = [_bare(word)]
    if re.search(r"\d", word):
        for pattern, replacement in _ALSO_SAID:
            forms += [pattern.sub(replacement, form) for form in dict.fromkeys(forms)]
        narrow = unicodedata.normalize("NFKC", word)
        if _CODE.fullmatch(narrow):
            forms += [_bare(spell_digits(narrow.replace("1", one))) for one in "一幺"]
    return list(dict.fromkeys(forms))


def _bare(word: str) -> str:
    return "".join(filter(str.isalpha, spoken_form(word))).upper()


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")
