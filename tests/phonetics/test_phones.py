import numpy as np
import pytest

from asrhmm.audio.features import FrontEnd
from asrhmm.audio.files import read_audio
from asrhmm.phonetics.phones import PHONES, split_syllable


@pytest.mark.parametrize(
    ("syllable", "phones"),
    [
        ("liu2", "l iou2"),
        ("zi4", "z ii4"),
        ("yuan2", "yv van2"),
        ("wu3", "w u3"),
        ("er2", "gl er2"),
    ],
)
def test_syllables_split_as_they_sound(syllable, phones):
    assert " ".join(split_syllable(syllable)) == phones


@pytest.mark.parametrize("syllable", ["", "ni", "ni6", "xyz1", "你3"])
def test_other_strings_are_refused(syllable):
    with pytest.raises(ValueError, match="not a pinyin syllable"):
        split_syllable(syllable)


def test_the_phones_are_the_encoders(shared):
    assert list(PHONES) == (shared / "encoder/phones.txt").read_text().split()
    for line in (shared / "encoder/syllables.tsv").read_text().splitlines():
        syllable, *phones = line.split()
        assert list(split_syllable(syllable)) == phones


def test_the_classic_transform_is_causal_and_ignores_chunking(classic, samples):
    mfcc = FrontEnd(pitch=True).accept(read_audio(samples / "weather.wav"))

    def transformed(pieces):
        stream = classic.model.acoustic.transform.stream(final=True)
        return np.concatenate([*map(stream.accept, pieces), stream.finish()])

    whole = transformed([mfcc])
    assert len(whole) == len(mfcc)
    np.testing.assert_allclose(transformed(np.split(mfcc, [0, 1, 3, 3, 50])), whole, atol=1e-4)
    np.testing.assert_allclose(transformed([mfcc[:100]])[:95], whole[:95], atol=1e-4)
