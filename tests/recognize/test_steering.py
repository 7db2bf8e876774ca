"""Hotwords, grammars and keywords."""

from importlib.util import find_spec

import numpy as np
import pytest

import asrhmm
from asrhmm.audio.files import read_audio
from asrhmm.decoder.rescoring import has_strayed
from asrhmm.errors import InputError
from asrhmm.graph.arrays import SYLLABLE_LABELS, syllable_number
from asrhmm.recognize.hotwords import compile_hotwords
from asrhmm.text.user_words import UserWord

needs_pynini = pytest.mark.skipif(not find_spec("pynini"), reason="compiles a grammar")


def test_hotwords_win_over_homophones_in_their_stream_alone(recognizer, samples):
    clip = samples / "weather.wav"
    assert "龚元散步" in recognizer.transcribe(clip, words=["龚元散步"]).text
    assert "公园散步" in recognizer.transcribe(clip).text


def test_a_short_list_takes_its_homophones_and_nothing_merely_similar(recognizer, samples):
    words = ["公馕", "天馕", "叁部 san4 bu4", "金添 jin1 tian1"]
    heard = recognizer.transcribe(samples / "weather.wav", words=words, verbatim=True)
    assert heard.text == "金添天气很好我们一起去公园叁部吧"


def test_a_token_strays_from_a_word_when_its_next_syllable_is_out_of_reach(hybrid):
    graph, trie = hybrid.model.graph.hclg, compile_hotwords(hybrid.model, [UserWord("李铭")]).trie

    def strays_at(syllable):
        arc = np.flatnonzero(graph.labels == SYLLABLE_LABELS + syllable_number(syllable))[0]
        return has_strayed.py_func(trie, np.searchsorted(graph.label_offsets, arc, "right") - 1, -1)

    after_word = graph.label_targets[graph.labels == SYLLABLE_LABELS + syllable_number("li3")][0]
    assert not has_strayed.py_func(trie, after_word, -1)
    assert [strays_at(syllable) for syllable in ("ming2", "ning2", "ma2")] == [False, True, True]


def test_a_reading_lets_a_foreign_word_in(recognizer, samples):
    words = ["Movie dian4 ying3", "🙂"]
    found = recognizer.transcribe(samples / "movie.wav", words=words).words[-1]
    assert (found.text, found.end - found.start) == ("Movie", pytest.approx(0.35, abs=0.15))


def test_a_character_too_rare_for_the_lexicon_keeps_its_reading(hybrid, samples):
    assert hybrid.model.text.symbol("㓊", 0) == hybrid.model.text.symbol("㼭", 0)
    assert hybrid.transcribe(samples / "movie.wav", words=["㼭影"]).words[-1].text == "㼭影"


def test_an_edited_word_file_takes_effect(hybrid, samples, tmp_path):
    for word in ("店影", "殿颖"):
        (tmp_path / "words.txt").write_bytes(f"\r\n{word} 3 n\r\n云计算\r\n".encode("gbk"))
        assert word in hybrid.transcribe(samples / "movie.wav", words=tmp_path / "words.txt").text


@needs_pynini
def test_a_grammar_gives_slots_and_rejects_other_speech(recognizer, samples):
    clips = [read_audio(samples / f"{name}.wav") for name in ("weather", "command", "movie")]
    audio = np.concatenate([np.pad(clip, 12000) for clip in clips])
    for partials in (False, True):
        (match,) = (
            recognizer.stream(grammar="smart-home", partials=partials).whole([audio]).segments
        )
        assert match.slots == {"action": "on", "room": "客厅", "device": "灯"}
        assert match.start == pytest.approx(len(clips[0]) / 16000 + 2.25 + 0.25, abs=0.2)


@needs_pynini
def test_digits(hybrid, samples):
    (match,) = hybrid.transcribe(samples / "digits.wav", grammar="digits").segments
    assert (match.text, match.slots) == ("13800138000", {"digits": "13800138000"})


@needs_pynini
def test_a_phrase_may_have_a_pause_in_it(hybrid, samples):
    movie, hello = (read_audio(samples / f"{name}.wav") for name in ("movie", "hello"))
    audio = np.concatenate([movie, np.zeros(8000, np.float32), hello])
    stream = hybrid.stream(grammar=["我喜欢看电影你好世界", "打开电视"])
    assert [segment.text for segment in stream.whole([audio]).segments] == ["我喜欢看电影你好世界"]


@needs_pynini
def test_a_grammar_file_is_compiled_once_and_phrases_never_stored(samples, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    grammar, clip = tmp_path / "phrases.txt", samples / "hello.wav"
    grammar.write_text("你好世界\n再见\n", "utf-8")
    first = asrhmm.Recognizer()
    assert first.transcribe(clip, grammar=["你好世界"]).text == "你好世界"
    assert not (tmp_path / "asrhmm").exists()
    assert first.transcribe(clip, grammar=grammar).text == "你好世界"
    monkeypatch.setattr("asrhmm.graph.compiler.compile_graph", None)
    assert asrhmm.Recognizer().transcribe(clip, grammar=grammar).text == "你好世界"


def test_keywords_are_found_with_times(recognizer, samples):
    spotter = asrhmm.Spotter(recognizer, ["公园", "天气很好", "飞机"], threshold=0.2)
    hits = list(spotter.find(samples / "weather.wav"))
    assert [hit.text for hit in hits] == ["天气很好", "公园"]
    assert (hits[1].start, hits[1].end) == pytest.approx((2.32, 2.7), abs=0.1)
    assert [hit.text for hit in spotter.listen([read_audio(samples / "weather.wav")])] == [
        "天气很好",
        "公园",
    ]
    assert list(spotter.find(samples / "movie.wav")) == []
    with pytest.raises(InputError, match="no keywords"):
        asrhmm.Spotter(recognizer, [""])
