import numpy as np
import pytest

from asrhmm.audio.samples import Resampler, downmix
from asrhmm.errors import InputError

NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, 30000).astype(np.float32)


def convert(rate, chunks):
    resampler = Resampler(rate)
    return np.concatenate([*map(resampler.accept, chunks), resampler.finish()])


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 48000])
def test_chunking_does_not_change_the_samples(rate):
    cuts = np.sort(np.random.default_rng(rate).integers(0, len(NOISE), 200))
    whole = convert(rate, [NOISE])
    assert len(whole) == round(len(NOISE) * 16000 / rate)
    np.testing.assert_array_equal(convert(rate, np.split(NOISE, [0, *cuts])), whole)


def test_a_tone_keeps_its_pitch_and_timing():
    def tone(rate):
        return np.sin(2 * np.pi * 440 * np.arange(rate) / rate)

    converted = convert(44100, [tone(44100)])
    np.testing.assert_allclose(converted[200:-200], tone(16000)[200:-200], atol=1e-4)


@pytest.mark.parametrize("dtype, half", [("<i2", 1 << 14), (">i2", 1 << 14), ("<i4", 1 << 30)])
def test_integers_are_scaled(dtype, half):
    assert convert(16000, [np.array([[half], [-half]], dtype)]).tolist() == [0.5, -0.5]


@pytest.mark.parametrize(
    "samples, cause",
    [
        (np.array([0, np.nan], np.float32), "NaN"),
        (np.array([-np.inf], np.float16), "infinite"),
        (np.array([1e300]), "infinite"),
        (np.zeros((10, 2), np.float32), "mono"),
        (np.zeros(4, np.uint8), "uint8"),
        (b"\0\0", "mono"),
    ],
)
def test_unusable_samples_are_refused(samples, cause):
    with pytest.raises(InputError, match=cause):
        Resampler(48000).accept(samples)


@pytest.mark.parametrize("rate", [0, -16000, 16, 1e9, float("nan"), "16000", None])
def test_impossible_rates_are_refused(rate):
    with pytest.raises(InputError, match="sample rate"):
        Resampler(rate)


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 0, 1, 0, 0, 0)])
def test_downmix_gives_back_a_single_source(gains):
    np.testing.assert_array_equal(downmix(np.outer(np.float32(gains), NOISE)), NOISE)


def test_downmix_keeps_both_sides_of_a_call():
    left, right = NOISE[:15000], NOISE[15000:]
    mixed = downmix(np.stack([left, right]))
    assert min(np.corrcoef(mixed, side)[0, 1] for side in (left, right)) > 0.69
