"""The ways to say written figures and signs: 3:30 is 三点半 or 三点三十分, and 802 is 八零二.

Numbers, times and percentages come from the stored numeral grammar, walked from its output to its
input. Templates add what that grammar never writes, such as $, km/h and =. Every form has 一 and 二
where a speaker may also say 幺 and 两, since listing those too would double it for each digit.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import islice, product

from asrhmm import storage
from asrhmm.text import numerals
from asrhmm.text.normalize.spoken import spell_digits, spell_number

VARIANTS = {"一": "幺", "二": "两"}

_MOST_FORMS = 24
_LONGEST_NUMBER = 16  # characters; a longer one is read digit by digit


def _table(entries: str) -> dict[str, list[str]]:
    """From "name form form,...", in which a form of _ is silent."""
    rows = map(str.split, entries.split(","))
    return {name: [form.strip("_") for form in forms] for name, *forms in rows}


# {} stands for the number.
_CURRENCIES = _table(
    "$ {}美元 {}美金 {}刀 {}块,¥ {}元 {}块 {}块钱 {},￥ {}元 {}块 {}块钱 {},€ {}欧元 {}欧,"
    "£ {}英镑 {}镑"
)
_UNITS = _table(
    "km/h {}公里每小时 每小时{}公里 {}千米每小时 每小时{}千米 {}公里 {}迈 {}码,"
    "m/s {}米每秒 每秒{}米,km {}公里 {}千米,cm {}厘米 {}公分,mm {}毫米,nm {}纳米,m {}米,"
    "km² {}平方公里 {}平方千米,m² {}平方米 {}平米 {}平方 {}平,㎡ {}平方米 {}平米 {}平方 {}平,"
    "m³ {}立方米 {}立方 {}方,kg {}公斤 {}千克,mg {}毫克,g {}克,t {}吨,ml {}毫升,mL {}毫升,L {}升,"
    "h {}小时 {}个小时,min {}分钟,s {}秒 {}秒钟,ms {}毫秒,kW {}千瓦,kWh {}千瓦时 {}度,"
    "W {}瓦 {}万,w {}万 {}瓦,V {}伏,Hz {}赫兹,kHz {}千赫兹 {}千赫,mAh {}毫安时 {}毫安,dB {}分贝,"
    "℃ {}摄氏度 {}度 摄氏{}度,°C {}摄氏度 {}度 摄氏{}度,℉ {}华氏度 华氏{}度,°F {}华氏度 华氏{}度,"
    "° {}度,‰ 千分之{}"
)
_MINUS = ["负", "零下", "减", ""]
SIGNS = _table(
    "+ 加 加上 _,= 等于 等 是 _,× 乘 乘以 _,x 乘 乘以,* 乘 乘以 _,÷ 除以 除,≈ 约等于,≠ 不等于,"
    "> 大于 _,< 小于 _,≥ 大于等于,≤ 小于等于,± 正负 加减,& 和 与 安的 _,@ 艾特 _,"
    "- 到 至 减 减去 比 杠 _,− 减 减去,– 到 至 _,— 到 至 _,~ 到 至 _,: 比 _,/ 除以 杠 比 _,. 点 _"
)
# What is said for a sign that follows a word, and for a character that follows a figure.
SUFFIXES = {sign: SIGNS[sign] for sign in "+=&@×÷"} | {"/": ["每", "一"]}
MEASURES = _table("元 元 块 块钱,日 日 号")
SYMBOLS = _table(
    "² 平方 的平方,³ 立方 的立方 的三次方,½ 二分之一 一半,¼ 四分之一,¾ 四分之三,"
    "π 派,α 阿尔法,β 贝塔,γ 伽马,Ⅰ 一,Ⅱ 二,Ⅲ 三,Ⅳ 四,Ⅴ 五,Ⅵ 六,Ⅶ 七,Ⅷ 八,Ⅸ 九,Ⅹ 十"
)

_NUMBER = r"(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]{1,40})(?:\.[0-9]{1,40})?"
_UNIT = "|".join(map(re.escape, sorted(_UNITS, key=len, reverse=True)))
_INFIX = f"[{re.escape(''.join(SIGNS))}]"
# A verbose pattern for one figure, with any sign that joins it to the next.
FIGURE = rf"""
    (?: (?P<year>[12][0-9]{{3}}) (?P<dash>[-/.]) (?P<month>[01]?[0-9]) (?P=dash)
        (?P<day>[0-3]?[0-9]) (?![0-9])
      | (?P<clock>[0-2]?[0-9] (?::[0-5][0-9]){{1,2}}) (?![0-9])
      | (?P<above>[0-9]{{1,4}}) / (?P<below>[0-9]{{1,4}}) (?![0-9])
      | (?P<whole>[0-9]{{1,6}}) \. (?P<part>[0-9]{{1,2}}) (?P<measure>[元米])
      | (?P<currency>[{"".join(_CURRENCIES)}]) (?P<amount>{_NUMBER}) (?P<scale>[万亿]?) 元?
      | (?P<minus>(?<![0-9A-Za-z-])[-−])? (?P<number>{_NUMBER})
        (?: (?P<percent>%) | \ ?(?P<unit>{_UNIT})(?![A-Za-z]) )?
    ) (?: \ ?(?P<sign>{_INFIX})\ ?(?=[-−$¥￥]?[0-9]) | (?P<plus>\+) )?
