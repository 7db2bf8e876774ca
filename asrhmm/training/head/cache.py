"""Whisper's output for each lot of examples, computed once and kept on disk."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from asrhmm import storage
from asrhmm.training.head.examples import Example

_KIND = "encoded speech"


def encode(
    folder: Path, examples: Iterable[Example], encoder: Callable[[np.ndarray], np.ndarray]
) -> None:
    """Store the examples' encodings in `folder`, unless it is there already."""
    if folder.exists():
        return
    encoded = [Example(encoder(levels).astype(np.float16), phones) for levels, phones in examples]
    arrays = {
        "frames": np.concatenate([example.frames for example in encoded]),
        "ends": np.cumsum([len(example.frames) for example in encoded]),
    }
    storage.save(folder, _KIND, arrays, phones=[example.phones for example in encoded])


def read(folder: Path) -> list[Example]:
    """The examples that `encode` stored, mapped from disk."""
    part = storage.load(folder, _KIND)
    windows = np.split(part.arrays["frames"], part.arrays["ends"][:-1])
    return list(map(Example, windows, part.settings["phones"]))
