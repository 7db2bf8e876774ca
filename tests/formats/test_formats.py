"""Each format is read back by a parser that is not ours."""

import html
import json
from dataclasses import replace
from itertools import pairwise

import pysubs2
import pytest
import webvtt
from praatio import textgrid

from asrhmm.formats import Format, render
from asrhmm.recognize.results import Alternative, Result, Transcript, Word


def utterance(spaced, start):
    """A fifth of a second for each character; _ is a pause of half a second."""
    words, time = [], start
    for token in spaced.split():
        if token == "_":
            time += 0.5
            continue
        text = token.rstrip("，。")
        words.append(Word(text, time, time := time + 0.2 * len(text), 0.9, token[len(text) :]))
    return Result(tuple(words), True, start, time)


def transcript(*segments):
    return Transcript(segments, segments[-1].end + 2 if segments else 1.0)


LECTURE = transcript(
    utterance("大家 好。 今天 我们 要 讨论 的 问题 是， 隐马尔可夫 模型 怎样 识别 语音。", 0.5),
    utterance("这个 模型 一共 有 三 个 基本 问题 _ 我们 先 看 其中 最 简单 的 一个。", 3600.25),
)
CUES = [
    "大家好。",
    "今天我们要讨论的问题是，",
    "隐马尔可夫模型怎样识别语音。",
    "这个模型一共有三个基本问题",
    "我们先看其中最简单的一个。",
]
CALL = [
    transcript(utterance("喂。", 0), utterance("再见。", 4)),
    transcript(utterance("你好。", 1)),
]


def open_grid(tmp_path, content):
    (tmp_path / "a.TextGrid").write_text(content, "utf-8")
    return textgrid.openTextgrid(str(tmp_path / "a.TextGrid"), False, reportingMode="error")


def test_srt_breaks_at_punctuation_and_pauses():
    cues = pysubs2.SSAFile.from_string(render(LECTURE, "srt"))
    assert [cue.text for cue in cues] == CUES
    assert (cues[0].start, cues[3].start) == (500, 3_600_250)
    assert all(a.start < a.end <= b.start for a, b in pairwise(cues))


def test_vtt():
    cues = webvtt.from_string(render(LECTURE, "vtt"))
    assert [cue.text for cue in cues] == CUES
    assert cues[3].start == "01:00:00.250"


def test_unbroken_speech_is_cut_to_readable_cues():
    endless = transcript(utterance("语音 识别 的 " * 3000, 0))
    cues = pysubs2.SSAFile.from_string(render(endless, "srt"))
    assert "".join(cue.text for cue in cues) == endless.text
    assert all(5 <= len(cue.text) <= 18 and cue.text[0] != "的" for cue in cues)


def test_a_users_word_stays_text(tmp_path):
    word = '<b>R&D</b>{\\an8}"-->\n\n9'
    spoken = Transcript((Result((Word(word, 0, 1),), True, 0, 1),), 1)
    (caption,) = webvtt.from_string(render(spoken, "vtt"))
    assert html.unescape(caption.text) == word.replace("\n\n", " ")
    (cue,) = pysubs2.SSAFile.from_string(render(spoken, "srt"))
    assert cue.plaintext == '＜b＞R&D＜/b＞｛\\an8｝"--＞ 9'
    assert open_grid(tmp_path, render(spoken, "textgrid")).getTier("words").entries[0].label == word


def test_textgrid_with_a_further_tier_whose_labels_overlap(tmp_path):
    phones = [Word("d", 0.5, 0.62), Word("a4", 0.6, 0.7), Word("j", 0.7, 0.7)]
    grid = open_grid(tmp_path, render(LECTURE, "textgrid", tiers={"phones": phones}))
    assert grid.validate("error")
    assert grid.tierNames == ("utterances", "words", "phones")
    assert grid.maxTimestamp == pytest.approx(LECTURE.duration)
    assert tuple(grid.getTier("words").entries[0]) == (0.5, 0.9, "大家")
    assert [entry.label for entry in grid.getTier("phones").entries] == ["d", "a4", "j"]


def test_jsonl_has_optional_keys_only_when_they_hold_something():
    word = Word("北京", 0.30000001, 0.8, 0.99)
    plain = Result((word,), True, 0.3, 0.8)
    timed = {"start": 0.3, "end": 0.8, "text": "北京", "confidence": 0.99}
    assert json.loads(render(Transcript((plain,), 2.1), "jsonl", path="a.wav")) == {
        "path": "a.wav",
        "duration": 2.1,
        "text": "北京",
        "segments": [timed | {"words": [timed]}],
    }
    tagged = (replace(word, tag="ns", entity="LOC", mark="。"),)
    rich = Result(tagged, True, 0.3, 0.8, (Alternative("背景", 0.25),), {"city": "北京"})
    (segment,) = json.loads(render(transcript(rich), "jsonl"))["segments"]
    assert segment["slots"] == {"city": "北京"}
    assert segment["alternatives"] == [{"text": "背景", "confidence": 0.25}]
    assert segment["words"] == [timed | {"tag": "ns", "entity": "LOC", "mark": "。"}]
    assert render(transcript(rich), "text") == "北京/ns 。/w\n"


def test_text_starts_a_paragraph_only_after_a_long_pause():
    spoken = transcript(utterance("一。", 0), utterance("二。", 1), utterance("三。", 9))
    assert render(spoken, "text") == "一。二。\n三。\n"


def test_a_calls_sides_take_turns(tmp_path):
    turns = ["[1] 喂。", "[2] 你好。", "[1] 再见。"]
    assert render(CALL, "text").splitlines() == turns
    assert [cue.text for cue in pysubs2.SSAFile.from_string(render(CALL, "srt"))] == turns
    assert [s["channel"] for s in json.loads(render(CALL, "jsonl"))["segments"]] == [1, 2, 1]
    assert (
        open_grid(tmp_path, render(CALL, "textgrid")).getTier("words-2").entries[0].label == "你好"
    )


def test_silence_is_a_valid_file_in_every_format(tmp_path):
    empty = {format: render(transcript(), format) for format in Format}
    assert (empty["text"], empty["srt"], empty["vtt"]) == ("\n", "", "WEBVTT\n\n")
    assert json.loads(empty["jsonl"])["text"] == ""
    assert open_grid(tmp_path, empty["textgrid"]).maxTimestamp == 1
