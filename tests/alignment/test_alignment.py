import random
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asrhmm
from asrhmm.alignment import forced
from asrhmm.alignment.anchors import find_anchors
from asrhmm.alignment.output import render
from asrhmm.errors import InputError
from asrhmm.training.corpora import read_corpus


def unspoken(alignment):
    return "".join(word.text for word in alignment.transcript.words if not word.confidence)


def starts(alignment):
    return [segment.start for segment in alignment.transcript.segments if segment.confidence]


def test_written_text_gets_times(recognizer, aligned, sentences):
    text = "\r\n".join(sentences * 3)
    alignment = aligned(recognizer, text, 3)
    assert (alignment.disagreements, alignment.transcript.text) == ((), text)
    assert tuple(segment.text for segment in alignment.transcript.segments) == sentences * 3
    assert starts(alignment) == pytest.approx(np.arange(9) * 5 + 0.2, abs=0.2)
    assert "二零二七年" in "".join(character.text for character in alignment.characters)
    assert all(a.start < a.end <= b.start for a, b in pairwise(alignment.characters))


def test_without_anchors_windows_give_the_same_times(recognizer, aligned, sentences, monkeypatch):
    cut = aligned(recognizer, "".join(sentences * 3), 3).characters
    monkeypatch.setattr(forced, "find_anchors", lambda *_: np.zeros((0, 3), int))
    monkeypatch.setattr(forced, "_LONGEST_PIECE", 9)
    windowed = aligned(recognizer, "".join(sentences * 3), 3).characters
    assert [c.start for c in windowed] == pytest.approx([c.start for c in cut], abs=0.05)


def test_classic_also_times_phones(classic, hybrid, samples):
    phones = asrhmm.align(classic, samples / "hello.wav", "你好世界").phones
    assert [phone.text for phone in phones] == ["n", "i3", "h", "ao3", "sh", "iii4", "j", "ie4"]
    assert all(0.02 < phone.end - phone.start < 0.4 for phone in phones)
    assert asrhmm.align(hybrid, samples / "hello.wav", "你好世界").phones == ()


def test_disagreements_are_placed_and_the_rest_still_aligns(recognizer, aligned):
    text = "今天天气很好，飞机马上就要起飞，我们一起去公园散步吧。我喜欢看电影。"
    alignment = aligned(recognizer, text)
    unsaid, unwritten = alignment.disagreements
    assert (unsaid.text, unsaid.heard, unspoken(alignment)) == ("飞机马上就要起飞", "", unsaid.text)
    assert (unwritten.text, unwritten.heard[:2]) == ("", "会议")
    assert 5 < unwritten.start < 7.5 < unwritten.end < 10
    assert starts(alignment)[-1] == pytest.approx(10.2, abs=0.2)


def test_wrong_words_get_times_and_are_reported(hybrid, aligned, sentences):
    alignment = aligned(hybrid, "".join(sentences).replace("公园散步", "图书馆学习"))
    (place,) = alignment.disagreements
    assert (place.text, place.heard, unspoken(alignment)) == ("图书馆学习", "公园散步", "")
    wrong = [word for word in alignment.transcript.words if word.text in place.text]
    assert all(word.confidence < 0.2 and word.start < word.end for word in wrong)
    assert (wrong[0].start, wrong[-1].end) == pytest.approx((place.start, place.end), abs=0.25)


def test_conversation_is_placed_though_it_is_misheard(recognizer, shared):
    clips = read_corpus(shared / "data/speech/dev-wild.tsv").utterances[50:56]
    for clip in clips:
        words = asrhmm.align(recognizer, clip.read(), clip.text, 16000).transcript.words
        assert all(word.confidence and word.start < word.end for word in words), clip.text


def test_a_passage_is_found_inside_a_long_text(recognizer, aligned, sentences):
    chance, words = random.Random(0), "我们 今天 一起 下午 喜欢 学校 工作 非常 问题 ， 。".split()  # noqa: SIM905
    before, after = ("".join(chance.choices(words, k=count)) + "。" for count in (16_000, 2_000))
    alignment = aligned(recognizer, before + "".join(sentences) + after)
    assert tuple(s.text for s in alignment.transcript.segments if s.confidence) == sentences
    assert starts(alignment) == pytest.approx([0.2, 5.2, 10.2], abs=0.2)
    assert [place.heard for place in alignment.disagreements] == ["", ""]
    # Unspoken words would be thousands of empty cues and intervals.
    assert render(alignment, "srt").count("-->") < 6
    assert "xmax = 15.0\n" in render(alignment, "textgrid")[:100]


def test_anchors_follow_jumps_through_errors():
    chance = np.random.default_rng(0)
    text = chance.zipf(1.3, 100_000) % 400
    places = np.r_[30_000:32_000, 70_000:72_000]
    heard = np.where(chance.random(4000) < 0.4, chance.integers(0, 400, 4000), text[places])
    at, heard_at, lengths = find_anchors(text, heard).T
    assert np.mean(at == places[heard_at]) > 0.99
    assert lengths[heard_at < 2000].sum() > 500 < lengths[heard_at >= 2000].sum()


@pytest.mark.parametrize(
    "written",
    ["2027-01-02下午3:30", "２０２７年１月２日下午１５：３０", "二〇二七年一月二日下午三点半"],
)
def test_figures_come_out_as_they_were_said(recognizer, aligned, sentences, written):
    alignment = aligned(recognizer, f"{sentences[0]}會議定在{written}。{sentences[2]}")
    said = "".join(character.text for character in alignment.characters).replace("〇", "零")
    assert ("二零二七年一月二日下午三点半" in said, alignment.disagreements) == (True, ())


