"""The ways in which people say a word that a grammar has in writing."""

import re
import unicodedata
from itertools import islice, product

from asrhmm.phonetics import english
from asrhmm.phonetics.syllabary import as_character
from asrhmm.text.normalize.scripts import to_simplified
from asrhmm.text.normalize.spoken import HAN, spell_digits, spell_numerals, spoken_form

_PLAIN = re.compile(f"[{HAN.replace('〇', '')}A-Z]+")
_CODE = re.compile(r"\w+|[\d-]{7,}")  # may be read digit by digit
_ENGLISH_WAYS = 24
_LATIN = re.compile("[A-Za-z]{2,}")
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

    An English word is also given by its sounds, as `syllabary.as_character` writes them.
    A ValueError names a letter that Mandarin has no way to say.
    """
    return [*_spelled(word), *_sounded(word)]


def _sounded(word: str) -> list[str]:
    """Within Chinese, as in 打开WiFi, the rest is said in its commonest way."""
    names = _LATIN.findall(word)
    if not names:
        return []
    count = max(round(_ENGLISH_WAYS ** (1 / len(names))), 1)
    first, *others = (_spelled(rest)[0] for rest in _LATIN.split(word))
    sounds = (english.likeliest(name, count) for name in names)
    endings = (
        ["".join(map(as_character, way)) + rest for way in ways]
        for ways, rest in zip(sounds, others, strict=True)
    )
    return [first + "".join(parts) for parts in islice(product(*endings), 2 * _ENGLISH_WAYS)]


def _spelled(word: str) -> list[str]:
    word = to_simplified(word)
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
