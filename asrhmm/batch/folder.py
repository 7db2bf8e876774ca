"""An output folder that can be resumed, and in which no transcript replaces another's.

A ledger in the folder records which recording each output came from and how it was made. Without
it, a.txt from one a.wav would pass for the finished transcript of any other a.wav.
"""

import contextlib
import json
import os
import secrets
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path

from asrhmm.batch.inputs import Input
from asrhmm.batch.job import Job
from asrhmm.storage import BUNDLED_NAMES

LEDGER = ".asrhmm-ledger"


@dataclass(frozen=True)
class _Entry:
    output: str  # relative to the folder, as `source` is, so that the two can move together
    source: str
    recipe: str  # changes with the recording and with the options
    checksum: int = 0  # of the output as written, to tell when someone has edited it


class OutputFolder:
    """`pending` lists the inputs that still need a transcript; `write` takes an index into it."""

    def __init__(
        self, folder: Path, extension: str, inputs: Sequence[Input], job: Job, overwrite: bool
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder.resolve()
        self._extension = extension
        known = self._read_ledger()
        by_source = {e.source: e for e in known.values() if e.output.endswith(extension)}
        self._taken = {_folded(output) for output in known}
        unique = {self._source(item): item for item in inputs}
        shared = Counter(_folded(name) for item in unique.values() for name in set(_names(item)))
        options = _describe(job)
        self.pending: list[Input] = []
        self._entries: list[_Entry] = []
        for source, item in unique.items():
            recipe = _stamp(Path(item.path)) + options
            earlier = None if item.is_pipe else by_source.get(source)
            if overwrite or earlier is None or not self._is_finished(earlier, recipe):
                output = earlier.output if earlier else self._claim(item, shared)
                self.pending.append(item)
                self._entries.append(_Entry(output, source, recipe))
        self.skipped = len(unique) - len(self.pending)

    def write(self, index: int, text: str) -> None:
        """Write an output whole or not at all."""
        content = text.encode(errors="backslashreplace")
        entry = replace(self._entries[index], checksum=zlib.crc32(content))
        target = self._folder / entry.output
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            draft.write_bytes(content)
            # In this order, a kill at any point leaves no output or a recorded one.
            target.unlink(missing_ok=True)
            with (self._folder / LEDGER).open("a", encoding="ascii") as ledger:
                ledger.write("\n" + json.dumps(asdict(entry)))
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def _read_ledger(self) -> dict[str, _Entry]:
        entries = {}
        with contextlib.suppress(FileNotFoundError), (self._folder / LEDGER).open("rb") as ledger:
            for line in ledger:
                with contextlib.suppress(ValueError, TypeError):  # a line that a kill cut short
                    entry = _Entry(**json.loads(line))
                    if not Path(entry.output).anchor and ".." not in Path(entry.output).parts:
                        entries[entry.output] = entry
        return entries

    def _source(self, item: Input) -> str:
        path = os.path.realpath(item.path)
        same_drive = Path(path).drive == self._folder.drive
        return os.path.relpath(path, self._folder) if same_drive else path

    def _is_finished(self, entry: _Entry, recipe: str) -> bool:
        target = self._folder / entry.output
        if not target.is_file() or (entry.checksum and not target.stat().st_size):
            return False  # an empty file is what a power cut leaves
        return entry.recipe == recipe or zlib.crc32(target.read_bytes()) != entry.checksum

    def _claim(self, item: Input, shared: Counter[str]) -> str:
        """The shortest name that no other input would want and no file has."""

        def candidates() -> Iterator[str]:
            yield from (name for name in _names(item) if shared[_folded(name)] == 1)
            yield from (f"{item.name.as_posix()}-{number}" for number in count(1))

        outputs = (name + self._extension for name in candidates())
        output = next(
            output
            for output in outputs
            if _folded(output) not in self._taken and not os.path.lexists(self._folder / output)
        )
        self._taken.add(_folded(output))
        return output


def _names(item: Input) -> list[str]:
    """a, then a.wav, then monday/a and monday/a.wav, and so on up its folders."""
    parts = Path(os.path.abspath(item.path)).parts[1:]  # noqa: PTH100 (links keep their names)
    depths = range(len(item.name.parts) + 1, len(parts) + 1)
    paths = [item.name, *(Path(*parts[-depth:]) for depth in depths)]
    return [name for p in paths for name in ((p.parent / p.stem).as_posix(), p.as_posix())]


def _folded(name: str) -> str:
    """The same for names that are one file on macOS or Windows."""
    return unicodedata.normalize("NFC", name).casefold()


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} "


def _describe(job: Job) -> str:
    """A digest of the options, in which a file counts by its size and date, not by its path."""
    options = vars(job) | {"decoding": None} | vars(job.decoding)
    for name in ("model", "words", "grammar", "profile"):
        if (value := options[name]) and value not in BUNDLED_NAMES:
            options[name] = _stamp(Path(value)) or value
    return f"{zlib.crc32(ascii(options).encode()):08x}"
