import librosa
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asrhmm.audio.features import FrontEnd
from asrhmm.audio.files import read_audio


@pytest.fixture(scope="module")
def speech(samples):
    return read_audio(samples / "hello.wav")


def frames_of(pieces, **options):
    front_end = FrontEnd(**options)
    return np.concatenate([*map(front_end.accept, pieces), front_end.finish()])


def voice(pitches):
    phase = 2 * np.pi * np.cumsum(pitches) / 16000
    return sum(np.sin(k * phase) / k for k in range(1, 9)).astype(np.float32) / 10


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    cuts=st.lists(st.integers(0, 3000) | st.integers(0, 22000), max_size=30), pitch=st.booleans()
)
def test_any_chunking_gives_the_same_frames(speech, cuts, pitch):
    chunked = frames_of(np.split(speech, sorted(cuts)), pitch=pitch)
    np.testing.assert_array_equal(chunked, frames_of([speech], pitch=pitch))


def test_the_frames_are_librosas_mfccs():
    noise = np.diff(np.random.default_rng(0).normal(0, 0.1, 16001), n=3).astype(np.float32)
    mel = librosa.feature.melspectrogram(
        y=noise, sr=16000, n_fft=400, hop_length=160, n_mels=80, center=False
    )
    expected = librosa.feature.mfcc(S=librosa.power_to_db(mel, amin=1e-9, top_db=None), n_mfcc=80)
    settled = np.s_[40:]  # the filter that removes DC has found its level
    np.testing.assert_allclose(frames_of([noise])[settled], expected.T[settled], atol=0.3)


def test_pitch_adds_columns_and_moves_no_frame(speech):
    np.testing.assert_array_equal(frames_of([speech], pitch=True)[:, :80], frames_of([speech]))


def test_an_offset_changes_nothing(speech):
    speech = speech + np.random.default_rng(0).normal(0, 1e-3, len(speech)).astype(np.float32)
    np.testing.assert_allclose(frames_of([speech + 0.3]), frames_of([speech]), atol=0.05)


@pytest.mark.parametrize(("start", "end"), [(80, 120), (200, 130), (250, 400)])
def test_pitch_follows_a_gliding_voice(start, end):
    pitches = np.geomspace(start, end, 8000)
    track = frames_of([voice(pitches)], pitch=True)[5:-5, 80:]
    np.testing.assert_allclose(np.exp(track[:, 1]), pitches[200::160][5:][: len(track)], rtol=0.025)
    assert track[:, 0].min() > 0.8


def test_rumble_and_hiss_are_not_voiced():
    hiss = np.random.default_rng(0).normal(0, 0.001, 16000)
    rumble = hiss + 0.1 * np.sin(2 * np.pi * 20 * np.arange(16000) / 16000)
    for noise in (hiss, rumble):
        assert np.median(frames_of([noise], pitch=True)[:, 80]) < 0.4


def test_a_warp_moves_the_spectrum_up():
    def loudest_band(hertz, warp):
        tone = np.sin(2 * np.pi * hertz * np.arange(4000) / 16000)
        return librosa.feature.inverse.mfcc_to_mel(frames_of([tone], warp=warp).T, n_mels=80)[
            :, -1
        ].argmax()

    assert loudest_band(2000, 1.1) == loudest_band(2200, 1.0) > loudest_band(2000, 1.0)
