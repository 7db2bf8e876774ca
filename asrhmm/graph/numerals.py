"""The grammar that rewrites one spoken numeral expression as it is written.

text/numerals.py applies the compiled form: from the start of a word it takes the longest match that
ends with a word, and among equals the cheapest. So whatever must stay as spoken is matched too, and
copied. Rebuild the stored form with `python -m asrhmm.graph.numerals`.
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
from asrhmm.text.numerals import BOUNDARY, FOLDER, KIND

# Even a single digit is written in figures before these, but not before a counter: 5公里, 五个.
UNITS = (
    "元 块钱 美元 美金 欧元 日元 英镑 港元 港币 毛钱 分钱 公里 米 厘米 毫米 公分 海里 英里 "
    "英寸 平方米 平方公里 平米 立方米 公顷 公斤 斤 克 毫克 吨 毫升 摄氏度 分钟 秒 秒钟 "
    "毫秒 小时 岁 周岁 个百分点 伏 赫兹 分贝"
)
KILO_UNITS = "千米 千克 千瓦 千卡"
COUNTERS = "个 年 天 次 人 名 位 岁 度 块 倍 号 日 点 楼 层 年代 世纪"
PERIODS = "凌晨 清晨 早上 早晨 上午 中午 下午 傍晚 晚上 晚间 夜里 半夜 今晚 明晚 昨晚 今早 明早"
# Sayings and names that the rules would take for numbers.
PHRASES = (
    "七七八八 三三两两 三六九等 九九八十一 三七二十一 一五一十 一点一点 一点一滴 三点一线 两点一线 "
    "一块一块 一分一秒 一分钱 一元一次 一元二次 二元一次 半斤八两 十万八千里 十万火急 "
    "十万个为什么 不怕一万 一千零一夜 三十而立 四十不惑 五十步笑百步 三十六计 三百六十行 七十二变 "
    "十八般 十八罗汉 十二生肖 十二星座 二十四节气 二十四史 十三陵 十二指肠 十四行诗 双十一 双十二 "
    "十一假期 十一长假 十一黄金周 十一期间 十一国庆 九一八 一二九运动 二二八 "
    "一二三产业 大年三十 年三十 大一号 小一号 一斤"
)


def build() -> Fst:
    with pynini.default_token_type("utf8"):
        numbers = _Numbers()
        rewrites = union(
            _quantities(numbers), _digit_strings(numbers), _dates(numbers), _times(numbers)
        )
        return union(_fixed(numbers), add_weight(rewrites, 1), add_weight(_vague(), 9)).optimize()


def save(folder: Path = FOLDER) -> None:
    fst = build()
    arcs = [
        (s, a.ilabel, a.olabel, a.nextstate, float(a.weight))
        for s in fst.states()
        for a in fst.arcs(s)
    ]
    arrays = {
        "arcs": np.array(sorted(arcs), np.int32),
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


def _writing(fst: Fst, values: range) -> Fst:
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
        # 一百五 is 150.
        self.clipped = union(
            self.small + delete("百") + self.nonzero + insert("0"),
            self.small + delete("千") + self.nonzero + insert("00"),
            group + delete("万") + self.nonzero + insert("000"),
        ).optimize()
        self.any = union(self.whole, self.decimal, self.clipped).optimize()


def _quantities(n: _Numbers) -> Fst:
    number, large, small, digit = _loose(n.any), _loose(n.large), n.small, n.nonzero
    boundary, unit, one = accep(BOUNDARY), _loose(_any(UNITS)), accep("一")
    several = _loose(_except(n.any, small | n.digit | accep("一点一")))
    # 一点 is mostly "a little", and a last 一 "one", unless they are inside a word or have a unit.
    anything = _kept(n.digit | _any("十 百 千 万 亿 两")).star
    safe_decimal = n.decimal | _loose(_except(n.decimal, accep("一点") + anything))
    safe_clipped = n.clipped | _loose(_except(n.clipped, anything + one))
    span = _phrase(number, "到 至", number)
    cents = (
        _phrase(digit, "毛 角")
        | _phrase(digit, "毛 角", digit)
        | _phrase(digit, "毛 角", digit, "分")
    )
    share = n.any | cross("百", "100")
    percent = union(
        _loose(delete("百分之") + share + insert("%")),
        _loose(delete("千分之") + n.any + insert("‰")),
    )
    return union(
        large,
        safe_decimal,
        safe_clipped,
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
        _phrase(span, UNITS + " 度"),
        _phrase(small, "到 至", several),
        _phrase(several, "到 至", several),
        _phrase(_loose(n.whole), "比", _loose(n.whole)),
        _phrase(number, "块 元", cents),
        _phrase(number, "块", digit),
        _phrase(_any("一 两") @ small, "米", _loose(digit + digit.ques)),
        _phrase(large, "度", _except(digit, one)),
        _phrase("零下", number),
        _phrase("零下", number, "度 摄氏度"),
        _phrase(_loose(cross("负", "-") + n.any), "度 摄氏度"),
        _loose(cross("负", "-") + n.decimal),
        (cross("负", "-") + delete(BOUNDARY).ques).ques + percent,
        _phrase(percent, "到 至", _loose(_except(n.any, one) + insert("%"))),
    ).optimize()


def _digit_strings(n: _Numbers) -> Fst:
    digit, letter = n.code_digit, _character(string.ascii_uppercase)
    dotted = cross("点", ".") + digit.plus
    return union(
        _loose(digit ** (3, ...)),
        _loose((digit | cross("两", "2")) ** (5, ...)),
        _loose(cross("幺", "1") + digit | digit + cross("幺", "1")),
        _loose(digit ** (2, ...) + dotted.plus),  # 192.168.1.1
        _except(digit, accep("一")) + dotted ** (2, ...),  # version 3.2.1
        _phrase(letter.plus, _loose(_except(digit.plus, accep("一")) | n.large)),
        _phrase(_except(n.nonzero, accep("一")), _any("D G K S")),
    ).optimize()


def _dates(n: _Numbers) -> Fst:
    # 三四年 is "three or four years", unless a month follows.
    guesses = _any("一二 二三 三四 四五 五六 六七 七八 八九 三五")
    year = _phrase(_loose(n.digit**4 | _except(n.digit**2, guesses)), "年 年度 年代 年底 年初")
    any_year = _phrase(_loose(n.digit**4 | n.digit**2 | _writing(n.whole, range(1000, 2100))), "年")
    month_number = _loose(_writing(_except(n.whole, accep("两")), range(1, 13)))
    day = _phrase(_loose(_writing(_except(n.whole, accep("两")), range(1, 32))), "日 号")
    month = _phrase(month_number, "月 月份 月初 月底")
    days = day | _phrase(day, "到 至", day)
    dated = union(month, _phrase(month, days), _phrase(month, "到 至", month))
    return union(
        year,
        _phrase(_loose(_writing(n.digit**4, range(1900, 2100))), _kept(n.small), "年 个"),
        _phrase(any_year | _loose(_any("今年 去年 明年 每年 同年 次年")), dated),
        _phrase(month, days),
        _phrase(month_number, "月份 月初 月底 月上旬 月中旬 月下旬"),
        _phrase("本月 上月 下月 每月", days),
    ).optimize()


def _times(n: _Numbers) -> Fst:
    hour = _writing(n.whole, range(25))
    tens, padded = _writing(n.whole, range(10, 60)), cross("零", "0") + n.nonzero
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
    ).optimize()


def _run(extra: str = "") -> Fst:
    return _kept(_loose(_character("零一二两三四五六七八九十百千万亿幺" + extra).plus))


def _fixed(n: _Numbers) -> Fst:
    """What looks like a number, but by custom is written in characters."""
    lunar_day = _loose(_writing(n.whole, range(1, 31)))
    return _kept(
        union(
            _loose(_any(PHRASES)),
            _phrase("星期 礼拜 初 正月 腊月", lunar_day),
            _phrase("星期 礼拜 周", _loose(_any("一三五 二四六"))),
            _phrase("农历 阴历", _run(), "月", _run() | _phrase(_run(), "日")),
            _phrase(_run(), "月", lunar_day),  # a solar day would have 日 or 号
            _phrase(_loose(_writing(n.whole, range(11, 30))), "大 届"),  # congresses
            _phrase(_loose(_writing(n.whole, range(10, 100))), "年"),  # 道光十一年; 14年 is a date
            _phrase("十一 十二 十三 十四 十五 十六", "五"),  # five-year plans
        )
    )


def _vague() -> Fst:
    """Runs of numerals that are no one number, and fractions: half rewritten they would mislead."""
    run = _run("几")
    return _kept(
        union(
            run + _any(COUNTERS).ques,
            _phrase("数 好几", run),
            _phrase(run, "分之", run),
            _phrase("百分之", _run("点"), _phrase("几 多") | _phrase("点", "几")),
            _phrase(_run(), "点", "几"),
        )
    )


if __name__ == "__main__":
    save()
