"""Everything works with a model that has the joint search: a small one, and `large` when asked."""

import re
from importlib.util import find_spec
from itertools import pairwise

import numpy as np
import pytest

import asrhmm
from asrhmm import cli, storage
from asrhmm.audio.files import read_audio
from asrhmm.decoder.joint.timing import Timed
from asrhmm.errors import ModelError
from asrhmm.recognize.joint_words import pieces_of
from asrhmm.recognize.language import NOTICE

WEATHER = "今天天气很好我们一起去公园散步吧"


@pytest.fixture(
    scope="module", params=["small_joint", pytest.param("large", marks=pytest.mark.large)]
)
def joint(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def weather(samples):
    return read_audio(samples / "weather.wav")


@pytest.mark.parametrize("name", ["hello", "movie", "weather"])
def test_the_samples(joint, samples, transcripts, name):
    assert joint.transcribe(samples / f"{name}.wav").text == transcripts[name]


def test_figures_are_written_and_can_be_had_as_spoken(joint, samples):
    assert joint.transcribe(samples / "date.wav").text.endswith("在2027年1月2日下午3:30。")
    assert joint.transcribe(samples / "date.wav", verbatim=True).text.endswith("二日下午三点半")


@pytest.mark.large
def test_the_samples_that_need_the_large_decoder(large, samples):
    heard = [
        large.transcribe(samples / f"{name}.wav").text for name in ("command", "digits", "date")
    ]
    assert heard == ["打开客厅的灯。", "13800138000。", "会议定在2027年1月2日下午3:30。"]


def test_words_have_times_confidences_and_alternatives(joint, weather):
    audio = np.pad(weather, (45 * 16000, 0))
    (segment,) = joint.transcribe(audio, 16000, verbatim=True, alternatives=3).segments
    assert segment.text == segment.alternatives[0].text == WEATHER
    assert len({other.text for other in segment.alternatives}) == 3
    assert sum(other.confidence for other in segment.alternatives) == pytest.approx(1)
    assert {"今天", "天气", "公园"} <= {word.text for word in segment.words}
    assert (segment.start, segment.end) == pytest.approx((45.22, 48.2), abs=0.15)
    assert all(a.start < a.end <= b.start for a, b in pairwise(segment.words))
    assert all(0.5 < word.confidence < 1 for word in segment.words)


def test_hotwords_and_keywords(joint, samples):
    words = ["龚元", "Stroll san4 bu4"]
    assert joint.transcribe(samples / "weather.wav", words=words).text.endswith("去龚元Stroll吧。")
    (hit,) = asrhmm.Spotter(joint, ["电影", "飞机"]).find(samples / "movie.wav")
    assert (hit.text, hit.start) == ("电影", pytest.approx(0.98, abs=0.1))


@pytest.mark.skipif(not find_spec("pynini"), reason="compiles a grammar")
def test_a_grammar(joint, samples):
    (match,) = joint.transcribe(samples / "command.wav", grammar="smart-home").segments
    assert match.slots == {"action": "on", "room": "客厅", "device": "灯"}


def test_alignment(joint, samples):
    found = asrhmm.align(joint, samples / "movie.wav", "我喜欢看电影")
    assert found.disagreements == ()
    assert found.characters[4].start == pytest.approx(0.98, abs=0.1)


def test_live_partials_then_a_final_at_the_pause(joint, samples):
    results = joint.stream().accept(np.pad(read_audio(samples / "movie.wav"), (0, 16000)))
    assert [result.text for result in results if result.is_final] == ["我喜欢看电影。"]
    assert results[0].text.startswith("我")
    assert not results[0].is_final


def test_silence_and_steady_noise_give_no_text(joint):
    hiss = np.random.default_rng(0).normal(0, 0.03, 480000)
    assert [joint.transcribe(x, 16000).segments for x in (hiss, 0 * hiss, hiss[:0])] == [()] * 3


def test_unbroken_speech_loses_and_doubles_nothing(small_joint, weather):
    transcript = small_joint.transcribe(np.tile(weather[2700:-4400], 12), 16000, verbatim=True)
    assert re.fullmatch(f"({WEATHER[:-1]}.){{12}}", transcript.text)
    assert transcript.notices == ()


def test_english_pieces_become_spaced_words(small_joint, weather, monkeypatch):
    texts = ["用", "My", "SQL", " server", ",", "OK", "。"]
    units = [Timed(t, 10 * i, 10 * i + 4 * (t not in ",。"), 1) for i, t in enumerate(texts)]
    monkeypatch.setattr(
        "asrhmm.recognize.joint.pieces_of", lambda _, *others: pieces_of(units, *others)
    )
    assert small_joint.transcribe(weather, 16000, verbatim=True).text == "用MySQL server OK"
    heard = small_joint.transcribe(weather, 16000, words=["Server zuo4 cuo4"], tags=True)
    assert heard.text == "用MySQL Server，OK。"


def test_the_decoder_tells_another_language(small_joint, weather, monkeypatch):
    monkeypatch.setattr(small_joint.model.joint_search.decoder, "mandarin", lambda tree: 0.1)
    assert small_joint.transcribe(weather, 16000).notices == (NOTICE,)


def test_another_models_profile_is_refused(small_joint, tmp_path):
    from asrhmm.acoustic.adaptation import NO_PROFILE

    NO_PROFILE.save(tmp_path / "me", small_joint.model.partial.acoustic_sources)
    with pytest.raises(ModelError, match="another model"):
        small_joint.stream(profile=tmp_path / "me")


@pytest.mark.skipif(not find_spec("pynini"), reason="compiles a graph")
def test_a_users_text_model_keeps_every_pass(small_joint, samples, tmp_path):
    from asrhmm.training.assemble import assemble

    (tmp_path / "text").symlink_to(storage.BUNDLED / "text")
    assemble(tmp_path, acoustic_from=small_joint.model.folder)
    own = asrhmm.Recognizer(tmp_path)
    assert own.model.tuning.search.joint == small_joint.model.tuning.search.joint
    assert own.model.partial.sources == small_joint.model.partial.sources != own.model.sources
    assert own.transcribe(samples / "movie.wav").text == "我喜欢看电影。"


def test_subtitles_from_two_workers(small_joint, samples, tmp_path):
    clips = [str(samples / f"{name}.wav") for name in ("movie", "hello")]
    options = ["--model", str(small_joint.model.folder), "-f", "srt", "-o", str(tmp_path), "-j2"]
    with pytest.raises(SystemExit, match="0"):
        cli.run(["transcribe", *clips, *options])
    assert "我喜欢看电影" in (tmp_path / "movie.srt").read_text("utf-8")
