import csv
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import asrhmm
from asrhmm import runtime, storage
from asrhmm.phonetics.phones import PHONES, syllable_phones

ROOT = Path(__file__).parent.parent
USER_CACHE = runtime.user_cache()  # downloads are kept there between runs
EXPECTED_SKIPS = "needs the data folder", "needs the repository's history"


def pytest_addoption(parser):
    parser.addoption("--strict-skips", action="store_true", help="fail on an unexpected skip")


def pytest_sessionfinish(session):
    if session.config.getoption("--strict-skips"):
        terminal = session.config.pluginmanager.get_plugin("terminalreporter")
        for report in terminal.stats.get("skipped", []):
            if not (reason := report.longrepr[2]).endswith(EXPECTED_SKIPS):
                terminal.write_line(f"\nunexpected skip in {report.nodeid}: {reason}", red=True)
                session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", os.environ.get("HF_HOME", str(USER_CACHE / "huggingface")))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def no_compilation_notice(monkeypatch):
    """Which test first needs a kernel, and so would print it, depends on numba's cache."""
    monkeypatch.setattr(runtime, "announce_compilation", lambda: None)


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
def dialogue(samples, tmp_path_factory):
    """A WAV file in which the samples' two voices take two turns each."""
    import soundfile

    names = "weather", "date", "command", "digits"
    path = tmp_path_factory.mktemp("dialogue") / "dialogue.wav"
    turns = [soundfile.read(samples / f"{name}.wav")[0] for name in names]
    soundfile.write(path, np.concatenate(turns), 16000)
    return path


@pytest.fixture(scope="session")
def hybrid():
    return asrhmm.Recognizer("hybrid")


@pytest.fixture(scope="session")
def classic():
    return asrhmm.Recognizer("classic")


@pytest.fixture(scope="session", params=["hybrid", "classic"])
def recognizer(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def ideal_costs():
    """A syllable takes ten frames, with its initial in the third and its final in the sixth."""

    def costs(pinyin, mismatch):
        phones = np.zeros((len(pinyin.split()) + 1, 10), int)
        phones[:-1, [2, 5]] = np.reshape([*map(syllable_phones, pinyin.split())], (-1, 2))
        return mismatch * (phones.reshape(-1, 1) != np.arange(len(PHONES))).astype(np.float32)

    return costs


@pytest.fixture(scope="session")
def small_joint(tmp_path_factory):
    """`large` in all but size: hybrid's head, and Whisper-base downloaded and converted."""
    from asrhmm.errors import SetupError
    from asrhmm.recognize.tuning import Tuning

    folder = tmp_path_factory.mktemp("models") / "joint"
    shutil.copytree(storage.BUNDLED / "hybrid", folder, ignore=shutil.ignore_patterns("encoder"))
    for shared_part in ("text", "causal"):
        (folder / shared_part).symlink_to(storage.BUNDLED / shared_part)
    Tuning.load(storage.BUNDLED / "large/tuning").changed(bands=80).save(folder / "tuning")
    try:
        return asrhmm.Recognizer(folder)
    except SetupError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def large():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(USER_CACHE))
        return asrhmm.Recognizer("large", threads=2)
