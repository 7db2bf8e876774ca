"""Written text as it is read aloud: numerals spelled out, silent signs gone, four marks left.

Where readers differ, the commoner way is chosen. The result is for language models and for
matching transcripts to audio; it is not meant to be shown.
"""

import re
from collections.abc import Callable

MARKS = "，。？、"
FINAL_MARKS, CLOSERS = "。？！；", "”’）"  # of written sentences
HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"

_DIGITS = str.maketrans("0123456789", "零一二三四五六七八九")
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("○"): ord("〇")}
_NUMBER = r"\d+(?:\.\d+)?"
_MEASURES = (
    *"个位名人次种条只件张本家场天周年岁倍万亿千百元块米斤吨点项座部台辆套份句首支间所届枚颗克",
    *"双对杯瓶碗片篇轮局球款类节层分秒",
    *("小时", "公里", "公斤", "公分", "美元", "厘米", "毫米", "平方", "星期"),
)
_UNITS = {"km": "公里", "kg": "公斤", "cm": "厘米", "mm": "毫米", "ml": "毫升"}
_UNITS |= {"℃": "摄氏度", "°C": "摄氏度", "°": "度", "㎡": "平方米"}
_CURRENCIES = {"$": "美元", "¥": "元", "￥": "元", "€": "欧元", "£": "英镑"}


def split_sentences(text: str) -> list[str]:
    """Written text, cut after each 。？！；, unless a closing quote or another mark follows."""
    return _SENTENCE_END.split(text)


def spell_digits(digits: str) -> str:
    """2008 as 二零零八."""
    return digits.translate(_DIGITS)


def spell_number(number: str) -> str:
    """A whole or decimal number as a quantity: 2050.5 as 两千零五十点五."""
    whole, point, fraction = number.partition(".")
    if len(whole) > 16:
        spelled = spell_digits(whole)
    else:
        spelled = re.sub("^一十", "十", _spell_whole(int(whole))) or "零"
        spelled = re.sub("^二(?=[千万亿])", "两", spelled)
    return spelled + ("点" + spell_digits(fraction) if point else "")


def _spell_whole(value: int) -> str:
    for size, name in ((10**8, "亿"), (10**4, "万"), (1000, "千"), (100, "百"), (10, "十")):
        if value >= size:
            high, low = divmod(value, size)
            gap = "零" if 0 < low < size // 10 else ""
            return _spell_whole(high) + name + gap + _spell_whole(low)
    return spell_digits(str(value)) if value else ""


def _clock(match: re.Match[str]) -> str:
    hour, minute, second = match.groups()
    spelled = ("两" if int(hour) == 2 else spell_number(hour)) + "点"
    if int(minute) or second:
        spelled += ("零" if 0 < int(minute) < 10 else "") + spell_number(minute) + "分"
    return spelled + (spell_number(second) + "秒" if second else "")


def _plain_number(match: re.Match[str]) -> str:
    number, text = match[0], match.string
    before, after = (
        text[max(match.start() - 1, 0) : match.start()],
        text[match.end() : match.end() + 2],
    )
    counts = after.startswith(_MEASURES)
    if number.count(".") > 1:
        return "点".join(map(spell_number, number.split(".")))
    if "." in number or after.startswith(("月", "日")):
        return spell_number(number)
    if number == "2" and counts and before != "第" and after not in ("年级", "层楼"):
        return "两"
    if len(number) >= 7 and not counts and not number.endswith("0000"):  # a telephone number
        return spell_digits(number).replace("一", "幺")
    is_code = len(number) > 2 and before.isascii() and before.isalpha()
    is_year = len(number) == 4 and "1900" < number < "2040" and number != "2000" and not counts
    if number[0] == "0" or is_code or is_year:
        return spell_digits(number)
    return spell_number(number)


def _rule(
    pattern: str, rewrite: str | Callable[[re.Match[str]], str]
) -> tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]:
    return re.compile(r"(?<!\d)" + pattern, re.ASCII), rewrite


