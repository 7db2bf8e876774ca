"""An acoustic model: a transform of the MFCCs, Gaussians in its space, and the phone HMMs."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Protocol, Self

import numpy as np

from asrhmm import storage
from asrhmm.acoustic.gaussians import Gaussians
from asrhmm.acoustic.topology import Topology
from asrhmm.acoustic.transforms.lda import Projection


class TransformStream(Protocol):
    def accept(self, mfcc: np.ndarray, /) -> np.ndarray: ...
    def finish(self) -> np.ndarray: ...


class Transform(Protocol):
    def stream(self, final: bool) -> TransformStream: ...


@dataclass(frozen=True)
class AcousticModel:
    transform: Transform
    gaussians: Gaussians
    topology: Topology

    @classmethod
    def load(cls, folder: Path, *, threads: int = 1) -> Self:
        """Read `transform/` and `phones/` of a model directory."""
        transform: Transform
        kind = storage.kind(folder / "transform")
        if kind == "head":
            from asrhmm.acoustic.transforms.frozen import (
                FrozenEncoder,  # onnxruntime is slow to import
            )

            transform = FrozenEncoder(folder, threads)
        elif kind == "encoder":
            from asrhmm.acoustic.transforms.causal import CausalEncoder

            transform = CausalEncoder.load(folder / "transform", threads=threads)
        else:
            transform = Projection.load(folder / "transform")
        return cls(transform, *load_phones(folder / "phones"))


def save_phones(folder: Path, gaussians: Gaussians, topology: Topology) -> None:
    arrays = {f.name: getattr(part, f.name) for part in (gaussians, topology) for f in fields(part)}
    blank_inside_syllables = arrays.pop("blank_inside_syllables")
    storage.save(folder, "phone HMMs", arrays, blank_inside_syllables=blank_inside_syllables)


def load_phones(folder: Path) -> tuple[Gaussians, Topology]:
    part = storage.load(folder, "phone HMMs")
    gaussians = Gaussians(*(part.arrays.pop(field.name) for field in fields(Gaussians)))
    return gaussians, Topology(**part.arrays, **part.settings)  # type: ignore[arg-type]
