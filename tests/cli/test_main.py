import os
import subprocess
import sys
from importlib.metadata import version

import pytest

from asrhmm import cli, runtime
from asrhmm.errors import SetupError

ASRHMM = [sys.executable, "-m", "asrhmm"]


@pytest.mark.parametrize("name", ["", *cli.GROUPS, *cli.COMMANDS])
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit) as stopped:
        cli.run([*name.split(), "--help"])
    assert stopped.value.code == 0
    assert capsys.readouterr().out.startswith(f"Usage: asrhmm {name}")


def test_version_and_help_import_nothing_heavy():
    traced = [sys.executable, "-X", "importtime", "-m", "asrhmm", "--version"]
    done = subprocess.run(traced, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout == f"asrhmm {version('asrhmm')}\n"
    assert "typer" in imported
    assert not imported & {"numba", "librosa", "av", "onnxruntime", "pynini", "torch"}


def test_an_error_is_one_line_of_utf8_in_any_locale(tmp_path):
    command = [*ASRHMM, "evaluate", tmp_path / "清单.tsv"]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert (done.returncode, done.stdout) == (1, b"")
    assert done.stderr.decode() == f"asrhmm: {tmp_path}/清单.tsv: No such file or directory\n"


def test_a_closed_pipe_ends_it_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    done = subprocess.run(
        [*ASRHMM, "--version"], stdout=writer, stderr=subprocess.PIPE, env=buffered
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_compiling_is_announced_only_when_the_cache_is_cold(tmp_path):
    (tmp_path / "asrhmm_kernel.py").write_text(
        "import numba\none = numba.njit(lambda: 1, cache=True)"
    )
    script = "import asrhmm.runtime as r, asrhmm_kernel as k; r.announce_compilation(); k.one()"
    cold, warm = (
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, stderr=subprocess.STDOUT
        )
        for _ in range(2)
    )
    assert (b"compiling" in cold, warm) == (True, b"")


def test_numba_gets_a_private_folder_when_nothing_else_can_be_written(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    runtime.provide_numba_cache()
    (usual,) = tmp_path.iterdir()
    assert os.environ.pop("NUMBA_CACHE_DIR") == str(usual)
    usual.chmod(0o777)
    runtime.provide_numba_cache()
    assert os.environ["NUMBA_CACHE_DIR"] != str(usual)


def test_a_missing_extra_gives_commands_that_need_no_package_index(monkeypatch):
    monkeypatch.setitem(sys.modules, "wyoming", None)
    with pytest.raises(SetupError, match=r"pip install '\.\[server\]'.*\[server\] @ git\+"):
        cli.run(["serve"])
