"""What every corpus reader yields."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from asrhmm.audio.files import AudioFile, read_audio
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.errors import InputError

_VOICES = dict.fromkeys(("high", "f", "female", "女"), "high")
_VOICES |= dict.fromkeys(("low", "m", "male", "男"), "low")
_OVERSHOOT = 0.5  # seconds by which a segment may outlast its recording, as in Kaldi


@lru_cache(maxsize=1)
def _read_recording(path: Path, channel: int | None) -> tuple[np.ndarray, str | None]:
    """Segments of one recording are listed together, and it should be decoded once for them all."""
    file = AudioFile(path)
    return read_audio(file, channel=channel), file.warning


@dataclass(frozen=True, slots=True)
class Utterance:
    """A recording, or a segment of one, with its transcript."""

    path: Path
    text: str
    speaker: str = ""  # empty if unknown
    voice: str = ""  # "high", "low", or empty if unknown
    start: float = 0.0  # seconds into the recording
    end: float | None = None  # None is the recording's end
    channel: int | None = None  # counted from 0; None mixes them

    def read(self) -> np.ndarray:
        """The utterance's 16 kHz mono samples, or an InputError."""
        if self.start == 0 and self.end is None:
            return read_audio(self.path, channel=self.channel)
        recording, warning = _read_recording(self.path, self.channel)
        if warning:
            raise InputError(f"{self.path}: {warning}")
        duration = len(recording) / SAMPLE_RATE
        end = duration if self.end is None else self.end
        samples = recording[round(self.start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
        if not len(samples) or end >= duration + _OVERSHOOT:
            raise InputError(
                f"{self.path}: ends before the segment from {self.start:g} to {end:g} s does"
            )
        return samples.copy()


@dataclass(frozen=True, slots=True)
class Skipped:
    """An entry that cannot be used."""

    where: str
    cause: str

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}"


@dataclass(frozen=True)
class Corpus:
    """The utterances that can be used, and the entries that cannot."""

    layout: str
    utterances: list[Utterance]
    skipped: list[Skipped]


Entry = Utterance | Skipped


def voice_of(label: str) -> str:
    """The voice that a corpus's label suggests: "F", "male", "female_feminine", "low"..."""
    return _VOICES.get(label.lower().partition("_")[0], "")
