"""The API reference is current and complete, its examples hold, and names are unambiguous."""

import ast
import inspect
import re
import runpy
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def tool():
    return runpy.run_path(str(ROOT / "tools/build_api.py"))


def test_the_page_is_current(tool):
    assert tool["PAGE"].read_text("utf-8") == tool["page"](), "run python tools/build_api.py"


def test_docstrings_name_every_parameter_and_functions_have_examples(tool):
    lacking = []
    for name, value in tool["public_names"]().items():
        if inspect.isroutine(value) and ">>>" not in (value.__doc__ or ""):
            lacking.append(f"{name}: an example")
        for member, function in {"": value, **tool["members"](value)}.items():
            if not function.__doc__:
                lacking.append(f"{name} {member}: a docstring")
            elif inspect.isroutine(function):
                lacking += [
                    f"{name} {member}: {parameter}"
                    for parameter in inspect.signature(function).parameters.keys() - {"self", "cls"}
                    if not re.search(rf"`{parameter}`|\b{parameter}(, \w+)*: ", function.__doc__)
                ]
    assert lacking == []


def test_the_examples_hold(tool, tmp_path):
    """In a process of their own, since some add words to the shared analyzer."""
    pytest.importorskip("pynini")
    (tmp_path / "audio_samples").symlink_to(ROOT / "audio_samples")
    examples = re.findall(r"(?sm)^```pycon\n(.*?)^```", tool["PAGE"].read_text("utf-8"))
    assert len(examples) > 20
    (tmp_path / "examples.txt").write_text("\n".join(examples), "utf-8")
    command = sys.executable, "-m", "doctest", "-o", "NORMALIZE_WHITESPACE", "examples.txt"
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_no_class_name_names_two_classes():
    modules = (ast.parse(path.read_bytes()) for path in ROOT.glob("asrhmm/**/*.py"))
    counts = Counter(n.name for module in modules for n in module.body if type(n) is ast.ClassDef)
    assert [name for name, count in counts.items() if count > 1] == []
