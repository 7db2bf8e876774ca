"""Pinyin spellings. Inside the package a syllable is numbered, with v for ü: hang2, lv4, de5."""

import re
import unicodedata

from asrhmm.errors import InputError

_TONE_MARKS = "\u0304\u0301\u030c\u0300"
_PLAIN = "ang|eng|ong|ai|ao|an|ei|en|ou|a|e|o"
_WITH_I = "iang|iong|iao|ian|ing|ie|iu|in|i"
_WITH_U = "uang|uai|uan|ua|ui|un|uo|u"
_SPELLING = (
    f"(?:[dl]ia(?![no])|[bpmdtnl](?:{_WITH_I})|[nl](?:[uv]e|v)|[bpmfw](?:{_PLAIN}|u)"
    f"|(?:[zcs]h?|[dtnlgkhr])(?:{_PLAIN}|{_WITH_U})|(?:[zcs]h?|r)i"
    "|[jqx](?:iang|iong|iao|ian|ing|ia|ie|iu|in|i)|[jqxy](?:[uv]an|[uv][en]|[uv])"
    f"|y(?:{_PLAIN}|ing|in|i)|ang|eng|ai|ao|an|ei|en|er|ou|a|e|o)"
)
# Pinyin writes an apostrophe before a vowel that starts a syllable, so fangan is fan gan. The
# second branch serves those who leave it out where no other division is possible: tiananmen.
_SYLLABLE = re.compile(
    f"({_SPELLING}(?=[0-5]|$|(?![aeo]){_SPELLING})|{_SPELLING}(?={_SPELLING}))([0-5]?)"
)


def parse_pinyin(pinyin: str) -> list[str] | None:
    """The syllables of `pinyin`, with tone numbers where it shows tones; None if it is not pinyin.

    >>> parse_pinyin("nǐ hǎo"), parse_pinyin("ni3hao")
    (['ni3', 'hao3'], ['ni3', 'hao'])
    """
    letters = (
        unicodedata.normalize("NFD", pinyin.lower()).replace("u\u0308", "v").replace("u:", "v")
    )
    syllables = []
    for run in re.split(r"[\s'’]+", letters):
        plain = re.sub(f"[{_TONE_MARKS}]", "", run)
        marks = re.findall(f".([{_TONE_MARKS}]?)", run)
        start = 0
        while start < len(plain):
            match = _SYLLABLE.match(plain, start)
            if not match:
                return None
            mark = "".join(marks[start : match.end()])[:1]
            tone = match[2] or (str(_TONE_MARKS.index(mark) + 1) if mark else "")
            spelling = re.sub("(?<=[nl])ue", "ve", re.sub("(?<=[jqxy])v", "u", match[1]))
            syllables.append(spelling + tone.replace("0", "5"))
            start = match.end()
    return syllables


def marked(syllable: str) -> str:
    """A numbered syllable with a tone mark instead.

    >>> marked("hang2"), marked("lv4")
    ('háng', 'lǜ')
    """
    spelling, tone = syllable[:-1].replace("v", "ü"), int(syllable[-1])
    carrier = re.search("[ae]|o|[iuü](?![aeiou])|^n(?=g?$)", spelling)
    if tone == 5 or not carrier:
        return spelling
    at = carrier.end()
    return unicodedata.normalize("NFC", spelling[:at] + _TONE_MARKS[tone - 1] + spelling[at:])


def parse_pronunciation(pinyin: str) -> tuple[str, ...]:
    """A word's pronunciation, which must show a tone; its syllables without one are neutral."""
    parsed = parse_pinyin(pinyin)
    if parsed is None or (parsed and all(syllable.isalpha() for syllable in parsed)):
        raise InputError(f"{pinyin!r} is not pinyin with tones, such as 'li3 ming2' or 'lǐ míng'")
    return tuple(syllable + "5" * syllable.isalpha() for syllable in parsed)
