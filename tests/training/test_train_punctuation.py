import numpy as np
import pytest

from asrhmm.text.normalize.punctuation import load_punctuation

pytest.importorskip("torch")

from asrhmm.training.text.punctuation import Punctuated, train_punctuation


def test_the_stored_model_has_learned_from_both_sides_of_a_gap(tmp_path):
    """A comma follows 甲 and comes before 乙, wherever they stand."""
    random = np.random.default_rng(0)
    pieces = ["甲，", "，乙", *"山水天人木火土金"]
    lines = ["".join(random.choice(pieces, 8)) + "山。" for _ in range(2000)]
    train_punctuation([(Punctuated.of(lines), 1.0)], 8000).save(tmp_path)
    scores = load_punctuation(tmp_path).log_probabilities("山水甲天人木乙火土山")
    assert np.flatnonzero(scores[:-1].argmax(axis=1)).tolist() == [2, 5]
