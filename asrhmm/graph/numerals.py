"""The grammar that rewrites one spoken numeral expression as it is written.

text/numerals.py applies the compiled form: from the start of a word it takes the longest match that
ends with a word, and among equals the cheapest. So whatever must stay as spoken is matched too, and
copied. What depends on the rest of the sentence is in text/normalize/ambiguity.py.
Rebuild the stored form with `python -m asrhmm.graph.numerals`.
"""

import string
from functools import reduce
from operator import add
from pathlib import Path

import numpy as np
import pynini
from pynini import Fst, accep, cross, union
from pynini.lib.pynutil import add_weight, delete, insert

from asrhmm import storage
from asrhmm.text.normalize.numeral_words import (
    CLASSIFIERS,
    COUNTERS,
    KILO_UNITS,
    NUMERALS,
    OPERATORS,
    PERIODS,
    PHRASES,
    PROVINCES,
    UNITS,
)
from asrhmm.text.numerals import BOUNDARY, FOLDER, KIND


def build() -> Fst:
    with pynini.default_token_type("utf8"):
        numbers = _Numbers()
        kinds = _quantities, _ranges, _compounds, _digit_strings, _dates, _times
        rewrites = union(*(kind(numbers) for kind in kinds))
        return union(_fixed(numbers), add_weight(rewrites, 1), add_weight(_vague(), 9)).optimize()


def save(folder: Path = FOLDER) -> None:
    fst = build()
    arcs = [
        (s, a.ilabel, a.olabel, a.nextstate, float(a.weight))
        for s in fst.states()
        for a in fst.arcs(s)
    ]
    arrays = {
        "arcs": np.array(sorted(arcs), np.int32).T,  # columns compress better than rows
        "final_costs": np.array([float(fst.final(s)) for s in fst.states()], np.float32),
    }
    storage.save(folder, KIND, arrays, start=fst.start())


def _any(words: str) -> Fst:
    return union(*words.split()).optimize()


def _character(characters: str) -> Fst:
    return union(*characters).optimize()


def _loose(fst: Fst) -> Fst:
    """The same, as one output word, wherever the input has word boundaries inside it."""
    labels = {arc.ilabel for state in fst.states() for arc in fst.arcs(state)} - {0}
    character = _character("".join(map(chr, sorted(labels))))
    joined = character + (delete(BOUNDARY).ques + character).star
    return (joined.optimize() @ fst.optimize()).optimize()


def _phrase(*parts: Fst | str) -> Fst:
    """Loose parts in a row. A word boundary between two of them stays."""
    words = [_loose(_any(part)) if isinstance(part, str) else part for part in parts]
    return reduce(add, [words[0], *(accep(BOUNDARY).ques + word for word in words[1:])]).optimize()


def _kept(fst: Fst) -> Fst:
    """Copy what `fst` would rewrite."""
    return pynini.project(fst, "input").optimize()


def _written_as(fst: Fst, values: range) -> Fst:
    """The paths of `fst` whose output is one of `values`."""
    return (fst @ union(*map(str, values)).optimize()).optimize()


def _except(fst: Fst, spoken: Fst) -> Fst:
    return ((_kept(fst) - _kept(spoken)) @ fst).optimize()


