"""Pinyin spellings. Inside the package a syllable is numbered, with v for ü: hang2, lv4, de5."""

import re
import unicodedata

_TONE_MARKS = "\u0304\u0301\u030c\u0300"
_SPELLING = (
    "(?:[bpm](?:iao|ian|ing|ie|iu|in|i|ang|eng|ai|ao|an|ei|en|ou|a|e|o|u)"
    "|f(?:ang|eng|an|ei|en|ou|a|o|u)"
    "|[dtnl](?:iang|iao|ian|ing|uan|ang|eng|ong|ia|ie|iu|in|ue|ui|un|uo|ve|ai|ao|an|ei|en|ou|[aeiouv])"
    "|[gkh](?:uang|uai|uan|ang|eng|ong|ua|ui|un|uo|ai|ao|an|ei|en|ou|[aeu])"
    "|(?:[zcs]h?|r)(?:uang|uai|uan|ang|eng|ong|ua|ui|un|uo|ai|ao|an|ei|en|ou|[aeiu])"
    "|[jqx](?:iang|iong|iao|ian|ing|[uv]an|ia|ie|iu|in|[uv][en]|[iuv])"
    "|y(?:ang|ing|ong|[uv]an|ao|an|in|ou|[uv][en]|[aeiouv])"
    "|w(?:ang|eng|ai|an|ei|en|[aou])"
    "|ang|eng|ai|ao|an|ei|en|er|ou|[aeo])"
)
# Pinyin writes an apostrophe before a vowel that starts a syllable, so fangan is fan gan.
_SYLLABLE = re.compile(f"({_SPELLING})(?:([0-5])|(?![aeiouv])(?![gn](?![aeiouv])))")


def parse(pinyin: str) -> list[str] | None:
    """The syllables of "ni3hao3", "nǐ hǎo" or "nihao"; None if it is not pinyin.

    A syllable that came without a tone has no number.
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
    """hang2 as háng."""
    spelling, tone = syllable[:-1].replace("v", "ü"), int(syllable[-1])
    carrier = re.search("[ae]|o|[iuü](?![aeiou])|^n(?=g?$)", spelling)
    if tone == 5 or not carrier:
        return spelling
    at = carrier.end()
    return unicodedata.normalize("NFC", spelling[:at] + _TONE_MARKS[tone - 1] + spelling[at:])
