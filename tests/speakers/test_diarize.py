"""On the samples' two voices, and on real ones where the data folder is present."""

import numpy as np
import pytest
import soxr

import asrhmm
from asrhmm.audio.files import read_audio
from asrhmm.errors import InputError
from asrhmm.evaluation.der import SpeakerErrors, speaker_errors
from asrhmm.speakers.diarizer import bundled_diarizer
from asrhmm.speakers.options import SpeakerOptions


def speakers(audio, rate=16000, **options):
    return [turn.speaker for turn in asrhmm.diarize(audio, rate, **options)]


def test_turns_change_where_the_voice_does(dialogue):
    turns = asrhmm.diarize(dialogue)
    assert [turn.speaker for turn in turns] == ["1", "2", "1", "2"]
    assert [turn.start for turn in turns] == pytest.approx([0, 3.46, 6.8, 8.42], abs=0.4)


def test_level_rate_and_offset_do_not_matter(dialogue):
    x = read_audio(dialogue)
    for audio, rate in (x / 50, 16000), (x + 0.3, 16000), (soxr.resample(x, 16000, 8000), 8000):
        assert speakers(audio, rate) == ["1", "2", "1", "2"]


def test_any_chunking_gives_the_same_turns(dialogue):
    x = np.tile(read_audio(dialogue), 3)
    diarization = bundled_diarizer().stream(SpeakerOptions())
    for chunk in np.array_split(x, 77):
        diarization.accept(chunk)
    assert diarization.finish() == asrhmm.diarize(x, 16000)


@pytest.mark.parametrize("names", [("weather", "hello", "command"), ("date", "digits", "movie")])
def test_one_voice_is_not_split(samples, names):
    x = np.concatenate([read_audio(samples / f"{name}.wav") for name in names])
    assert set(speakers(x)) == {"1"}
    assert set(speakers(x, count=2)) == {"1", "2"}


@pytest.mark.parametrize("length", [0, 1, 500, 20 * 16000, 20 * 16000 + 1])
def test_silence_has_no_turns(length):
    assert speakers(np.zeros(length, np.float32), count=2) == []


def test_a_name_goes_only_to_its_own_voice(dialogue, samples):
    assert speakers(dialogue, voices={"李明": samples / "movie.wav"}) == ["1", "李明"] * 2
    assert speakers(samples / "weather.wav", voices={"1": samples / "date.wav"}) == ["2"]


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"count": 0}, "auto or 1 to 50"),
        ({"count": True}, "auto or 1 to 50"),
        ({"voices": {"a\nb": "a.wav"}}, "on one line"),
        ({"voices": {"王芳": "absent.wav"}}, "王芳: absent.wav: No such file"),
        ({"voices": {"王芳": np.zeros(32000, np.float32)}}, "王芳 has under 1 s of speech"),
    ],
)
def test_bad_options_say_why(dialogue, options, cause):
    with pytest.raises(InputError, match=cause):
        speakers(dialogue, **options)


def test_errors_are_counted_after_the_best_pairing():
    reference = [(0, 4, "a"), (3, 6, "b")]
    errors = speaker_errors(reference, [(1, 5, "y"), (5, 8, "x")])
    assert errors == SpeakerErrors(7, missed=2, false_alarm=2, confused=1, single=5, single_wrong=2)


def test_a_real_meeting(shared):
    path = shared / "data/meetings/ami-dev00.opus"
    rows = map(str.split, path.with_suffix(".rttm").read_text().splitlines())
    reference = [(float(row[3]), float(row[3]) + float(row[4]), row[7]) for row in rows]
    assert speaker_errors(reference, asrhmm.diarize(path)).single_rate < 0.2
