"""Ceilings on real speech, a little above what the bundled models make."""

import pytest

from asrhmm.evaluation.cer import comparable, score
from asrhmm.training.corpora import read_corpus


@pytest.mark.parametrize(
    ("model", "name", "stride", "ceiling"),
    [
        ("hybrid", "dev-wild", 2, 32),
        ("hybrid", "dev", 6, 19),
        ("classic", "dev", 12, 42),
        pytest.param("large", "dev-wild", 8, 13, marks=pytest.mark.large),
    ],
)
def test_real_speech_stays_under_its_ceiling(shared, request, model, name, stride, ceiling):
    recognizer = request.getfixturevalue(model)
    said = read_corpus(shared / f"data/speech/{name}.tsv").utterances[::stride]
    heard = [comparable(recognizer.transcribe(each.path), each.text) for each in said]
    assert score((each.text for each in said), heard).cer < ceiling
