import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import soxr

import asrhmm
from asrhmm import storage
from asrhmm.audio.files import read_audio
from asrhmm.errors import InputError, ModelError
from asrhmm.recognize.dictation import Dictation
from asrhmm.recognize.hotwords import Hotwords
from asrhmm.recognize.language import NOTICE
from asrhmm.training.head.music import tune

WEATHER = "今天天气很好我们一起去公园散步吧"


@pytest.fixture(scope="module")
def weather(samples):
    return read_audio(samples / "weather.wav")


@pytest.fixture(scope="module")
def movie(samples):
    return read_audio(samples / "movie.wav")


def silence(seconds):
    return np.zeros(round(16000 * seconds), np.float32)


@pytest.mark.parametrize("name", ["hello", "movie", "weather", "command"])
def test_the_default_model_transcribes_the_samples(samples, transcripts, hybrid, name):
    assert hybrid.transcribe(samples / f"{name}.wav").text == transcripts[name]


def test_both_models_give_words_in_order_with_times(recognizer, weather):
    transcript = recognizer.transcribe(np.concatenate([silence(2), weather]), 16000, verbatim=True)
    assert transcript.text == WEATHER
    assert {"今天", "天气", "公园"} <= {word.text for word in transcript.words}
    assert transcript.words[0].start == pytest.approx(2.22, abs=0.1)
    assert transcript.words[-1].end == pytest.approx(5.2, abs=0.15)
    assert all(a.start < a.end <= b.start for a, b in pairwise(transcript.words))
    assert all(0 < word.confidence < 1 for word in transcript.words)


def test_written_forms(hybrid, samples):
    assert hybrid.transcribe(samples / "date.wav").text.endswith("在2027年1月2日下午3:30。")
    assert hybrid.transcribe(samples / "movie.wav", traditional=True).text == "我喜歡看電影。"
    tagged = hybrid.transcribe(samples / "movie.wav", tags=True).words
    assert [word.tag for word in tagged] == ["r", "v", "v", "n"]


def test_alternatives_are_distinct_and_led_by_the_result(recognizer, samples):
    (segment,) = recognizer.transcribe(samples / "hello.wav", alternatives=3).segments
    texts = [alternative.text for alternative in segment.alternatives]
    shares = [alternative.confidence for alternative in segment.alternatives]
    assert texts[0] == segment.text
    assert len(set(texts)) == 3
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) <= 1 + 1e-6


def test_results_do_not_depend_on_chunk_sizes(recognizer, weather, movie):
    audio = soxr.resample(np.concatenate([movie, silence(1.5), weather]), 16000, 44100)
    cuts = np.sort(np.random.default_rng(0).integers(len(audio), size=300))
    whole, chunked = (
        list(recognizer.stream(44100).results(pieces))
        for pieces in ([audio], np.split(audio, cuts))
    )
    assert whole == chunked
    assert [r.text[:3] for r in whole if r.is_final] == ["我喜欢", "今天天"]
    assert "今天天气" in [r.text[:4] for r in whole if not r.is_final]


def test_a_pause_brings_the_final_within_a_second(recognizer, movie):
    stream = recognizer.stream(verbatim=True)
    end = recognizer.transcribe(movie, 16000).words[-1].end
    audio = np.concatenate([movie, silence(2)])[: round(16000 * (end + 1))]
    assert [r.text for r in stream.accept(audio) if r.is_final] == ["我喜欢看电影"]
    assert stream.finish() == []
    with pytest.raises(InputError, match="finished"):
        stream.accept(movie)


@pytest.mark.parametrize("partials", [False, True])
def test_speech_that_never_pauses_loses_and_doubles_nothing(hybrid, weather, partials):
    words = hybrid.transcribe(weather, 16000).words
    sentence = weather[round(16000 * words[0].start) - 800 : round(16000 * words[-1].end)]
    transcript = hybrid.stream(partials=partials, verbatim=True).whole([sentence] * 23)
    assert transcript.duration > 66
    assert re.fullmatch(f"({WEATHER[:-1]}.){{23}}", transcript.text)  # a clipped 吧 may be misheard
    assert 1 < len(transcript.segments) < 8
    assert max(segment.end - segment.start for segment in transcript.segments) < 32


@pytest.mark.parametrize("kind", ["zeros", "hiss", "hum"])
def test_noise_alone_gives_no_text(hybrid, kind):
    time = np.arange(16000 * 10) / 16000
    noise = {
        "zeros": 0 * time,
        "hiss": np.random.default_rng(0).normal(0, 0.03, len(time)),
        "hum": sum(0.05 / k * np.sin(2 * np.pi * 50 * k * time) for k in (1, 2, 3, 5)),
    }[kind]
    assert hybrid.transcribe(noise, 16000).segments == ()


@pytest.mark.parametrize("count", [0, 1, 399, 401, 1700])
def test_a_moment_of_audio_is_an_empty_transcript(recognizer, count):
    assert list(recognizer.stream().results([np.zeros(count, np.int16)])) == []


