import numpy as np
import pytest
from scipy.special import log_softmax, logsumexp
from scipy.stats import norm

from asrhmm.acoustic.affine import best_transform, row_statistics
from asrhmm.acoustic.gaussians import Gaussians
from asrhmm.training.acoustic.mixtures import reestimate, split


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def mixtures(random):
    weights = np.log([1, 0.2, 0.3, 0.5, 0.9, 0.1])
    means, variances = random.normal(size=(6, 4)), random.uniform(0.5, 2, (6, 4))
    return Gaussians(means, variances, weights, np.array([0, 1, 4, 6]))


def test_scores_are_mixture_log_densities(mixtures, random):
    frames = random.normal(size=(150, 4))
    each = norm.logpdf(frames[:, None], mixtures.means, np.sqrt(mixtures.variances)).sum(axis=2)
    each += mixtures.log_weights
    expected = np.column_stack(
        [logsumexp(each[:, a:b], axis=1) for a, b in ((0, 1), (1, 4), (4, 6))]
    )
    np.testing.assert_allclose(mixtures.score(frames), expected, atol=3e-3)
    np.testing.assert_allclose(
        mixtures.score(frames, np.array([2, 0])), expected[:, [2, 0]], atol=3e-3
    )


def test_a_linear_layer_is_a_set_of_gaussians(random):
    weight, bias, frames = (
        random.normal(size=(7, 5)),
        random.normal(size=7),
        random.normal(size=(9, 5)),
    )
    scores = Gaussians.from_linear_layer(weight, bias).score(frames)
    expected = log_softmax(frames @ weight.T + bias, axis=1)
    np.testing.assert_allclose(log_softmax(scores, axis=1), expected, atol=1e-4)


def test_em_never_loses_likelihood_and_finds_both_modes(random):
    frames = np.concatenate([random.normal(-3, 1, (3000, 2)), random.normal(4, 0.5, (1000, 2))])
    single = Gaussians(frames.mean(0)[None], frames.var(0)[None], np.zeros(1), np.arange(2))
    model, likelihoods = split(single, np.array([4000.0]), 2), []
    for _ in range(40):
        statistics = model.empty_statistics()
        alignment = np.arange(4000), np.zeros(4000, int), np.ones(4000, np.float32)
        likelihoods.append(model.accumulate(statistics, frames, *alignment))
        model = reestimate(model, statistics)
    assert np.diff(likelihoods).min() > -0.01
    order = np.argsort(model.means[:, 0])
    np.testing.assert_allclose(model.means[order], [[-3, -3], [4, 4]], atol=0.06)
    np.testing.assert_allclose(np.exp(model.log_weights[order]), [0.75, 0.25], atol=1e-3)


def test_the_best_transform_undoes_a_distortion(random):
    means = random.normal(0, 3, (5, 3))[random.integers(5, size=20000)]
    clean = means + random.normal(size=means.shape)
    distorted = clean @ (np.eye(3) + random.normal(0, 0.2, (3, 3))) + [1, -2, 0.5]
    inputs = np.column_stack([distorted, np.ones(len(clean))])
    transform = best_transform(row_statistics(inputs, means, np.ones_like(means)), sweeps=100)
    assert np.abs(inputs @ transform.T - clean).mean() < 0.03
