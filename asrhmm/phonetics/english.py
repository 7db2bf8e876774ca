"""The ways in which a Mandarin speaker says an English word or acronym, as toneless syllables.

Each English syllable becomes the nearest Mandarin ones. A consonant that has no place in one gets
a weak vowel or is dropped: bug is ba ge, or just ba. Capitals are said by name.
"""

import heapq
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from asrhmm.phonetics import arpabet
from asrhmm.phonetics.phones import LETTER_NAMES, split_syllable
from asrhmm.phonetics.syllabary import SPELLINGS

Slot = tuple[tuple[str, float], ...]  # what one syllable may be, each with its cost
Way = tuple[float, tuple[Slot, ...]]  # a cost, and the syllables

_WAYS, _CHOICES = 6, 6  # kept for a word, and for a syllable
_RANK_COST, _DROP_COST, _GUESS_COST = 0.7, 0.5, 0.5
_LONGEST_ACRONYM = 5
_TONED_WAYS = 16  # kept for a word of the recogniser's lexicon
# The costs of tones. Stress is said as a high tone, or as a falling one at the end of a word.
_INNER_TONES = {"1": 0.0, "4": 0.4, "2": 0.8, "5": 1.2}
_LAST_TONES = {"4": 0.0, "1": 0.3, "5": 0.8}
_WEAK_TONES = {"5": 0.0, "4": 1.0}  # of the vowel that a lone consonant is given
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z][a-z']*|\d")
_ENGLISH = re.compile(r"(?=.*[A-Za-z])[A-Za-z0-9' .&_-]+")
_DIGITS = dict(zip("0123456789", "ling yi er san si wu liu qi ba jiu".split(), strict=True))  # noqa: SIM905


def _table(entries: str) -> dict[str, list[str]]:
    return {name: sounds for name, *sounds in map(str.split, entries.split(","))}


# The nearest first. Names of initials and finals are those of phonetics/phones.py.
_INITIALS = _table(
    "B b,P p,M m,F f,V w f,D d,T t,N n,L l,G g,K k,HH h,S s x,Z z s r,SH x sh,ZH r j,CH q ch,"
    "JH j zh,TH s f,DH z d,R r l,W w,Y y yv,NG n,TR ch t,DR zh d"
)
_FINALS = _table(
    "AA a ao o,AE a ai an,AH e a o,AO ao o ou uo,AW ao ang,AY ai a ei,EH ai ei e,ER e er o,"
    "EY ei ai,IH i ei e ii,IY i ei ii,OW ou o uo,OY uo o uei,UH u ou,UW u ou v"
)
_NASAL_FINALS = _table(
    "AA ang an ong,AE an ang en,AH en ang an eng,AO ang ong,AW ang an,AY an ai,EH an en,ER en eng,"
    "EY en ei an,IH in ing en,IY in ing en,OW eng ong en,OY ong uen,UH ong uen,UW uen ong"
)
_ALONE = _table(
    "B bu bo,P pu po,M mu,F fu,V fu wu,D de,T te ci,N en,L ou er lou,G ge,K ke,HH he,S si,Z si zi,"
    "SH shi xu xi,ZH ri ju,CH qi chi qu,JH ji zhi ju,TH si fu,DH zi de,R er,W wu,Y yi,NG en,"
    "TR chu,DR zhu"
)
_NEVER_DROPPED = ("S", "SH", "CH", "JH")
_GLIDING = ("y", "w", "j", "q", "x")  # initials that bring their own glide
_GLIDES = {"W": "u", "Y": "i"}


def is_english(word: str) -> bool:
    """Whether a word is in Latin letters, perhaps with figures and spaces."""
    return bool(_ENGLISH.fullmatch(word))


def pronunciations(word: str) -> list[Way]:
    """The likeliest ways to say a word for which `is_english` holds, the cheapest first."""
    parts = _PART.findall(word)
    whole = _part(word.lower()) if parts[1:] and arpabet.listed(word.lower()) else []  # WiFi
    return heapq.nsmallest(_WAYS, {*whole, *_concatenated(map(_part, parts))})


def likeliest(word: str, count: int) -> list[tuple[str, ...]]:
    """The `count` cheapest sequences of toneless syllables for `word`.

    >>> likeliest("PPT", 1)
    [('pi', 'pi', 'ti')]
    """
    return list(_cheapest(pronunciations(word), count))


def with_tones(word: str) -> dict[tuple[str, ...], float]:
    """The likeliest sequences of numbered syllables, and -ln of the probability of each.

    >>> list(with_tones("bug"))[0]
    ('ba1', 'ge5')
    """
    ways = [(cost, tuple(_toned(slots))) for cost, slots in pronunciations(word) if slots]
    costs = _cheapest(ways, _TONED_WAYS)
    total = sum(math.exp(-cost) for cost in costs.values())
    return {syllables: cost + math.log(total) for syllables, cost in costs.items()}


def _toned(slots: Sequence[Slot]) -> Iterator[Slot]:
    for place, slot in enumerate(slots, 1):
        is_weak = place > 1 and [spelling for spelling, _ in slot] in _ALONE.values()
        tones = _WEAK_TONES if is_weak else _LAST_TONES if place == len(slots) else _INNER_TONES
        yield tuple((s + tone, a + b) for s, a in slot for tone, b in tones.items())


def _cheapest(ways: Iterable[Way], count: int) -> dict[tuple[str, ...], float]:
    found = []
    for cost, slots in ways:
        paths: list[tuple[float, tuple[str, ...]]] = [(cost, ())]
        for slot in slots:
            paths = heapq.nsmallest(count, ((a + b, (*p, s)) for a, p in paths for s, b in slot))
        found += paths
    costs: dict[tuple[str, ...], float] = {}
    for cost, path in sorted(found):
        if len(costs) < count:
            costs.setdefault(path, cost)
    return costs


def _concatenated(parts: Iterable[list[Way]]) -> list[Way]:
    ways: list[Way] = [(0.0, ())]
    for part in parts:
        ways = heapq.nsmallest(
            _WAYS, {(a + b, head + tail) for a, head in ways for b, tail in part}
        )
    return ways


def _part(part: str) -> list[Way]:
    if part in _DIGITS:
        return [(0.0, (_slot([_DIGITS[part]]),))]
    lower, ways = part.lower(), []
    is_word = bool(arpabet.listed(lower)) and len(part) > 1
    has_vowel = bool(re.search("[aeiouy]", lower)) and len(part) > 1
    longest = _LONGEST_ACRONYM if part.isupper() else 3 * part.islower()  # app is often spelled
    if not has_vowel or len(part) <= longest:
        spelled = _concatenated(map(_letter, filter(str.isalpha, part.upper())))
        ways += [(cost + _RANK_COST * (is_word and part.islower()), s) for cost, s in spelled]
    if has_vowel or is_word:
        for sounds in arpabet.phonemes(lower):
            said = _concatenated(_syllables(sounds))
            ways += [(cost + _GUESS_COST * (not is_word), s) for cost, s in said if s]
    return heapq.nsmallest(_WAYS, set(ways))


def _letter(letter: str) -> list[Way]:
    pronounced = LETTER_NAMES[letter]
    return [
        (0.0, tuple(_slot([s[:-1] for s in column]) for column in zip(*same, strict=True)))
        for length in {len(pronunciation) for pronunciation in pronounced}
        for same in [
            [pronunciation for pronunciation in pronounced if len(pronunciation) == length]
        ]
    ]


def _syllables(phonemes: Sequence[str]) -> Iterator[list[Way]]:
    sounds = re.sub(r"\b([TD]) R\b", r"\1R", " ".join(phonemes)).split()
    is_vowel = [sound in _FINALS for sound in sounds] + [False, False]
    place = 0
    while place < len(sounds):
        onset = glide = ""
        if not is_vowel[place]:
            onset, place = sounds[place], place + 1
            if not is_vowel[place] and is_vowel[place + 1] and sounds[place] in _GLIDES:
                glide, place = _GLIDES[sounds[place]], place + 1
            elif not is_vowel[place]:
                dropped: list[Way] = [] if onset in _NEVER_DROPPED else [(_DROP_COST, ())]
                yield [(0.0, (_slot(_ALONE[onset]),)), *dropped]
                continue
        vowel, place = sounds[place], place + 1
        coda = "".join(sounds[place : place + 1])
        is_nasal = coda == "NG" or (coda in ("N", "M") and not is_vowel[place + 1])
        place += is_nasal and (coda != "M" or place + 1 < len(sounds))
        finals = (_NASAL_FINALS if is_nasal else _FINALS)[vowel]
        yield [(0.0, (_nearest(onset, glide, tuple(finals)),))]


@cache
def _nearest(onset: str, glide: str, finals: tuple[str, ...]) -> Slot:
    """Mandarin's syllables are few, so a final may have to take a glide that English lacks."""
    costs: dict[str, float] = {}
    initials = _INITIALS.get(onset, ["gl", "y", "w"])
    for i, initial in enumerate(initials):
        for j, final in enumerate([*finals, "e", "u", "i"]):
            for medial in dict.fromkeys((glide, "", "i", "u")):
                for name in (
                    medial + final,
                    (medial + final).replace("iu", "iou").replace("iei", "ie"),
                ):
                    rank = i + j + 2 * (medial != glide and initial not in _GLIDING)
                    if spelling := _spellings().get((initial, name)):
                        costs[spelling] = min(costs.get(spelling, 99), _RANK_COST * rank)
    best = heapq.nsmallest(_CHOICES, costs, key=costs.__getitem__)
    return tuple((spelling, costs[spelling] - costs[best[0]]) for spelling in best)


def _slot(spellings: Iterable[str]) -> Slot:
    return tuple((s, _RANK_COST * rank) for rank, s in enumerate(dict.fromkeys(spellings)))


@cache
def _spellings() -> dict[tuple[str, str], str]:
    pairs = ((split_syllable(spelling + "1"), spelling) for spelling in SPELLINGS)
    return {(initial, final[:-1]): spelling for (initial, final), spelling in pairs}
