"""Write docs/api.md from the docstrings of the public names.

    python tools/build_api.py

Docstrings are Markdown, with parameters under `Args:` and examples after `>>>`.
"""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import asrhmm

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
INTRODUCTION = """# API reference

`python tools/build_api.py` writes this page from the docstrings. The examples run in the
repository's root, after:

```pycon
>>> import asrhmm
>>> from asrhmm import *
```"""
# What the manual shows, or a public function returns, besides `asrhmm.__all__`.
OTHER_NAMES = (
    "asrhmm.recognize.options.StreamOptions",
    "asrhmm.recognize.stream.Stream",
    "asrhmm.recognize.results.Alternative",
    "asrhmm.audio.files.read_audio",
    "asrhmm.audio.files.AudioFile",
    "asrhmm.audio.microphone.Microphone",
    "asrhmm.formats.render",
    "asrhmm.text.numerals.write_numerals",
    "asrhmm.jieba",
    *(f"asrhmm.hmm.{name}" for name in asrhmm.hmm.__all__),
    *(
        f"asrhmm.inside.describe_{name}"
        for name in ("hmm", "text_hmm", "phone_hmm", "trellis", "sentence_trellis")
    ),
    "asrhmm.training.corpora.read_corpus",
    "asrhmm.training.corpora.Corpus",
    "asrhmm.training.corpora.Utterance",
    "asrhmm.errors.InputError",
    "asrhmm.errors.ModelError",
    "asrhmm.errors.SetupError",
)
# Each name goes under the heading of the package that defines it.
SECTIONS = {
    "Recognition": ("recognize",),
    "Alignment and speakers": ("alignment", "speakers"),
    "Audio and formats": ("audio", "formats"),
    "Text": ("text", "jieba"),
    "Hidden Markov models": ("hmm", "inside"),
    "Corpora": ("training",),
    "Errors": ("errors",),
}


def public_names() -> dict[str, Any]:
    """Each public name in full, with what it names."""
    names = *(f"asrhmm.{name}" for name in asrhmm.__all__), *OTHER_NAMES
    return {name: resolve_name(name) for name in names}


def members(value: Any) -> dict[str, Any]:
    """The public methods and properties that a class defines, as plain functions."""
    if not inspect.isclass(value):
        return {}
    found = {name: _function(member) for name, member in vars(value).items() if name[0] != "_"}
    return {name: member for name, member in found.items() if inspect.isfunction(member)}


def page() -> str:
    """The whole of docs/api.md."""
    names = public_names()
    headings = {package: title for title, packages in SECTIONS.items() for package in packages}
    # `asrhmm.segment` and the like are methods of one analyzer, and are described once.
    aliases = {value.__func__: name for name, value in names.items() if inspect.ismethod(value)}
    sections: dict[str, list[str]] = {title: [f"## {title}"] for title in SECTIONS}
    for name, value in names.items():
        parts = sections[headings[inspect.getmodule(value).__name__.split(".")[1]]]
        parts += [f"### {name}", *_entry(name, value)]
        own = members(value)
        if shared := [f"`{member}`" for member, function in own.items() if function in aliases]:
            parts.append(f"Its methods {', '.join(shared)} are as the functions of those names.")
        for member, function in own.items():
            if function not in aliases:
                is_property = not callable(getattr(value, member))
                parts.append(f"#### {value.__name__}.{member}")
                parts += _entry(member, function, is_property)
    blocks = (block for parts in sections.values() for block in parts)
    return "\n\n".join([INTRODUCTION, *blocks]) + "\n"


def _function(member: Any) -> Any:
    """What a property, a cached property or a class method wraps."""
    wrapped = (getattr(member, name, None) for name in ("fget", "func", "__func__"))
    return next(filter(None, wrapped), member)


def _entry(name: str, value: Any, is_property: bool = False) -> Iterator[str]:
    if not inspect.ismodule(value) and (lines := _declaration(name, value, is_property)):
        yield "```text\n" + "\n".join(lines) + "\n```"
    for paragraph in inspect.getdoc(value).split("\n\n"):
        paragraph = textwrap.dedent(paragraph.removeprefix("Example:\n"))
        title, _, body = paragraph.partition("\n")
        if paragraph.startswith(">>>"):
            yield f"```pycon\n{_imports(paragraph)}{paragraph}\n```"
        elif title in ("Args:", "Attributes:"):
            yield re.sub(r"(?m)^(\S.*?): ", r"- `\1`: ", textwrap.dedent(body))
        elif title in ("Returns:", "Yields:", "Raises:"):
            yield f"{title} {textwrap.dedent(body)}"
        else:
            yield paragraph


def _imports(example: str) -> str:
    """A docstring's example may use its module's names as they are; a reader must import them."""
    return "".join(
        f">>> from {module} import {name}\n"
        for module, _, name in (full.rpartition(".") for full in OTHER_NAMES)
        if re.search(rf"(?<![\w.]){name}\(", example) and not re.search(f"import .*{name}", example)
    )


def _declaration(name: str, value: Any, is_property: bool) -> list[str]:
    """A signature, or a record's fields. They come from the source, which names types briefly."""
    lines = textwrap.dedent(inspect.getsource(value)).splitlines()
    node, name = ast.parse("\n".join(lines)).body[0], name.rpartition(".")[2]
    if isinstance(node, ast.FunctionDef):
        returned = ast.unparse(node.returns).replace("'", "")
        return [f"{name}: {returned}" if is_property else _call(name, node, f" -> {returned}")]
    for item in node.body:
        if isinstance(item, ast.FunctionDef) and item.name == "__init__":
            return [_call(name, item)] if "Args:" in value.__doc__ else []
    return [
        lines[item.lineno - 1].strip()
        if item.lineno == item.end_lineno and "option(" not in lines[item.lineno - 1]
        else f"{item.target.id}: " + ast.unparse(item.annotation).strip("'")
        for item in node.body
        if isinstance(item, ast.AnnAssign) and item.target.id[0] != "_"
    ]


def _call(name: str, function: ast.FunctionDef, ending: str = "") -> str:
    parameters = re.sub(r"^(self|cls)(, |$)", "", ast.unparse(function.args))
    parameters = parameters.replace("=", " = ")
    # A line may break only before a parameter.
    unbroken = re.sub(r"(?<!,) | (?![\w*]+[:,])", "\0", f"{name}({parameters}){ending}")
    wrapped = textwrap.fill(unbroken, 100, subsequent_indent="    ", break_long_words=False)
    return wrapped.replace("\0", " ")


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
