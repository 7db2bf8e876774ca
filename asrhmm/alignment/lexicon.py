"""The syllables with which each piece of a written text may be said."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from asrhmm.alignment.figures import VARIANTS
from asrhmm.phonetics import english
from asrhmm.phonetics.phones import TONES, syllable_phones
from asrhmm.phonetics.syllabary import SPELLINGS
from asrhmm.recognize.model import Model
from asrhmm.text.normalize.spoken import HAN

_OTHER_PRONUNCIATION = 2.0  # nats, for one that the context did not choose
_RAREST_PRONUNCIATION = 7.0
_UNUSUAL_FORM = 0.5
_LONGEST_FOREIGN_WORD = 30  # letters; a longer run is no word, and is taken to last as long
_SANDHI = {"一": "yi1 yi2 yi4 yi5", "不": "bu4 bu2 bu5"}
_IN_FIGURES = {"分": "fen1", "的": "de5", "号": "hao4", "度": "du4", "乘": "cheng2", "与": "yu3"}
_HAN = re.compile(f"[{HAN}]")


class Syllable(NamedTuple):
    """One way to say a character, or one syllable of a foreign word."""

    text: str  # the character; the word on a foreign word's first syllable, and then empty
    pinyin: str  # the accepted syllables, parted by spaces, the dictionary's first
    cost: float = 0.0
    is_foreign: bool = False  # `pinyin` has no tones, and if it is empty any syllable will do

    @property
    def spelling(self) -> str:
        """The first accepted syllable, without its tone."""
        return self.pinyin.partition(" ")[0].rstrip(TONES)


class Way(NamedTuple):
    """A sequence of slots, each of which is said as one of its syllables."""

    cost: float
    slots: tuple[tuple[Syllable, ...], ...]


Unit = tuple[Way, ...]  # a character, a figure or a foreign word; the usual way is first


class ScriptLexicon:
    """Makes units, and remembers them: a long text repeats most of its own."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.character = cache(self._character)
        self.figure = cache(self._figure)
        self.heard = cache(self._heard)
        self._others = cache(self._pronunciations)

    def _character(self, character: str, pinyin: str, before_third_tone: bool) -> Unit:
        """`pinyin` is what the context suggests, if anything."""
        others = self._others(character)
        pinyin = pinyin if _is_sayable(pinyin) else min(others, key=others.__getitem__, default="")
        if not pinyin:
            return foreign(character)
        # Dictionaries and speakers disagree about which syllables lose their tone.
        toned = [other for other in others if other[:-1] == pinyin[:-1] and pinyin[-1] == "5"]
        usual = " ".join([pinyin, *toned])
        slot = [Syllable(character, _with_sandhi(character, usual, before_third_tone))]
        slot += (
            Syllable(
                character, _with_sandhi("", other, before_third_tone), _OTHER_PRONUNCIATION + cost
            )
            for other, cost in others.items()
            if other not in slot[0].pinyin.split() and cost < _RAREST_PRONUNCIATION
        )
        return (Way(0.0, (tuple(slot),)),)

    def _figure(self, forms: tuple[str, ...]) -> Unit:
        """From spoken forms in characters. Any third tone in them may precede another."""

        def slot(character: str) -> tuple[Syllable, ...]:
            choices = character + VARIANTS.get(character, "")
            units = (self.character(c, _IN_FIGURES.get(c, ""), True) for c in choices)
            return tuple(unit[0].slots[0][0] for unit in units)

        return tuple(
            Way(_UNUSUAL_FORM * (rank > 0), tuple(map(slot, form)))
            for rank, form in enumerate(forms)
        )

    def _heard(self, word: str) -> tuple[Unit, ...]:
        """A recognised word, said as the recogniser's lexicon allows."""
        symbols = self._model.text.word_symbols(word).tolist()
        units: list[Unit] = []
        for character, symbol in zip(word, symbols, strict=True):
            ways = self._model.lexicon.pronunciations(character, symbol)
            if ways and _HAN.match(character):
                ranked = sorted(ways, key=ways.__getitem__)
                slot = tuple(Syllable(character, way[0], ways[way]) for way in ranked)
                units.append((Way(0.0, (slot,)),))
            elif character.isalnum():
                units.append(foreign(character))
        return tuple(units)

    def _pronunciations(self, character: str) -> dict[str, float]:
        """The least cost of each of a character's pronunciations, anywhere in a word."""
        text, costs = self._model.text, dict[str, float]()
        if _HAN.match(character):
            for tag in range(len(text.bmes_tags)):
                ways = self._model.lexicon.pronunciations(character, text.symbol(character, tag))
                for (pinyin, *_), cost in ways.items():
                    costs[pinyin] = min(cost, costs.get(pinyin, cost))
        return costs


@cache
def foreign(word: str) -> Unit:
    """An English word by its sounds; a word in another alphabet by its length alone."""
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c)
    )
    letters = letters.replace("’", "'")[:_LONGEST_FOREIGN_WORD]
    ways = english.pronunciations(letters) if english.is_english(letters) else []
    said = [
        (cost, [" ".join(s for s, _ in slot) for slot in slots]) for cost, slots in ways if slots
    ]
    lengths = range(1 + len(word[:_LONGEST_FOREIGN_WORD]) // 4, 2 + len(letters) // 2)
    return tuple(_foreign_way(word, *way) for way in said or [(0.0, [""] * n) for n in lengths])


def given(word: str, pinyin: Sequence[str]) -> Unit:
    """A word as the user pronounces it."""
    if len(word) != len(pinyin) or not all(map(_HAN.match, word)):
        return (_foreign_way(word, 0.0, [syllable[:-1] for syllable in pinyin]),)
    slots = ((Syllable(c, _with_sandhi(c, s, True)),) for c, s in zip(word, pinyin, strict=True))
    return (Way(0.0, tuple(slots)),)


def followed_by(unit: Unit, others: Iterable[Way]) -> Unit:
    """`unit` alone, or with one of the `others` after it."""
    return unit + tuple(Way(a.cost + b.cost, a.slots + b.slots) for b in others for a in unit)


@cache
def phone_sets(pinyin: str, is_foreign: bool) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The initials and the finals that a syllable accepts, its usual ones first."""
    names = pinyin.split()
    if is_foreign:
        names = [spelling + tone for spelling in names or SPELLINGS for tone in TONES]
    initials, finals = zip(*map(syllable_phones, names), strict=True)
    return tuple(dict.fromkeys(initials)), tuple(dict.fromkeys(finals))


def _foreign_way(word: str, cost: float, spellings: Sequence[str]) -> Way:
    slots = ((Syllable(word * (not n), s, is_foreign=True),) for n, s in enumerate(spellings))
    return Way(cost, tuple(slots))


def _with_sandhi(character: str, pinyin: str, before_third_tone: bool) -> str:
    names = pinyin.split() + _SANDHI.get(character, "").split()
    names += [name[:-1] + "2" for name in names if before_third_tone and name[-1] == "3"]
    return " ".join(dict.fromkeys(names))


def _is_sayable(pinyin: str) -> bool:
    try:
        syllable_phones(pinyin)
    except ValueError:
        return False
    return True
