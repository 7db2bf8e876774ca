import re

import pytest

import asrhmm
from asrhmm.cli import run
from asrhmm.errors import InputError

pytest.importorskip("pynini")


def arc_labels(dot):
    return set(re.findall(r'-> \d+ \[label = "(.*?)(?:/[-\d.e]+)?", fontsize', dot))


@pytest.mark.parametrize(
    ("stage", "model", "some"),
    [
        ("G", "hybrid", {"开", "关", "灯", "#word"}),
        ("L", "hybrid", {"k:ε", "ai1:ε", "#heard:开"}),
        ("LG", "classic", {"d:ε", "eng1:ε", "#heard:灯"}),
        ("HC", "hybrid", {"ε:k", "k:ε", "<blank>:ε"}),
        ("HCLG", "hybrid", {"uan1:ε", "ε:关"}),
    ],
)
def test_each_stage_names_its_labels(stage, model, some):
    assert some <= arc_labels(asrhmm.draw_wfst(["开灯", "关灯"], stage, model))


def test_a_tags_quotes_stay_inside_its_label(tmp_path, capsys):
    (tmp_path / "g.jsgf").write_text('#JSGF V1.0; grammar g; public <a> = 开 {a="x"};', "utf-8")
    with pytest.raises(SystemExit, match="0"):
        run(["export", "wfst", "--grammar", str(tmp_path / "g.jsgf"), "--stage", "g"])
    assert r"#}a=\"x\"" in arc_labels(capsys.readouterr().out)


def test_what_cannot_be_drawn_is_refused():
    with pytest.raises(InputError, match="can be drawn"):
        asrhmm.draw_wfst("datetime", "HCLG")
    with pytest.raises(InputError, match="one of G, L"):
        asrhmm.draw_wfst(["开灯"], "X")
    with pytest.raises(InputError, match="either"):
        run(["export", "wfst"])
