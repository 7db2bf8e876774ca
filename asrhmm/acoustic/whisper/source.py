"""Which Whisper a model uses, and where its converted form is.

A model's `whisper/` folder holds the part `source`. A small Whisper's converted `encoder` lies
beside it. Any other is converted on first use, into the user's cache.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from asrhmm import runtime, storage
from asrhmm.acoustic.networks import WEIGHT_LIMIT, has_cuda, has_wide_sums

_KIND = "whisper source"
_CONVERSION = 3  # raised when the graphs change, so that old ones are not used


@dataclass(frozen=True, eq=False)
class Source:
    """A checkpoint on the Hugging Face hub, and what its conversion needs."""

    name: str
    revision: str
    size: int  # of its weights' file, in bytes
    sha256: str
    clips: list[np.ndarray]  # for `padding.summarise`
    resting: np.ndarray | None  # for `graphs.encoder_arrays`

    @classmethod
    def load(cls, folder: Path) -> Self:
        """From a model's `whisper/` folder."""
        part = storage.load(folder / "source", _KIND)
        clips = [x.astype(np.float32) for name, x in part.arrays.items() if name.startswith("clip")]
        return cls(**part.settings, clips=clips, resting=part.arrays.get("resting"))

    def save(self, folder: Path) -> None:
        """Into a model's `whisper/` folder."""
        arrays = {f"clip_{i}": clip.astype(np.float16) for i, clip in enumerate(self.clips)}
        arrays |= {} if self.resting is None else {"resting": self.resting.astype(np.float16)}
        settings = {name: getattr(self, name) for name in ("name", "revision", "size", "sha256")}
        storage.save(folder / "source", _KIND, arrays, **settings)


def converted(folder: Path) -> Path:
    """The folder of converted parts for a model's `whisper/` folder, made now if need be."""
    if (folder / "encoder").is_dir():
        return folder
    # onnxruntime's CUDA provider has no kernel for our int8 products.
    limit = None if has_cuda() else 127 if has_wide_sums() else WEIGHT_LIMIT
    name = f"{storage.checksum(folder / 'source'):08x}-{limit or 'float32'}-{_CONVERSION}"
    cached = runtime.user_cache() / "asrhmm" / "whisper" / name
    if not cached.is_dir():
        from asrhmm.acoustic.whisper.conversion import convert_once

        convert_once(Source.load(folder), cached, limit=limit)
    return cached
