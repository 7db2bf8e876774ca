"""Spoken numerals that have two readings, and so must stay in characters.

The grammar sees one expression. These patterns see the text around it too, and ignore word
boundaries, since a segmenter is no surer of 两万一年 than a listener is. What a pattern matches
stays as spoken; its context is in lookarounds, or outside the group `kept`.
"""

import re
from functools import cache
from itertools import chain

from asrhmm.text.normalize import numeral_words as words

REACH = 10  # characters on each side of an expression that can bear on its reading


def _any(*lists: str) -> str:
    return f"(?:{'|'.join(dict.fromkeys(' '.join(lists).split()))})"


_NUMERAL = f"[{words.NUMERALS}]"
_START, _END = f"(?<!{_NUMERAL})", f"(?!{_NUMERAL})"
_NONZERO, _DIGIT = "[一二三四五六七八九]", "[零一二三四五六七八九]"
_CLASSIFIER = _any(words.CLASSIFIERS)
_CURRENCY = _any(words.CURRENCIES, "块 毛")
_UNIT = _any(words.UNITS, words.DECIMAL_UNITS)
_COUNTED = _any(
    words.CLASSIFIERS, words.UNITS, words.COUNTERS, words.DECIMAL_UNITS, "分 届 连 代 时"
)
_PERIOD = _any(words.PERIODS)
_HOUR = f"(?:二十[一二三四]?|十{_NONZERO}?|{_DIGIT}|两)"
_CLOCK = f"{_START}(?<!分之)(?<![点负]){_HOUR}点"
_BARE_CLOCK = f"(?<!{_PERIOD}){_CLOCK}"
_TENS = f"[二三四五]?十{_NONZERO}?"
_TO = "(?:到|至|或者?|还是|、)"
_PRICE = "[钱费租卖买票贵花收付薪赚挣]|(?<!评)价|便宜|工资|只要|酒店|宾馆|房间|成本|优惠|打折"
_SCORE = "[得评比积总均]分|场均|得了|得到|拿了|考了|评价|成绩|豆瓣|分以[上下]"
_AMOUNT = "(?:[涨跌降][了到幅]?|增长|增加|减少|[价率值]|价格|等于|版本)[是为]?"
_AFTER_HOUR = "[个人名位号楼层班路月点]"  # what a number straight after an hour may count
_LUNAR = "月亮|月儿|月圆|[农阴旧]历|元宵|中秋|除夕|小年|过年|[正腊]月|初[一二三四五六七八九十]"
_ASCENDING = "一二三四五六七八九"


def _runs(length: int) -> str:
    return _any(*(_ASCENDING[i : i + length] for i in range(len(_ASCENDING) - length + 1)))


