"""The options that users set, and the settings that models store."""

from dataclasses import fields

import numpy as np
import pytest

import asrhmm
from asrhmm import storage
from asrhmm.audio.files import read_audio
from asrhmm.errors import InputError, ModelError
from asrhmm.recognize.dictation import Dictation
from asrhmm.recognize.hotwords import Hotwords
from asrhmm.recognize.options import StreamOptions
from asrhmm.recognize.tuning import Tuning


@pytest.mark.parametrize("partials", [False, True])
@pytest.mark.parametrize(("silence", "pause", "utterances"), [(1.8, 3, 1), (0.3, 0.3, 2)])
def test_the_pause_decides_where_utterances_end(
    recognizer, samples, partials, silence, pause, utterances
):
    movie = np.trim_zeros(np.round(read_audio(samples / "movie.wav"), 2))
    audio = np.concatenate([movie, np.zeros(round(16000 * silence), np.float32), movie])
    usual, chosen = (
        recognizer.stream(partials=partials, pause=seconds).whole([audio]).segments
        for seconds in (None, pause)
    )
    assert (len(chosen), len(usual)) == (utterances, 3 - utterances)


@pytest.mark.parametrize(("weight", "is_mended"), [(0.25, False), (1, True)])
def test_the_language_model_overrules_the_sound_by_its_weight(ideal_costs, weight, is_mended):
    model = asrhmm.Recognizer(lm_weight=weight).model
    listener = Dictation(model, model.tuning.search.pruning, Hotwords(), alternatives=0)
    costs = np.minimum(
        ideal_costs("wo3 xi3 huan1 kan4 dian4 ping2", 30),
        ideal_costs("wo3 xi3 huan1 kan4 dian4 ying3", 30) + 1.25,
    )
    listener.advance(costs, len(costs))
    assert listener.conclude(0, is_pause=True).text.endswith("电影") == is_mended
    assert model.partial.tuning.search.lm_weight == weight


@pytest.mark.parametrize("value", [0, -1, 11, float("nan")])
def test_values_out_of_range_are_refused(hybrid, value):
    with pytest.raises(InputError, match="weight must be"):
        asrhmm.Recognizer(lm_weight=value)
    with pytest.raises(InputError, match="pause must be"):
        hybrid.stream(pause=value)


def test_every_option_is_described():
    described = [f.name for f in fields(StreamOptions) if f"{f.name}: " in StreamOptions.__doc__]
    assert described == [field.name for field in fields(StreamOptions)]


def test_settings_are_stored_flat_and_unknown_ones_refused(tmp_path):
    tuning = Tuning.load(storage.BUNDLED / "large/tuning").changed(lead=1, mark_bonus=2)
    assert (tuning.transform.lead, tuning.search.mark_bonus) == (1, 2)
    tuning.save(tmp_path)
    assert Tuning.load(tmp_path) == tuning
    storage.save(tmp_path, "tuning", {}, **storage.load(tmp_path, "tuning").settings, colour=1)
    with pytest.raises(ModelError, match="other settings"):
        Tuning.load(tmp_path)
