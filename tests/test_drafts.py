import itertools
import shutil
from pathlib import Path

import pytest

from asrhmm import cli
from asrhmm.drafts import drafting, revising
from asrhmm.errors import InputError, ModelError

OLD = {"text/a": "old", "graph/a": "old", "tuning/a": "old", "notes/a": "old"}
NEW = OLD | {"text/a": "new", "graph/a": "new", "phones/a": "new"}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def revise(model):
    with revising(model) as draft:
        fill(draft, {name: text for name, text in NEW.items() if text == "new"})


@pytest.fixture
def model(tmp_path):
    fill(tmp_path / "model", OLD)
    return tmp_path / "model"


def test_only_the_parts_that_changed_are_replaced(model, monkeypatch):
    monkeypatch.chdir(model)
    untouched = (model / "tuning").stat().st_ino
    revise(Path())
    assert contents(Path()) == NEW
    assert (model / "tuning").stat().st_ino == untouched


@pytest.mark.parametrize("step", range(6))
def test_a_swap_that_is_interrupted_or_killed_is_undone(model, tmp_path, monkeypatch, step):
    steps, rename = itertools.count(), Path.rename

    def interrupt(source, target):
        if next(steps) == step:
            shutil.copytree(model, tmp_path / "killed")  # as a kill would leave it
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupt)
    with pytest.raises(KeyboardInterrupt):
        revise(model)
    assert contents(model) == OLD
    with revising(tmp_path / "killed"):
        pass
    assert contents(tmp_path / "killed") == OLD


def test_a_draft_that_is_still_being_written_is_not_swept_away(tmp_path):
    with drafting(tmp_path / "part") as slow:
        fill(slow, {"a": "slow"})
        with drafting(tmp_path / "part") as quick:
            fill(quick, {"b": "quick"})
    assert contents(tmp_path) == {"part/a": "slow"}


def test_an_error_names_the_model_and_not_its_draft(model):
    with pytest.raises(ModelError) as raised, revising(model) as draft:
        raise ModelError(f"{draft / 'text'}: damaged")
    assert str(raised.value) == f"{model / 'text'}: damaged"


@pytest.mark.parametrize("command", [["text", "raw.txt", "--base=model", "--output"], ["graph"]])
def test_ctrl_c_while_the_graph_compiles_leaves_the_model_as_it_was(model, monkeypatch, command):
    def assemble(folder, **_):
        fill(folder, {"tuning/a": "new"})
        raise KeyboardInterrupt

    monkeypatch.chdir(model.parent)
    fill(model.parent, {"raw.txt": "text", "model/transform/a": "old"})
    monkeypatch.setattr("asrhmm.training.assemble.assemble", assemble)
    monkeypatch.setattr(
        "asrhmm.training.text.mixing.mix_text", lambda folder, **_: fill(folder, {"a": "new"})
    )
    with pytest.raises(SystemExit, match="130"):
        cli.run(["train", *command, "model"])
    assert contents(model) == OLD | {"transform/a": "old"}


def test_exporting_a_graph_spares_a_word_list(tmp_path):
    fill(tmp_path, {"words.txt": "mine"})
    with pytest.raises(InputError, match="would be lost"):
        cli.run(["train", "graph", "hybrid", "--export", str(tmp_path)])
