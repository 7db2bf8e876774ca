"""From the files and folders that a user names to the recordings to work on."""

import glob
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from asrhmm.audio.files import EXTENSIONS, RAW_EXTENSIONS, STDIN


@dataclass(frozen=True)
class Input:
    """A recording to work on."""

    path: str  # as it was given
    name: Path  # below the folder that was given, or else the file's own name
    problem: str | None = None  # why there is nothing to do, as for a folder with no recordings
    text: str | None = None  # the file to align it with

    @property
    def is_pipe(self) -> bool:
        """A pipe can be read once, and only by this process."""
        return self.path == STDIN or (os.access(self.path, os.F_OK) and Path(self.path).is_fifo())

    def absolute(self) -> "Input":
        """The same for a process with another working directory."""
        text = self.text and str(Path(self.text).absolute())
        return replace(self, path=str(Path(self.path).absolute()), text=text)

    @property
    def size(self) -> int:
        """In bytes, or 0 if it is unknown."""
        try:
            return Path(self.path).stat().st_size
        except OSError:
            return 0


def find_inputs(paths: Iterable[str]) -> list[Input]:
    """Files as they are, and the audio and video files anywhere below folders, in name order.

    >>> [str(item.name) for item in find_inputs(["audio_samples"])][:2]
    ['command.wav', 'date.wav']
    """
    inputs = []
    for path in (match for pattern in paths for match in _expand(pattern)):
        if path == STDIN:
            inputs.append(Input(path, Path("stdin")))
        elif os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where this says no)
            inputs += list(_below(path, Path())) or [Input(path, Path(), "no audio files in it")]
        else:
            inputs.append(Input(path, Path(Path(path).name)))
    return inputs


def _expand(path: str) -> list[str]:
    """Windows' shells leave *.wav to the program."""
    if os.path.lexists(path) or not {"*", "?"} & set(path):
        return [path]
    return sorted(glob.glob(path.replace("[", "[[]"))) or [path]  # noqa: PTH207 (may be absolute)


def _below(folder: str, name: Path) -> Iterator[Input]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield Input(folder, name, error.strerror)
        return
    for entry in entries:
        if entry.name.startswith("."):  # such as the ._a.wav that macOS leaves beside a.wav
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _below(entry.path, name / entry.name)
        elif (suffix := Path(entry.name).suffix.lower()) in EXTENSIONS or suffix in RAW_EXTENSIONS:
            yield Input(entry.path, name / entry.name)