# Each rule is a pattern, what the text must also hold, and what it must not.
_PRICES = (
    # 两万一年 is 20,000 a year or 21,000 years, and 五百三天 500 for three days or 530 days.
    (f"[百千万亿](?:{_NONZERO}|两)(?!{_CURRENCY}){_CLASSIFIER}", "", ""),
    (
        f"(?<=[百千万亿])一(?=\\w)(?![百千万亿十]|{_CURRENCY}|[的了吧啊呢吗和左]|[到至]{_NUMERAL})",
        "",
        "",
    ),
    (f"(?<!第)[二三四五六七八九]十一(?={_any(words.PRICED_BY)})", "", ""),
    (f"(?<![第月])[二三四五六七八九]十一(?={_CLASSIFIER})", _PRICE, ""),
)
_RANGES = (
    # 五到八千 may start at 5 or at 5,000. 万 is written out, so 五到八万 loses nothing.
    *(
        (f"{_START}{low}{_TO}[{highs}](?:十{_END}|十(?=[万亿])|[百千]|[万亿]{_NUMERAL})", "", "")
        for low, highs in (
            ("一", _ASCENDING[1:] + "两"),
            ("[二两]", _ASCENDING[2:]),
            *((_ASCENDING[n], _ASCENDING[n + 1 :]) for n in range(2, 8)),
        )
    ),
    (
        f"{_START}{_NONZERO}?十?{_NONZERO}?(?<={_NUMERAL}){_TO}{_NONZERO}?十{_NONZERO}?[万亿]{_NUMERAL}",
        "",
        "",
    ),
    (f"{_START}(?:{_NONZERO}|两)点{_DIGIT}{_TO}(?:{_NONZERO}|两)[百千]", "", ""),
    (f"{_START}{_runs(2)}折", "", ""),
    (f"(?<=正)负{_NUMERAL}", "", ""),
)
_TIMES = (
    # Minutes take no unit, so 十二点三十五元 is a decimal said loosely, or a time and a price.
    (f"{_CLOCK}{_TENS}(?={_UNIT}|{_AFTER_HOUR})", "", ""),
    (f"(?:{_AMOUNT}|[A-Za-z] ?){_CLOCK}{_TENS}", "", ""),
    (f"{_BARE_CLOCK}(?:{_TENS}|零{_NONZERO})分(?![钟贝])", _SCORE, ""),
    # 八点零五 and 十点五分 are times or decimals, unless a time of day or a unit tells.
    (f"{_BARE_CLOCK}(?<!零点)零{_NONZERO}{_END}(?!分|{_UNIT})", "", _AMOUNT),
    (
        f"{_BARE_CLOCK}零{_NONZERO}{_END}(?!分|{_UNIT})",
        "[车班飞开起睡]|出发|时间|现在|[今明昨]",
        "",
    ),
    (f"{_BARE_CLOCK}{_NONZERO}分(?![钟贝钱])", "", _SCORE),
    # An hour, and then another number: 八点三号楼见, 七点八点, 下午三点八.
    (f"{_CLOCK}{_NONZERO}{_DIGIT}*+(?!{_UNIT}|点{_DIGIT}){_AFTER_HOUR}", "", ""),
    (f"{_CLOCK}[^一三]刻", "", ""),
    (
        f"(?:{_PERIOD}|[今明后昨]天|[日号]|(?:星期|礼拜|周).)的?{_CLOCK}"
        f"(?P<kept>{_NONZERO}{_DIGIT}*+)(?![十分刻]|{_UNIT})",
        "",
        "",
    ),
    # 点 is also a point made, and 一点 "a little".
    (f"(?:[第这]|以[上下]){_HOUR}点{_TENS}", "", ""),
    (f"[快慢多少大小高低早晚好贵宜有差轻重长短远近]一点{_TENS}", "", ""),
)
_NAMES = (
    (f"{_START}二百五{_END}(?!{_CURRENCY})", "", ""),  # a fool
    # National Day, unless it counts something or is a setting or a result.
    (
        f"(?<=\\w)(?<![{words.NUMERALS}A-Za-z第点比到至为成于加减乘除以之分下负])十一"
        f"{_END}(?![到至比加减乘除]|(?![节期])(?:{_COUNTED}))",
        "",
        "",
    ),
    (f"(?<!\\w)十一(?=\\w){_END}(?![到至比加减乘除]|(?![节期])(?:{_COUNTED}))", "", ""),
    (f"(?:(?<=过)|(?<=过[了完]))十五{_END}(?!{_COUNTED})", "", "[超不]过"),
    (f"(?<=[等直快放])到十一{_END}(?!{_COUNTED})", "", ""),
    (f"{_START}(?:二?十{_NONZERO}|[二三]十){_END}(?!(?!月亮|月儿){_COUNTED})", _LUNAR, ""),
)
_DIGIT_STRINGS = (
    # A list, a guess or a stammer: 四五六年级, 三四五个, 一一一个.
    (f"{_START}(?:{_runs(3)}|{_runs(4)})(?={_COUNTED}|[线等级类])", "", "[A-Za-z]"),
    (f"{_DIGIT}{{3}}(?=事变|惨案|运动|战争|政变)", "", ""),  # named after their dates
    (f"{_START}(?<!点){_DIGIT}{{3,}}(?=[个天种些块下样直定般起])", "", "[A-Za-z]"),
    (f"{_START}(?:[三四五六七八九]{_DIGIT}{{3}}|{_DIGIT}{{5,}})(?=年)", "", ""),  # two years
    (f"(?<=[A-Za-z]{{2}}){_NONZERO}(?={_CLASSIFIER}|大)", "", ""),  # APP三天, unlike MP3
)
# Each group is compiled and tried only for text that has its sign.
_GROUPS = (
    (re.compile(f"十一|[百千万亿](?:{_NONZERO}|两)(?![十百千万亿])"), _PRICES),
    (re.compile(f"{_NUMERAL}(?:{_TO}|折)|正负"), _RANGES),
    (re.compile("点"), _TIMES),
    (re.compile(f"二百五|十[一五]|{_LUNAR}"), _NAMES),
    (re.compile(f"{_DIGIT}{{3}}|[A-Za-z]"), _DIGIT_STRINGS),
)


def is_ambiguous(before: str, spoken: str, after: str) -> bool:
    """Whether any of `spoken` can be read in two ways, given the text on each side of it."""
    before = before[-REACH:]
    text, start, end = before + spoken + after[:REACH], len(before), len(before) + len(spoken)
    groups = (group for sign, group in _GROUPS if sign.search(text))
    for pattern, required, excluded in chain.from_iterable(map(_compiled, groups)):
        for match in pattern.finditer(text):
            low, high = match.span(match.lastgroup or 0)
            if low < end and start < high and required.search(text) and not excluded.search(text):
                return True
    return False


@cache
def _compiled(rules: tuple[tuple[str, str, str], ...]) -> list[tuple[re.Pattern[str], ...]]:
    return [(re.compile(a), re.compile(b), re.compile(c or "(?!)")) for a, b, c in rules]
