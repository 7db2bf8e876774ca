import pytest

import asrhmm
from asrhmm import jieba
from asrhmm.errors import InputError
from asrhmm.jieba import posseg
from asrhmm.text.segment.user_dictionary import UserDictionary


def test_tags():
    assert asrhmm.tag("我喜欢看电影。") == [
        ("我", "r"),
        ("喜欢", "v"),
        ("看", "v"),
        ("电影", "n"),
        ("。", "w"),
    ]


def test_a_words_tag_depends_on_its_context():
    assert ("把", "p") in asrhmm.tag("他把门关上了")
    assert ("把", "q") in asrhmm.tag("他买了一把椅子")


def test_unknown_words_are_tagged_from_their_characters():
    analyzer, words = (
        asrhmm.TextAnalyzer(),
        ["他", "来自", "青柳坪村", "，", "用", "Rust", "赚", "7319"],
    )
    assert analyzer.were_trained(words[:3]) == [True, True, False]
    assert analyzer.tag_words(words)[2::3] == ["ns", "nx"]
    assert analyzer.tag_words(words)[-1] == "m"


def test_entities_span_whole_names_and_count_code_points():
    text = "😀 王小明在北京大学读书，后来去了上海。"
    found = asrhmm.entities(text)
    assert [(e.text, e.type) for e in found] == [
        ("王小明", "PER"),
        ("北京大学", "ORG"),
        ("上海", "LOC"),
    ]
    assert all(text[e.start : e.end] == e.text for e in found)


def test_entity_types_of_given_words():
    types = asrhmm.TextAnalyzer().entity_types(["王", "小明", "去", "了", "上海"])
    assert types == ["PER", "PER", None, None, "LOC"]
    assert asrhmm.TextAnalyzer().entity_types([]) == []


def test_a_users_name_becomes_an_entity():
    text = "我今天见到了小苹果"
    assert not asrhmm.entities(text)
    assert asrhmm.TextAnalyzer(words=["小苹果 nr"]).entities(text) == [("小苹果", "PER", 6, 9)]


@pytest.fixture
def fresh_words(monkeypatch):
    tokenizer = jieba._analyzer._tokenizer
    own = UserDictionary(tokenizer.alphabet)
    monkeypatch.setattr(tokenizer, "user_dictionary", own)
    monkeypatch.setattr(jieba._analyzer, "_user_dictionary", own)


def test_jiebas_calls():
    text = "我来到中华人民共和国 hello"
    words = jieba.lcut(text)
    assert list(jieba.cut(text, HMM=False)) == words == jieba.lcut(text.encode("gbk"))
    assert [text[start:end] for _, start, end in jieba.tokenize(text)] == words
    assert set(jieba.cut_for_search(text)) == set(jieba.cut(text, cut_all=True)) > set(words)
    assert [(p.word, p.flag) for p in posseg.cut(text)] == asrhmm.tag(text)
    assert str(posseg.lcut("我")[0]) == "我/r"
    with pytest.raises(InputError):
        jieba.tokenize(text, mode="serch")


def test_jiebas_dictionaries(fresh_words, tmp_path):
    path = tmp_path / "words.txt"
    path.write_bytes("欢看 3 nz\r\nEdu Trust认证 2000\r\n".encode("gbk"))
    with path.open("rb") as file:
        jieba.load_userdict(file)
    assert ("欢看", "nz") in posseg.lcut("我喜欢看电影")
    assert "Edu Trust认证" in jieba.lcut("通过Edu Trust认证了")
    jieba.del_word("欢看")
    jieba.add_word("看电影")
    assert jieba.lcut("我喜欢看电影") == ["我", "喜欢", "看电影"]
