"""A grammar's files, read and linked: every reference is tied to the rule that it means."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from asrhmm.errors import InputError
from asrhmm.grammar import jsgf
from asrhmm.grammar.jsgf import Alternatives, Document, Reference, Repeated, Series, Terminal
from asrhmm.textfiles import SEPARATOR_ROW, read_text

_PACKAGE = Path(__file__).parents[1]
# The wheel carries the repository's grammars/ inside the package.
BUNDLED = (
    _PACKAGE / "grammars" if (_PACKAGE / "grammars").is_dir() else _PACKAGE.parent / "grammars"
)
LARGEST_FILE = 4 << 20  # bytes
_LONE_WORD_COST = 1.0  # nats
_SUFFIXES = (".jsgf", ".gram")
_LOOKS_LIKE_JSGF = re.compile(
    r"^[ \t]*#JSGF|[<＜][^<>＜\s]+[>＞]\s*[=＝]", re.IGNORECASE | re.MULTILINE
)
_NOT_A_PHRASE = re.compile(r"[|｜\t]|^\d+[.、)）](?!\d)")  # choices, columns, a numbered list
_NO_PHRASE = re.compile(rf"#|//|{SEPARATOR_ROW}")
_FILE_NAME = re.compile(r"(?i).\.(jsgf|gram|txt|csv|tsv)$")


@dataclass(eq=False)
class Module:
    """One file or list."""

    source: str  # its name in error messages
    text: str
    document: Document
    links: dict[str, tuple["Module", str]] = field(default_factory=dict)  # by the name as written

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.source}, line {line}: {cause}")


def phrase_list(phrases: Iterable[str], source: str) -> Module:
    """A phrase a line, taken literally. Spaces part its words."""
    phrases = list(phrases)
    options = tuple(
        (0.0, Series(tuple(Terminal(word, line) for word in phrase.split())))
        for line, phrase in enumerate(phrases, 1)
        if phrase.strip()
    )
    return Module(source, repr(phrases), Document("", {"": Alternatives(options)}, public=[""]))


@dataclass(frozen=True)
class WordLoop:
    """The words of these phrases, any number in any order. The phrases themselves are likeliest."""

    phrases: tuple[str, ...]

    def module(self, source: str) -> Module:
        words = dict.fromkeys(word for phrase in self.phrases for word in phrase.split())
        whole = phrase_list(self.phrases, source).document.rules[""]
        alone = phrase_list(words, source).document.rules[""]
        loop = Repeated(Alternatives(((0.0, whole), (_LONE_WORD_COST, alone))))
        return Module(source, repr(self), Document("", {"": loop}, public=[""]))


def load(path: Path) -> list[Module]:
    """The file's module, and then all that it imports."""
    modules: dict[Path, Module] = {}
    unlinked: deque[tuple[Module, Path]] = deque()  # a chain of imports may be of any length

    def module_at(path: Path) -> Module:
        key = path.resolve()
        if key not in modules:
            modules[key] = _read(path)
            unlinked.append((modules[key], path))
        return modules[key]

    module_at(path)
    while unlinked:
        _link(*unlinked.popleft(), module_at)
    return list(modules.values())


def _read(path: Path) -> Module:
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path}: a grammar may not be over {LARGEST_FILE >> 20} MB")
    text = read_text(path, jsgf.declared_encoding(path.read_bytes()) if path.is_file() else None)
    if path.suffix.lower() in _SUFFIXES or _LOOKS_LIKE_JSGF.search(text):
        return Module(str(path), text, jsgf.parse(text, str(path)))
    lines = map(str.strip, text.split("\n"))
    return checked_phrases(["" if _NO_PHRASE.match(line) else line for line in lines], str(path))


def checked_phrases(phrases: Iterable[str], source: str) -> Module:
    """`phrase_list`, but an entry that was clearly not meant to be spoken is refused."""
    lines = list(phrases)
    module = phrase_list(map(str, lines), source)
    names = bundled()
    for number, line in enumerate(lines, 1):
        text = str(line).strip()
        if isinstance(line, os.PathLike) or text in names or _FILE_NAME.search(text):
            cause = "names a grammar; give it alone, or import several into one JSGF file"
            raise module.error(number, f"{text!r} {cause}")
        if found := _NOT_A_PHRASE.search(text) or _LOOKS_LIKE_JSGF.search(text):
            raise module.error(number, f"{found[0]!r}: give one phrase a line, and nothing else")
    return module


def bundled() -> dict[str, Path]:
    """The files of the bundled grammars, by name."""
    return {path.stem: path for path in sorted(BUNDLED.glob("*.jsgf"))}


def _link(module: Module, path: Path, module_at: Callable[[Path], Module]) -> None:
    document = module.document

    def exports(reference: Reference) -> list[tuple[Module, str]]:
        grammar, _, rule = reference.name.rpartition(".")
        found = _find(grammar, path, document.name)
        if not found:
            raise module.error(reference.line, f"no {grammar}.jsgf beside it, nor bundled")
        other = module_at(found)
        rules = [(other, name) for name in other.document.public if rule in (name, "*")]
        if not rules:
            raise module.error(reference.line, f"{other.source} has no public rule <{rule}>")
        return rules

    visible: dict[str, set[tuple[Module, str]]] = {}
    for imported in document.imports:
        grammar = imported.name.split(".")[-2]
        for other, rule in exports(imported):
            for name in (rule, f"{grammar}.{rule}"):
                visible.setdefault(name, set()).add((other, rule))
    for rule in document.rules:
        for prefix in ("", f"{document.name}.", f"{document.name.rpartition('.')[2]}."):
            visible[prefix + rule] = {(module, rule)}

    for reference in document.references:
        name = reference.name
        if name not in visible and "." in name:  # a full name needs no import
            visible[name] = set(exports(reference))
        if name not in visible:
            raise module.error(reference.line, f"<{name}> is not defined")
        if len(visible[name]) > 1:
            raise module.error(
                reference.line, f"<{name}> is imported twice; write <grammar.{name}>"
            )
        (module.links[name],) = visible[name]


def _find(grammar: str, importer: Path, importer_name: str) -> Path | None:
    """com.acme.rooms is com/acme/rooms.jsgf or rooms.jsgf near the importer, or else bundled."""
    if not re.fullmatch(r"[\w$-]+(\.[\w$-]+)*", grammar):
        return None
    here, nested = importer.parent, grammar.replace(".", "/")
    root = here.joinpath(*[".."] * importer_name.count("."))
    stems = (
        here / nested,
        root / nested,
        here / grammar,
        here / Path(nested).name,
        BUNDLED / grammar,
    )
    paths = (Path(f"{stem}{suffix}") for stem in stems for suffix in _SUFFIXES)
    return next((path for path in paths if path.is_file() and not path.samefile(importer)), None)
