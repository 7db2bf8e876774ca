"""The manual's examples run, and its links lead somewhere.

```python and ```sh blocks are run. ```console blocks need a user's own files or devices.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [
    *sorted(ROOT.glob("*.md")),
    *sorted(ROOT.glob("docs/*.md")),
    ROOT / "asrhmm/models/README.md",
]


def examples(language):
    blocks = {
        code: f"{page.name}-{number}"
        for page in PAGES
        for number, code in enumerate(
            re.findall(rf"(?sm)^```{language}\n(.*?)^```", page.read_text("utf-8"))
        )
    }
    return [pytest.param(code, id=name) for code, name in blocks.items()]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A folder that looks like the repository's root, but may be written to."""
    for name in ("audio_samples", "grammars"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("code", examples("python"))
def test_python_example(checkout, code):
    """A new process is slow to start, so it is kept for those that could change shared words."""
    if re.search(r"jieba|asrhmm\.(add|load|remove)_word", code):
        run(sys.executable, "-c", code)
    else:
        exec(code, {"__name__": "__main__"})


@pytest.mark.parametrize("code", examples("sh"))
def test_shell_example(checkout, code):
    run("bash", "-eo", "pipefail", "-c", code)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
