from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from asrhmm import Recognizer, cli, storage  # noqa: E402
from asrhmm.audio.files import read_audio  # noqa: E402
from asrhmm.errors import InputError  # noqa: E402
from asrhmm.training.corpora import read_corpus  # noqa: E402
from asrhmm.training.head import examples  # noqa: E402
from asrhmm.training.head.export import recover  # noqa: E402
from asrhmm.training.head.pruning import resting_outputs  # noqa: E402
from asrhmm.training.head.train import HeadRecipe, train  # noqa: E402
from asrhmm.training.labelling import label  # noqa: E402


@pytest.fixture(autouse=True)
def short_lots(monkeypatch):
    monkeypatch.setattr(examples, "LOT_SECONDS", 6)


@pytest.fixture(scope="module")
def utterances(samples):
    return read_corpus(samples / "transcripts.tsv").utterances


def test_the_export_equals_the_network(hybrid, samples):
    encoder, head = hybrid.model.acoustic.transform, recover(storage.BUNDLED / "hybrid/transform")
    encoded = encoder.whisper(examples.levels(read_audio(samples / "weather.wav"), 80))
    with torch.no_grad():
        expected = head.eval()(head.standardised(encoded)).exp().numpy()
        found = head.last(torch.from_numpy(encoder.head(encoded))).softmax(1).numpy()
    assert 0 < np.abs(found - expected).sum(1).mean() < 0.02


def test_a_killed_run_ends_as_a_whole_one_and_encodes_nothing_twice(
    utterances, tmp_path, monkeypatch
):
    recipe = HeadRecipe(hours=0.06, width=216, epochs=3, batch_seconds=4)
    whole = list(train(utterances, tmp_path / "whole", recipe, dev=utterances[:1], complete=id))
    assert [step.stage for step in whole] == ["lots encoded"] * 2 + ["epochs"] * 4
    assert whole[-1].loss < whole[-3].loss / 2
    list(islice(train(utterances, tmp_path / "killed", recipe), 4))
    monkeypatch.setattr("asrhmm.acoustic.whisper.encoder.Encoder.__call__", None)
    resumed = list(train(utterances, tmp_path / "killed", recipe, complete=id))
    assert [step.done for step in resumed[2:]] == [1, 2, 3]
    checksums = {storage.checksum(tmp_path / name / "transform") for name in ("whole", "killed")}
    assert len(checksums) == 1
    list(train(utterances, tmp_path / "killed", replace(recipe, epochs=0.5), complete=id))
    assert storage.checksum(tmp_path / "killed/transform") not in checksums
    with pytest.raises(InputError, match="not an encoder's training run"):
        next(train(utterances, tmp_path, recipe))


def test_a_corpus_with_nothing_usable_is_refused(utterances, tmp_path):
    with pytest.raises(InputError, match="no usable clip"):
        next(train([replace(utterances[0], text="hello")], tmp_path, HeadRecipe()))


def test_pruning_fixes_the_neurons_that_vary_least():
    variances = np.array([[100.0] * 15 + [0.001] * 33])
    resting = resting_outputs(np.full((1, 48), 0.5), variances, 0.01)
    assert np.isnan(resting[0, :15]).all()
    assert (resting == 0.5).sum() == 32


def test_confident_clips_are_kept_and_labelled_once(hybrid, samples, tmp_path, monkeypatch):
    assert label(hybrid, samples / "movie.wav", tmp_path, 1.0) == []
    (clip,) = label(hybrid, samples / "movie.wav", tmp_path, 0.5)
    assert clip.text == hybrid.transcribe(clip.path, verbatim=True).text == "我喜欢看电影"
    monkeypatch.setattr(Recognizer, "transcribe", None)
    assert label(hybrid, samples / "movie.wav", tmp_path, 0.5) == [clip]


def test_the_commands_make_models_that_recognise(samples, tmp_path, monkeypatch):
    pytest.importorskip("pynini")
    mixed = []

    def mix_text(folder, base, lines, weight):  # the real one takes a minute, and has its own tests
        mixed.extend(lines)
        storage.copy_part(base, folder)

    monkeypatch.setattr("asrhmm.training.text.mixing.mix_text", mix_text)
    for name, source, *options in (
        ("encoder", "transcripts.tsv", "--keep", "0.5"),
        ("recordings", "movie.wav", "--teacher", "hybrid"),
    ):
        with pytest.raises(SystemExit, match="0"):
            cli.run(["train", name, str(samples / source), "-o", str(tmp_path / name), *options])
        own = Recognizer(tmp_path / name)
        assert own.model.sources != Recognizer().model.sources
        assert own.stream().whole([read_audio(samples / "movie.wav")]).text == "我喜欢看电影。"
    assert mixed == ["我喜欢看电影"]
