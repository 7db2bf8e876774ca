import shutil

import numpy as np
import pytest

import asrhmm
from asrhmm.acoustic.adaptation import Profile
from asrhmm.alignment.speaker import Adaptation
from asrhmm.cli import run
from asrhmm.errors import InputError, ModelError


def test_a_profile_fits_its_speaker_and_its_model_alone(
    recognizer, hybrid, classic, audio, sentences, tmp_path
):
    profile = tmp_path / "me"
    assert asrhmm.adapt(recognizer, [(audio, "".join(sentences))] * 2, profile, 16000) > 10
    before, after = (recognizer.transcribe(audio, 16000, profile=p).words for p in (None, profile))
    assert np.mean([w.confidence for w in after]) > np.mean([w.confidence for w in before])
    stored = Profile.load(profile)
    assert stored.affine.size or stored.layer_change.size
    with pytest.raises(ModelError, match="another model"):
        (classic if recognizer is hybrid else hybrid).stream(profile=profile)


def test_adapting_needs_speech_and_replaces_only_a_profile(classic, audio, tmp_path):
    with pytest.raises(InputError, match="usable speech"):
        asrhmm.adapt(classic, [(0 * audio, None)], tmp_path / "me", 16000)
    (tmp_path / "thesis.txt").write_text("mine")
    for precious in (tmp_path, tmp_path / "thesis.txt"):
        with pytest.raises(ModelError, match="not a stored profile"):
            asrhmm.adapt(classic, [(audio, None)], precious, 16000)
    assert (tmp_path / "thesis.txt").read_text() == "mine"


def test_adapting_names_the_clip_that_it_cannot_use(classic, audio, tmp_path):
    with pytest.raises(InputError, match="clip 1: the text has nothing that can be spoken"):
        asrhmm.adapt(classic, [(audio[:16000], "……")], tmp_path / "me", 16000)


def test_the_adapt_command_goes_on_past_bad_clips(samples, tmp_path, capsys):
    texts = {"weather": b"\r\n", "date": b"", "movie": "……".encode(), "hello": b"\xff"}
    for name, text in texts.items():
        shutil.copy(samples / f"{name}.wav", tmp_path)
        (tmp_path / f"{name}.txt").write_bytes(text)
    with pytest.raises(SystemExit) as stop:
        run(["adapt", str(tmp_path), "--model", "classic", "-o", str(tmp_path / "me")])
    *_, hello, movie, learned = capsys.readouterr().err.splitlines()
    assert hello.startswith(f"asrhmm: skipped {tmp_path / 'hello.wav'}: {tmp_path / 'hello.txt'}")
    assert movie.startswith(f"asrhmm: skipped {tmp_path / 'movie.wav'}: the text has nothing")
    assert (stop.value.code, "learned from" in learned) == (0, True)


def test_adapting_leaves_out_sentences_that_the_audio_does_not_bear_out(hybrid, audio, sentences):
    right, wrong = Adaptation(hybrid), Adaptation(hybrid)
    right.add(audio, "".join(sentences), 16000)
    wrong.add(audio, sentences[0] + "飞机马上就要起飞了请各位旅客坐好。" + sentences[2], 16000)
    assert 2 < right.seconds - wrong.seconds < 5
