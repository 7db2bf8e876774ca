"""An output folder that can be resumed, and in which no transcript replaces another's.

A ledger in the folder records which recording each output came from and how it was made. Without
it, a.txt from one a.wav would pass for the finished transcript of any other a.wav.

Several runs may share a folder. Each output's name is settled only when it is written, under a
lock, against the ledger and the files as they are by then.
"""

import contextlib
import json
import os
import unicodedata
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import chain, count
from pathlib import Path

from filelock import FileLock

from asrhmm.batch.inputs import Input
from asrhmm.batch.job import Job
from asrhmm.storage import BUNDLED_NAMES

LEDGER = ".asrhmm-ledger"
LOCK = ".asrhmm-lock"
_DRAFT = ".asrhmm-draft"  # written under the lock; one name, so killed runs leave only one


@dataclass(frozen=True)
class _Entry:
    output: str  # relative to the folder, as `source` is, so that the two can move together
    source: str
    recipe: str  # changes with the recording, any text to align, and the options
    checksum: int = 0  # of the output as written, to tell when someone has edited it
    warning: str | None = None  # how the recording is damaged


@dataclass(frozen=True)
class _Plan:
    source: str
    recipe: str
    replaceable: str  # the earlier output's size and date when this run chose to redo it


class OutputFolder:
    """`pending` lists the inputs that still need a transcript; `write` takes an index into it.

    `skipped` counts the others, and `damaged` pairs those of them that had a warning with it.
    """

    def __init__(
        self, folder: Path, extension: str, inputs: Sequence[Input], job: Job, overwrite: bool
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._extension = folder.resolve(), extension
        self._lock = FileLock(self._folder / LOCK)
        self._by_source: dict[str, _Entry] = {}
        self._taken: set[str] = set()
        self._ledger_position = 0
        self._read_ledger()
        unique = {self._source(item): item for item in inputs}
        self._shared = Counter(
            _folded(name) for item in unique.values() for name in set(_names(item))
        )
        options = _describe(job)
        self.pending: list[Input] = []
        self.damaged: list[tuple[Input, str]] = []
        self._plans: list[_Plan] = []
        for source, item in unique.items():
            recipe = (
                "".join(_stamp(Path(path)) for path in (item.path, item.text) if path) + options
            )
            earlier = None if item.is_pipe else self._by_source.get(source)
            if overwrite or earlier is None or not self._is_finished(earlier, recipe):
                replaceable = _stamp(self._folder / earlier.output) if earlier else ""
                self.pending.append(item)
                self._plans.append(_Plan(source, recipe, replaceable))
            elif earlier.warning:
                self.damaged.append((item, earlier.warning))
        self.skipped = len(unique) - len(self.pending)

    def write(self, index: int, text: str, warning: str | None = None) -> None:
        """Write an output whole, or leave the folder as it was."""
        item, plan = self.pending[index], self._plans[index]
        content = text.encode(errors="backslashreplace")

        def record(output: str) -> None:
            entry = _Entry(output, plan.source, plan.recipe, zlib.crc32(content), warning)
            with (self._folder / LEDGER).open("a", encoding="ascii") as ledger:
                ledger.write("\n" + json.dumps(asdict(entry)))

        with self._lock:
            self._read_ledger()
            earlier = None if item.is_pipe else self._by_source.get(plan.source)
            if earlier and self._may_replace(earlier, plan):
                _replace(self._folder / earlier.output, content)
                record(earlier.output)
                return
            output = self._claim(item, earlier)
            try:
                record(output)  # first, so that a kill leaves no transcript of unknown origin
                _replace(self._folder / output, content)
            except BaseException:
                (self._folder / output).unlink()
                raise

    def _read_ledger(self) -> None:
        """Take in what has been added since the last time."""
        with contextlib.suppress(FileNotFoundError), (self._folder / LEDGER).open("rb") as ledger:
            ledger.seek(self._ledger_position)
            for line in ledger:
                with contextlib.suppress(ValueError, TypeError):  # a line that a kill cut short
                    entry = _Entry(**json.loads(line))
                    if not Path(entry.output).anchor and ".." not in Path(entry.output).parts:
                        self._taken.add(_folded(entry.output))
                        if entry.output.endswith(self._extension):
                            self._by_source[entry.source] = entry
            self._ledger_position = ledger.tell()

    def _source(self, item: Input) -> str:
        path = os.path.realpath(item.path)
        same_drive = Path(path).drive == self._folder.drive
        return os.path.relpath(path, self._folder) if same_drive else path

    def _is_finished(self, entry: _Entry, recipe: str) -> bool:
        target = self._folder / entry.output
        if not target.is_file() or (entry.checksum and not target.stat().st_size):
            return False  # an empty file is what a power cut leaves
        return entry.recipe == recipe or zlib.crc32(target.read_bytes()) != entry.checksum

    def _may_replace(self, entry: _Entry, plan: _Plan) -> bool:
        """Not if someone has edited or created the file since this run began."""
        target = self._folder / entry.output
        if not target.is_file():
            return False
        return (
            _stamp(target) == plan.replaceable or zlib.crc32(target.read_bytes()) == entry.checksum
        )

    def _claim(self, item: Input, earlier: _Entry | None) -> str:
        """Create, empty, the shortest name that no other input would want and no file has."""
        names = chain(
            (name for name in _names(item) if self._shared[_folded(name)] == 1),
            (f"{item.name.as_posix()}-{number}" for number in count(1)),
        )
        outputs = (name + self._extension for name in names)
        free = (output for output in outputs if _folded(output) not in self._taken)
        candidates = chain([earlier.output] if earlier else [], free)
        return next(output for output in candidates if _create(self._folder / output))


def _create(path: Path) -> bool:
    """Whether the file is new. The system settles a race with any other program."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def _replace(target: Path, content: bytes) -> None:
    draft = target.with_name(_DRAFT)
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # a network disk may say only now that it is full
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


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
