"""Random tempos, voices, rooms, backgrounds and codecs, applied to 16 kHz samples."""

import io
from pathlib import Path

import av
import numpy as np
import soxr
from av.filter import Graph
from scipy.signal import fftconvolve

from asrhmm.audio.files import read_audio
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.training.head.music import tune
from asrhmm.training.sounds import read_noise, read_rooms

Dice = np.random.Generator
# Speeds move the pitch too, mostly toward the voices that the speaker's is not.
_SPEEDS = {
    "high": (0.72, 0.8, 0.88, 0.94, 1, 1, 1.08, 1.16),
    "low": (0.92, 1, 1, 1, 1.08, 1.16, 1.25, 1.33, 1.45),
}
_SWALLOWED = 400  # samples that FFmpeg's tempo filter may drop from the end


class Augmenter:
    """`noise` and `rooms` are folders of recordings and of impulse responses."""

    def __init__(self, noise: Path | None, rooms: Path | None) -> None:
        dice = np.random.default_rng(0)
        self._noise = read_noise(noise) if noise else dice.standard_normal(30 * SAMPLE_RATE)
        self._rooms = read_rooms(rooms) if rooms else [np.ones(1)]

    def voice(self, x: np.ndarray, voice: str, tempo: float, dice: Dice) -> np.ndarray:
        """At another pitch than its `voice`, `tempo` times as fast, and near unit level."""
        speed = dice.choice(_SPEEDS.get(voice, _SPEEDS["low"]))
        x = _at_tempo(soxr.resample(x, SAMPLE_RATE * speed, SAMPLE_RATE), max(tempo / speed, 0.5))
        return _unit(x) * 10 ** dice.uniform(-0.25, 0.25)

    def background(self, length: int, voices: list[np.ndarray], dice: Dice) -> np.ndarray:
        """Noise, music, or a crowd of `voices`, at unit level."""
        kind = dice.random()
        if kind < 0.4:
            return _unit(_excerpt(self._noise, length, dice))
        if kind < 0.75:
            return _unit(tune(length, dice))
        talk = np.concatenate([_unit(voice) for voice in voices])
        return _unit(np.sum([_excerpt(talk, length, dice) for _ in range(dice.integers(5, 16))], 0))

    def room(self, x: np.ndarray, dice: Dice) -> np.ndarray:
        """Reverberated, some of the time, and at unit level."""
        if dice.random() < 0.3:
            x = fftconvolve(x, self._rooms[dice.integers(len(self._rooms))])[: len(x)]
        return _unit(x)

    def channel(self, x: np.ndarray, dice: Dice) -> np.ndarray:
        """Through a telephone's band, an overdriven input or a poor codec, some of the time."""
        x, kind = (0.5 * x / max(np.abs(x).max(), 1e-4)).astype(np.float32), dice.random()
        if kind < 0.1:
            return soxr.resample(soxr.resample(x, SAMPLE_RATE, 8000), 8000, SAMPLE_RATE)
        if kind < 0.2:
            return np.tanh(dice.uniform(2, 8) * x)
        return _through_mp3(x, int(dice.choice([16000, 24000]))) if kind < 0.3 else x


def _unit(x: np.ndarray) -> np.ndarray:
    return x / max(x.std(), 1e-4)


def _excerpt(x: np.ndarray, length: int, dice: Dice) -> np.ndarray:
    return x.take(np.arange(length) + dice.integers(len(x)), mode="wrap")


def _frame(x: np.ndarray) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(x[None].astype(np.float32), "flt", "mono")
    frame.sample_rate = SAMPLE_RATE
    return frame


def _at_tempo(x: np.ndarray, tempo: float) -> np.ndarray:
    graph = Graph()
    source = graph.add_abuffer(sample_rate=SAMPLE_RATE, format="flt", layout="mono")
    graph.link_nodes(source, graph.add("atempo", str(tempo)), graph.add("abuffersink")).configure()
    graph.push(_frame(np.pad(x, (0, _SWALLOWED))))
    graph.push(None)
    pieces = []
    while True:
        try:
            pieces.append(graph.pull().to_ndarray()[0])
        except av.EOFError:
            return np.concatenate(pieces)


def _through_mp3(x: np.ndarray, bit_rate: int) -> np.ndarray:
    file = io.BytesIO()
    with av.open(file, "w", "mp3") as container:
        stream = container.add_stream("libmp3lame", SAMPLE_RATE, layout="mono", bit_rate=bit_rate)
        container.mux([*stream.encode(_frame(x)), *stream.encode(None)])
    file.seek(0)
    return read_audio(file)
