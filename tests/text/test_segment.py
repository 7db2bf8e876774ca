import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asrhmm
from asrhmm.errors import InputError
from asrhmm.text.segment import tokenizer

PARAGRAPH = "南京市长江大桥于1968年通车。 他说：“这个门把手坏了！”\n结婚的和尚未结婚的都来了。"
TRICKY = st.text(
    st.sampled_from([*"中国人的行了aB1１.-_@/:%+, \n\0。…\u200d\ufe0f\u0301\ud800👨🇨𠮷"]),
    max_size=30,
)


@pytest.fixture
def analyzer():
    return asrhmm.TextAnalyzer()


@pytest.mark.parametrize(
    "words",
    [
        "我 喜欢 看 电影",
        "结婚 的 和 尚未 结婚 的",
        "研究 生命 的 起源",
        "1998年 12月 31日 ， 增长 12.5%",
        "１９９８年 １２月 ３１日",
        "我們 喜歡 看 電影",
    ],
)
def test_words(words):
    assert asrhmm.segment(words.replace(" ", "")) == words.split()


@pytest.mark.parametrize(
    "whole",
    [
        *("https://example.com/a/b?x=1&y=%E4#top", "www.example.com/", "example.org/a_(b)"),
        *("li.ming+tag@mail.example.cn", "user_name_2", "__init__", "Node.js", "C++", "C#"),
        *("COVID-19", "AT&T", "iPhone15", "v1.2.3-rc.1", "192.168.0.1", "2024-01-02", "12:30"),
        *(
            "-3.5",
            "+86",
            "1,234,567.89",
            "-0.5%",
            "１２．５％",
            "ＡＢＣ１２３",
            "1e-5",
            "cafe\u0301",
        ),
        *("👨‍👩‍👧‍👦", "👍🏽", "🇨🇳", "1️⃣", "❤️‍🔥", "……", "Москва"),
    ],
)
def test_what_stays_whole(whole):
    assert whole in asrhmm.segment(f"结果是{whole}的样子")
    assert asrhmm.segment(whole) == [whole]


@pytest.mark.parametrize(
    "words",
    [
        "🇨🇳 🇫🇷",
        "👍 👍",
        "1 , 2 , 3",
        "3月 - 5月",
        "看 http://a.cn/b .",
        "用 iPhone 手机",
        "( http://a.cn )",
    ],
)
def test_what_comes_apart(words):
    assert asrhmm.segment(words.replace(" ", "")) == words.split()


@settings(derandomize=True, deadline=None, max_examples=300)
@given(TRICKY | st.text(max_size=20))
def test_nothing_is_lost_and_every_view_agrees(text):
    words = asrhmm.segment(text)
    assert "".join(words) == text
    assert all(words)
    assert [text[start:end] for _, start, end in asrhmm.tokenize(text)] == words
    tagged = [word for word, _ in asrhmm.tag(text)]  # tags may move a cut
    assert "".join(tagged) == text
    edges = set(itertools.accumulate(map(len, tagged), initial=0))
    assert all({e.start, e.end} <= edges for e in asrhmm.entities(text))
    np.testing.assert_allclose(asrhmm.posteriors(text).sum(axis=1), 1)
    assert "".join(asrhmm.segmentations(text, 1)[0].words) == text


def test_a_line_is_cut_the_same_alone_and_among_others(analyzer):
    lines = PARAGRAPH.split("\n") * 2
    alone = [" ".join(w for w in asrhmm.segment(line) if not w.isspace()) for line in lines]
    assert "".join(analyzer.spaced("\n".join(lines))) == "\n".join(alone)


@pytest.mark.parametrize("unit", ["我喜欢看电影。", "我喜欢看电影", "abc ", "x"])
def test_long_text_is_worked_in_pieces(analyzer, monkeypatch, unit):
    text = unit * 1000
    whole = analyzer.segment(text)
    monkeypatch.setattr(tokenizer, "_PIECE", 301)
    words = analyzer.segment(text)
    assert "".join(words) == text
    assert words == whole
    assert "".join(analyzer.spaced(text)).split() == [w for w in words if w != " "]


def test_search_mode_adds_inner_words_with_true_offsets():
    text = "他在中华人民共和国长大，邮箱是a@b.cn"
    tokens = asrhmm.tokenize(text, search=True)
    assert all(text[start:end] == word for word, start, end in tokens)
    assert {"人民", "共和", "共和国", *asrhmm.segment(text)} <= {token.text for token in tokens}


def test_the_ranked_cuts_are_all_the_cuts_and_give_the_posteriors():
    text = "研究生命起源"
    cuts = asrhmm.segmentations(text, 100)
    assert len({tuple(cut.words) for cut in cuts}) == len(cuts) == 2 ** (len(text) - 1)
    assert cuts[0].words == asrhmm.segment(text)
    shares = [cut.probability for cut in cuts]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1)
    ends = np.zeros(len(text))
    for words, share in cuts:
        ends[np.cumsum(list(map(len, words))) - 1] += share
    np.testing.assert_allclose(asrhmm.posteriors(text)[:, 2:].sum(axis=1), ends, atol=1e-5)


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("欢看", "我喜欢看电影"),
        ("3.5英寸屏", "这是3.5英寸屏幕"),
        ("Vue.js框架", "用Vue.js框架写"),
        ("吃𠮷野家", "去吃𠮷野家吧"),
        (".NET", "用.NET写"),
        ("Python", "装Python3吧"),
        ("New York", "去New York玩"),
        ("《三体》", "读《三体》吧"),
    ],
)
def test_a_users_word_always_takes_effect(analyzer, word, text):
    assert word not in analyzer.segment(text)
    analyzer.add_word(word, tag="nz")
    assert word in analyzer.segment(text)
    assert (word, "nz") in analyzer.tag(text)
    assert all(word in cut.words for cut in analyzer.segmentations(text))


def test_a_users_word_matches_other_widths_and_scripts_but_not_inside_a_word():
    analyzer = asrhmm.TextAnalyzer(words=["AI电", "example"])
    assert analyzer.segment("ＡＩ電影") == ["ＡＩ電", "影"]
    assert analyzer.segment("THAI电影") == ["THAI", "电影"]
    assert analyzer.segment("http://example.com") == ["http://example.com"]


def test_overlapping_users_words_cover_the_most_then_go_by_frequency():
    assert asrhmm.TextAnalyzer(words=["研究生", "研究", "生命"]).segment("研究生命") == [
        "研究",
        "生命",
    ]
    assert asrhmm.TextAnalyzer(words=["甲乙 5", "乙丙 900"]).segment("甲乙丙") == ["甲", "乙丙"]


def test_removing_and_adding_again(analyzer):
    analyzer.remove_word("电影")
    assert "电影" not in analyzer.segment("我喜欢看电影")
    assert "电影" not in analyzer.segment("电影院", search=True)
    assert "电影" in asrhmm.segment("我喜欢看电影")
    analyzer.add_word("电影")
    assert analyzer.segment("我喜欢看电影")[-1] == "电影"


@pytest.mark.parametrize("word", ["", " ", "a\nb", "长" * 201])
def test_unusable_words_are_refused(analyzer, word):
    with pytest.raises(InputError):
        analyzer.add_word(word)


def test_a_negative_frequency_is_refused(analyzer):
    with pytest.raises(InputError, match="frequency"):
        analyzer.add_word("电影", -1)
