import numpy as np
import pytest

from asrhmm import storage
from asrhmm.errors import ModelError


@pytest.fixture
def part(tmp_path):
    storage.save(tmp_path / "我的", "profile", {"means": np.arange(12)}, name="张三", scale=0.1)
    return tmp_path / "我的"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_header_survives_windows(part, encoding):
    header = part / storage.HEADER
    header.write_text(header.read_text("utf-8"), encoding, newline="\r\n")
    (part / "Thumbs.db").touch()
    loaded = storage.load(part, "profile")
    assert loaded.settings == {"name": "张三", "scale": 0.1}
    assert loaded.arrays["means"].tolist() == list(range(12))


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("means.npy", None, "incomplete"),
        ("means.npy", lambda data: data[:-8], "damaged"),
        ("means.npy", lambda data: data.replace(b"\n", b"\r\n"), "damaged"),
        ("header.json", None, "incomplete"),
        ("header.json", lambda data: b"", "damaged"),
        ("header.json", lambda data: b"[1]", "damaged"),
        ("header.json", lambda data: data.replace(b"0.1", b"0.2"), "damaged"),
        ("header.json", lambda data: data.replace(b'"format": 1', b'"format": 2'), "newer"),
    ],
)
def test_a_spoiled_part_is_refused_with_the_cause(part, name, change, message):
    if change:
        (part / name).write_bytes(change((part / name).read_bytes()))
    else:
        (part / name).unlink()
    with pytest.raises(ModelError, match=message):
        storage.load(part, "profile")


def test_a_wrong_path_is_explained(part):
    for path, message in ((part / "typo", "no such folder"), (part / "means.npy", "a file")):
        with pytest.raises(ModelError, match=message):
            storage.load(path, "profile")
    with pytest.raises(ModelError, match="holds 'profile'"):
        storage.load(part, "graph")


def test_saving_again_replaces_the_part_and_nothing_else(part):
    (part / "clips").mkdir()
    (part / "clips/a.npy").write_text("mine")
    storage.save(part, "profile", {"weights": np.ones(2)})
    assert sorted(path.name for path in part.iterdir()) == ["clips", "header.json", "weights.npy"]
    with pytest.raises(ModelError, match="not a stored profile"):
        storage.save(part / "clips", "profile", {})
    assert (part / "clips/a.npy").read_text() == "mine"
