"""The stored form of every model part: a folder of .npy arrays under one JSON header.

The header holds the format version, the part's settings and a checksum of each array. Compiled
code indexes these arrays without bounds checks, so nothing is returned until the checksums hold.
"""

import json
import os
import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from asrhmm.drafts import drafting
from asrhmm.errors import ModelError

FORMAT_VERSION = 1
HEADER = "header.json"
BUNDLED = Path(__file__).parent / "models"
BUNDLED_NAMES = ("hybrid", "large", "classic")


@dataclass(frozen=True)
class Part:
    arrays: dict[str, np.ndarray]
    settings: dict[str, Any]
    checksum: int  # of the whole part, so that one part can name another that it was built from


def save(folder: Path, kind: str, arrays: Mapping[str, np.ndarray], **settings: Any) -> None:
    """Write a part whole or not at all, replacing an earlier part but never any other folder.

    Whatever else a user keeps in the earlier part's folder stays there.
    """
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if not is_free and not _holds(folder, kind):
        raise ModelError(f"{folder}: exists and is not a stored {kind}")
    with drafting(folder) as draft:
        if not is_free:
            _copy_other_files(folder, draft)
        for name, array in arrays.items():
            np.save(draft / f"{name}.npy", np.ascontiguousarray(array), allow_pickle=False)
        checksums = {name: _file_checksum(draft / f"{name}.npy") for name in arrays}
        header = {"format": FORMAT_VERSION, "kind": kind, "arrays": checksums, "settings": settings}
        header["checksum"] = _header_checksum(header)
        (draft / HEADER).write_text(json.dumps(header, ensure_ascii=False, indent=1), "utf-8")


def load(folder: Path, kind: str) -> Part:
    """Map a part into memory."""
    header = _read_header(folder)
    if header["kind"] != kind:
        raise ModelError(f"{folder}: holds {header['kind']!r}, not {kind!r}")
    arrays = {name: _map(folder / f"{name}.npy", crc) for name, crc in header["arrays"].items()}
    return Part(arrays, header["settings"], header["checksum"])


def checksum(folder: Path) -> int:
    return _read_header(folder)["checksum"]


def kind(folder: Path) -> str:
    return _read_header(folder)["kind"]


def model_folder(model: str | os.PathLike[str]) -> Path:
    """The folder of a bundled model's name or of a user's path."""
    folder = BUNDLED / model if model in BUNDLED_NAMES else Path(model)
    if not folder.is_dir():
        raise ModelError(f"{model}: not a model directory, nor one of {', '.join(BUNDLED_NAMES)}")
    return folder


def text_folder(model: str | os.PathLike[str]) -> Path:
    """A model's text model. The bundled ones share theirs; a user's model holds its own."""
    if model in BUNDLED_NAMES or Path(model).parent == BUNDLED:
        return BUNDLED / "text"
    return model_folder(model) / "text"


def partial_folder(model: Path) -> Path:
    """Where a model directory keeps its pass for partial results, if that is not its final one."""
    return BUNDLED / "causal" if model.parent == BUNDLED else model / "causal"


def copy_part(source: Path, target: Path) -> None:
    if source.resolve() != target.resolve():
        shutil.copytree(source, target, dirs_exist_ok=True, copy_function=shutil.copyfile)


def _copy_other_files(part: Path, target: Path) -> None:
    def is_ours(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if name.endswith(".npy") and Path(parent) == part]

    shutil.copytree(part, target, symlinks=True, ignore=is_ours, dirs_exist_ok=True)
    (target / HEADER).unlink()


def _holds(folder: Path, kind: str) -> bool:
    """Even if it is damaged, so that it can be rebuilt."""
    header = folder / HEADER
    return header.is_file() and f'"kind": "{kind}"'.encode() in header.read_bytes()


def _read_header(folder: Path) -> dict[str, Any]:
    path = folder / HEADER
    if folder.is_file():
        raise ModelError(f"{folder}: a file; name the folder that holds {HEADER}")
    try:
        with _reading(path):
            header = json.loads(path.read_bytes())
        if header["format"] > FORMAT_VERSION:
            raise ModelError(f"{folder}: format {header['format']} needs a newer asrhmm")
        checksum = header.pop("checksum")
    except (ValueError, KeyError, TypeError):
        raise ModelError(f"{path}: damaged") from None
    if checksum != _header_checksum(header):
        raise ModelError(f"{path}: damaged (checksum mismatch)")
    return header | {"checksum": checksum}


def _map(path: Path, checksum: int) -> np.ndarray:
    with _reading(path):
        if _file_checksum(path) != checksum:
            raise ModelError(f"{path}: damaged (checksum mismatch)")
    # Copy-on-write: numba would compile every kernel a second time for read-only arrays.
    return np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        if not path.parent.exists():
            raise ModelError(f"{path.parent}: no such folder: misnamed, or incomplete") from None
        raise ModelError(f"{path}: missing, so the model is incomplete") from None
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from None


def _file_checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 18):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _header_checksum(header: Mapping[str, Any]) -> int:
    return zlib.crc32(json.dumps(header).encode())
