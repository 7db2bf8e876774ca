"""Replacing folders whole or not at all.

The work is done in a scratch folder beside what it will replace, and is then renamed into place.
Its process holds a lock there, so that the next one can tell a scratch folder that a kill has left
behind, put back whatever had been moved aside, and remove it.
"""

import glob
import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from asrhmm.errors import AsrhmmError

MODEL_PARTS = ("text", "transform", "phones", "tuning", "graph", "whisper", "causal")


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """An empty folder that takes the place of `folder`, and all in it, if the block succeeds."""
    with _staging(folder.parent, folder.name) as staged:
        (draft := staged / folder.name).mkdir()
        yield draft


@contextmanager
def revising(model: Path, parts: Sequence[str] = MODEL_PARTS) -> Iterator[Path]:
    """A copy of a model directory's `parts`, whose changes all take effect if the block succeeds.

    The directory itself is never moved: it may hold a user's corpus or a run's checkpoints, and
    may be the working directory or a mount point.

    Example:
        with revising(Path("clinic")) as draft:
            assemble(draft)
    """
    with _staging(model, "model") as draft:
        copied = [draft / part for part in parts if (model / part).exists()]
        for part in copied:
            shutil.copytree(model / part.name, part)
        before = {part: _stamps(part) for part in copied}
        try:
            yield draft
        except AsrhmmError as error:  # name the folder that the user knows
            error.args = tuple(str(arg).replace(str(draft), str(model)) for arg in error.args)
            raise
        for part in copied:
            if _stamps(part) == before[part]:
                shutil.rmtree(part)


@contextmanager
def _staging(parent: Path, name: str) -> Iterator[Path]:
    """An empty folder whose entries all replace their namesakes in `parent`, or none does."""
    prefix = f"{name}.unfinished-"
    parent.mkdir(parents=True, exist_ok=True)
    for abandoned in list(parent.glob(f"{glob.escape(prefix)}*/new")):
        with suppress(OSError):  # as when the lock is held
            with FileLock(abandoned.with_name("lock"), timeout=0):
                _undo(abandoned.parent)
            shutil.rmtree(abandoned.parent)

    scratch = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
    try:
        with FileLock(scratch / "lock"):
            try:
                (scratch / "new").mkdir()
                yield scratch / "new"
                _swap(scratch)
            finally:
                _undo(scratch)
    finally:
        if not (scratch / "old").exists():  # or it holds the only copy, for the next run to restore
            shutil.rmtree(scratch, ignore_errors=True)


def _swap(scratch: Path) -> None:
    """While `old` exists the swap can be undone. Renaming it is what commits."""
    names = [entry.name for entry in (scratch / "new").iterdir()]
    (scratch / "names").write_text(json.dumps(names))
    (scratch / "old").mkdir()
    for name in names:
        if os.path.lexists(scratch.parent / name):
            (scratch.parent / name).rename(scratch / "old" / name)
        (scratch / "new" / name).rename(scratch.parent / name)
    (scratch / "old").rename(scratch / "replaced")


def _undo(scratch: Path) -> None:
    if not (scratch / "old").exists():
        return
    for name in json.loads((scratch / "names").read_text()):
        target, old, new = scratch.parent / name, scratch / "old" / name, scratch / "new" / name
        if not new.exists() and target.exists():
            target.rename(new)
        if os.path.lexists(old):
            old.rename(target)
    (scratch / "old").rmdir()


def _stamps(folder: Path) -> dict[Path, tuple[int, int]]:
    statuses = {path: path.stat() for path in folder.rglob("*")}
    return {path: (status.st_ino, status.st_mtime_ns) for path, status in statuses.items()}
