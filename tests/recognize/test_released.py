"""What release 0.1.0 stored still opens. Its `hybrid` is now the pass for partial results."""

import numpy as np
import pytest

import asrhmm
from asrhmm import storage

RELEASED_HYBRID = [660615646, 1470949914]  # checksums of its transform and its phones


def test_a_model_directory(samples, tmp_path):
    for part in ("transform", "phones", "tuning"):
        storage.copy_part(storage.BUNDLED / "causal" / part, tmp_path / part)
    (tmp_path / "text").symlink_to(storage.BUNDLED / "text")
    graph = storage.load(storage.BUNDLED / "hybrid/graph", "graph")
    sources = [*RELEASED_HYBRID, graph.settings["sources"][2]]
    storage.save(tmp_path / "graph", "graph", graph.arrays, sources=sources)
    recognizer = asrhmm.Recognizer(tmp_path)
    assert recognizer.model.partial is recognizer.model
    assert recognizer.transcribe(samples / "movie.wav").text == "我喜欢看电影。"


@pytest.mark.parametrize(("blank_bias", "text"), [(0, "我喜欢看电影。"), (100, "")])
def test_a_profile_still_has_its_effect(hybrid, samples, tmp_path, blank_bias, text):
    change = np.zeros((216, 513), np.float16)
    change[0, -1] = blank_bias
    arrays = {"affine": np.zeros((0, 0), np.float32), "layer_change": change}
    storage.save(tmp_path / "me", "profile", arrays, sources=RELEASED_HYBRID)
    assert hybrid.transcribe(samples / "movie.wav", profile=tmp_path / "me").text == text
