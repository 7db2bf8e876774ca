import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from asrhmm.batch.folder import LEDGER, LOCK, OutputFolder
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


def begin(*paths, overwrite=False, **options):
    return OutputFolder(OUT, ".txt", find_inputs(paths), Job(Decoding(**options)), overwrite)


def run(*paths, **settings):
    """Write each pending input's path as its transcript, and list those paths."""
    folder = begin(*paths, **settings)
    for index, item in enumerate(folder.pending):
        folder.write(index, item.path)
    return [item.path for item in folder.pending]


def outputs():
    files = (path for path in OUT.rglob("*") if path.is_file() and path.name not in (LEDGER, LOCK))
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


@pytest.mark.parametrize("was_finished", [False, True])
def test_a_file_that_is_written_during_the_run_is_kept(was_finished):
    make("a.wav")
    if was_finished:
        run("a.wav")
    folder = begin("a.wav", overwrite=True)
    (OUT / "a.txt").write_text("my own notes")
    folder.write(0, "new")
    assert outputs() == {"a.txt": "my own notes", "a.wav.txt": "new"}
    assert run("a.wav") == []


def test_runs_that_share_a_folder_keep_every_transcript():
    names = make(*(f"{number}/a.wav" for number in range(6)))
    folders = [begin(name) for name in names * 2]
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda folder: folder.write(0, folder.pending[0].path), folders))
    assert sorted(outputs().values()) == list(names)
    assert run(*names) == []


@pytest.mark.parametrize("full_at", ["draft", "ledger"])
def test_a_full_disk_loses_no_output(monkeypatch, full_at):
    run(*make("a.wav"))

    def refuse(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("os.fsync" if full_at == "draft" else "json.dumps", refuse)
    for name in ("a.wav", *make("b.wav")):
        with pytest.raises(OSError, match="No space"):
            run(name, overwrite=True)
    assert outputs() == {"a.txt": "a.wav"}
