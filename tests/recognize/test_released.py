"""What release 0.1.0 stored still opens. Its `hybrid` is now the pass for partial results."""

import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest

import asrhmm
from asrhmm import storage

RELEASE = "d5754bc"
RELEASED_HYBRID = [660615646, 1470949914]  # checksums of its transform and its phones
MOVIE = "我喜欢看电影。"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The release's own models, from the repository's history, laid out as a user's are."""
    folder = tmp_path_factory.mktemp("released")
    command = ["git", "archive", "-o", str(folder / "tar"), RELEASE, "asrhmm/models"]
    if subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True).returncode:
        pytest.skip("needs the repository's history")
    with tarfile.open(folder / "tar") as archive:
        archive.extractall(folder, filter="data")
    for name in ("hybrid", "classic"):
        (folder / "asrhmm/models" / name / "text").symlink_to("../text")
    return folder / "asrhmm/models"


@pytest.mark.parametrize("name", ["hybrid", "classic"])
def test_a_model_directory(released, samples, name):
    recognizer = asrhmm.Recognizer(released / name)
    assert recognizer.model.partial is recognizer.model
    heard = recognizer.transcribe(samples / "movie.wav", tags=True)
    assert (heard.text, [word.tag for word in heard.words]) == (MOVIE, ["r", "v", "v", "n"])
    assert recognizer.transcribe(samples / "movie.wav", words=["店颖"]).text == "我喜欢看店颖。"


@pytest.mark.parametrize("kind", ["place weights", "n-gram placer", "textbook HMM"])
def test_a_text_model_with_each_kind_of_segmenter(released, tmp_path, kind):
    (tmp_path / "text").mkdir()
    for part in (released / "text").iterdir():
        if part.name != "segmenter" or kind == "place weights":
            (tmp_path / "text" / part.name).symlink_to(part)
    if kind == "n-gram placer":
        storage.save(tmp_path / "text/segmenter", kind, {})
    elif kind == "textbook HMM":  # every word has two characters, and S emits only boundaries
        size = len(storage.load(released / "text/alphabet", "text alphabet").arrays["characters"])
        emissions = np.vstack([np.full((3, size), 1 / size), np.eye(1, size)])
        moves = np.array([[0, 0, 1, 0], [0, 0, 1, 0], [0.5, 0, 0, 0.5], [0.5, 0, 0, 0.5]])
        arrays = {"start": moves[3], "transitions": moves, "emissions": emissions}
        storage.save(tmp_path / "text/segmenter", kind, arrays)
    analyzer = asrhmm.TextAnalyzer(tmp_path)
    assert analyzer.tag("我们喜欢北京") == [("我们", "r"), ("喜欢", "v"), ("北京", "ns")]
    assert [entity.text for entity in analyzer.entities("我们喜欢北京")] == ["北京"]
    assert analyzer.pinyin("银行") == ["yín", "háng"]


@pytest.mark.parametrize(("blank_bias", "text"), [(0, MOVIE), (100, "")])
def test_a_profile_of_hybrid_still_has_its_effect(hybrid, samples, tmp_path, blank_bias, text):
    change = np.zeros((216, 513), np.float16)
    change[0, -1] = blank_bias
    arrays = {"affine": np.zeros((0, 0), np.float32), "layer_change": change}
    storage.save(tmp_path / "me", "profile", arrays, sources=RELEASED_HYBRID)
    assert hybrid.transcribe(samples / "movie.wav", profile=tmp_path / "me").text == text


@pytest.mark.parametrize("gain", [1, 0])
def test_a_profile_of_classic_still_has_its_effect(released, classic, samples, tmp_path, gain):
    sources = [storage.checksum(released / "classic" / part) for part in ("transform", "phones")]
    affine, change = gain * np.eye(44, 45, dtype=np.float32), np.zeros((0, 0), np.float16)
    storage.save(tmp_path, "profile", {"affine": affine, "layer_change": change}, sources=sources)
    assert (classic.transcribe(samples / "movie.wav", profile=tmp_path).text == MOVIE) == gain
