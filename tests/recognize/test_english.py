"""English words, as Mandarin speakers say them."""

from importlib.util import find_spec

import pytest

from asrhmm.audio.files import read_blocks
from asrhmm.phonetics import arpabet, english
from asrhmm.phonetics.syllabary import SPELLINGS
from asrhmm.recognize.dictation import Dictation
from asrhmm.recognize.hotwords import compile_hotwords
from asrhmm.text.user_words import UserWord

WORDS = [UserWord(word) for word in ("MySQL", "Gemini", "bug")]


@pytest.mark.parametrize(
    ("word", "said"),
    [
        ("OK", "ou kei"),
        ("app", "ei pi pi"),
        ("app", "ai pu"),
        ("iPhone", "ai feng"),
        ("PPT", "pi pi ti"),
        ("bug", "ba ge"),
        ("MySQL", "mai si ku ou"),
        ("WiFi", "wai fa"),
        ("email", "yi mei er"),
        ("Redis", "rui di si"),  # not in the dictionary
        ("ChatGPT", "cha te ji pi ti"),
        ("MP3", "ai mu pi san"),
    ],
)
def test_usual_ways_are_among_the_likeliest(word, said):
    assert tuple(said.split()) in english.likeliest(word, 24)


def test_every_sound_of_the_dictionary_has_a_mandarin_one():
    words = [word for word in list(arpabet._dictionary())[::150] if word.isalpha()]
    for word in [*words, "xqz", "Aeiou", "h", "O'Neil", "hh", "W3C", "Ahh"]:
        (way, *_) = english.likeliest(word, 3)
        assert way
        assert set(way) <= set(SPELLINGS)


@pytest.mark.parametrize(
    ("pinyin", "expected"),
    [
        ("wo3 men5 yong4 mai3 si1 kou4 cun2 shu4 ju4", "我们用MySQL存数据"),
        ("wo3 men5 yong4 mai4 si5 ku1 ou5 cun2 shu4 ju4", "我们用MySQL存数据"),
        ("ni3 wen4 yi2 xia4 jie1 mi3 nai4", "你问一下Gemini"),
        ("wo3 men5 qu4 mai3 dong1 xi5", "我们去买东西"),
    ],
)
def test_a_listed_word_needs_no_pinyin(hybrid, ideal_costs, pinyin, expected):
    model = hybrid.model
    listener = Dictation(
        model, model.tuning.search.pruning, compile_hotwords(model, WORDS), alternatives=0
    )
    listener.search.advance(ideal_costs(pinyin, 9))
    assert listener.conclude(0, is_pause=True).text == expected


@pytest.mark.parametrize(
    ("pinyin", "expected"),
    [
        ("zhe4 li3 de5 wai1 fa4 mi4 ma3", "这里的WiFi密码"),
        ("wo3 mai3 le5 xin1 de5 ai1 feng4", "我买了新的iPhone"),
        ("ba3 pi1 pi1 ti4 fa1 gei3 wo3", "把PPT发给我"),
        ("wo3 jue2 de5 hu1 ran2 hen3 leng3", "我觉得忽然很冷"),
    ],
)
def test_common_words_need_no_list(hybrid, ideal_costs, pinyin, expected):
    model = hybrid.model
    listener = Dictation(model, model.tuning.search.pruning, compile_hotwords(model, []), 0)
    listener.search.advance(ideal_costs(pinyin, 9))
    assert listener.conclude(0, is_pause=True).text == expected


@pytest.mark.skipif(not find_spec("pynini"), reason="compiles a grammar")
@pytest.mark.parametrize("verbatim", [False, True])
def test_a_grammar_hears_it_too(hybrid, samples, verbatim):
    grammar = ["打开 Keating 的灯", "打开 WiFi", "打开 Kitchen 的灯"]
    results = list(
        hybrid.stream(grammar=grammar, verbatim=verbatim).results(
            read_blocks(samples / "command.wav")
        )
    )
    assert results[-1].text == "打开Keating的灯"
    assert all(max(result.text, default="") < "\U000f0000" for result in results)
