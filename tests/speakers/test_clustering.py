"""On voices drawn from PLDA's own model, so that the right answer is known."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from asrhmm.speakers.clustering import Clustering, Observations
from asrhmm.speakers.plda import Plda
from asrhmm.training.speakers.plda import fit_plda

WIDTH = 64
PLDA = Plda(np.zeros(WIDTH), np.eye(WIDTH), np.full(WIDTH, 1.5))


def talk(speakers, turns, windows=10, spread=1.5):
    dice = np.random.default_rng(0)
    truth = (np.arange(turns) % speakers).repeat(windows)
    voices = dice.normal(size=(speakers, WIDTH)) * np.sqrt(spread)
    vectors = voices[truth] + dice.normal(size=(len(truth), WIDTH))
    return truth, Observations(vectors, np.full(len(truth), 0.5), np.zeros(len(truth), bool))


@pytest.mark.parametrize("speakers, turns", [(1, 1), (1, 200), (2, 6), (5, 15), (20, 120)])
def test_it_finds_how_many_speak_and_when(speakers, turns):
    truth, heard = talk(speakers, turns)
    assert Clustering(PLDA)(heard).tolist() == truth.tolist()


@pytest.mark.parametrize("windows, speakers", [(4, 1), (40, 2)])
def test_alike_voices_are_told_apart_only_after_enough_speech(windows, speakers):
    truth, heard = talk(2, 4, windows, spread=0.45)
    assert Clustering(PLDA)(heard).tolist() == (truth % speakers).tolist()


def test_a_slight_change_of_voice_is_no_new_speaker_however_long_it_lasts():
    assert set(Clustering(PLDA)(talk(2, 4, 150, spread=0.2)[1])) == {0}


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_a_given_count_is_kept(count):
    assert set(Clustering(PLDA)(talk(3, 9)[1], count)) == set(range(count))


def test_a_count_above_the_number_of_windows():
    assert Clustering(PLDA)(talk(1, 1, windows=3)[1], 8).tolist() == [0, 1, 2]


def test_the_log_ratio_is_that_of_two_joint_gaussians():
    plda, x = Plda(np.zeros(1), np.eye(1), np.array([2.0])), np.array([0.3, 1.1, -0.4])

    def one_voice(x):
        return multivariate_normal(cov=np.eye(len(x)) + 2).logpdf(x)

    ratio = plda.log_ratio(np.array(2.0), np.array([x[:2].sum()]), np.array(1.0), x[2:])
    assert ratio == pytest.approx(one_voice(x) - one_voice(x[:2]) - one_voice(x[2:]))


def test_fitting_finds_where_voices_differ():
    dice = np.random.default_rng(0)
    offsets = np.pad(dice.normal(size=(200, 1, 5)), ((0, 0), (0, 0), (0, 75)))
    plda = fit_plda(offsets + dice.normal(size=(200, 20, 80)))
    strongest = plda.projection[:, plda.between.argsort()[-5:]]
    assert (strongest[:5] ** 2).sum() > 0.9 * (strongest**2).sum()
