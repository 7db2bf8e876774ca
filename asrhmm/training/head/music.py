"""Made-up instrumental music, as a background that needs no corpus."""

import numpy as np

from asrhmm.audio.samples import SAMPLE_RATE

_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
_TABLE = 2048  # samples in one period of a timbre


def tune(length: int, dice: np.random.Generator) -> np.ndarray:
    """A melody and up to three lower parts, with drums half of the time."""
    beat, key = int(SAMPLE_RATE * dice.uniform(0.15, 0.45)), dice.integers(12)
    octaves = [dice.integers(5, 7), *dice.integers(3, 6, dice.integers(4))]
    music = np.sum([_part(length, beat, int(key + 12 * octave), dice) for octave in octaves], 0)
    if dice.random() < 0.5:
        since = np.arange(length) % (2 * beat) / SAMPLE_RATE
        snare = np.roll(dice.standard_normal(length) * np.exp(-30 * since), beat)
        music = music + 2 * np.sin(400 * since) * np.exp(-15 * since) + 0.5 * snare
    return music


def _part(length: int, beat: int, tonic: int, dice: np.random.Generator) -> np.ndarray:
    """Plucked or bowed. Bowed notes, with their vibrato, are the likeliest to pass for vowels."""
    durations = beat * dice.choice([1, 1, 2, 4], length // beat + 1)
    degrees = np.cumsum(dice.integers(-2, 3, len(durations))) % 12
    notes = tonic + 12 * (degrees // 7) + _SCALE[degrees % 7]
    owners = np.arange(len(notes)).repeat(durations)[:length]
    since = (np.arange(length) - (np.cumsum(durations) - durations)[owners]) / SAMPLE_RATE
    is_bowed = dice.random() < 0.5
    vibrato = is_bowed * dice.uniform(0, 0.4) * np.sin(dice.uniform(30, 42) * since)
    hertz = 440 * 2 ** ((notes[owners] + vibrato - 69) / 12)

    count = int(np.clip(SAMPLE_RATE / 2 / hertz.max(), 2, 24))
    harmonics = dice.lognormal(0, 0.8, count) / np.arange(1, count + 1) ** dice.uniform(0.7, 2)
    period = np.fft.irfft(np.append(0, harmonics), _TABLE)
    wave = period[(np.cumsum(hertz) * _TABLE / SAMPLE_RATE).astype(int) % _TABLE] / period.std()
    attack, decay = (0.06, 0.3) if is_bowed else (0.004, dice.uniform(2, 8))
    return wave * np.minimum(since / attack, 1) * np.exp(-decay * since)
