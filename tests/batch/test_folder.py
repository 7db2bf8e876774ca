from pathlib import Path

import pytest

from asrhmm.batch.folder import LEDGER, OutputFolder
from asrhmm.batch.inputs import find_inputs
from asrhmm.batch.job import Job
from asrhmm.settings import Decoding

OUT = Path("out")


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*names):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("audio")
    return names


def run(*paths, overwrite=False, **options):
    """Write each pending input's path as its transcript, and list those paths."""
    folder = OutputFolder(OUT, ".txt", find_inputs(paths), Job(Decoding(**options)), overwrite)
    for index, item in enumerate(folder.pending):
        folder.write(index, item.path)
    return [item.path for item in folder.pending]


def outputs():
    files = (path for path in OUT.rglob("*") if path.is_file() and path.name != LEDGER)
    return {path.relative_to(OUT).as_posix(): path.read_text() for path in files}


def test_a_folder_is_mirrored_without_its_clutter():
    make("calls/a.WAV", "calls/._a.WAV", "calls/notes.txt", "calls/周一/b 1.2.mp3")
    run("calls")
    assert outputs() == {"a.txt": "calls/a.WAV", "周一/b 1.2.txt": "calls/周一/b 1.2.mp3"}


def test_a_pattern_is_expanded_where_the_shell_has_not():
    make("[1]/a.wav", "[1]/b.wav", "[1]/c.mp3", "what?.wav", "whats.wav")
    found = [item.path for item in find_inputs(["[1]/*.wav", "what?.wav", "*.ogg"])]
    assert found == ["[1]/a.wav", "[1]/b.wav", "what?.wav", "*.ogg"]


def test_inputs_with_one_stem_get_names_that_tell_them_apart():
    run(*make("x/a.wav", "x/a.mp3", "x/b.wav", "y/B.wav"), "./x/a.wav")
    assert outputs() == {
        "a.wav.txt": "./x/a.wav",
        "a.mp3.txt": "x/a.mp3",
        "x/b.txt": "x/b.wav",
        "y/B.txt": "y/B.wav",
    }


def test_a_later_run_neither_skips_nor_replaces_a_namesake():
    make("x/a.wav", "y/a.wav")
    assert run("x") + run("y") + run("x", "y") == ["x/a.wav", "y/a.wav"]
    assert outputs() == {"a.txt": "x/a.wav", "a.wav.txt": "y/a.wav"}


def test_a_file_that_we_did_not_write_is_never_replaced():
    make("out/a.wav", "out/a.txt")
    run("out", overwrite=True)
    assert outputs() == {"a.wav": "audio", "a.txt": "audio", "a.wav.txt": "out/a.wav"}


def test_a_rerun_redoes_only_what_changed():
    names = make("a.wav", "b.wav", "c.wav", "d.wav")
    run(*names)
    Path("a.wav").write_text("a new take")
    (OUT / "b.txt").unlink()
    (OUT / "c.txt").write_text("corrected by its owner")
    assert run(*names) == ["a.wav", "b.wav"]
    assert run(*names, verbatim=True) == ["a.wav", "b.wav", "d.wav"]
    assert outputs()["c.txt"] == "corrected by its owner"
    assert run(*names, verbatim=True, overwrite=True) == list(names)


def test_a_run_killed_while_writing_is_resumed(monkeypatch):
    run(*make("a.wav"))
    with (OUT / LEDGER).open("a") as ledger:
        ledger.write('\n{"output": "b.t')

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", interrupt)
        run(*make("b.wav"))
    assert outputs() == {"a.txt": "a.wav"}
    assert run("a.wav", "b.wav") + run("a.wav", "b.wav") == ["b.wav"]
    assert outputs() == {"a.txt": "a.wav", "b.txt": "b.wav"}
