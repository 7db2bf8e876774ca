import pytest

from asrhmm.formats.cues import cue_text, split_into_cues
from asrhmm.recognize.results import Word, result


def cues(*spoken):
    """Each argument is a segment, and _ is a pause of a second."""
    segments, time = [], 0.0
    for segment in spoken:
        words = []
        for token in segment.split():
            if token != "_":
                words.append(Word(token, time, time + 0.2 * len(token)))
            time += 1 if token == "_" else 0.2 * len(token)
        segments.append(result(tuple(words)))
    return list(map(cue_text, split_into_cues(segments)))


@pytest.mark.parametrize(
    "whole",
    [
        "二十 _ 六 年",
        "二十六 _ 年",
        "百分之 _ 三 点 _ 五",
        "第 _ 12 _ 名",
        "王 _ 建国",
        "中国 _ 人民 _ 银行",
        "图书 _ 馆",
    ],
)
def test_a_pause_inside_a_word_a_number_or_a_name_is_no_break(whole):
    found = cues(f"我们 今天 下午 一直 在 讨论 {whole} 的 事情 但是 没有 任何 结果")
    assert len(found) > 1
    assert any(whole.replace("_", "").replace(" ", "") in cue for cue in found)


def test_a_segment_that_was_cut_off_inside_a_number_runs_on():
    assert cues("他 教 了 二十", "六 年", "真 不 容易") == ["他教了二十六年", "真不容易"]


def test_a_number_too_long_for_any_cue_is_broken():
    found = cues("三 点 " + "一 四 一 五 九 " * 400)
    assert "".join(found) == "三点" + "一四一五九" * 400
    assert max(map(len, found)) <= 36
