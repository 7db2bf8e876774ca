import re

import pysubs2
import pytest

from asrhmm.alignment.output import render
from asrhmm.alignment.subtitles import read_subtitles

SRT = """7
00:01:00,000 --> 00:01:02,000
<i>今天天气很好，</i>
我们一起去公园散步吧

8
00:01:03,000 --> 00:01:03,500
♪（音乐）♪

9
00:01:04,000 --> 00:01:06,000
王芳：会议定在2027年1月2日下午3:30。

10
00:01:08,000 --> 00:01:09,000
我喜欢看电影
I like films.
"""
VTT = "WEBVTT\n\nNOTE 不要读这一行\n\n" + re.sub(r"(?<=\d),", ".", SRT).replace(
    "09.000", "09.000 align:start"
).replace("王芳：", "<v 王芳>")
ASS = r"""[Script Info]
Title: 我的标题
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:01:08.00,0:01:09.00,Default,,0,0,0,,我喜欢看电影\NI like films.
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,不要读这一行
Dialogue: 0,0:01:00.00,0:01:02.00,Default,,0,0,0,,{\i1}今天天气很好,\N我们一起去公园散步吧
Dialogue: 0,0:01:03.00,0:01:03.50,Default,,0,0,0,,♪（音乐）♪
Dialogue: 0,0:01:04.00,0:01:06.00,Default,王芳,0,0,0,,会议定在2027年1月2日下午3:30。
"""
TIME_CODE = re.compile(r"\d+:\d\d:\d\d[.,]\d+")


@pytest.mark.parametrize(
    ("format", "source"), [("srt", SRT), ("vtt", VTT), ("ass", ASS)], ids="sva"
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_time_codes_change(hybrid, aligned, format, source, newline):
    alignment = aligned(hybrid, source := source.replace("\n", newline))
    retimed = render(alignment, format)
    assert (TIME_CODE.sub("", retimed), alignment.disagreements) == (TIME_CODE.sub("", source), ())
    events = sorted(e for e in pysubs2.SSAFile.from_string(retimed, format) if not e.is_comment)
    first, music, second, third = ((event.start / 1000, event.end / 1000) for event in events)
    assert (first[0], second[0], third[0]) == pytest.approx((0.2, 5.2, 10.2), abs=0.2)
    assert 3 < first[1] <= music[0] < music[1] <= second[0] < second[1] < third[0] < third[1] < 13


def test_lyrics_are_retimed_in_the_order_sung(hybrid, aligned, sentences):
    lines = (
        f"[00:{n + 1}0.00][01:{n + 1}0.00][02:{n + 1}0.00]{s}" for n, s in enumerate(sentences)
    )
    source = "[ti:标题]\n[offset:+500]\n" + "\n".join(lines)
    retimed = render(aligned(hybrid, source, 3), "lrc")
    assert retimed.startswith("[ti:标题]\n[offset:0]\n")
    times = [float(code) for code in re.findall(r"\[00:([\d.]+)\]", retimed)]
    assert times == pytest.approx(
        [0.2 + 5 * n + 15 * turn for n in range(3) for turn in range(3)], abs=0.2
    )


@pytest.mark.parametrize("format", ["srt", "vtt", "ass"])
def test_another_format_keeps_the_cues(hybrid, aligned, format):
    source = ASS if format == "srt" else SRT
    events = pysubs2.SSAFile.from_string(render(aligned(hybrid, source), format))
    assert (len(events), events[3].plaintext.strip()) == (4, "我喜欢看电影\nI like films.")


def test_empty_lyrics_are_no_cues_in_another_format(hybrid, aligned, sentences):
    source = "".join(f"[00:{n}0.00]{s}\n[00:{n}5.00]\n" for n, s in enumerate(sentences))
    assert render(aligned(hybrid, source), "srt").count("-->") == 3


def test_plain_text_stays_text_in_ass(hybrid, aligned, sentences):
    output = render(aligned(hybrid, "".join(sentences) + r"{\\}"), "ass")
    assert pysubs2.SSAFile.from_string(output)[-1].plaintext == "我喜欢看电影。｛＼＼｝"


def test_cues_without_blank_lines_or_without_text_are_read():
    source = "1\n0:01,5 --> 0:02\n你好\n2\n0:03 --> 0:04\n\n3\n0:05 --> 0:06\n2027\n\n"
    assert [cue[:3] for cue in read_subtitles(source).cues] == [
        (1.5, 2, "你好"),
        (3, 4, ""),
        (5, 6, "2027"),
    ]


def test_a_transcript_with_a_time_stamp_is_plain_text():
    assert read_subtitles("[00:12]你好\n今天天气很好，我们一起去公园散步吧") is None