"""
_BEFORE_PERCENTAGE = re.compile(rf"[到至]?{_NUMBER}%")


def spoken_forms(figure: re.Match[str]) -> tuple[str, ...]:
    """The ways to say a match of `FIGURE`, the most usual first.

    >>> spoken_forms(re.match(FIGURE, "150", re.VERBOSE))
    ('一百五十', '一百五', '一五零')
    """
    sign = SIGNS[figure["sign"]] if figure["sign"] else ["加", "多", ""] if figure["plus"] else [""]
    return tuple(_joined(_unsigned(figure), sign))


def _unsigned(figure: re.Match[str]) -> list[str]:
    if figure["year"]:
        month, day = (_number(figure[name].lstrip("0") or "0")[:1] for name in ("month", "day"))
        return _joined([spell_digits(figure["year"]) + "年"], month, ["月"], day, ["日", "号", ""])
    if figure["clock"]:
        return _clock(figure["clock"])
    if figure["above"]:
        above, below = (_number(figure[name])[:1] for name in ("above", "below"))
        date = _joined(above, ["月"], below, ["日", "号"])
        return [*_joined(below, ["分之"], above), *date, *_joined(above, SIGNS["/"], below)]
    if figure["measure"]:
        decimal = _number(f"{figure['whole']}.{figure['part']}")
        return _joined(decimal, [figure["measure"]]) + _mixed(
            *figure.group("whole", "part", "measure")
        )
    if figure["currency"]:
        amounts = _joined(_number(figure["amount"]), [figure["scale"]])
        whole, _, cents = figure["amount"].replace(",", "").partition(".")
        mixed = _mixed(whole, cents, "元") if 0 < len(cents) < 3 and not figure["scale"] else []
        return _filled(_CURRENCIES[figure["currency"]], amounts) + mixed
    return _joined(_MINUS if figure["minus"] else [""], _quantity(figure))


def _quantity(figure: re.Match[str]) -> list[str]:
    written, text = figure["number"], figure.string
    number = _number(written)
    if figure["unit"]:
        return _filled(_UNITS[figure["unit"]], number)
    if figure["percent"]:  # bare at the end of a range
        usual = _filled(["百分之{}"], number[:1])
        return [
            *usual,
            *_read_backwards(written + "%"),
            *number[:1],
            *["百分百"] * (written == "100"),
        ]
    if _BEFORE_PERCENTAGE.match(text, figure.end()):
        return _filled(["百分之{}", "{}"], number)
    if len(written) == 4 and text.startswith("年", figure.end()) and written.isdigit():
        return [spell_digits(written), *number]
    return number


def _number(written: str) -> list[str]:
    written = written.replace(",", "")
    digits = "点".join(map(spell_digits, written.split(".")))
    if len(written) > _LONGEST_NUMBER:
        return [digits]
    shortest = written.rstrip("0").rstrip(".") if "." in written else written
    forms = [spell_number(written), spell_number(shortest), *_read_backwards(shortest)]
    is_code = written.isdigit() and (written[0] == "0" or len(shortest.rstrip("0")) >= 7)
    forms.insert(0 if is_code else len(forms), digits)
    return list(dict.fromkeys(form.replace("两", "二") for form in forms))


def _clock(written: str) -> list[str]:
    """A time of day, a length of time or a score."""
    hour, minute, *second = map(int, written.split(":"))
    rest = "".join(f":{part:02}" for part in (minute, *second) if minute or any(second))
    rest = rest.removesuffix(":00") if second else rest
    forms: list[str] = []
    for said in dict.fromkeys([hour, hour - 12 if hour > 12 else hour]):  # 15:30 may be 三点半
        sharp = _joined([spell_number(str(said))], ["点", "点整", "点钟", "时"])
        forms += _read_backwards(f"{said}{rest}") if rest else sharp
    first, middle, *last = (spell_number(str(part)) for part in (hour, minute, *second))
    if last:
        return forms + _joined([first], ["点", "时", "小时"], [f"{middle}分{last[0]}秒"])
    padded = "零" * (0 < minute < 10) + middle
    others = "{}点{}", "{}时{}分", "{}分{}秒", "{}分{}", "{}比{}"
    return forms + [template.format(first, padded) for template in others]


def _mixed(whole: str, part: str, measure: str) -> list[str]:
    """3.5元 as 三块五, and 1.75米 as 一米七五."""
    number, digits = _number(whole)[:1], spell_digits(part.rstrip("0"))
    if measure == "米":
        return _joined(number, ["米" + digits])
    coins = "".join(digit + coin for digit, coin in zip(digits, "毛分", strict=False))
    coins = coins.replace("零毛", "零")
    small = [digits, coins, coins.removesuffix("分"), coins.replace("毛", "角")]
    return _joined(number, ["块", "元"], small) + (small[1:] if digits and not int(whole) else [])


def _joined(*parts: Iterable[str]) -> list[str]:
    forms = map("".join, product(*map(dict.fromkeys, parts)))
    return list(islice(dict.fromkeys(forms), _MOST_FORMS))


def _filled(templates: Iterable[str], numbers: Iterable[str]) -> list[str]:
    return [template.format(number) for number in numbers for template in templates]


@lru_cache(4096)
def _read_backwards(written: str) -> tuple[str, ...]:
    """Every one word that the numeral grammar writes as `written`, the fullest first."""
    grammar = _inverse_grammar()

    @cache
    def inputs(state: int, place: int) -> set[str]:
        arcs = grammar.arcs(state)
        found = {""} if place == len(written) and grammar.is_final[state] else set()
        for output in {"", written[place : place + 1]}:
            for read, target in arcs.get(output, ()):
                found |= {read + rest for rest in inputs(target, place + len(output))}
        return found

    return tuple(sorted(inputs(grammar.start, 0), key=lambda f: (f.startswith("一十"), -len(f), f)))


class _InverseGrammar:
    def __init__(self, part: storage.Part) -> None:
        self.start: int = part.settings["start"]
        self.is_final = (part.arrays["final_costs"] < float("inf")).tolist()
        self._columns = part.arrays["arcs"]
        self._unread = {numerals.BOUNDARY, *VARIANTS.values()}
        self.arcs = cache(self._arcs)

    def _arcs(self, state: int) -> dict[str, list[tuple[str, int]]]:
        """Each arc's input and target, by its output."""
        arcs = defaultdict(list)
        first, stop = self._columns[0].searchsorted([state, state + 1])
        for *labels, target in self._columns[1:4, first:stop].T.tolist():
            read, output = (chr(label) if label else "" for label in labels)
            if read not in self._unread:
                arcs[output].append((read, target))
        return arcs


@cache
def _inverse_grammar() -> _InverseGrammar:
    return _InverseGrammar(storage.load(numerals.FOLDER, numerals.KIND))
