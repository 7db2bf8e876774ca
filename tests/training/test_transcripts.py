import pytest

from asrhmm.errors import InputError
from asrhmm.training.transcripts import syllables


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("你好，世界！", "ni3 hao3 shi4 jie4"),
        ("銀行的女儿", "yin2 hang2 de5 nv3 er2"),
        ("涨了３５%", "zhang3 le5 bai3 fen1 zhi1 san1 shi2 wu3"),
        ("选b和SUV", "xuan3 bi4 he2 ai2 si5 you1 wei1"),
    ],
)
def test_syllables(text, expected):
    assert syllables(text) == expected.split()


@pytest.mark.parametrize("text", ["", "……", "用iPhone打", "说hello", "他叫さくら", "α粒子"])
def test_unpronounceable(text):
    with pytest.raises(InputError):
        syllables(text)
