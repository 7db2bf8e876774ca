"""The real path: PulseAudio, ALSA, PortAudio and sounddevice, into the real command."""

import json
import os
import pty
import runpy
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from asrhmm.audio.files import read_audio
from asrhmm.settings import Decoding

pytestmark = pytest.mark.skipif(not shutil.which("pulseaudio"), reason="needs PulseAudio")
LISTEN = [sys.executable, "-m", "asrhmm", "listen"]


@pytest.fixture
def microphone():
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "virtual_microphone.py"))
    with tool["VirtualMicrophone"]() as virtual:
        yield virtual


@contextmanager
def listening(microphone, *options, stdout=subprocess.PIPE):
    with subprocess.Popen(
        [*LISTEN, *options],
        env=microphone.environment,
        stdout=stdout,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        try:
            assert any("listening to" in line for line in process.stderr)
            yield process
        finally:
            process.kill()


def test_a_terminal_shows_partials_and_ctrl_c_keeps_the_last_words(microphone, samples, tmp_path):
    notes, audio = tmp_path / "notes.txt", tmp_path / "take.wav"
    notes.write_text("昨天的笔记\n", "utf-8")
    screen, terminal = pty.openpty()
    options = ["--verbatim", "--output", notes, "--save-audio", audio]
    with listening(microphone, *options, stdout=terminal) as process:
        os.close(terminal)
        microphone.say(samples / "movie.wav")
        time.sleep(0.2)  # for the sound to arrive, but too short for an endpoint
        process.send_signal(signal.SIGINT)
        shown = b""
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as file:
            while chunk := file.read(4096):
                shown += chunk
        assert process.wait() == 0
    *redrawn, last = shown.decode().split("\r\x1b[K")
    assert any("#" in line and "喜欢" in line for line in redrawn)
    assert last == "我喜欢看电影\r\n"
    assert notes.read_text("utf-8") == "昨天的笔记\n我喜欢看电影\n"
    saved = Decoding().recognizer().transcribe(read_audio(audio), 16000, verbatim=True)
    assert saved.text == "我喜欢看电影"


def test_a_pipe_gets_jsonl_and_unplugging_keeps_what_was_said(microphone, samples):
    with listening(microphone, "--format", "jsonl", "--verbatim", "--device", "pulse") as process:
        microphone.say(samples / "command.wav")
        first = json.loads(process.stdout.readline())  # by endpointing, while it still listens
        microphone.say(samples / "movie.wav")
        time.sleep(0.2)
        microphone.unplug()
        second = json.loads(process.stdout.read())
        assert process.wait() == 1
        assert "plugged in" in process.stderr.read().splitlines()[-1]
    assert (first["text"], second["text"]) == ("打开客厅的灯", "我喜欢看电影")
    assert first["is_final"]
    assert first["end"] < second["start"] < first["end"] + 7  # not held back as a file's finals are


def test_list_devices(microphone):
    listed = subprocess.check_output([*LISTEN, "--list-devices"], env=microphone.environment)
    assert b"pulse" in listed
    assert sum(line.startswith(b"*") for line in listed.splitlines()) == 1
