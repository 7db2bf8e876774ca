import pytest

import asrhmm
from asrhmm.phonetics.pinyin import parse_pinyin


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("银行", "yin2 hang2"),
        ("行走", "xing2 zou3"),
        ("他慢慢地还了钱", "ta1 man4 man4 de5 huan2 le5 qian2"),
        ("这条路很长", "zhe4 tiao2 lu4 hen3 chang2"),
        ("我们都会去重庆", "wo3 men5 dou1 hui4 qu4 chong2 qing4"),
        ("銀行的頭髮", "yin2 hang2 de5 tou2 fa5"),
        ("用iPhone看A股，2008年𠀀", "yong4 iPhone kan4 A gu3 ， 2008 nian2 he1"),
    ],
)
def test_readings_follow_the_context(text, expected):
    assert asrhmm.pinyin(text, "numbers") == expected.split()


def test_tone_styles():
    assert asrhmm.pinyin("绿水流") == ["lǜ", "shuǐ", "liú"]
    assert asrhmm.pinyin("绿水流", "none") == ["lv", "shui", "liu"]


def test_a_users_reading_wins():
    analyzer = asrhmm.TextAnalyzer(words=["乐乐 nr yue4 le4"])
    assert analyzer.pinyin("乐乐来", "numbers") == ["yue4", "le4", "lai2"]


@pytest.mark.parametrize(
    ("pinyin", "expected"),
    [
        ("wo3 xi3 huan1 kan4 dian4 ying3", "我喜欢看电影"),
        ("wǒ xǐhuan kàn diànyǐng", "我喜欢看电影"),
        ("woxihuankandianying", "我喜欢看电影"),
        ("Nǐ hǎo， wo zai Xi'an。", "你好，我在西安。"),
        ("bei3 jing1", "北京"),
        ("bei4 jing3", "背景"),
        ("yi2 ge4 nü3 hai2", "一个女孩"),
        ("wo you 25 ge Rust book", "我有25个Rust book"),
        ("", ""),
    ],
)
def test_pinyin_to_characters(pinyin, expected):
    assert asrhmm.from_pinyin(pinyin) == expected


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ("fangan", "fan gan"),
        ("fang'an", "fang an"),
        ("tiananmen", "tian an men"),
        ("nver", "nv er"),
        ("lu:e4xue2", "lve4 xue2"),
        ("zhuōzi", "zhuo1 zi"),
    ],
)
def test_syllables_are_parted_as_pinyin_spells_them(run, expected):
    assert parse_pinyin(run) == expected.split()


def test_what_is_not_pinyin():
    assert parse_pinyin("trust") is None
