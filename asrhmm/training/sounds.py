"""Folders of noises and of rooms' impulse responses, for augmentation."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from asrhmm.audio.files import EXTENSIONS, read_audio
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.errors import InputError

LONGEST_ECHO = SAMPLE_RATE // 2
_MOST_NOISE = 3600 * SAMPLE_RATE


def read_noise(folder: Path) -> np.ndarray:
    """The folder's recordings end to end, or an hour of them."""
    recordings = []
    for recording in _read(folder):
        recordings.append(recording)
        if sum(map(len, recordings)) > _MOST_NOISE:
            break
    return np.concatenate(recordings)


def read_rooms(folder: Path) -> list[np.ndarray]:
    """The start of each impulse response."""
    return [echo[:LONGEST_ECHO] for echo in _read(folder)]


def _read(folder: Path) -> Iterator[np.ndarray]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in EXTENSIONS)
    if not paths:
        raise InputError(f"{folder}: not a folder of audio files")
    return map(read_audio, random.Random(0).sample(paths, len(paths)))