def test_names_and_notes_are_kept_but_not_timed(recognizer, aligned, sentences):
    text = "王芳：{}（笑）\n[音乐]\n李明 00:05\n{}\nSpeaker 1: {}【掌声】".format(*sentences)
    alignment = aligned(recognizer, text)
    assert (alignment.transcript.text, alignment.disagreements, unspoken(alignment)) == (
        text,
        (),
        "",
    )
    assert starts(alignment) == pytest.approx([0.2, 5.2, 10.2], abs=0.2)
    assert alignment.transcript.words[0].before == "王芳："
    cues = [cue.splitlines()[2] for cue in render(alignment, "srt").strip().split("\n\n")]
    assert cues[0].startswith("王芳：“今天”") and cues[-1].endswith("电影。【掌声】")
    assert not {"王芳：", "（笑）", "[音乐]"} & set(cues)


def test_what_looks_like_a_name_or_a_note_is_timed_if_it_is_spoken(recognizer, aligned, sentences):
    alignment = aligned(
        recognizer, f"今天天气很好：我们一起（去公园）散步吧。{''.join(sentences[1:])}"
    )
    assert "".join(c.text for c in alignment.characters).startswith(
        "今天天气很好我们一起去公园散步"
    )


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.text("我看影 Go3:.%（笑）“”。\n\r$-+é😀\0ア[]", max_size=25),
    st.text("好 ，\n”)", max_size=4),
)
def test_the_text_comes_back_exactly(hybrid, aligned, text, end):
    alignment = aligned(hybrid, text := f"{text}喜欢 Good morning{end}")
    words = alignment.transcript.words
    assert "".join(word.before + word.text + word.mark for word in words) == text
    assert all(0 <= a.start <= a.end <= b.start <= 15 for a, b in pairwise(words))
    assert all(render(alignment, format) for format in ("jsonl", "textgrid", "vtt"))


@pytest.mark.parametrize(
    ("right", "wrong", "asked", "heard"),
    [("很", "恨", "hen4", "hen3"), ("电", "面", "mian4", "dian4"), ("欢", "灰", "hui1", "huan1")],
)
def test_a_wrong_tone_initial_or_final_is_flagged(
    hybrid, aligned, sentences, right, wrong, asked, heard
):
    correct = aligned(hybrid, "".join(sentences)).characters
    assert np.mean([c.flagged for c in correct]) < 0.04  # the rate that the pass mark is set for
    characters = aligned(hybrid, "".join(sentences).replace(right, wrong)).characters
    changed = [c for c, was in zip(characters, correct, strict=True) if c.flagged != was.flagged]
    assert [(c.text, c.pinyin, c.heard, c.flagged) for c in changed] == [
        (wrong, asked, heard, True)
    ]
    assert np.median([c.score for c in characters]) > 0.9


def test_a_sentence_of_wrong_tones_is_placed_and_flagged(hybrid, aligned, sentences):
    wrong = "紧填舔骑恨号，握闷一气取拱愿三补吧！"
    alignment = aligned(hybrid, wrong + "".join(sentences[1:]))
    assert unspoken(alignment) == ""
    assert sum(c.flagged for c in alignment.characters[:16]) >= 10


@pytest.mark.parametrize("skipped", "图不里")
def test_a_skipped_syllable_does_not_pass(hybrid, aligned, sentences, skipped):
    characters = aligned(hybrid, "".join(sentences).replace("公园", f"公{skipped}园")).characters
    (character,) = (c for c in characters if c.text == skipped)
    assert character.confidence < 0.5


def test_english_that_was_not_said_is_reported(hybrid, aligned, sentences):
    alignment = aligned(hybrid, "".join(sentences).replace("公园散步", " happy birthday "))
    (place,) = alignment.disagreements
    assert (place.text, place.heard) == ("happy birthday", "公园散步")


def test_a_text_that_is_all_like_a_name_is_spoken(classic, samples):
    words = asrhmm.align(classic, samples / "movie.wav", "他讨厌听广播：").transcript.words
    assert all(word.confidence for word in words)


def test_cues_keep_a_few_unheard_words_and_drop_old_time_stamps(hybrid, aligned, sentences):
    first = "嗯，今天天气很好，我们大家一起去公园散步吧，好不好？"
    text = "{}\n[00:00:09] 李明：{}\n{}".format(first, *sentences[1:])
    cues = render(aligned(hybrid, text), "srt").strip().split("\n\n")
    assert "".join(cue.splitlines()[2] for cue in cues) == "{}李明：{}{}".format(
        first, *sentences[1:]
    )


def test_a_word_list_says_how_words_sound(hybrid, aligned, sentences):
    text = "".join(sentences).replace("电影", "movie").replace("喜欢", "甲乙")
    alignment = aligned(hybrid, text, words=["甲乙 xi3 huan1", "movie dian4 ying3"])
    *_, first, second, _, english = alignment.characters
    assert (first.pinyin, first.flagged, second.flagged) == ("xi3", False, False)
    assert (english.text, english.score, english.confidence > 0.9) == ("movie", None, True)


@pytest.mark.parametrize("seconds", [0, 0.03, 3])
def test_silence_disagrees_with_any_text(recognizer, seconds):
    alignment = asrhmm.align(recognizer, np.zeros(int(16000 * seconds)), "我喜欢看电影", 16000)
    assert [place.text for place in alignment.disagreements] == ["我喜欢看电影"]
    assert unspoken(alignment) == "我喜欢看电影"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("……！", "nothing that can be spoken"), ("好" * 500_001, "in parts")],
    ids="ab",
)
def test_an_unusable_text_is_refused(hybrid, audio, text, cause):
    with pytest.raises(InputError, match=cause):
        asrhmm.align(hybrid, audio, text, 16000)
