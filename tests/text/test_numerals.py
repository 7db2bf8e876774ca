import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asrhmm import storage
from asrhmm.text.numerals import FOLDER, KIND, write_numerals
from asrhmm.text.spoken import spell_number

REWRITTEN = """
二零二七年 一月 二日=2027年1月2日  九八年=98年  八九年 六月=89年6月  去年 十二月=去年12月
三月 八 号=3月8号  五月份=5月份  十月 一日 至 七日=10月1日至7日  两千零八年 八月=2008年8月
一九九六 和 一九九七 两 年=1996和1997两年
百分之三点五=3.5%  百分之 百=100%  千分之 五=5‰  百分之三 到 五=3%到5%  负 百分之二=-2%
下午 三点半=下午3:30  两点 一刻=2:15  八点 零五 分=8:05  早上 七点=早上7点  三 点钟=3点钟
晚上 八点 零五=晚上8:05  九点 五十=9:50  十二点=12点  十点 二十分 三十秒=10:20:30
下午 三点 到 五点=下午3点到5点  下午 一点 十分=下午1:10  凌晨 一点=凌晨1点
三百 五十八 块 钱=358块钱  三 块 五=3块5  十二 块 五 毛=12块5毛  两 美元=2美元  一百五=150
两千五=2500  一万二=12000  三万 五千=35000  两百万=200万  三点五 亿=3.5亿  三千 多 万=3000多万
一亿 两千万=1亿2000万  一千零一十=1010  十 个=10个  第二十三 名=第23名  三点 一四=3.14
五 公里=5公里  三 千克=3千克  三千 米=3000米  一点 五 米=1.5米  一 米 七五=1米75  八 岁=8岁
零下 五 度=零下5度  三十七 度 五=37度5  三 到 五 公斤=3到5公斤  打 八 折=打8折  三 比 二=3比2
幺三八 零零 幺三八 零零零=13800138000  幺 三 两 两 五 六 七=1322567  打 幺幺零=打110
幺九二 点 幺六八 点 一 点 一=192.168.1.1  A 四 纸=A4纸  五 G=5G  三 号 线=3号线
张三 二十 岁=张三20岁  星期三 十点 半=星期三10:30  二十 一起 走=20一起走  唯一 十五 人=唯一15人
"""
LEFT_ALONE = """
一起  一定  万一  十分  张三  零售  四舍五入  乱七八糟  看 一 看  看一看  千万 别  一 个  两 天
一一  一点  一点点  一点 一点  快 一点 一 个 人 走  这 一点 十分 重要  晚上 一点 都 不 冷
三 点 意见  道光 十一年  嘉靖 三十 二 年  十 年  五月天  十五 六 岁
一度  三元  一块儿  一 块 一 块  十几 个  二十 几 岁  几 十 个  数 十 人  三四 百  二 三十 个
七八 个  七八年  一两 天  七七八八  三三两两  三分之一  十二 分之 五  百分之 三十 几  百分之三十 多
第一  第 三  星期 一  周 一三五  正月 十五  八月 十五  农历 五月 五日  十月 革命  二十 大
十四 五 规划  十一 黄金周  不 怕 一万  三十六计  十万火急
九一八 事变  五一  大 一 号  多少 钱 一 斤  百货  十字路口  三 点 几
"""


def written(spaced):
    return "".join(word for word, _ in write_numerals(spaced.split()))


def cases(table):
    return [case for line in table.strip().splitlines() for case in line.split("  ")]


@pytest.mark.parametrize("case", cases(REWRITTEN))
def test_rewritten(case):
    spoken, expected = case.split("=")
    assert written(spoken) == expected


@pytest.mark.parametrize("spoken", cases(LEFT_ALONE))
def test_left_alone(spoken):
    assert write_numerals(spoken.split()) == [(word, 1) for word in spoken.split()]


def test_only_the_words_of_one_number_are_joined():
    words = ["下午", "三点", "半", "花", "三百", "五十", "八", "元"]
    assert write_numerals(words) == [("下午", 1), ("3:30", 2), ("花", 1), ("358", 3), ("元", 1)]


def test_two_numbers_never_run_together():
    assert written("三点半 二十 人") == "3:30二十人"


@settings(derandomize=True, deadline=None)
@given(st.integers(11, 10**12 - 1).filter(lambda value: value % 10000))
def test_whole_numbers(value):
    assert written(spell_number(str(value))) == str(value)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("零一二两五十百万点分之年月元好|", max_size=3), max_size=8))
def test_every_word_is_covered_once(words):
    result = write_numerals(words)
    assert sum(count for _, count in result) == len(words)
    assert sum(word.count("好") for word, _ in result) == "".join(words).count("好")


def test_pynini_is_not_needed():
    code = "import sys, asrhmm.text.numerals as n; n.write_numerals(['十五'])"
    code += "; print('pynini' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_the_stored_grammar_is_the_source_compiled(tmp_path):
    pytest.importorskip("pynini")
    from asrhmm.graph.numerals import save

    save(tmp_path / "numerals")
    assert storage.load(tmp_path / "numerals", KIND).checksum == storage.load(FOLDER, KIND).checksum
