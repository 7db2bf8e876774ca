from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import logsumexp

from asrhmm.hmm.sparse import best_path, occupancies, sparse_hmm


@pytest.mark.parametrize("seed", range(5))
def test_against_every_path(seed):
    random = np.random.default_rng(seed)
    transitions = np.where(
        (random.random((4, 4)) < 0.5) | np.eye(4, dtype=bool), random.normal(size=(4, 4)), -np.inf
    )
    columns, (starts, ends) = np.array([0, 1, 1, 2]), random.normal(size=(2, 4))
    scores = random.normal(0, 2, (5, 3)).astype(np.float32)
    arcs = np.nonzero(transitions > -np.inf)
    hmm = sparse_hmm(columns, starts, ends, *arcs, transitions[arcs])

    paths = np.array(list(product(range(4), repeat=5)))
    weights = (
        starts[paths[:, 0]] + ends[paths[:, -1]] + scores[range(5), columns[paths]].sum(axis=1)
    )
    weights += [sum(transitions[step] for step in pairwise(path)) for path in paths]
    shares = np.exp(weights - logsumexp(weights))

    weight, path = best_path(hmm, scores)
    assert (weight, path.tolist()) == (
        pytest.approx(weights.max(), abs=1e-5),
        paths[weights.argmax()].tolist(),
    )
    total, posteriors = occupancies(hmm, scores)
    assert total == pytest.approx(logsumexp(weights), abs=1e-5)
    expected = np.einsum("p,ptc->tc", shares, np.eye(3)[columns[paths]])
    np.testing.assert_allclose(posteriors, expected, atol=1e-5)


def test_too_few_steps_is_no_path():
    never = -np.inf
    ends, starts = np.array([never, never, 0]), np.array([0, never, never])
    hmm = sparse_hmm(np.zeros(3), starts, ends, np.array([0, 1]), np.array([1, 2]), np.zeros(2))
    scores = np.zeros((2, 1), np.float32)
    assert best_path(hmm, scores)[0] == occupancies(hmm, scores)[0] == never