_NUMERAL_RULES = (
    _rule(r"(?<!,)\d{1,3}(?:,\d{3})+(?!\d)", lambda m: m[0].replace(",", "")),
    _rule(r"([12]\d{3})([-/.])([01]?\d)\2([0-3]?\d)(?!\d)", r"\1年\3月\4日"),
    _rule(r"(0\d{2,3}|[48]00|1\d\d)-(\d{3,4})-?(\d{4})(?!\d)", r"\1\2\3"),
    _rule(r"([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d))?(?!\d)", _clock),
    _rule(r"(\d+):(?=\d)", r"\1比"),
    _rule(r"(\d{1,2})/(\d{1,3})(?![\d/])", lambda m: f"{spell_number(m[2])}分之{m[1]}"),
    _rule(r"(\d+[%年月日]?)[-~—–]{1,2}(?=\d)", r"\1到"),
    _rule(r"(?<![A-Za-z-])[-−](?=\d)", "负"),
    _rule(rf"([$¥￥€£])({_NUMBER}[万亿]?)元?", lambda m: m[2] + _CURRENCIES[m[1]]),
    _rule(
        rf"(?:({_NUMBER})(到))?({_NUMBER})([%‰])",
        lambda m: (
            ("百分之" if m[4] == "%" else "千分之")
            + (spell_number(m[1]) + m[2] if m[1] else "")
            + ("百" if m[3] == "100" else spell_number(m[3]))
        ),
    ),
    _rule(rf"(\d+)({'|'.join(_UNITS)})(?![A-Za-z])", lambda m: m[1] + _UNITS[m[2]]),
    _rule(
        r"(?<!\.)(?:1\d|20)\d\d(?=年(?!历史|前)|[到至、](?:1\d|20)\d\d(?:年|赛季))",
        lambda m: spell_digits(m[0]),
    ),
    _rule(r"\d+(?:\.\d+)*", _plain_number),
)
_NUMERAL_STRETCH = re.compile(r"[^0-9]?[0-9](?:[^0-9]{0,3}[0-9])*[^0-9]{0,3}")
_SILENT = re.compile(r"[\"'“”‘’「」『』《》〈〉<>·•・‧*#_\u200b-\u200f\ufeff]+")
_PAUSES = re.compile(rf"[^{HAN}A-Za-z]+")
_SENTENCE_END = re.compile(f"(?<=[{FINAL_MARKS}])(?=[^{FINAL_MARKS}{CLOSERS}])")
_SENTENCE = re.compile("[^。？]+[。？]?")


def spell_numerals(text: str) -> str:
    """`text` with its numerals in characters, and its full-width ASCII forms made narrow."""

    def spell(match: re.Match[str]) -> str:
        stretch = match[0]
        for pattern, rewrite in _NUMERAL_RULES:
            stretch = pattern.sub(rewrite, stretch)
        return stretch

    return _NUMERAL_STRETCH.sub(spell, text.translate(_NARROW))


def spoken_form(text: str) -> str:
    """`text` as Chinese characters, Latin letters and MARKS alone. Scripts are left as they are."""
    return _spaced_form(text).replace(" ", "")


def _spaced_form(text: str) -> str:
    """As `spoken_form`, with a space between English words."""
    text = _SILENT.sub("", spell_numerals(text)).replace("〇", "零")
    return _PAUSES.sub(_mark, text).lstrip(MARKS).rstrip("，、")


def _mark(match: re.Match[str]) -> str:
    signs, text = match[0], match.string
    if "?" in signs:
        return "？"
    if any(stop in signs for stop in "。!;\n"):
        return "。"
    if "、" in signs:
        return "、"
    if signs == ",":
        return "，"
    neighbours = text[max(match.start() - 1, 0)] + text[match.end() : match.end() + 1]
    if signs.isspace():  # subtitles mark a pause by a space; beside Latin letters it is layout
        if neighbours.isascii() and neighbours.isalpha() and len(neighbours) == 2:
            return " "
        return "" if min(neighbours).isascii() else "，"
    pauses = any(sign in ",:…—()[]【】" for sign in signs)
    return "，" if pauses or (signs[0] == "." and not min(neighbours).isascii()) else ""


def spoken_sentences(text: str) -> list[str]:
    """The sentences of `spoken_form(text)`, each ending in 。 or ？; English keeps its spaces."""
    sentences = _SENTENCE.findall(_spaced_form(text))
    if sentences and sentences[-1][-1] not in "。？":
        sentences[-1] += "？" if sentences[-1][-1] == "吗" else "。"
    return sentences
