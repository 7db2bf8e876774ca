from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("onnx")

from safetensors.torch import save_file  # noqa: E402

from asrhmm import Recognizer, cli, storage  # noqa: E402
from asrhmm.audio.features import FrontEnd  # noqa: E402
from asrhmm.errors import InputError, ModelError  # noqa: E402
from asrhmm.phonetics.phones import PHONES  # noqa: E402
from asrhmm.training.corpora import Utterance, read_corpus  # noqa: E402
from asrhmm.training.encoder import batches  # noqa: E402
from asrhmm.training.encoder.augment import EncoderAugmenter  # noqa: E402
from asrhmm.training.encoder.export import export  # noqa: E402
from asrhmm.training.encoder.network import Network  # noqa: E402
from asrhmm.training.encoder.train import EncoderRecipe, train  # noqa: E402
from asrhmm.training.encoder.weights import load_start  # noqa: E402


@pytest.fixture
def network():
    torch.manual_seed(0)
    return Network(width=64, layers=2, phones=len(PHONES))


@pytest.fixture
def whisper(network, tmp_path):
    """A tiny network under the names of Whisper's published weights."""
    weights = {f"model.encoder.{n}": w for n, w in network.state_dict().items() if "head" not in n}
    weights["model.decoder.layers.0.fc1.weight"] = torch.zeros(256, 64)
    (tmp_path / "whisper").mkdir()
    save_file(weights, tmp_path / "whisper/model.safetensors")
    return str(tmp_path / "whisper")


@pytest.fixture
def utterances(samples):
    return read_corpus(samples / "transcripts.tsv").utterances


def test_training_hears_what_the_front_end_hears(utterances):
    import scipy.fft

    x = utterances[0].read()
    expected = scipy.fft.idct(FrontEnd().accept(x), norm="ortho") / 40 + 1
    mel = (
        EncoderAugmenter(torch.device("cpu"), None, None)
        .log_mel(torch.from_numpy(x)[None])[0]
        .numpy()
    )
    difference = np.abs(mel[: len(expected)] - expected)[:, 3:]  # the front end removes DC
    assert np.quantile(difference, 0.99) < 0.01


def test_a_killed_run_resumes_to_the_same_model(whisper, utterances, tmp_path):
    recipe = EncoderRecipe(whisper, epochs=5, learning_rate=2e-3, batch_seconds=4, consistency=0.25)
    whole = list(train(utterances, tmp_path / "whole", recipe, dev=utterances[:1]))
    assert whole[-1].loss < whole[1].loss / 2
    assert whole[-1].dev_error is not None

    list(islice(train(utterances, tmp_path / "killed", recipe), 3))
    assert [p.done for p in train(utterances, tmp_path / "killed", recipe)] == [2, 3, 4, 5]
    parts = [storage.load(tmp_path / name / "transform", "encoder") for name in ("whole", "killed")]
    assert parts[0].checksum == parts[1].checksum

    counts = parts[0].arrays["phone_counts"]
    assert (counts[0], counts[PHONES.index("sh")]) == (0, 5)  # 世, once an epoch

    with pytest.raises(InputError, match="other data or options"):
        next(train(utterances[1:], tmp_path / "killed", recipe))
    with pytest.raises(InputError, match="not an encoder's training run"):
        next(train(utterances, tmp_path, recipe))


def test_frozen_layers_and_kept_share(network, utterances, tmp_path):
    save_file(network.state_dict(), tmp_path / "start.safetensors")
    recipe = EncoderRecipe(str(tmp_path / "start.safetensors"), 1, 1e-2, frozen_layers=1)

    def change(recipe, name):
        list(train(utterances, tmp_path / "model", recipe, complete=id))
        trained = load_start(str(tmp_path / "model"))[0]
        return (trained.state_dict()[name] - network.state_dict()[name]).numpy()

    assert not change(recipe, "layers.0.fc1.bias").any()
    full = change(recipe, "layers.1.fc1.bias")
    assert np.abs(full).max() > 1e-3
    quarter = change(replace(recipe, keep=0.75), "layers.1.fc1.bias")
    np.testing.assert_allclose(quarter, full / 4, atol=1e-7)


def test_an_export_gives_back_its_weights(network, tmp_path):
    export(network, tmp_path / "transform")
    recovered, trained = load_start(str(tmp_path))
    assert trained
    for name, weight in network.state_dict().items():
        assert (recovered.state_dict()[name] - weight).abs().max() <= weight.abs().max() / 127


def test_weights_of_something_else_are_refused(tmp_path):
    save_file({"weight": torch.zeros(1)}, tmp_path / "other.safetensors")
    (tmp_path / "damaged.safetensors").write_text("text")
    for name in ("other.safetensors", "damaged.safetensors", "missing"):
        with pytest.raises(ModelError, match=name):
            load_start(str(tmp_path / name))


def test_pools_cover_each_epoch_once_and_list_what_they_skip(utterances, samples, monkeypatch):
    monkeypatch.setattr(batches, "POOL_SIZE", 4)
    unusable = [
        Utterance(samples / "README.md", "你好"),
        Utterance(samples / "hello.wav", "hello"),
        Utterance(samples / "hello.wav", "你好" * 50),
    ]
    pools = batches.Pools([*utterances, *unusable], epochs=2, batch_seconds=5)
    assert len(pools) == 6
    expected = sorted(p for clip in batches.read_clips(utterances)[0] for p in clip.phones)
    for epoch in ([pools[i] for i in (0, 1, 2)], [pools[i] for i in (3, 4, 5)]):
        clips = [clip for pool in epoch for batch in pool.batches for clip in batch]
        assert sorted(p for clip in clips for p in clip.phones) == expected
        assert sum(len(pool.problems) for pool in epoch) == 3


def test_the_command_makes_a_model_that_recognises(samples, tmp_path, capsys):
    pytest.importorskip("pynini")
    rows = f"{samples / 'weather.wav'}\t今天天气很好，我们一起去公园散步吧。\nlost.wav\t你好\n"
    (tmp_path / "own.tsv").write_text(rows, "utf-8")
    arguments = [str(tmp_path / "own.tsv"), "-o", str(tmp_path / "own"), "--epochs", "1"]
    with pytest.raises(SystemExit, match="0"):
        cli.run(["train", "encoder", *arguments, "--frozen-layers", "5"])
    assert "lost.wav: no such file" in capsys.readouterr().err
    heard = Recognizer(tmp_path / "own").transcribe(samples / "movie.wav", verbatim=True)
    assert heard.text == "我喜欢看电影"