class _Numbers:
    """The pieces that expressions are made of. None admits a word boundary until made loose."""

    def __init__(self) -> None:
        self.nonzero = pynini.string_map(zip("一二三四五六七八九", "123456789", strict=True))
        self.digit = self.nonzero | cross("零", "0")
        self.code_digit = self.digit | cross("幺", "1")
        self.small = self.nonzero | cross("两", "2")

        # exact[n] is a number of n figures.
        exact = {1: self.nonzero}

        def rest(width: int) -> Fst:
            gaps = (cross("零", "0" * (width - n)) + exact[n] for n in exact if n < width)
            return union(*gaps, *([exact[width]] if width in exact else [])).optimize()

        tens = self.nonzero | insert("1")
        exact[2] = tens + delete("十") + (self.nonzero | insert("0"))
        for width, name in ((3, "百"), (4, "千")):
            zeros = insert("0" * (width - 1))
            exact[width] = self.small + delete(name) + (rest(width - 1) | zeros)
        group = union(self.small, *exact.values()).optimize()
        myriads = delete("万") + (rest(4) | delete("零") + exact[4])
        exact |= {4 + n: (exact[n] if n > 1 else self.small) + myriads for n in range(1, 5)}
        plain = union(*exact.values(), group + delete("亿") + rest(8))

        round_ = group + _any("万 亿 万亿") | group + "亿" + delete("零").ques + group + "万"
        self.whole = union(plain, round_, self.small, self.digit).optimize()
        self.large = _except(self.whole, self.small | self.digit | accep("十"))
        fraction = cross("点", ".") + self.digit.plus
        self.decimal = ((group | self.digit) + fraction + _any("万 亿 万亿").ques).optimize()
        # The last magnitude may go unsaid: 一百五 is 150, and 六千九百八 6980.
        hundreds = self.small + delete("百") + self.nonzero + insert("0")
        thousands = self.small + delete("千") + (self.nonzero + insert("00") | hundreds)
        below_myriad = self.nonzero + insert("000") | thousands | cross("零", "0") + hundreds
        self.clipped = union(
            hundreds,
            thousands,
            group + delete("万") + below_myriad,
            group + cross("亿", ".") + self.nonzero + insert("亿"),
        ).optimize()
        self.any = union(self.whole, self.decimal, self.clipped).optimize()
        self.several = _except(self.any, self.small | self.digit | accep("一点一"))
        self.percent = union(
            delete("百分之") + (self.any | cross("百", "100")) + insert("%"),
            delete("千分之") + self.any + insert("‰"),
        ).optimize()


def _quantities(n: _Numbers) -> Fst:
    number, large, small, digit = _loose(n.any), _loose(n.large), n.small, n.nonzero
    boundary, unit, one = accep(BOUNDARY), _loose(_any(UNITS)), accep("一")
    several = _loose(n.several)
    # 一点 is mostly "a little", unless it is inside a word or has a unit.
    anything = _kept(n.digit | _any("十 百 千 万 亿 两")).star
    safe_decimal = n.decimal | _loose(_except(n.decimal, accep("一点") + anything))
    dimes = _phrase(small, "毛 角")
    cents = union(dimes, _phrase(dimes, digit), _phrase(dimes, digit, "分"))
    return union(
        large,
        safe_decimal,
        _loose(n.clipped),
        _phrase(several, f"{UNITS} {COUNTERS}"),
        _phrase(large, "多 余", "万 亿"),
        _phrase("第", large),
        # As one word, 三元 and 一度 are no quantities.
        number + boundary + unit,
        add_weight(number + boundary + _any(KILO_UNITS), -1),  # 3千克, rather than 3000克
        _except(number, one) + boundary + "度",
        _phrase(small, "块钱 公里 公斤 分钟 小时"),
        _phrase(digit, "号 号线 号楼"),
        _phrase(_loose(_except(digit, one) + digit.ques), "折"),
        _phrase(_loose(n.whole), "比", _loose(n.whole)),
        _phrase(number, "块 元", cents),
        _phrase(number, "块", digit),
        # 五块一斤 is not 5.1, and 三块五一斤 not 3.51.
        _phrase(number, "块", _kept(small), CLASSIFIERS),
        _phrase(number, "块", digit, one, CLASSIFIERS),
        _phrase(_any("一 两") @ small, "米", _loose(digit + digit.ques)),
        _phrase(large, "度", _except(digit, one)),
        _phrase("零下", number),
        _phrase("零下", number, "度 摄氏度"),
        _phrase(_loose(cross("负", "-") + n.any), "度 摄氏度"),
        _loose(cross("负", "-") + n.decimal),
        _loose(cross("负", "-").ques + n.percent),
    ).optimize()


def _ranges(n: _Numbers) -> Fst:
    """Both ends are written alike."""
    number, several, to = _loose(n.any), _loose(n.several), "到 至"
    span, cold, degrees = _phrase(number, to, number), _phrase("零下", number), "度 摄氏度"
    counters = "个 天 次 人 名 位 倍 块 号 楼 层 级 周 分 度 个月 个小时"
    return union(
        _phrase(span, UNITS + " 度"),
        _phrase(n.small | n.digit, to, several),
        _phrase(several, to, several),
        _phrase(_loose(n.decimal), to, _except(n.small, accep("一"))),
        _phrase(_loose(n.percent), to, _loose(_except(n.any, accep("一")) + insert("%"))),
        _phrase(_loose(n.percent), to, _loose(n.percent)),
        _phrase(_loose(n.code_digit ** (3, 4)), to, _loose(n.code_digit ** (3, 4))),
        _phrase(cold, to, number | cold),
        _phrase(cold | _phrase(cold, degrees), to, number | cold, degrees),
        _phrase("第", n.nonzero, to, _loose(accep("第").ques + n.large)),
        *(_phrase(n.small, counter, to, several, counter) for counter in counters.split()),
    ).optimize()


