import re

import pytest

from asrhmm import Word
from asrhmm.recognize.punctuation import Punctuator


def punctuated(model, spoken, **options):
    """A slash is a pause of half a second."""
    words, time = [], 0.0
    for text in spoken.split():
        if text != "/":
            words.append(Word(text, time, time + 0.5))
        time += 0.5
    marked = Punctuator(model).punctuate(words, **{"is_pause": True, "is_last": True} | options)
    return "".join(word.text + word.mark for word in marked)


@pytest.mark.parametrize(
    ("spoken", "written"),
    [
        ("如果 明天 下雨 / 我们 就 不 去 了", "如果明天下雨，我们就不去了。"),
        ("我 买 了 苹果 / 香蕉 和 橘子", "我买了苹果、香蕉和橘子。"),
        ("你 为什么 不 早点 告诉 我", "你为什么不早点告诉我？"),
        ("幺三八 / 零零幺三 / 八 零零零", "幺三八零零幺三八零零零。"),
        ("你 吃 了 吗", "你吃了吗？"),
        ("我 什么 都 不 想 吃", "我什么都不想吃。"),
        ("我 不 知道 怎么 说", "我不知道怎么说。"),
    ],
)
def test_marks(hybrid, spoken, written):
    assert punctuated(hybrid.model, spoken) == written


def test_a_sentence_may_stay_open(hybrid):
    assert punctuated(hybrid.model, "但是", is_last=False) == "但是，"
    assert punctuated(hybrid.model, "我们 一起 去", is_pause=False, is_last=False) == "我们一起去"


def test_a_long_run_gets_marks_though_the_speaker_never_pauses(hybrid):
    spoken = "中国 人民 银行 上海 分行 外汇 管理 部门 工作 人员 业务 能力 培训 计划 实施 " * 5
    assert max(map(len, re.split("[，。？、]", punctuated(hybrid.model, spoken)))) <= 40


def test_a_pause_inside_an_idiom_gets_no_mark(hybrid):
    assert "冠绝群芳" in punctuated(hybrid.model, "她 的 成绩 一直 冠绝 / 群芳")


def test_what_follows_a_gap_decides_its_mark(hybrid):
    assert punctuated(hybrid.model, "他 是 老师 他 的 妻子 是 医生").startswith("他是老师，")
    assert punctuated(hybrid.model, "他 是 老师 的 儿子") == "他是老师的儿子。"
