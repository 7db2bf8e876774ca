import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asrhmm
from asrhmm import storage
from asrhmm.text.normalize.spoken import spell_number
from asrhmm.text.numerals import FOLDER, KIND, write_numerals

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
十二 加 八 等于 二十=12加8等于20  三 乘以 十五=3乘以15  一百 减 三 再 加 五=100减3再加5
三分 二十 秒=3分20秒  一 小时 二十 分钟=1小时20分钟  九 秒 五八=9秒58  一 天 二十四 小时=一天24小时
零下 三 到 五度=零下3到5度  三 天 到 十五 天=3天到15天  八点 到 十二点=8点到12点  五 到 八万=5到8万
一 到 一百=1到100  五 到 二十=5到20  十二点 差 五分=12点差5分  三月 五 到 八 号=3月5到8号
二零二四 到 二零二五年=2024到2025年  十二 号 楼 三 单元 五零二=12号楼3单元502  十二 胜 三 负=12胜3负
六千九百八=6980  一万 两千五=12500  三万 五千 六百八=35680  一亿 二=1.2亿  花 了 八百 一=花了810
九零 后=90后  零零后=00后  京A 一二三四五=京A12345  粤 B 八八 F 六六=粤B88F66  iPhone 十五=iPhone15
五 块 一 斤=5块一斤  三 块 五一 斤=3块5一斤  一百 块 一 天=100块一天  二十一 个 人=21个人
八点 零五 元=8.05元  零点 零五=0.05  汇率 是 七点 零五=汇率是7.05  十点 五 分钟=10.5分钟
下午 三点 五分=下午3:05  场均 十点五 分=场均10.5分  七点 二十五 集合=7:25集合  两百五=250
二百五 元=250元  十一 个 人=11个人  调 到 十一=调到11  百分之 十一=11%  晚上 四百 元=晚上400元
"""
# Sentences with two readings, or none in figures. They stay however they are cut.
AMBIGUOUS = """
学费两万一年 酒店八百一天 房租三千五一个月 一万二一平米 五百三天 一千两晚 门票五十一张 牛肉四十一斤
五到八千 两到三百人 三至五十万 五或六百 五、六千 八到十二万五 一万二到三 百分之二到三十 百分之七八
十二点三十五元 火车八点零五发车 下午的火车八点零五发车 现在是十点五分 下午三点八 八点三号楼见
七点八点 九点十点 百分之十二点三十五 股价十二点三十五 Python三点十一 第三点十分重要 便宜一点五十行吗
他真是个二百五 今年十一我想回家 十一放假 十五的月亮十六圆 躲得过初一躲不过十五 女大十八变 三下五除二
四五六年级 三四五个 三四月份 三、四公里 七八折 九八九九年 一二八事变 APP三天 专四万一没过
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


@pytest.mark.parametrize("spoken", AMBIGUOUS.split())
def test_two_readings_stay_in_characters(spoken):
    assert written(" ".join(asrhmm.segment(spoken))) == spoken
    assert written(" ".join(spoken)) == spoken


def test_what_is_known_to_be_a_number_has_one_reading():
    assert write_numerals(["八", "点", "零", "五"], is_number=True) == [("8.05", 4)]
    assert write_numerals(["二百五"], is_number=True) == [("250", 1)]


def test_only_the_words_of_one_number_are_joined():
    words = ["下午", "三点", "半", "花", "三百", "五十", "八", "元"]
    assert write_numerals(words) == [("下午", 1), ("3:30", 2), ("花", 1), ("358", 3), ("元", 1)]


def test_two_numbers_never_run_together():
    assert written("三点半 二十 人") == "3:30二十人"
    assert written("二十 5G 基站") == "二十5G基站"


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
