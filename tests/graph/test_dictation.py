"""G holds the language model, and the search adds the rest of it exactly."""

import shutil
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

pynini = pytest.importorskip("pynini")

import asrhmm  # noqa: E402
from asrhmm import storage  # noqa: E402
from asrhmm.cli import run  # noqa: E402
from asrhmm.decoder.rescoring import Rescorer, Trie  # noqa: E402
from asrhmm.decoder.search import Search  # noqa: E402
from asrhmm.decoder.token_passing import Pruning  # noqa: E402
from asrhmm.errors import ModelError  # noqa: E402
from asrhmm.graph.dictation import DictationCompiler  # noqa: E402
from asrhmm.graph.language import backoff_acceptor  # noqa: E402
from asrhmm.lm import backoff  # noqa: E402
from asrhmm.lm.ngram import sequence_costs  # noqa: E402
from asrhmm.phonetics.lexicon import ToneVariants  # noqa: E402
from asrhmm.recognize.tuning import Tuning  # noqa: E402

WORDS, PINYIN = ("我们", "是", "一个", "国家"), "wo3 men5 shi4 yi1 ge4 guo2 jia1"


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A user's directory with a trigram G, and its exported stages."""
    folder, stages = (tmp_path_factory.mktemp(name) for name in ("model", "stages"))
    for part in ("transform", "phones", "tuning"):
        storage.copy_part(storage.BUNDLED / "causal" / part, folder / part)
    storage.copy_part(storage.BUNDLED / "text", folder / "text")
    for extra, order in ((["--export", str(stages)], 1), ([], 3)):
        with pytest.raises(SystemExit, match="0"):
            run(["train", "graph", str(folder), "--order", "3", "--ngrams", "3000", *extra])
        assert Tuning.load(folder / "tuning").graph.order == order
    return asrhmm.Recognizer(folder), stages


def acceptor(labels, costs=None):
    """Of `labels` in turn, or else of any label of each row of `costs`."""
    rows = [[(x, 0)] for x in labels] if costs is None else [enumerate(r, 1) for r in costs]
    fst = pynini.Fst()
    fst.add_states(len(rows) + 1)
    fst.set_start(0).set_final(len(rows))
    for state, row in enumerate(rows):
        for label, cost in row:
            if cost < 30:
                fst.add_arc(state, pynini.Arc(label, label, float(cost), state + 1))
    return fst


def least_cost(fst):
    return float(pynini.shortestpath(fst).paths().weight())


def test_g_costs_a_sentence_as_the_pruned_model_does(hybrid):
    text, found = hybrid.model.text, []
    sentence, symbols = text.word_symbols(*WORDS), np.array([*hybrid.model.lexicon.by_symbol])
    for order in (1, 2, 3):
        tables = backoff.unpack(text.ngrams, order)
        pruned = backoff.pack(backoff.prune(tables, len(tables[1]) + 20_000))
        expected = sequence_costs(pruned, 0, np.append(np.uint16(text.end_symbol), sentence))[1:]
        g = backoff_acceptor(text, symbols, {}, order, 20_000).fst()
        found.append(least_cost(acceptor(sentence.tolist()) @ g.arcsort()))
        assert found[-1] == pytest.approx(expected.sum(), rel=0.03)
    assert found[0] > found[1] + 5 and found[0] > found[2] + 5


def test_the_order_of_g_changes_no_path_and_no_cost(own, ideal_costs):
    model, ranked, free_costs = own[0].model, [], []
    text, topology = model.text, model.acoustic.topology
    unigrams = DictationCompiler(text, topology, replace(model.tuning.graph, order=1)).graph()
    assert len(model.graph.hclg.final_costs) > len(unigrams.hclg.final_costs) + 5000
    for graph in (unigrams, model.graph):
        rescorer = Rescorer(text.ngrams, model.bonuses, Trie())
        search = Search(graph.less_g, rescorer, Pruning(25, 10**5, 15, 200), topology.onsets)
        search.start({text.start_state: 0.0})
        search.advance(ideal_costs(PINYIN, 100))
        lattice, paths = search.lattice(text.end_symbol), {}
        for extra, path in islice(lattice.paths(), 500):
            paths.setdefault(tuple(path["label"].tolist()), lattice.costs[0] + extra)
        ranked.append(dict(islice(paths.items(), 4)))
        free = Search(
            graph.free_speech, model.no_rescoring, Pruning(25, 10**5, 0, 1), topology.onsets
        )
        free.advance(ideal_costs(PINYIN, 100))
        free_costs.append(free.lattice().costs[0])
    assert free_costs[1] == pytest.approx(free_costs[0], abs=0.03)
    assert len(ranked[0]) == 4
    assert ranked[1] == pytest.approx(ranked[0], abs=0.03)


def test_the_exported_graph_is_the_one_searched_and_holds_gs_own_costs(own, ideal_costs):
    model, stages, costs = own[0].model, own[1], ideal_costs(PINYIN, 100)
    open_beam = Pruning(60, 10**6, 0, 1)
    search = Search(model.graph.hclg, model.no_rescoring, open_beam, model.acoustic.topology.onsets)
    search.advance(costs)
    lattice = search.lattice()
    labels = lattice.best_path()["label"].tolist()
    assert "".join(model.text.split(label)[0] for label in labels) == "".join(WORDS)

    hclg, hc, lg = (pynini.Fst.read(str(stages / f"{name}.fst")) for name in ("HCLG", "HC", "LG"))
    frames = acceptor((), costs)
    for composed in (frames @ hclg.arcsort(), (frames @ hc.arcsort()) @ lg.arcsort()):
        best = pynini.shortestpath(composed).paths()
        assert [label for label in best.olabels() if label] == labels
        assert float(best.weight()) == pytest.approx(lattice.costs[0], abs=0.03)


def test_hotwords_and_grammars_work_beside_back_off_arcs(own, samples):
    transcribe, movie = own[0].transcribe, samples / "movie.wav"
    assert transcribe(movie, words=["店颖"]).text == "我喜欢看店颖。"
    assert transcribe(movie, grammar=["我喜欢看电影", "关灯"]).text == "我喜欢看电影"
    assert transcribe(movie, grammar=["打开客厅的灯"]).text == ""


@pytest.mark.parametrize(
    "change",
    [{"acoustic_scale": 0.5}, {"tone_variants": ToneVariants(0.1)}, {"order": 2}, {"ngrams": 9}],
)
def test_a_graph_notices_that_its_settings_changed(own, tmp_path, change):
    folder = own[0].model.folder
    for part in ("transform", "phones", "text", "graph"):
        (tmp_path / part).symlink_to(folder / part)
    shutil.copytree(folder / "tuning", tmp_path / "tuning")
    tuning = Tuning.load(folder / "tuning")
    tuning.changed(insertion_bonus=1.0).save(tmp_path / "tuning")
    assert asrhmm.Recognizer(tmp_path).model.tuning.search.insertion_bonus == 1
    tuning.changed(**change).save(tmp_path / "tuning")
    with pytest.raises(ModelError, match=f"another {next(iter(change))}; run `asrhmm train graph`"):
        asrhmm.Recognizer(tmp_path)
