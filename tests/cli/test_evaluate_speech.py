import json

import pytest

from asrhmm import cli


def test_errors_are_counted_by_voice_and_unscored_clips_fail_the_run(samples, tmp_path, capsys):
    (tmp_path / "empty.wav").touch()
    rows = [
        "path\tvoice\ttext",
        f"{samples}/movie.wav\tlow\t我不喜歡看電視。",
        f"{samples}/command.wav\thigh\t打开客厅的灯",
        "empty.wav\tlow\t你好",
    ]
    manifest, details = tmp_path / "test.tsv", tmp_path / "details.jsonl"
    manifest.write_text("\n".join(rows), "utf-8")
    with pytest.raises(SystemExit) as stopped:
        cli.run(["evaluate", str(manifest), "--json", "--details", str(details)])
    output, errors = capsys.readouterr()
    scores = json.loads(output)
    assert (scores["substitutions"], scores["deletions"], scores["insertions"]) == (1, 1, 0)
    assert (scores["cer"], scores["characters"]) == (15.38, 13)
    assert {voice: part["cer"] for voice, part in scores["voices"].items()} == {
        "high": 0,
        "low": 28.57,
    }
    assert json.loads(details.read_text("utf-8").splitlines()[0])["text"] == "我喜欢看电影。"
    assert (stopped.value.code, errors) == (
        1,
        f"asrhmm: not scored: {tmp_path}/empty.wav: empty file\n",
    )


def test_numerals_count_as_right_however_the_reference_writes_them(
    hybrid, samples, tmp_path, capsys
):
    start = hybrid.transcribe(samples / "date.wav").text[:4]
    texts = f"{start}二〇二七年一月二日下午三点半", f"{start}2027年1月2日下午3:30"
    (tmp_path / "test.csv").write_text("".join(f"{samples}/date.wav,{t}\n" for t in texts), "utf-8")
    with pytest.raises(SystemExit):
        cli.run(["evaluate", str(tmp_path / "test.csv"), "--json"])
    scores = json.loads(capsys.readouterr().out)
    assert (scores["utterances"], scores["cer"]) == (2, 0)
