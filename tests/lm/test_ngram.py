import io
import itertools

import numpy as np
import pytest

from asrhmm.hmm import lattice
from asrhmm.lm import backoff, ngram
from asrhmm.lm.arpa import write_arpa
from asrhmm.lm.methods import Smoothing
from asrhmm.lm.smoothing import GAP, estimate

SIZE = 12
EVERY = np.arange(SIZE, dtype=np.uint16)


def text(seed, length=3000):
    """A Markov chain that never says the last symbol. Symbol 0 is the boundary."""
    random = np.random.default_rng(seed)
    moves, symbols = random.dirichlet(np.full(SIZE - 1, 0.3), SIZE - 1), [0]
    moves = 0.9 * moves + 0.1 * np.eye(SIZE - 1)[0]
    for _ in range(length):
        symbols.append(random.choice(SIZE - 1, p=moves[symbols[-1]]))
    return np.array([*symbols[1:], 0], np.uint16)


def model(symbols, order=4, smoothing=Smoothing.KNESER_NEY):
    return estimate(symbols, symbol_count=SIZE, boundary=0, order=order, smoothing=smoothing)


def distributions(ngrams):
    costs = np.empty((len(ngrams.shorter), SIZE), np.float32)
    for state, row in enumerate(costs):
        ngram.costs(ngrams, state, EVERY, row)
    return np.exp(-costs)


def cost(ngrams, symbols):
    return ngram.sequence_costs(ngrams, ngram.advance(ngrams, 0, 0)[1], symbols)


@pytest.mark.parametrize("smoothing", Smoothing)
@pytest.mark.parametrize("order", [1, 2, 5])
def test_every_distribution_sums_to_one(smoothing, order):
    probabilities = distributions(backoff.pack(model(text(0), order, smoothing)))
    assert probabilities.min() > 0
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=5e-4)


def test_mixed_pruned_and_quantised_models_sum_to_one():
    mixed = backoff.mix([model(text(0)), model(text(1), 2)], [0.7, 0.3])
    pruned = backoff.prune(mixed, 300)
    assert 280 <= sum(map(len, pruned[1:])) <= 320 < sum(map(len, mixed))
    coarse = backoff.pack(pruned, bits=8)
    np.testing.assert_allclose(distributions(coarse).sum(axis=1), 1, atol=0.03)
    for tables in (mixed, pruned, backoff.unpack(coarse)):
        np.testing.assert_allclose(distributions(backoff.pack(tables)).sum(axis=1), 1, atol=5e-4)


def test_add_one_by_hand():
    ngrams = backoff.pack(model(np.array([1, 2, 1, 2, 1, 3, 0], np.uint16), 2, Smoothing.ADD_ONE))
    after_one = ngram.advance(ngrams, 0, 1)[1]
    assert np.exp(-ngram.advance(ngrams, after_one, 2)[0]) == pytest.approx(3 / 15, rel=1e-3)


def test_kneser_ney_backs_off_to_the_symbol_with_more_contexts():
    symbols = np.array([1, 2, 0] * 20 + [4, 3, 0, 5, 3, 0, 6, 3, 0], np.uint16)
    by_contexts = distributions(backoff.pack(model(symbols, 2)))[0]
    by_counts = distributions(backoff.pack(model(symbols, 2, Smoothing.BACK_OFF)))[0]
    assert by_contexts[3] > by_contexts[2]
    assert by_counts[3] < by_counts[2]


def test_no_ngram_crosses_a_boundary_or_a_gap():
    tables = model(np.array([1, 0, 2, GAP, 3, 4, GAP], np.uint16))
    assert [len(table) for table in tables[2:]] == [4, 1]  # 01 10 02 34, and 010


def test_linear_mixing_is_the_weighted_mean_on_seen_ngrams():
    parts, symbols = [model(text(0)), model(text(1))], text(0)[:200]
    own = [np.exp(-cost(backoff.pack(part), symbols)) for part in parts]
    mixed = backoff.pack(backoff.mix(parts, [0.7, 0.3], adaptivity=0))
    np.testing.assert_allclose(
        np.exp(-cost(mixed, symbols)), 0.7 * own[0] + 0.3 * own[1], rtol=1e-3
    )


