"""numba's cache may be damaged or full, and the answers stay right."""

import errno
import runpy

import pytest
from numba.core import caching, config

from asrhmm import compiled


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Runs a kernel as a new process would, and gives whether it came from the cache."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("NUMBA_CACHE_DIR", config.CACHE_DIR)  # numba may reload its settings
    monkeypatch.setattr(compiled._CacheFile, "_has_warned", False)
    (tmp_path / "kernel.py").write_text("def double(x): return 2 * x")

    def start():
        module = runpy.run_path(str(tmp_path / "kernel.py"), run_name="__main__")
        double = compiled.compiled(module["double"])
        assert double(21) == 42
        return bool(double.stats.cache_hits)

    return start


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:100] + bytes(200) + data[300:],
    ],
    ids=["emptied", "cut", "zeroed"],
)
def test_a_damaged_entry_is_compiled_again_once(start, tmp_path, pattern, damage):
    start()
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    assert [start(), start()] == [False, True]


@pytest.mark.parametrize(
    "step", [(compiled._CacheFile, "_save_data"), (caching._CacheLocator, "ensure_cache_path")]
)
def test_a_full_disk_gets_one_warning_with_the_folder(start, tmp_path, monkeypatch, caplog, step):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(*step, fail)
    assert [start(), start()] == [False, False]
    (warning,) = caplog.messages
    assert str(tmp_path / "cache") in warning
    assert list(tmp_path.rglob("*.nbi")) == []