def _compounds(n: _Numbers) -> Fst:
    """Several numbers that are read as one thing, so that all are written or none."""
    number, whole = _loose(n.any), _loose(n.whole)
    # 一天八小时 is a rate.
    plural = _loose(_except(n.whole, accep("一")))
    below_60 = _loose(_written_as(n.whole, range(60)) | cross("零", "0") + n.nonzero)
    hours, minutes = _phrase(whole, "小时 个小时"), _phrase(below_60, "分 分钟")
    seconds = _phrase(below_60 | _loose(n.decimal), "秒")
    term = accep(BOUNDARY).ques + _phrase(_loose(accep("再").ques + _any(OPERATORS)), number)
    sum_ = number + term.plus
    stairs, floor = _phrase(whole, "单元"), _phrase(whole, "楼 层")
    entrance = union(_phrase(whole, "号楼"), stairs, _phrase(whole, "号楼 栋 幢", stairs))
    room = _loose(n.code_digit ** (3, 4)) | _phrase(whole, "号 室")
    return union(
        sum_,
        _phrase(sum_, "等于 大于 小于 得 是", _loose(cross("负", "-").ques + n.any)),
        _phrase(hours, minutes),
        _phrase(hours, minutes, seconds),
        _phrase(whole, "分", seconds),
        _phrase(plural, "分", _loose(_written_as(n.whole, range(11, 60)))),
        _phrase(plural, "分钟", seconds),
        _phrase(_phrase(whole, "分", seconds) | seconds, _loose(n.digit**2)),  # 九秒五八
        _phrase(plural, "天", hours),
        _phrase(plural, "年", _loose(_written_as(n.whole, range(10, 12))), "个月"),
        _phrase(whole, "岁", whole, "个月"),
        _phrase(whole, "斤", n.nonzero, "两"),
        _phrase(number, "块 元", "零", n.nonzero, "毛 角 分"),
        _phrase(whole, "胜", whole, "负 平"),
        _phrase(whole, "胜", whole, "平", whole, "负"),
        _phrase(whole, "号楼 栋 幢", stairs),
        _phrase(entrance, floor),
        _phrase(entrance | floor | _phrase(entrance, floor), room),
    ).optimize()


def _digit_strings(n: _Numbers) -> Fst:
    digit, letter = n.code_digit, _character(string.ascii_uppercase)
    dotted = cross("点", ".") + digit.plus
    sign = digit | cross("两", "2") | letter
    return union(
        _loose(digit ** (3, ...)),
        _loose((digit | cross("两", "2")) ** (5, ...)),
        _loose(cross("幺", "1") + digit | digit + cross("幺", "1")),
        _loose(digit ** (2, ...) + dotted.plus),  # 192.168.1.1
        _except(digit, accep("一")) + dotted ** (2, ...),  # version 3.2.1
        _phrase(letter.plus, _loose(_except(digit.plus, accep("一")) | n.large)),
        _phrase(_except(n.nonzero, accep("一")), _any("D G K S")),
        _loose(_character(PROVINCES) + letter + sign ** (5, 6)),  # a number plate
        _loose(letter.star + (digit.plus + letter.plus).plus + digit ** (2, ...)),
        _loose(letter.plus + digit ** (2, ...) + (letter.plus + digit.star).plus),
    ).optimize()


def _dates(n: _Numbers) -> Fst:
    # 三四年 is "three or four years", unless a month follows.
    guesses = _any("一二 二三 三四 四五 五六 六七 七八 八九 三五")
    year = _phrase(_loose(n.digit**4 | _except(n.digit**2, guesses)), "年 年度 年代 年底 年初")
    any_year = _phrase(
        _loose(n.digit**4 | n.digit**2 | _written_as(n.whole, range(1000, 2100))), "年"
    )
    month_number = _loose(_written_as(_except(n.whole, accep("两")), range(1, 13)))
    day_number = _loose(_written_as(_except(n.whole, accep("两")), range(1, 32)))
    day = _phrase(day_number, "日 号")
    month = _phrase(month_number, "月 月份 月初 月底")
    days = day | _phrase(day | day_number, "到 至", day)
    born = (_character("零一二五六七八九") + _character("零五")) @ n.digit**2
    dated = union(month, _phrase(month, days), _phrase(month, "到 至", month))
    return union(
        year,
        _phrase(_loose(n.digit**4), "到 至", year),
        _phrase(_loose(born), "后"),
        _phrase(_loose(_written_as(n.digit**4, range(1900, 2100))), _kept(n.small), "年 个"),
        _phrase(any_year | _loose(_any("今年 去年 明年 每年 同年 次年")), dated),
        _phrase(month, days),
        _phrase(month | month_number, "到 至", month),
        _phrase(month_number, "月份 月初 月底 月上旬 月中旬 月下旬"),
        _phrase("本月 上月 下月 每月", days),
    ).optimize()


