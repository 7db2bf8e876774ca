import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time

import av
import numpy as np
import pysubs2
import pytest
import soundfile
import soxr

from asrhmm import cli
from asrhmm.audio.files import read_audio
from asrhmm.audio.samples import as_int16
from asrhmm.errors import InputError, SetupError

MOVIE, COMMAND = "我喜欢看电影", "打开客厅的灯"


@pytest.fixture
def transcribe(capsys, samples, tmp_path, monkeypatch):
    """Run the command in a folder that holds movie.wav and command.wav."""
    for name in ("movie.wav", "command.wav"):
        shutil.copy(samples / name, tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            cli.run(["transcribe", *arguments])
        return stopped.value.code, *capsys.readouterr()

    return run


def test_one_file_gives_its_text_and_several_give_a_table(transcribe):
    assert transcribe("movie.wav") == (0, f"{MOVIE}。\n", "")
    assert transcribe(".", "--verbatim")[1] == f"./command.wav\t{COMMAND}\n./movie.wav\t{MOVIE}\n"


def test_what_people_have_gives_the_same_text(transcribe, tmp_path):
    speech = read_audio("movie.wav")
    speech /= np.abs(speech).max()
    variants = {
        "quiet.wav": (speech / 500, 16000),
        "clipped.flac": (np.clip(3 * speech, -1, 1), 16000),
        "offset.wav": (speech / 2 + 0.3, 16000),
        "opposed.ogg": (np.outer(speech, [0.5, -0.5]), 16000),
        "电话 8k.wav": (soxr.resample(speech / 2, 16000, 8000), 8000),
        "song.mp3": (soxr.resample(speech / 2, 16000, 44100), 44100),
    }
    for name, (sound, rate) in variants.items():
        soundfile.write(name, sound, rate)
    assert transcribe(*variants, "--verbatim")[1] == "".join(f"{n}\t{MOVIE}\n" for n in variants)


def test_bad_files_get_a_line_each_and_the_others_finish(transcribe, tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "cut.wav").write_bytes((tmp_path / "movie.wav").read_bytes()[:30])
    (tmp_path / "nothing").mkdir()
    soundfile.write("silence.wav", np.zeros(16000), 16000)
    paths = ["empty.wav", "./movie.wav", "cut.wav", "nothing", "silence.wav"]
    status, output, errors = transcribe(*paths, "--format", "jsonl", "--verbatim")
    records = [json.loads(line) for line in output.splitlines()]
    assert status == 1
    assert [record["path"] for record in records] == paths
    assert [record.get("text") for record in records] == [None, MOVIE, None, None, ""]
    assert errors.splitlines() == [
        f"asrhmm: {r['path']}: {r['error']}" for r in records if "error" in r
    ]


def test_a_damaged_recording_gives_its_text_a_warning_and_status_1(transcribe, tmp_path):
    (tmp_path / "cut.wav").write_bytes((tmp_path / "movie.wav").read_bytes()[:-2000])
    status, output, errors = transcribe("cut.wav", "--format", "jsonl", "--verbatim")
    record = json.loads(output)
    assert (status, record["text"]) == (1, MOVIE)
    assert errors == f"asrhmm: cut.wav: {record['warning']}\n"
    for _ in ("written", "skipped"):
        status, _, said = transcribe("cut.wav", "-o", "out", "--verbatim")
        assert (status, (tmp_path / "out/cut.txt").read_text("utf-8")) == (1, f"{MOVIE}\n")
        assert said.endswith(errors)


@pytest.mark.parametrize("command", [["align", "cut.wav", "a.txt"], ["spot", "cut.wav", "-k电影"]])
def test_other_commands_use_a_damaged_recording_too(transcribe, tmp_path, capsys, command):
    (tmp_path / "cut.wav").write_bytes((tmp_path / "movie.wav").read_bytes()[:-2000])
    (tmp_path / "a.txt").write_text(MOVIE, "utf-8")
    with pytest.raises(SystemExit, match="1"):
        cli.run(command)
    output, errors = capsys.readouterr()
    assert "电影" in json.loads(output)["text"]
    assert errors.startswith("asrhmm: cut.wav: truncated")


def test_other_sound_tracks_are_mentioned_and_can_be_chosen(transcribe):
    with av.open("both.mka", "w") as container:
        streams = [container.add_stream("flac", rate=16000, layout="mono") for _ in range(2)]
        for stream, name in zip(streams, ("movie.wav", "command.wav"), strict=True):
            frame = av.AudioFrame.from_ndarray(read_audio(name)[None], "flt", "mono")
            frame.sample_rate, frame.pts = 16000, 0
            container.mux(stream.encode(frame) + stream.encode(None))
    status, output, errors = transcribe("both.mka")
    assert (status, output, errors.count("\n")) == (0, f"{MOVIE}。\n", 1)
    assert "--track" in errors
    assert transcribe("both.mka", "--track", "2") == (0, f"{COMMAND}。\n", "")


def test_split_channels_may_change_in_number(transcribe, tmp_path):
    soundfile.write("right.wav", np.outer(read_audio("command.wav"), [0, 1]), 16000)
    parts = [(tmp_path / name).read_bytes() for name in ("movie.wav", "right.wav", "movie.wav")]
    (tmp_path / "joined.wav").write_bytes(b"".join(parts))
    output = transcribe("joined.wav", "--channels", "split", "--verbatim")[1]
    assert output == f"[1] {MOVIE}\n[2] {COMMAND}\n[1] {MOVIE}\n"


def test_output_dir_is_resumed(transcribe, tmp_path):
    with pytest.raises(InputError, match="--output-dir"):
        transcribe(".", "--format", "srt")
    assert transcribe("movie.wav", "-f", "srt", "-o", "out") == (0, "", "")
    assert "skipping 1" in transcribe(".", "-f", "srt", "-o", "out")[2]
    texts = [pysubs2.load(f"out/{name}.srt")[0].text for name in ("movie", "command")]
    assert texts == [f"{MOVIE}。", f"{COMMAND}。"]


def test_the_sides_of_a_call_from_raw_pcm(transcribe):
    first, second = read_audio("command.wav"), read_audio("movie.wav")
    call = np.stack([np.r_[0 * first, second], np.r_[first, 0 * second]], axis=1)
    as_int16(call).tofile("call.pcm")
    raw = ["--raw-rate", "16000", "--raw-channels", "2"]
    output = transcribe("call.pcm", *raw, "--channels", "split", "--verbatim")[1]
    assert output == f"[2] {COMMAND}\n[1] {MOVIE}\n"


def test_two_jobs_and_standard_input_keep_the_order(transcribe, tmp_path):
    paths = ["movie.wav", "missing.wav", "-", "command.wav"]
    done = subprocess.run(
        [sys.executable, "-m", "asrhmm", "transcribe", *paths, "--jobs", "2", "--verbatim"],
        input=(tmp_path / "movie.wav").read_bytes(),
        capture_output=True,
    )
    assert done.stdout.decode() == f"movie.wav\t{MOVIE}\n-\t{MOVIE}\ncommand.wav\t{COMMAND}\n"
    assert (done.returncode, done.stderr) == (
        1,
        b"asrhmm: missing.wav: No such file or directory\n",
    )


def test_a_scheduler_that_is_not_there(transcribe):
    with socket.socket() as closed, pytest.raises(SetupError, match="no Dask scheduler"):
        closed.bind(("127.0.0.1", 0))
        transcribe("movie.wav", "--scheduler", f"127.0.0.1:{closed.getsockname()[1]}")


def test_a_dask_worker_killed_midway_loses_no_file(transcribe, tmp_path):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "calls").mkdir()
    for number in range(40):
        shutil.copy(("movie.wav", "command.wav")[number % 2], f"calls/{number}.wav")
    finished_at_kill = []

    def kill_a_busy_worker():
        while not any(tmp_path.glob("out/*.txt")):
            time.sleep(0.005)
        nannies = {nanny.worker_address: nanny for nanny in cluster.workers.values()}
        busiest = max(cluster.scheduler.workers.values(), key=lambda worker: len(worker.processing))
        os.kill(nannies[busiest.address].pid, signal.SIGKILL)
        finished_at_kill.append(len(list(tmp_path.glob("out/*.txt"))))

    layout = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(host="127.0.0.1", **layout) as cluster:
        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        address = cluster.scheduler_address
        status = transcribe("calls", "-o", "out", "--verbatim", "--scheduler", address)[0]
    assert status == 0
    assert 0 < finished_at_kill[0] < 40
    texts = [(tmp_path / f"out/{number}.txt").read_text("utf-8") for number in range(40)]
    assert texts == [f"{MOVIE}\n", f"{COMMAND}\n"] * 20


def test_a_terminal_is_told_of_large_only_when_the_speech_is_hard(transcribe, samples, monkeypatch):
    speech = np.tile(read_audio(samples / "weather.wav"), 4)
    soundfile.write("clear.wav", speech, 16000)
    soundfile.write("hard.wav", speech, 29000)  # nearly twice as fast, and shrill
    assert "--model large" not in transcribe("hard.wav")[2]
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "--model large" in transcribe("hard.wav")[2]
    assert "--model large" not in transcribe("clear.wav")[2]