def test_pruning_keeps_what_predicts():
    symbols = text(2, 6000)
    full, held_out = model(symbols[:3000], smoothing=Smoothing.GOOD_TURING), symbols[3000:]
    pruned, bigram, unigram = backoff.prune(full, 100), model(symbols[:3000], 2), model(symbols, 1)
    a, b, c = (cost(backoff.pack(m), held_out).mean() for m in (pruned, bigram, unigram))
    assert a - b < 0.1 * (c - b)


def test_costs_equal_advance_for_any_ascending_symbols():
    ngrams, random = backoff.pack(model(text(3)), bits=8), np.random.default_rng(3)
    for state in range(len(ngrams.shorter)):
        symbols = np.sort(random.choice(EVERY, random.integers(1, 9)))
        out = np.empty(len(symbols), np.float32)
        ngram.costs(ngrams, state, symbols, out)
        assert out.tolist() == [ngram.advance(ngrams, state, int(s))[0] for s in symbols]


def test_the_automaton_scores_as_an_arpa_reader_would():
    tables, file = backoff.prune(model(text(4)), 500), io.StringIO()
    ngrams = backoff.pack(tables)
    write_arpa(backoff.unpack(ngrams), list(map(str, range(SIZE))), 0, file)
    rows = [line.split("\t") for line in file.getvalue().splitlines() if "\t" in line]
    entries = {tuple(row[1].split()): (float(row[0]), float([*row, 0][2])) for row in rows}
    declared = [int(line.split("=")[1]) for line in file.getvalue().splitlines() if "=" in line]
    assert declared == np.bincount(list(map(len, entries)))[1:].tolist()

    def score(words):
        if words in entries:
            return entries[words][0]
        return entries.get(words[:-1], (0, 0))[1] + score(words[1:])

    history, expected, symbols = ("<s>",), [], text(5, 400)
    for symbol in symbols:
        expected.append(-np.log(10) * score((*history[-3:], str(symbol) if symbol else "</s>")))
        history = (*history, str(symbol)) if symbol else ("<s>",)
    np.testing.assert_allclose(cost(ngrams, symbols), expected, atol=2e-3)


def test_lattice_algorithms_equal_brute_force():
    ngrams, random = backoff.pack(model(text(6))), np.random.default_rng(6)
    steps = [random.choice(EVERY[1:], 3, replace=False) for _ in range(5)] + [EVERY[:1]]
    symbols, first = np.concatenate(steps), np.cumsum([0, *map(len, steps)])
    own = random.random(len(symbols), np.float32)
    follows = np.array([[True, True], [True, False]])  # no two odd symbols in a row
    paths = [
        list(path)
        for path in itertools.product(*map(range, first, first[1:]))
        if follows[symbols[list(path[:-1])] % 2, symbols[list(path[1:])] % 2].all()
    ]
    costs = np.array([cost(ngrams, symbols[path]).sum() + own[path].sum() for path in paths])
    graph = lattice.expand(ngrams, 0, first, symbols, own, follows)

    assert lattice.best_path(graph).tolist() == paths[costs.argmin()]
    assert lattice.total_cost(graph) == pytest.approx(-np.log(np.exp(-costs).sum()), abs=1e-4)
    ranked = list(lattice.ranked_paths(graph))
    assert sorted(path for _, path in ranked) == paths
    np.testing.assert_allclose([total for total, _ in ranked], np.sort(costs), atol=1e-4)
    shares = np.repeat(np.exp(-costs) / np.exp(-costs).sum(), len(steps))
    expected = np.bincount(np.ravel(paths), shares, len(symbols))
    np.testing.assert_allclose(lattice.choice_posteriors(graph, len(symbols)), expected, atol=1e-5)
