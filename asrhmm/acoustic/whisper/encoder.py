"""Running a converted Whisper's encoder."""

from multiprocessing import parent_process
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession

from asrhmm import storage
from asrhmm.acoustic.networks import open_session
from asrhmm.acoustic.whisper.inputs import POSITIONS, STRIDE, TAIL, sinusoids, spectrum
from asrhmm.errors import ModelError


def open_part(
    folder: Path, name: str, *, threads: int, may_share: bool = True
) -> tuple[InferenceSession, dict[str, np.ndarray]]:
    """The session and the arrays of one of the parts in a converted Whisper's folder.

    Worker processes share the mapped weights. A lone process repacks them, and runs a fifth faster.
    """
    try:
        part = storage.load(folder / name, f"whisper {name}")
    except ModelError as error:
        if (folder / "source").exists():
            raise
        raise ModelError(f"{error}; delete {folder} to have it converted again") from None
    session = open_session(
        part.arrays["onnx"],
        folder / name,
        threads=threads,
        shares_weights=may_share and parent_process() is not None,
        on_gpu=not part.settings["is_quantised"],
    )
    return session, part.arrays


class Encoder:
    """Read-only, so any number of threads may share it."""

    def __init__(self, folder: Path, threads: int = 1) -> None:
        self._session = open_part(folder, "encoder", threads=threads)[0]
        self.bands: int
        self.width: int
        self.bands, self.width = (node.shape[1] for node in self._session.get_inputs())

    def __call__(self, levels: np.ndarray) -> np.ndarray:
        """Up to 30 s of (2n, bands) decibels to (n + TAIL, width), a vector each 20 ms."""
        return self._session.run(None, self.inputs(levels))[0][0]

    def inputs(self, levels: np.ndarray) -> dict[str, np.ndarray]:
        """What the graph takes for `levels`."""
        frames = min(len(levels) // STRIDE + TAIL, POSITIONS)
        return {"spectrum": spectrum(levels, frames), "positions": sinusoids(self.width)[:frames]}
