"""Fetching, converting and running Whisper."""

import hashlib
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from asrhmm import storage
from asrhmm.acoustic.networks import open_session
from asrhmm.acoustic.onnx_builder import Builder
from asrhmm.acoustic.whisper import conversion, source
from asrhmm.acoustic.whisper.decoder import Decoder
from asrhmm.acoustic.whisper.encoder import Encoder
from asrhmm.acoustic.whisper.inputs import decibels
from asrhmm.audio.features import FrontEnd
from asrhmm.audio.files import read_audio
from asrhmm.errors import ModelError, SetupError

BASE = storage.BUNDLED / "hybrid/whisper"


@pytest.fixture(scope="module")
def levels(samples):
    return decibels(FrontEnd().accept(read_audio(samples / "movie.wav")))[:152]


@pytest.fixture(scope="module")
def decoder(small_joint):
    return small_joint.model.joint_search.decoder


@pytest.fixture(scope="module")
def encoded(small_joint, levels):
    return small_joint.model.acoustic.transform.whisper(levels)


@pytest.fixture(scope="module")
def unquantised(small_joint, tmp_path_factory):
    """A folder with float weights. `small_joint` skips where the checkpoint cannot be had."""
    base, folder = source.Source.load(BASE), tmp_path_factory.mktemp("float")
    conversion.convert(base, conversion.fetch(base), folder, limit=None)
    return folder


def cosine(a, b):
    return np.mean((a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1))


def test_the_bundled_encoder_is_what_its_source_converts_to(encoded, levels):
    assert cosine(Encoder(BASE)(levels), encoded) > 0.98


def test_the_summary_stands_in_for_the_padding(encoded, levels):
    """A window of 30 s sees none of the summary but its sinks, and so is Whisper's own input."""
    padded = np.vstack([levels, np.full((3000 - len(levels), 80), -200, np.float32)])
    assert cosine(Encoder(BASE)(padded)[: len(encoded)], encoded) > 0.93


def test_float_weights_agree_with_int8(encoded, levels, unquantised):
    """They are what a GPU runs."""
    assert 0.97 < cosine(Encoder(unquantised)(levels), encoded) < 0.9999


def test_one_huge_frame_does_not_blur_the_others():
    random, graph = np.random.default_rng(0), Builder()
    weight, bias, x = (random.random(shape, np.float32) for shape in ((8, 32), 8, (5, 32)))
    x[0] *= 1000
    arrays = graph.arrays({"x": x.shape}, {graph.affine_by_rows("x", weight, bias): (5, 8)})
    (found,) = open_session(arrays["onnx"]).run(None, {"x": x})
    np.testing.assert_allclose(found, x @ weight.T + bias, rtol=0.02)


def test_the_decoder_by_itself_reads_a_clip(decoder, encoded):
    tree, written = decoder.tree(encoded), b""
    node, following = tree.start(decoder.prompt(decoder.tokenize("以下是普通话的句子")))
    while (token := int(following[: decoder.end_token + 1].argmax())) != decoder.end_token:
        written += decoder.pieces[token]
        (node,), (following,) = tree.extend([node], [token])
    assert written.decode().startswith("我喜欢看电影")
    assert decoder.mandarin(tree) > 0.9


def test_a_branch_of_the_tree_sees_its_own_ancestors_alone(unquantised, encoded):
    decoder = Decoder(unquantised)  # int8 rounds a row by its neighbours' range
    tree, prompt = decoder.tree(encoded), decoder.prompt([])
    texts = [decoder.tokenize("我喜欢看"), decoder.tokenize("the cat sat")]
    nodes = [tree.start(prompt)[0]] * 2
    for tokens in zip(*(text[:3] for text in texts), strict=True):
        nodes, following = tree.extend(nodes, tokens)
    alone = np.array([decoder.tree(encoded).start(prompt + text[:3])[1] for text in texts])
    distances = np.abs(np.exp(following)[:, None] - np.exp(alone)).sum(axis=2)
    assert distances.diagonal().max() < 0.001
    assert distances[::-1].diagonal().min() > 1.5


def test_text_is_cut_into_whispers_own_tokens_and_never_into_control_ones(decoder):
    pieces = [decoder.pieces[token] for token in decoder.tokenize("我们用MySQL, the cat")]
    assert pieces == [piece.encode() for piece in ("我们", "用", "My", "SQL", ",", " the", " cat")]
    assert max(decoder.tokenize("<|endoftext|><|en|>")) < decoder.end_token


@pytest.fixture
def checkpoint(tmp_path, monkeypatch):
    """A model's whisper folder, whose source is a few bytes in a local folder."""
    local = tmp_path / "local"
    local.mkdir()
    for name in (conversion.WEIGHTS_FILE, conversion.TOKENIZER_FILE):
        (local / name).write_bytes(b"bytes")
    digest = hashlib.sha256(b"bytes").hexdigest()
    replace(source.Source.load(BASE), name="no/such", sha256=digest).save(tmp_path / "whisper")
    monkeypatch.setenv(conversion.LOCAL_FOLDER, str(local))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "whisper"


def test_two_first_uses_convert_once_and_later_ones_need_nothing(checkpoint, monkeypatch):
    drafts = []

    def convert(source, local, target, limit):
        drafts.append(target)
        time.sleep(0.2)
        (target / "encoder").mkdir()

    monkeypatch.setattr(conversion, "convert", convert)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(source.converted, [checkpoint] * 2)
    assert (len(drafts), first, (first / "encoder").is_dir()) == (1, second, True)
    shutil.rmtree(checkpoint.parent / "local")
    assert source.converted(checkpoint) == first
    with pytest.raises(ModelError, match=f"delete {first}"):
        Encoder(first)


def test_an_interrupted_conversion_leaves_nothing(checkpoint, monkeypatch):
    def convert(source, local, target, limit):
        (target / "encoder").mkdir()
        raise KeyboardInterrupt

    monkeypatch.setattr(conversion, "convert", convert)
    with pytest.raises(KeyboardInterrupt):
        source.converted(checkpoint)
    assert not any(path.is_dir() for path in checkpoint.parent.glob("cache/asrhmm/whisper/*"))


def test_each_obstacle_gets_its_remedy(checkpoint, monkeypatch):
    def refusal(kind, message):
        with pytest.raises(kind, match=message) as caught:
            source.converted(checkpoint)
        assert "\n" not in str(caught.value)

    def offline(*arguments, **options):
        raise ConnectionError("no route")

    (checkpoint.parent / "local" / conversion.WEIGHTS_FILE).write_bytes(b"other")
    refusal(ModelError, "damaged, or not no/such")
    (checkpoint.parent / "local" / conversion.TOKENIZER_FILE).unlink()
    refusal(SetupError, "needs no/such's tokenizer.json")
    monkeypatch.delenv(conversion.LOCAL_FOLDER)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    refusal(SetupError, "HF_ENDPOINT.*ASRHMM_WHISPER")
    usage = shutil.disk_usage(checkpoint)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage._replace(free=1000))
    refusal(SetupError, "needs 0.2 GB and has 0.0 GB free")
    monkeypatch.setattr(conversion, "find_spec", lambda name: None)
    refusal(SetupError, r"pip install '\.\[large\]'")
