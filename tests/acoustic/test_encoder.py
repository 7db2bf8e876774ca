"""The streaming export against the network that it was made from."""

from itertools import pairwise

import numpy as np
import pytest
import scipy.fft

from asrhmm import storage
from asrhmm.acoustic.transforms import causal as module
from asrhmm.acoustic.transforms.causal import (
    FINAL,
    POSITIONS,
    RESTART_CONTEXT,
    TAIL,
    CausalEncoder,
)
from asrhmm.audio.features import FrontEnd
from asrhmm.audio.files import read_audio
from asrhmm.phonetics.phones import PHONES

BUNDLED = storage.BUNDLED / "causal/transform"


@pytest.fixture(scope="module")
def network():
    torch = pytest.importorskip("torch")
    pytest.importorskip("onnx")
    from asrhmm.training.encoder.network import Network

    torch.manual_seed(0)
    network = Network(width=128, layers=2, phones=5).eval().requires_grad_(False)
    for parameter in network.parameters():  # sharp attention, and layer norms that do something
        parameter += 0.1 * torch.randn_like(parameter)
    return network


@pytest.fixture(scope="module")
def exports(network, tmp_path_factory):
    from asrhmm.training.encoder.export import export

    folder = tmp_path_factory.mktemp("exports")
    export(network, folder / "float", quantise=False)
    export(network, folder / "int8")
    return folder


@pytest.fixture(scope="module")
def bundled():
    return CausalEncoder.load(BUNDLED)


def random_mfcc(frames):
    decibels = np.random.default_rng(frames).normal(-40, 15, (frames, 80))
    return scipy.fft.dct(decibels, norm="ortho").astype(np.float32)


def reference(network, mfcc, chunk):
    import torch

    silence = np.full((2 * TAIL + 1 + len(mfcc) // 2 % 2 * 2, 80), -90, np.float32)
    mel = np.concatenate([scipy.fft.idct(mfcc, norm="ortho"), silence]) / 40 + 1
    return network.encode(torch.from_numpy(mel)[None], chunk)[0].numpy()


def encode(stream, mfcc, cuts=()):
    pieces = [stream.accept(mfcc[a:b]) for a, b in pairwise([0, *cuts, len(mfcc)])]
    return np.concatenate([*pieces, stream.finish()])


@pytest.mark.parametrize("frames", [2, 32, 700])
@pytest.mark.parametrize(("final", "chunk"), [(False, 16), (True, 0)])
def test_streams_equal_the_network(network, exports, frames, final, chunk):
    mfcc = random_mfcc(frames)
    encoded = encode(CausalEncoder.load(exports / "float").stream(final), mfcc)
    np.testing.assert_allclose(encoded, reference(network, mfcc, chunk), atol=2e-4)


def test_int8_is_close_to_the_network(network, exports):
    mfcc = random_mfcc(400)
    expected = reference(network, mfcc, 16)
    error = encode(CausalEncoder.load(exports / "int8").stream(False), mfcc) - expected
    assert 0 < error.std() < 0.05 * expected.std()


def test_int8_products_cannot_saturate_16_bits():
    onnx = pytest.importorskip("onnx")
    graph = onnx.load_from_string(storage.load(BUNDLED, "encoder").arrays["onnx"].tobytes()).graph
    weights = [onnx.numpy_helper.to_array(c) for c in graph.initializer]
    largest = max(np.abs(w.astype(np.int16)).max() for w in weights if w.dtype == np.int8)
    assert 2 * 255 * int(largest) < 2**15


def test_a_restart_is_a_fresh_start_on_the_left_context(network, exports):
    mfcc, restart = random_mfcc(2 * POSITIONS + 100), POSITIONS // 16 * 16
    encoded = encode(CausalEncoder.load(exports / "float").stream(False), mfcc)
    fresh = reference(network, mfcc[2 * (restart - RESTART_CONTEXT) :], RESTART_CONTEXT + 16)
    expected = fresh[RESTART_CONTEXT:][:16]
    np.testing.assert_allclose(encoded[restart:][:16], expected, atol=2e-4)


def test_look_ahead_is_not_cached(network, exports):
    """Changing audio that only the look-ahead has heard leaves the first cache alone."""
    mfcc = random_mfcc(2 * (FINAL.first_chunk + FINAL.look_ahead) + 1)
    changed = np.concatenate([mfcc[: 2 * FINAL.first_chunk + 1], random_mfcc(2 * FINAL.look_ahead)])
    streams = [CausalEncoder.load(exports / "float").stream(True) for _ in range(2)]
    assert np.abs(streams[0].accept(mfcc) - streams[1].accept(changed)).max() > 0.01
    np.testing.assert_allclose(streams[0]._cache[0], streams[1]._cache[0], atol=1e-5)


@pytest.mark.parametrize("final", [False, True])
def test_any_chunking_gives_the_same_frames_past_restarts(exports, final):
    mfcc, encoder = random_mfcc(7001), CausalEncoder.load(exports / "int8")
    cuts = np.sort(np.random.default_rng(0).integers(len(mfcc), size=900))
    whole = encode(encoder.stream(final), mfcc)
    assert len(whole) == len(mfcc) // 2 + TAIL
    np.testing.assert_array_equal(encode(encoder.stream(final), mfcc, cuts), whole)


def test_a_partial_chunk_comes_as_soon_as_it_can(bundled):
    stream = bundled.stream(final=False)
    assert [len(stream.accept(random_mfcc(n))) for n in (0, 32, 1, 31, 1)] == [0, 0, 16, 0, 16]


def test_no_input_gives_no_output(bundled):
    assert bundled.stream(final=True).finish().shape == (0, bundled.width)


def heard(encoder, samples):
    head = storage.load(BUNDLED, "encoder").arrays
    encoded = encode(encoder.stream(final=True), FrontEnd().accept(samples))
    best = (encoded @ head["head_weight"].T + head["head_bias"]).argmax(1)
    return [PHONES[phone] for before, phone in pairwise([0, *best]) if phone not in (0, before)]


def test_restarts_neither_lose_nor_double_phones(bundled, samples, monkeypatch):
    speech = np.tile(read_audio(samples / "weather.wav"), 5)
    unbroken = heard(bundled, speech)
    monkeypatch.setattr(module, "POSITIONS", 500)
    assert len(unbroken) > 150
    # Other context may sway a faint phone; a slip at a restart would cost far more.
    assert len(heard(bundled, speech)) == pytest.approx(len(unbroken), abs=2)


def test_very_quiet_speech_and_digital_silence(bundled, samples):
    quiet = heard(bundled, read_audio(samples / "movie.wav") / 200)
    assert "".join(quiet).translate(dict.fromkeys(b"12345")) == "wuoxihuankandianying"
    assert heard(bundled, np.zeros(48000, np.float32)) == []
