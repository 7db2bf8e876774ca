"""What old releases of our libraries get wrong. .ci/wheel runs these on the oldest allowed."""

import subprocess
import sys

import av
import numpy as np

from asrhmm.audio.files import read_audio

LIBRARIES = [
    *("cn2an", "filelock", "joblib", "matplotlib.figure", "pypinyin_dict", "rapidfuzz.distance"),
    *("rich.progress", "threadpoolctl", "huggingface_hub", "onnx", "safetensors.numpy"),
]


def python(*arguments):
    """In a process of its own, because a library that fails may end it."""
    return subprocess.run([sys.executable, *arguments], capture_output=True, encoding="utf-8")


def test_libraries_that_load_late_can_be_imported():
    done = python("-c", f"import {', '.join(LIBRARIES)}")
    assert done.returncode == 0, done.stderr


def test_the_command_transcribes_surround_sound(samples, tmp_path):
    speech, path = read_audio(samples / "movie.wav"), tmp_path / "film.flac"
    channels = np.repeat((speech * 32000).astype(np.int16), 8)[None]
    with av.open(path, "w") as container:
        stream = container.add_stream("flac", 16000, layout="7.1")
        frame = av.AudioFrame.from_ndarray(channels, "s16", "7.1")
        frame.sample_rate = 16000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    done = python("-m", "asrhmm", "transcribe", path, "--verbatim")
    assert (done.returncode, done.stdout) == (0, "我喜欢看电影\n"), done.stderr
