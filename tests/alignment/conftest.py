from functools import cache

import numpy as np
import pytest

from asrhmm.alignment.aligner import align_script
from asrhmm.alignment.recording import record
from asrhmm.alignment.script import read_aloud
from asrhmm.alignment.subtitles import read_subtitles
from asrhmm.audio.files import read_audio


@pytest.fixture(scope="session")
def sentences():
    return (
        "“今天”天气很好，我们一起去公园散步吧！",
        "会议定在2027年1月2日下午3点半。",
        "我喜欢看电影。",
    )


@pytest.fixture(scope="session")
def audio(samples):
    """The three sentences, each beginning on a multiple of five seconds."""
    clips = [read_audio(samples / f"{name}.wav") for name in ("weather", "date", "movie")]
    return np.concatenate([np.pad(clip, (0, 80000 - len(clip))) for clip in clips])


@pytest.fixture(scope="session")
def aligned(audio):
    """Aligns a text to `audio` said so many times, which each model hears only once."""
    heard = cache(lambda recognizer, times: record(recognizer, np.tile(audio, times), 16000))

    def align(recognizer, text, times=1, words=None):
        model, cues = recognizer.model, read_subtitles(text)
        script = read_aloud(
            model, cues.text if cues else text, words, cues.translations if cues else ()
        )
        return align_script(model, heard(recognizer, times), script, cues)

    return align
