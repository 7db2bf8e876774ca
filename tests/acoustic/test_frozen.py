"""Cutting a stream into windows for a frozen encoder."""

from itertools import pairwise

import numpy as np
import pytest

from asrhmm.acoustic.whisper.inputs import TAIL, decibels
from asrhmm.audio.activity import has_sound, longest_run
from asrhmm.audio.features import FrontEnd
from asrhmm.audio.files import read_audio


@pytest.fixture(scope="module")
def encoder(hybrid):
    return hybrid.model.acoustic.transform


@pytest.fixture(scope="module")
def weather(samples):
    return read_audio(samples / "weather.wav")


def hiss(seconds, level=0.003):
    return np.random.default_rng(0).normal(0, level, round(16000 * seconds)).astype(np.float32)


def windows(encoder, samples):
    stream = encoder.stream(final=True)
    return [*stream.windows(FrontEnd().accept(samples)), *stream.last_windows()]


def test_silence_is_not_encoded_and_every_frame_comes_once(encoder, weather):
    audio = np.concatenate(
        [hiss(41), weather + hiss(len(weather) / 16000), hiss(3), weather, hiss(30)]
    )
    found = windows(encoder, audio)
    assert sum(len(w.features) for w in found) == len(FrontEnd().accept(audio)) // 2 + TAIL
    assert 5.5 * 50 < sum(len(w.encoded) for w in found) < 9 * 50
    phones = encoder.best_phones(np.concatenate([w.features for w in found]))
    assert np.flatnonzero(phones)[[0, -1]] / 50 == pytest.approx([41.3, 50.5], abs=0.3)


def test_any_chunking_gives_the_same_frames(encoder, weather):
    mfcc = FrontEnd().accept(np.tile(np.append(weather, hiss(4)), 3))

    def encode(cuts):
        stream = encoder.stream(final=True)
        pieces = [stream.accept(mfcc[a:b]) for a, b in pairwise([0, *cuts, len(mfcc)])]
        return np.concatenate([*pieces, stream.finish()])

    cuts = np.sort(np.random.default_rng(0).integers(len(mfcc), size=200))
    np.testing.assert_array_equal(encode(cuts), encode([]))


def test_with_no_pause_a_window_ends_between_syllables(encoder, weather):
    sentence = weather[3000:-5000]
    found = windows(encoder, np.tile(sentence, 7))
    assert not found[0].ends_in_pause
    assert len(found[0].features) < len(found[0].encoded) <= encoder.window_frames + TAIL
    assert not encoder.best_phones(np.vstack([found[0].features[-1], found[1].features[0]])).any()


@pytest.mark.parametrize("gain", [1, 0.01])
def test_speech_as_loud_as_its_noise_is_sound(weather, gain):
    noise = hiss(10, weather.std())
    noise[48000 : 48000 + len(weather)] += weather
    sound = has_sound(decibels(FrontEnd().accept(gain * noise)))
    assert sound[325:610].all()
    assert not sound[:270].any()
    assert not sound[680:].any()


def test_longest_run():
    assert longest_run(np.array([1, 1, 0, 1, 0, 1, 1], bool)) == (5, 7)
    assert longest_run(np.zeros(3, bool)) == (0, 0)