def _times(n: _Numbers) -> Fst:
    hour = _written_as(n.whole, range(25))
    tens, padded = _written_as(n.whole, range(10, 60)), cross("零", "0") + n.nonzero
    minutes, sharp = tens | padded, delete("分")
    seconds = insert(":") + (minutes | insert("0") + n.nonzero) + delete("秒")
    clock = hour + cross("点", ":")
    named = pynini.string_map([("半", "30"), ("一刻", "15"), ("三刻", "45")])
    unmistakable = clock + union(named, tens + sharp.ques, minutes + sharp + seconds.ques)
    # Without a time of day, 三点零五 is a decimal and 这两点十分重要 no time at all.
    likely = unmistakable | clock + (padded | insert("0") + n.nonzero + sharp)
    alone = _loose(_except(unmistakable, _any("一点十分 两点十分 三点十分")))
    on_the_hour = _phrase(_loose(hour), "点钟 点整")
    bare = _phrase(_loose(_except(hour, accep("一"))), "点 时")  # 晚上一点都不冷
    time = union(_loose(likely), on_the_hour, bare, _phrase(_loose(hour), "点多 点左右"))
    formal = _phrase(_loose(hour), "时", _loose(minutes), "分")
    return union(
        add_weight(alone, -1),  # cheaper than the decimal in 三点零五分
        on_the_hour,
        formal,
        _phrase(PERIODS, time | formal),
        _phrase(_phrase(PERIODS, time) | alone, "到 至", time),
        _phrase("凌晨", _loose(hour), "点"),
        _phrase(bare, "到 至", alone | _phrase(_loose(_written_as(n.whole, range(10, 25))), "点")),
        _phrase(PERIODS, _loose(hour), "到 至", time),
        _phrase(_loose(hour), "点", "差 过", _loose(_written_as(n.whole, range(1, 31))), "分"),
    ).optimize()


def _run(extra: str = "") -> Fst:
    return _kept(_loose(_character(NUMERALS + extra).plus))


def _fixed(n: _Numbers) -> Fst:
    """What looks like a number, but by custom is written in characters."""
    lunar_day = _loose(_written_as(n.whole, range(1, 31)))
    return _kept(
        union(
            _loose(_any(PHRASES)),
            _phrase("星期 礼拜 初 正月 腊月", lunar_day),
            _phrase("星期 礼拜 周", _loose(_any("一三五 二四六"))),
            _phrase("农历 阴历", _run(), "月", _run() | _phrase(_run(), "日")),
            _phrase(_run(), "月", lunar_day),  # a solar day would have 日 or 号
            _phrase(_loose(_written_as(n.whole, range(11, 30))), "大 届"),  # congresses
            _phrase(
                _loose(_written_as(n.whole, range(10, 100))), "年"
            ),  # 道光十一年; 14年 is a date
            _phrase("一块", n.small, CLASSIFIERS),  # "together", or the price of each
            _phrase("十一 十二 十三 十四 十五 十六", "五"),  # five-year plans
        )
    )


def _vague() -> Fst:
    """Runs of numerals that are no one number, and fractions: half rewritten they would mislead."""
    run = _run("几")
    chain = run + (accep(BOUNDARY).ques + _phrase(f"点 到 至 比 {OPERATORS} 等于", run)).star
    return _kept(
        union(
            run + _any(COUNTERS).ques,
            chain,
            _phrase("百分之 千分之 负百分之 零下", chain),
            _phrase("数 好几", run),
            _phrase(run, "分之", run),
            _phrase("百分之", _run("点"), _phrase("几 多") | _phrase("点", "几")),
            _phrase(_run(), "点", "几"),
        )
    )


if __name__ == "__main__":
    save()
