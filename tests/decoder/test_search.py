from itertools import islice

import numpy as np
import pytest

from asrhmm.decoder.rescoring import Rescorer, Trie
from asrhmm.decoder.search import Search
from asrhmm.decoder.token_passing import Pruning
from asrhmm.lm.ngram import sequence_costs

PDFS = 4
OPEN = Pruning(beam=1e4, max_tokens=10**6, history_beam=1e4, max_histories=1)


@pytest.fixture(scope="module")
def openfst():
    pytest.importorskip("pynini")
    from asrhmm.graph import openfst

    return openfst


def plain_search(model, graph, pruning=OPEN):
    off = model.no_rescoring
    return Search(graph, off, pruning, np.ones(PDFS, bool))


def random_graph(pynini, random):
    """With cycles, epsilons on either side, and a start state that need not be the first."""
    fst, states = pynini.Fst(), int(random.integers(2, 9))
    fst.add_states(states)
    fst.set_start(random.integers(states))
    for _ in range(4 * states):
        pdf, label = random.integers(PDFS + 1), random.integers(6) * (random.random() < 0.6)
        arc = pynini.Arc(pdf, label, random.uniform(0.01, 3), random.integers(states))
        fst.add_arc(random.integers(states), arc)
    for state in random.integers(states, size=2):
        fst.set_final(state, random.uniform(0, 2))
    return fst


def frames_acceptor(pynini, costs):
    fst = pynini.Fst()
    fst.add_states(len(costs) + 1)
    fst.set_start(0).set_final(len(costs))
    for (frame, pdf), cost in np.ndenumerate(costs):
        fst.add_arc(frame, pynini.Arc(pdf + 1, pdf + 1, float(cost), frame + 1))
    return fst


@pytest.mark.parametrize("seed", range(150))
def test_an_open_beam_finds_pyninis_shortest_path(hybrid, openfst, seed):
    pynini, random = openfst.pynini, np.random.default_rng(seed)
    fst = random_graph(pynini, random)
    costs = random.uniform(0, 4, (random.integers(1, 25), PDFS)).astype(np.float32)
    search = plain_search(hybrid.model, openfst.flatten(fst))
    search.advance(costs)
    lattice = search.lattice()

    shortest = pynini.shortestpath(frames_acceptor(pynini, costs) @ fst.arcsort()).paths()
    if shortest.done():
        assert lattice is None
    else:
        assert lattice.costs[0] == pytest.approx(float(shortest.weight()), abs=1e-3)
        assert lattice.best_path()["label"].tolist() == [
            label for label in shortest.olabels() if label
        ]


def test_collecting_garbage_and_chunking_change_nothing(hybrid, openfst):
    random = np.random.default_rng(3)
    graph = openfst.flatten(random_graph(openfst.pynini, random))
    costs = random.uniform(0, 4, (20000, PDFS)).astype(np.float32)
    roomy = plain_search(hybrid.model, graph)
    cramped = plain_search(hybrid.model, graph, OPEN._replace(max_tokens=240))  # a small traceback
    roomy.advance(costs)
    for piece in np.split(costs, np.sort(random.integers(len(costs), size=40))):
        cramped.advance(piece)
    written = [
        search.best_path()[["label", "start", "end"]].tolist() for search in (roomy, cramped)
    ]
    assert written[0] == written[1]
    assert len(written[0]) > 8192  # more than the small one started with


def test_rivals_give_every_path_in_order_with_its_posterior(hybrid, openfst):
    pynini = openfst.pynini
    fst = pynini.Fst()
    fst.set_start(fst.add_state()).set_final(0)
    for pdf in range(PDFS):
        fst.add_arc(0, pynini.Arc(pdf + 1, pdf + 1, 0, 0))
    costs = np.random.default_rng(0).uniform(0, 3, (3, PDFS)).astype(np.float32)
    search = plain_search(hybrid.model, openfst.flatten(fst))
    search.advance(costs)
    lattice = search.lattice()

    totals = np.sort((costs[0, :, None, None] + costs[1, :, None] + costs[2]).ravel())
    np.testing.assert_allclose(
        [extra for extra, _ in lattice.paths()], totals - totals[0], atol=1e-4
    )
    links, posteriors = lattice.links[1:], lattice.posteriors(1.0)[1:]
    expected = np.exp(-costs) / np.exp(-costs).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(posteriors, expected[links["start"], links["label"] - 1], atol=1e-4)


def test_a_sentence_costs_what_the_text_model_says(hybrid):
    model, text = hybrid.model, hybrid.model.text
    phones = np.concatenate(model.lexicon.syllables(["今天", "天气", "很", "好"])).ravel()
    costs = np.full((2 * len(phones), 216), 100, np.float32)
    costs[0::2][range(len(phones)), phones] = costs[1::2, 0] = 0
    rescorer = Rescorer(text.ngrams, np.zeros_like(model.bonuses), Trie())
    search = Search(
        model.graph.less_g, rescorer, Pruning(30, 10000, 15, 200), model.acoustic.topology.onsets
    )
    search.start({text.start_state: 0.0})
    search.advance(costs)
    lattice = search.lattice(text.end_symbol)
    assert (
        "".join(text.split(label)[0] for label in lattice.best_path()["label"]) == "今天天气很好。"
    )

    heard = ["jin1", "tian1", "tian1", "qi4", "hen3", "hao3"]
    for extra, path in islice(lattice.paths(), 10):
        symbols = np.append(path["label"], text.end_symbol).astype(np.uint16)
        spoken = [symbol for symbol in symbols.tolist() if symbol in model.lexicon.by_symbol]
        pronunciations = sum(
            model.lexicon.by_symbol[s][syllable,] for s, syllable in zip(spoken, heard, strict=True)
        )
        language = sequence_costs(text.ngrams, text.start_state, symbols).sum()
        assert lattice.costs[0] + extra == pytest.approx(language + pronunciations, abs=0.02)


def test_a_syllable_that_never_ends_does_not_hold_up_the_pause(hybrid):
    model = hybrid.model
    phones = np.concatenate(model.lexicon.syllables(["你好"])).ravel()[:3]
    costs = np.full((100, 216), 100, np.float32)
    costs[range(3), phones] = costs[3:, 0] = 0
    rescorer = Rescorer(model.text.ngrams, model.bonuses, Trie())
    search = Search(
        model.graph.less_g, rescorer, model.tuning.search.pruning, model.acoustic.topology.onsets
    )
    assert search.advance(costs, pause=30) == 32
