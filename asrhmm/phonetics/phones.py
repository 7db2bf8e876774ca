"""Mandarin phones. Every syllable is one initial and one toned final."""

import re
from functools import cache

SILENCE = 0  # also the encoder's blank
TONES = "12345"  # 5 is the neutral tone

# gl (a glottal onset), w, y and yv stand in where pinyin writes no consonant.
INITIALS = tuple("b p m f d t n l g k h j q x zh ch sh r z c s gl w y yv".split())  # noqa: SIM905
# ii and iii are the vowels of zi and zhi; v is ü.
FINALS = tuple(
    "a ai an ang ao e ei en eng er i ia ian iang iao ie ii iii in ing iong iou o ong ou "  # noqa: SIM905
    "u ua uai uan uang uei uen ueng uo v van ve vn".split()
)
PHONES = ("<blank>", *sorted([*INITIALS, *(final + tone for final in FINALS for tone in TONES)]))
PHONE_IDS = {phone: index for index, phone in enumerate(PHONES)}

# How Mandarin speakers name the letters, the most usual way first.
LETTER_NAMES = {
    letter: tuple(tuple(pronunciation.split()) for pronunciation in pronunciations.split("|"))
    for letter, pronunciations in {
        "A": "ei1|ei4",
        "B": "bi4|bi1",
        "C": "xi1|sei1|sei4",
        "D": "di4|di1",
        "E": "yi4|yi1",
        "F": "ai2 fu5|ai4 fu5",
        "G": "ji4|ji1",
        "H": "ei1 chi5|ai2 chi5|ei1 qu5",
        "I": "ai4|ai1",
        "J": "zhei4|jie4",
        "K": "kei4|kei1",
        "L": "ai2 lou5|ai4 er5",
        "M": "ai2 mu5|ai4 mu5",
        "N": "en1|en4",
        "O": "ou1|ou4",
        "P": "pi4|pi1",
        "Q": "ke5 you1|qiu1",
        "R": "a4 er5|a4",
        "S": "ai2 si5|ai4 si5",
        "T": "ti4|ti1",
        "U": "you1|you4",
        "V": "wei1|wei4",
        "W": "da2 bu5 liu5|da1 bu5 liu1",
        "X": "ai2 ke4 si5|ai4 ke5 si5",
        "Y": "wai4|wai1",
        "Z": "zei4|zi4",
    }.items()
}

_SYLLABLE = re.compile(r"([zcs]h|[bpmfdtnlgkhjqxrzcswy]|)([a-z]+)([1-5])")
_IRREGULAR = {"n": "en", "ng": "en", "yo": "o"}
_ABBREVIATED = {"iu": "iou", "ui": "uei", "un": "uen", "ue": "ve"}


@cache
def split_syllable(syllable: str) -> tuple[str, str]:
    """The initial and toned final of numbered pinyin: "liu2" is ("l", "iou2")."""
    spelling, tone = syllable[:-1], syllable[-1:]
    match = _SYLLABLE.fullmatch(_IRREGULAR.get(spelling, spelling) + tone)
    initial, final = match.group(1, 2) if match else ("", "")
    if initial in ("j", "q", "x", "y") and final.startswith("u"):
        initial, final = initial.replace("y", "yv"), "v" + final[1:]
    elif initial in ("w", "y"):
        glide = "u" if initial == "w" else "i"
        final = glide + final.removeprefix(glide)
    elif final == "i" and initial in ("z", "c", "s"):
        final = "ii"
    elif final == "i" and initial in ("zh", "ch", "sh", "r"):
        final = "iii"
    final = _ABBREVIATED.get(final, final)
    if final not in FINALS:
        raise ValueError(f"{syllable!r} is not a pinyin syllable with a tone number")
    return initial or "gl", final + tone


@cache
def syllable_phones(syllable: str) -> tuple[int, int]:
    """The indices in PHONES of a numbered syllable's initial and final."""
    initial, final = split_syllable(syllable)
    return PHONE_IDS[initial], PHONE_IDS[final]
