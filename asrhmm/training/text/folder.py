"""Write a text model's parts all together or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from asrhmm import storage
from asrhmm.drafts import drafting
from asrhmm.errors import ModelError


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """A folder to write in, which replaces an earlier text model only once it is whole."""
    if folder.is_file() or not all(map(_may_go, folder.rglob("*"))):
        raise ModelError(f"{folder}: exists and holds more than a text model")
    with drafting(folder) as draft:
        yield draft


def _may_go(path: Path) -> bool:
    """A stored part, a file of one, or what the Finder leaves in any folder that it shows."""
    if path.is_dir():
        return (path / storage.HEADER).exists()
    is_stored = path.name == storage.HEADER or path.suffix == ".npy"
    return path.name == ".DS_Store" or (is_stored and (path.parent / storage.HEADER).exists())
