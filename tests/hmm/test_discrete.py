import itertools

import numpy as np
import pytest

from asrhmm.errors import InputError
from asrhmm.hmm import HMM, Counts

# The healthy-or-feverish patient of the textbooks, who feels normal, cold or dizzy.
PATIENT = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]])


def random_hmm(seed, states=3, symbols=4):
    random = np.random.default_rng(seed)
    transitions = random.dirichlet(np.ones(states), states)
    transitions[0] = np.append(0, random.dirichlet(np.ones(states - 1)))
    return HMM(
        random.dirichlet(np.ones(states)), transitions, random.dirichlet(np.ones(symbols), states)
    )


def every_path(model, sequence):
    paths = np.array(list(itertools.product(range(len(model.start)), repeat=len(sequence))))
    moves = model.transitions[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    return paths, model.start[paths[:, 0]] * moves * model.emissions[paths, sequence].prod(axis=1)


def test_textbook_example():
    score, path = PATIENT.viterbi([0, 1, 2])
    assert path.tolist() == [0, 0, 1]
    assert np.exp(score) == pytest.approx(0.01512)
    assert np.exp(PATIENT.log_likelihood([0, 1, 2])) == pytest.approx(0.03628)


@pytest.mark.parametrize(("seed", "length"), [(0, 1), (1, 2), (2, 5), (3, 7)])
def test_equals_brute_force(seed, length):
    model, sequence = random_hmm(seed), np.random.default_rng(seed).integers(4, size=length)
    paths, joint = every_path(model, sequence)
    assert model.log_likelihood(sequence) == pytest.approx(np.log(joint.sum()), rel=1e-12)
    score, path = model.viterbi(sequence)
    assert score == pytest.approx(np.log(joint.max()), rel=1e-12)
    assert path.tolist() == paths[joint.argmax()].tolist()
    posteriors = [np.bincount(step, joint, 3) / joint.sum() for step in paths.T]
    np.testing.assert_allclose(model.posteriors(sequence), posteriors, atol=1e-12)


def reference(model, **settings):
    hmmlearn = pytest.importorskip("hmmlearn.hmm")
    other = hmmlearn.CategoricalHMM(len(model.start), init_params="", **settings)
    other.startprob_, other.transmat_ = model.start, model.transitions
    other.emissionprob_ = model.emissions
    return other


def test_a_million_steps_equal_hmmlearn():
    model, sequence = random_hmm(5), np.random.default_rng(5).integers(4, size=1_000_000)
    other, column = reference(model, implementation="scaling"), sequence[:, None]
    total, posteriors = other.score_samples(column)
    assert model.log_likelihood(sequence) == pytest.approx(total, rel=1e-10)
    assert np.abs(model.posteriors(sequence) - posteriors).max() < 1e-9
    assert model.viterbi(sequence)[0] == pytest.approx(other.decode(column)[0], rel=1e-10)


def test_baum_welch_equals_hmmlearn():
    model, sequences = random_hmm(6), np.random.default_rng(6).integers(4, size=(5, 40))
    other = reference(model, n_iter=4, tol=-1).fit(sequences.reshape(-1, 1), [40] * 5)
    objectives, models = zip(*model.baum_welch(sequences, iterations=4), strict=True)
    np.testing.assert_allclose(objectives, other.monitor_.history, rtol=1e-10)
    np.testing.assert_allclose(models[-1].start, other.startprob_, atol=1e-10)
    np.testing.assert_allclose(models[-1].transitions, other.transmat_, atol=1e-10)
    np.testing.assert_allclose(models[-1].emissions, other.emissionprob_, atol=1e-10)


@pytest.mark.parametrize("weight", [0, 30])
def test_the_objective_never_falls(weight):
    model, known = random_hmm(7), random_hmm(8)
    prior = Counts(weight * known.start, weight * known.transitions, weight * known.emissions)
    sequences = np.random.default_rng(7).integers(4, size=(3, 50))
    gains = np.diff([value for value, _ in model.baum_welch(sequences, iterations=30, prior=prior)])
    assert gains.min() > -1e-9
    assert gains[0] > 0.1


def test_a_path_that_falls_far_behind_can_still_win():
    """Probabilities scaled by the best state would lose the second state for good."""
    model = HMM([0.5, 0.5], np.eye(2), [[1, 0], [0.01, 0.99]])
    sequence = [0] * 1000 + [1]
    assert model.log_likelihood(sequence) == pytest.approx(np.log(0.495) + 1000 * np.log(0.01))
    np.testing.assert_allclose(model.posteriors(sequence)[:, 1], 1)


@pytest.mark.parametrize("sequence", [[], [3], [-1], [0.5], [[0]]])
def test_bad_sequences_are_refused(sequence):
    with pytest.raises(InputError):
        PATIENT.log_likelihood(sequence)


def test_bad_models_are_refused():
    with pytest.raises(InputError, match="start"):
        HMM([0.5, 0.6], PATIENT.transitions, PATIENT.emissions)
    with pytest.raises(InputError, match="do not fit"):
        HMM([1], PATIENT.transitions, PATIENT.emissions)


def test_an_impossible_sequence():
    model = HMM([1], [[1]], [[1, 0]])
    assert model.log_likelihood([0, 1]) == -np.inf
    with pytest.raises(InputError, match="cannot produce"):
        model.viterbi([0, 1])