@pytest.mark.parametrize("gain", [0.002, 20])
def test_very_quiet_and_clipped_speech(recognizer, movie, gain):
    assert recognizer.transcribe((gain * movie).clip(-1, 1), 16000).text == "我喜欢看电影。"


def test_threads_share_a_recognizer(recognizer, weather, movie):
    clips = [weather, movie] * 2
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda clip: recognizer.transcribe(clip, 16000), clips))
    assert together == [recognizer.transcribe(clip, 16000) for clip in clips]


def test_bad_arguments_are_named(hybrid, movie):
    with pytest.raises(InputError, match="sample_rate"):
        hybrid.transcribe(movie)
    with pytest.raises(InputError, match="NaN"):
        hybrid.transcribe(movie * np.nan, 16000)
    with pytest.raises(InputError, match="beam"):
        asrhmm.Recognizer(beam=0)
    with pytest.raises(ModelError, match="nowhere"):
        asrhmm.Recognizer("nowhere")


def test_decoding_needs_neither_pynini_nor_training_code(samples):
    script = """
import sys
sys.modules.update(pynini=None, pywrapfst=None, pypinyin=None)
import asrhmm
for model in ("hybrid", "classic"):
    print(ascii(asrhmm.Recognizer(model).transcribe(sys.argv[1], words=["电影"]).text))
print(asrhmm.segment("hello world")[0], bool({"asrhmm.training", "torch"} & set(sys.modules)))
try:
    asrhmm.Recognizer().stream(grammar=["A"])
except asrhmm.AsrhmmError as error:
    print(error)
"""
    lines = subprocess.check_output(
        [sys.executable, "-c", script, samples / "movie.wav"], text=True
    ).splitlines()
    assert lines[:3] == [ascii("我喜欢看电影。")] * 2 + ["hello False"]
    assert "conda-forge pynini" in lines[3]


@pytest.fixture
def own_model(tmp_path):
    shutil.copytree(storage.BUNDLED / "classic", tmp_path / "mine")
    (tmp_path / "mine/text").symlink_to(storage.BUNDLED / "text")
    return tmp_path / "mine"


def newer(path):
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def swap_for_hybrids(path):
    shutil.rmtree(path)
    shutil.copytree(storage.BUNDLED / "hybrid" / path.name, path)


@pytest.mark.parametrize(
    ("part", "harm", "message"),
    [
        ("graph/emitting.npy", flip_a_byte, "emitting.npy: damaged"),
        ("graph/labels.npy", lambda path: path.write_bytes(b""), "labels.npy: damaged"),
        ("phones/header.json", flip_a_byte, "header.json: damaged"),
        ("phones/means.npy", lambda path: path.unlink(), "means.npy: missing"),
        ("tuning", shutil.rmtree, "incomplete"),
        ("transform/header.json", newer, "newer asrhmm"),
        ("graph", swap_for_hybrids, "train graph"),
    ],
)
def test_a_harmed_model_is_refused(own_model, part, harm, message):
    harm(own_model / part)
    with pytest.raises(ModelError, match=message):
        asrhmm.Recognizer(own_model)


def test_music_and_a_crowd_give_no_text_and_mandarin_no_notice(hybrid, samples):
    dice, length = np.random.default_rng(7), 16000 * 12
    talk = np.concatenate([read_audio(path) for path in sorted(samples.glob("*.wav"))])
    crowd = sum(np.resize(np.roll(talk, dice.integers(len(talk))), length) for _ in range(20))
    for sound in (0.03 * tune(length, dice), crowd / 5):
        assert len(hybrid.transcribe(sound, 16000, verbatim=True).text) <= 3
    assert hybrid.transcribe(talk, 16000).notices == ()


def test_english_speech_gets_a_notice(hybrid, shared):
    assert hybrid.transcribe(shared / "data/meetings/ami-dev01.opus").notices == (NOTICE,)


def test_a_lone_token_never_waits_for_good_before_a_costly_character(hybrid, ideal_costs):
    model = hybrid.model
    listener = Dictation(model, model.tuning.search.pruning, Hotwords(), alternatives=0)
    listener.search.advance(ideal_costs("qu4 gong1 yuan2 san4 bu4 ba5", 30))
    listener.conclude(0, is_pause=False)
    listener.search.advance(ideal_costs("jin1 tian1 tian1 qi4 hen3 hao3", 30))
    assert listener.conclude(0, is_pause=True).text[1:] == "天天气很好"


@pytest.mark.parametrize(
    ("grammar", "kept"), [(None, ["电影"]), (["我喜欢看", "电影"], ["我喜欢看", "电影"])]
)
def test_a_lone_word_or_a_grammars_phrase_need_not_be_clear(hybrid, movie, grammar, kept):
    pytest.importorskip("pynini")
    strict = copy(hybrid)
    tuning = hybrid.model.tuning.changed(least_clarity=24, causal_grammars=False)
    strict.model = replace(hybrid.model, tuning=tuning)
    heard = [
        strict.transcribe(x, 16000, grammar=grammar, verbatim=True)
        for x in np.split(movie, [14400])
    ]
    assert [transcript.text for transcript in heard if transcript.text] == kept
