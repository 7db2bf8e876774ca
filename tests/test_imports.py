"""Imports point one way, as docs/architecture.md draws them."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "asrhmm"
LAYERS = [
    {"errors", "runtime", "compiled"},
    {"drafts"},
    {"storage", "textfiles", "lm", "phonetics", "audio"},
    {"hmm"},
    {"acoustic", "text"},
    {"graph", "inside", "jieba", "speakers"},
    {"grammar", "decoder"},
    {"recognize"},
    {"formats", "settings", "evaluation"},
    {"alignment"},
    {"batch", "server"},
    {"training"},
    {"cli", "__init__"},
    {"__main__"},
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names}
CONFINED = {"pynini": "graph", "torch": "training", "starlette": "server"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize(
    "part",
    sorted(
        path.stem
        for path in PACKAGE.glob("[!.]*")
        if path.suffix == ".py" or (path / "__init__.py").exists()
    ),
)
def test_a_part_imports_only_from_below(part):
    for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        for library, *names in imports(path):
            if library == "asrhmm" and names[0] != part:
                assert LEVELS[names[0]] < LEVELS[part], f"{path} imports {names[0]}"
            assert CONFINED.get(library, part) == part, f"{path} imports {library}"
