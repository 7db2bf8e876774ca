"""A long line is worked in pieces, with the results of the whole."""

import json
import tracemalloc

import pytest

import asrhmm
from asrhmm import cli
from asrhmm.cli import text as commands
from asrhmm.text.segment import tokenizer

LINE = "王小明在北京研究生命起源，结婚的和尚未结婚的都来了。" * 50


@pytest.fixture
def run(tmp_path, capsys):
    def run(command):
        (tmp_path / "in.txt").write_text(LINE, "utf-8")
        with pytest.raises(SystemExit):
            cli.run([*command.split(), str(tmp_path / "in.txt")])
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    "command",
    ["segment --offsets", "segment --search", "segment --nbest 1", "entities", "pinyin"],
)
def test_pieces_give_the_output_of_the_whole(run, monkeypatch, command):
    whole = run(command)
    monkeypatch.setattr(tokenizer, "_PIECE", 300)
    monkeypatch.setattr(commands, "_BATCH", 7)
    assert run(command).partition('"probability"')[0] == whole.partition('"probability"')[0]


def test_posteriors_cover_every_piece(run, monkeypatch):
    monkeypatch.setattr(tokenizer, "_PIECE", 300)
    assert "".join(row["text"] for row in json.loads(run("segment --posteriors"))) == LINE


def test_the_best_cuts_of_pieces_combine_into_those_of_the_whole(monkeypatch):
    sentences = ["研究生命起源。\n", "结婚的和尚未结婚的。\n", "南京市长江大桥"]
    whole = asrhmm.segmentations("".join(sentences), 7)
    monkeypatch.setattr(tokenizer.Tokenizer, "pieces", lambda self, text: iter(sentences))
    combined = asrhmm.segmentations("".join(sentences), 7)
    assert [cut.words for cut in combined] == [cut.words for cut in whole]
    assert [p for _, p in combined] == pytest.approx([p for _, p in whole], rel=1e-3)


def test_unspaced_pinyin_needs_little_memory():
    pinyin = "woxihuankandianying"
    asrhmm.from_pinyin(pinyin)
    tracemalloc.start()
    characters = asrhmm.from_pinyin(pinyin * 1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert characters == "我喜欢看电影" * 1000
    assert peak < 100e6
