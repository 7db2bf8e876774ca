import json
import shutil
from pathlib import Path

import pytest

from asrhmm.cli import run


@pytest.fixture
def align(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        with pytest.raises(SystemExit) as stop:
            run(["align", *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return command


@pytest.fixture
def folder(align, samples):
    Path("in/周一").mkdir(parents=True)
    shutil.copy(samples / "movie.wav", "in/a.WAV")
    shutil.copy(samples / "hello.wav", "in/周一/b.wav")
    Path("in/a.TXT").write_bytes("我喜欢看电影。\r\n".encode("gbk"))
    Path("in/周一/b.txt").write_text("你好，世界！", "utf-16")


def test_the_command_writes_json_and_a_picture(align, samples):
    Path("text.txt").write_bytes("我喜欢看$电影$。".encode("gbk"))
    code, out, _ = align(
        samples / "movie.wav", "text.txt", "--model", "classic", "--picture", "p.png"
    )
    record = json.loads(out)
    assert (code, record["text"], len(record["phones"])) == (0, "我喜欢看$电影$。", 12)
    assert (record["disagreements"], record["characters"][0]["pinyin"]) == ([], "wo3")
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_subtitles_come_back_in_their_own_format(align, samples):
    Path("a.LRC").write_text("[00:42.00]你好世界\n", "utf-8-sig")
    code, out, _ = align(samples / "hello.wav", "a.LRC")
    assert (code, out[:7], out[9:]) == (0, "[00:00.", "]你好世界\n")


def test_a_folder_is_resumed_and_a_changed_text_is_aligned_again(align, folder):
    assert align("in", "-o", "out", "-f", "srt") == (0, "", "")
    assert "你好，世界！" in Path("out/周一/b.srt").read_text("utf-8")
    Path("in/a.TXT").write_text("我喜欢，看电影！", "utf-8")
    assert (
        align("in", "-o", "out", "-f", "srt")[2] == "asrhmm: skipping 1 already finished in out\n"
    )
    assert "我喜欢，看电影！" in Path("out/a.srt").read_text("utf-8")


def test_workers_take_texts_from_another_folder_and_a_word_list(align, folder):
    shutil.copytree("in", "texts", ignore=shutil.ignore_patterns("*.wav", "*.WAV"))
    Path("texts/a.TXT").write_text("我喜欢看甲乙", "utf-8")
    Path("words.txt").write_text("甲乙 dian4 ying3", "utf-8")
    code, out, err = align("in", "texts", "--jobs", 2, "--words", "words.txt")
    first, second = map(json.loads, out.splitlines())
    assert (code, err, second["text"]) == (0, "", "你好，世界！")
    assert first["characters"][-1]["heard"] == "ying3"


def test_a_missing_or_unusable_text_fails_its_recording_alone(align, folder):
    shutil.copy("in/a.WAV", "in/c.wav")
    Path("in/a.TXT").write_text("……", "utf-8")
    code, out, err = align("in")
    assert (code, ["error" in json.loads(line) for line in out.splitlines()]) == (
        1,
        [True, True, False],
    )
    assert "nothing that can be spoken" in err and "c.wav: it has no text" in err


def test_retiming_into_the_same_folder_keeps_the_original(align, samples):
    shutil.copy(samples / "hello.wav", "a.wav")
    Path("a.srt").write_text(source := "1\n00:00:42,000 --> 00:00:43,000\n你好世界\n", "utf-8")
    assert align(".", "-o", ".")[0] == 0
    assert Path("a.srt").read_text("utf-8") == source
    assert Path("a.wav.srt").read_text("utf-8").startswith("1\n00:00:00,")
