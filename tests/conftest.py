import csv
from pathlib import Path

import pytest

import asrhmm

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of training data and encoder weights, which is not part of the repository."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the data folder")
    return folder


@pytest.fixture(scope="session")
def samples():
    return ROOT / "audio_samples"


@pytest.fixture(scope="session")
def transcripts(samples):
    """What is said in each sample, by its file's stem."""
    with (samples / "transcripts.tsv").open(encoding="utf-8") as file:
        return {Path(row["path"]).stem: row["text"] for row in csv.DictReader(file, delimiter="\t")}


@pytest.fixture(scope="session")
def hybrid():
    return asrhmm.Recognizer("hybrid")


@pytest.fixture(scope="session")
def classic():
    return asrhmm.Recognizer("classic")


@pytest.fixture(scope="session", params=["hybrid", "classic"])
def recognizer(request):
    return request.getfixturevalue(request.param)
