import pytest

from asrhmm.text.normalize.spoken import spell_number, spell_numerals, spoken_form, spoken_sentences


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("1998年12月3日", "一九九八年十二月三日"),
        ("2024-01-02", "二零二四年一月二日"),
        ("2008-2009年", "二零零八到二零零九年"),
        ("5000年历史", "五千年历史"),
        ("１２．５％", "百分之十二点五"),
        ("10-20%", "百分之十到二十"),
        ("2个第2名", "两个第二名"),
        ("13800138000", "幺三八零零幺三八零零零"),
        ("14:05", "十四点零五分"),
        ("3:2", "三比二"),
        ("1/3", "三分之一"),
        ("-5℃", "负五摄氏度"),
        ("￥1,200", "一千二百元"),
        ("A380", "A三八零"),
    ],
)
def test_numerals(written, said):
    assert spell_numerals(written) == said


def test_quantities_read_back_as_themselves():
    cn2an = pytest.importorskip("cn2an")
    for value in [*range(120), 1001, 1010, 2200, 20005, 100010, 110000, 100000001, 230405006]:
        assert cn2an.cn2an(spell_number(str(value)), "normal") == value


def test_silent_signs_go_and_the_rest_fold_to_four_marks():
    assert spoken_form("他说：“看《西游记》！”（真的）") == "他说，看西游记。真的"
    assert spoken_sentences("好!你呢?我用 QQ 聊 你来吗") == ["好。", "你呢？", "我用QQ聊，你来吗？"]
    assert spoken_sentences("……") == []
