"""Write a text model's parts all together or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from asrhmm import storage
from asrhmm.errors import ModelError


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """A folder to write in, which replaces an earlier text model only once it is whole."""
    if folder.exists() and any(not (part / storage.HEADER).exists() for part in folder.iterdir()):
        raise ModelError(f"{folder}: exists and holds more than a text model")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
        draft = Path(scratch) / "new"
        draft.mkdir()
        yield draft
        if folder.exists():
            shutil.move(folder, Path(scratch) / "old")
        draft.rename(folder)
