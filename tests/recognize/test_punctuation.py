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
