import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asrhmm
from asrhmm.text.normalize.traditional import load_converter
from asrhmm.training.text.scripts import count_forms, paired, train_converter

TRADITIONAL = """
美國歷史 明白發生了什麼 這是只有 一個中年人 范先生 頭髮在發光 皇后後來 乾淨的幹部在幹活 兩隻手
理髮店的範圍 我們去吃麵吧 颱風過後去臺灣 他看著我 著名作家的著作 乾隆皇帝吃餅乾 睡著了 關於特徵
找藉口 一片狼藉 顯著的進步 合作夥伴 乾燥的天氣
"""


@pytest.mark.parametrize("pair", paired(TRADITIONAL.split()[:15]), ids=lambda pair: pair[1])
def test_traditional(pair):
    assert asrhmm.traditional(pair.simplified) == pair.traditional


@settings(derandomize=True, deadline=None)
@given(st.text("头发后干面裡著 \n\0\ud800a1。😀𠮷\uf900", max_size=12))
def test_only_chinese_characters_change(text):
    for old, new in zip(text, asrhmm.traditional(text), strict=True):
        assert old == new or old in "头发后干面"


@pytest.mark.parametrize(
    "simplified, traditional",
    [
        ("看着", "看著"),
        ("干净", "乾淨"),
        ("他看着名片", "他看著名片"),
        *paired(TRADITIONAL.split()),
    ],
)
def test_traditional_text_is_analysed_as_its_simplified_form(simplified, traditional):
    def tags(text):
        return [(len(word), tag) for word, tag in asrhmm.tag(text)]

    assert "".join(asrhmm.segment(traditional)) == traditional
    assert tags(traditional) == tags(simplified)
    assert asrhmm.pinyin(traditional) == asrhmm.pinyin(simplified)
    assert [e[1:] for e in asrhmm.entities(traditional)] == [
        e[1:] for e in asrhmm.entities(simplified)
    ]


@pytest.mark.parametrize(
    "text, pinyin",
    [("看著", "kàn zhe"), ("乾隆", "qián lóng"), ("著名", "zhù míng"), ("鲁迅著", "lǔ xùn zhù")],
)
def test_characters_of_both_scripts(text, pinyin):
    assert asrhmm.pinyin(text) == pinyin.split()


@pytest.mark.parametrize("word", ["看著辦", "看着办"])
def test_a_user_word_matches_in_either_script(word):
    assert ("看著辦", "nz") in asrhmm.TextAnalyzer(words=[f"{word} nz"]).tag("你們看著辦吧")


def test_training_overrules_the_dictionary(tmp_path):
    text = paired(["范先生來了。", "範圍很大。", "模範學生。"] * 20)
    forms = count_forms(text, paired(["范仲淹"]))
    train_converter(forms, text, [], asrhmm.TextAnalyzer()).save(tmp_path)
    words = ["范", "先生", "的", "范围"]
    assert load_converter(tmp_path).convert(words, ["nr", "n", "u", "n"]) == "范先生的範圍"
