"""What Wyoming sends, against Home Assistant's own matcher and sentences."""

from functools import cache

import pytest
from hassil import Intents, TextSlotList, recognize_best
from home_assistant_intents import get_intents

import asrhmm
from asrhmm.recognize.postprocessing import PostProcessor
from asrhmm.recognize.results import Word
from asrhmm.server.assist import command_text

LIGHTS = ["二号灯", "十二号灯", "3号灯", "台灯", "三十二楼灯"]


@cache
def intents():
    return Intents.from_dict(get_intents("zh-CN"))


def sent(spoken, *options):
    """The text for words as the recogniser writes them, with a comma after the first."""
    texts = asrhmm.segment(spoken)
    marks = ["，", *[""] * (len(texts) - 2), "。"]
    words = tuple(Word(text, 0, 0, mark=mark) for text, mark in zip(texts, marks, strict=True))
    return command_text(
        PostProcessor(None, verbatim=False, punctuates=False).partial(words), *options
    )


def slots(text):
    lists = {
        "name": TextSlotList.from_tuples((name, name, {"domain": "light"}) for name in LIGHTS),
        "area": TextSlotList.from_strings(["客厅", "十一楼"]),
        "floor": TextSlotList.from_strings(["二楼"]),
    }
    found = recognize_best(text, intents(), slot_lists=lists, language="zh-CN")
    return found and {name: entity.value for name, entity in found.entities.items()}


@pytest.mark.parametrize(
    "spoken, expected",
    [
        ("打开二号灯", {"name": "二号灯"}),
        ("关闭十二号灯", {"name": "十二号灯"}),
        ("打开三十二楼灯", {"name": "三十二楼灯"}),
        ("把二号灯亮度调到百分之五十", {"name": "二号灯", "brightness": 50}),
        ("把台灯亮度调到百分之百", {"name": "台灯", "brightness": 100}),
        ("把十一楼温度调到二十六点五度", {"area": "十一楼", "temperature": 26.5}),
        ("设置一个两分钟的计时器", {"minutes": 2}),
        ("设置一个一小时二十分钟的计时器", {"hours": 1, "minutes": 20}),
    ],
)
def test_home_assistant_understands(spoken, expected):
    assert slots(sent(spoken)) == expected


def test_names_are_spelled_as_the_request_gives_them():
    assert slots(sent("打开三号灯", LIGHTS)) == {"name": "3号灯"}
    assert sent("打开十三号灯", LIGHTS) == "打开十三号灯。"
    assert sent("打开二号灯", ["2号灯", "二号灯", "лампа", "💡"]) == "打开二号灯。"
    assert sent("启动二十分钟模式", ["二十分钟模式"]) == "启动二十分钟模式。"
    assert sent("打开三号台灯", ["3號台燈"], asrhmm.traditional) == "打開3號台燈。"
