import json
import subprocess
import sys

import pytest

from asrhmm import cli

LINES = "我喜欢看电影\r\n\r\n  王小明 在北京\u3000"


@pytest.fixture
def run(tmp_path, capsys):
    def run(command, text=LINES):
        (tmp_path / "in.txt").write_bytes(text.encode("gb18030"))
        with pytest.raises(SystemExit) as stop:
            cli.run([*command.split(), str(tmp_path / "in.txt")])
        assert stop.value.code == 0
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("segment", "我 喜欢 看 电影\n\n王 小明 在 北京\n"),
        ("tag", "我/r 喜欢/v 看/v 电影/n\n\n王/nr 小明/nr 在/p 北京/ns\n"),
        ("tag --method hmm", "我/r 喜欢/v 看/v 电影/n\n\n王/nr 小明/nr 在/p 北京/ns\n"),
        ("pinyin --tones none", "wo xi huan kan dian ying\n\nwang xiao ming zai bei jing\n"),
    ],
)
def test_a_line_out_for_each_line_in(run, command, output):
    assert run(command) == output
    assert run(command, "") == ""


def test_json_outputs(run):
    def last(command):
        lines = run(command).splitlines()
        assert len(lines) == 3
        return json.loads(lines[-1])

    assert last("entities")[0] == {"text": "王小明", "type": "PER", "start": 2, "end": 5}
    assert last("entities --method hmm") == last("entities")
    assert last("segment --offsets")[-1] == {"text": "北京", "start": 7, "end": 9}
    assert last("segment --nbest 2")[0]["words"] == ["王", "小明", "在", "北京"]
    assert last("segment --posteriors")[7]["B"] > 0.9
    assert last("perplexity")["characters"] == 6


def test_pinyin_to_characters(run):
    assert run("pinyin --to-characters", "ni3 hao3\n") == "你好\n"


def test_a_pipe_gets_each_answer_at_once_and_no_audio_library_is_loaded():
    code = "import sys; from asrhmm.cli import main\ntry: main()\nfinally: print(*sys.modules)"
    command = [sys.executable, "-c", code, "segment"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for words in ("我 喜欢 看 电影\n", "谢谢\n"):
            process.stdin.write(words.replace(" ", "").encode("gbk"))
            process.stdin.flush()
            assert process.stdout.readline().decode() == words
        modules = process.communicate()[0].decode().split()
    assert "numba" in modules
    assert not {"librosa", "onnxruntime", "av", "pynini", "pypinyin", "scipy.linalg"} & set(modules)
