import numpy as np
import pytest

import asrhmm
from asrhmm import storage
from asrhmm.cli import run
from asrhmm.phonetics.phones import PHONE_IDS
from asrhmm.training.acoustic import run as training
from asrhmm.training.acoustic.recipe import GmmRecipe
from asrhmm.training.acoustic.tree import ContextStatistics, grow_tree, monophones
from asrhmm.training.corpora import Utterance, read_corpus

pynini = pytest.importorskip("pynini")

SMALL = GmmRecipe(states=240, gaussians=500, dimensions=20)


@pytest.fixture(scope="module")
def utterances(samples):
    unusable = Utterance(samples / "transcripts.tsv", "不是声音")
    return [*read_corpus(samples / "transcripts.tsv").utterances * 2, unusable]


@pytest.fixture(scope="module", autouse=True)
def several_shards():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "CLIPS", 5)
        yield


@pytest.fixture(scope="module")
def trained(utterances, tmp_path_factory):
    folder, said = tmp_path_factory.mktemp("model"), []
    training.train_classic(utterances, folder, SMALL, dev=utterances[:2], say=said.append)
    return folder, said


def test_a_flat_start_learns_its_corpus(trained, samples, transcripts):
    folder, said = trained
    assert (
        asrhmm.Recognizer(folder).transcribe(samples / "weather.wav").text == transcripts["weather"]
    )
    assert sum("skipped" in line and "transcripts.tsv" in line for line in said) == 1
    assert sum("dev CER" in line for line in said) == 4
    assert (folder / "training.png").stat().st_size > 5000
    likelihoods = [float(line.split()[-1]) for line in said if "log likelihood" in line]
    assert likelihoods[:6] == sorted(likelihoods[:6])  # before any mixture is split


def test_a_killed_run_resumes_on_two_cores_to_the_same_model(trained, utterances, tmp_path):
    def die(message):
        if "first triphones" in message:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        training.train_classic(utterances, tmp_path, SMALL, say=die)
    said = []
    training.train_classic(utterances, tmp_path, SMALL, jobs=2, say=said.append)
    assert not any("features" in line for line in said)
    assert "first triphones" in said[said.index("[1/7] monophones") + 1]
    assert storage.checksum(tmp_path / "phones") == storage.checksum(trained[0] / "phones")


def test_a_dask_cluster_trains_the_same_model(trained, utterances, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        training.train_classic(utterances, tmp_path, SMALL, scheduler=cluster.scheduler_address)
    assert storage.checksum(tmp_path / "phones") == storage.checksum(trained[0] / "phones")


def test_the_graph_is_rebuilt_and_exported(trained, tmp_path):
    folder = trained[0]
    before = storage.checksum(folder / "graph")
    (folder / "graph/labels.npy").unlink()
    for extra in ([], ["--export", str(tmp_path)]):
        with pytest.raises(SystemExit, match="0"):
            run(["train", "graph", str(folder), *extra])
    assert storage.load(folder / "graph", "graph").checksum == before
    graph = pynini.Fst.read(str(tmp_path / "HCLG.fst"))
    assert graph.num_states() == len(asrhmm.Recognizer(folder).model.graph.hclg.final_costs)
    assert pynini.SymbolTable.read_text(str(tmp_path / "words.txt")).member("好/E")


def test_the_tree_parts_the_contexts_that_sound_different():
    names = ["b", "p", "m", "n"]
    contexts = np.array([[PHONE_IDS[name], PHONE_IDS["a1"], 0, 0] for name in names]).repeat(
        300, axis=0
    )
    frames = np.random.default_rng(0).normal(size=(1200, 2)) + np.repeat([0, 0, 5, 5], 300)[:, None]
    topology = grow_tree(
        ContextStatistics.of_frames(contexts, frames), leaves=len(monophones().stay_costs) + 1
    )
    b, p, m, n = topology.pdfs(contexts[::300])
    assert b == p != m == n
