"""A recording as the recogniser heard it, with its features kept on disk for a second look."""

import tempfile
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from asrhmm.audio.files import AudioFile
from asrhmm.recognize.recognizer import Audio, Recognizer, blocks
from asrhmm.recognize.results import Transcript
from asrhmm.text.user_words import Words


class Recording(NamedTuple):
    features: np.ndarray  # the transform's output, (frames, dimensions)
    heard: Transcript  # verbatim, with any remarks on the file


def record(
    recognizer: Recognizer,
    audio: Audio,
    sample_rate: int | None = None,
    words: Words | None = None,
    progress: Callable[[float], object] = lambda seconds: None,
) -> Recording:
    """Recognise `audio`, favouring the hotwords `words`. `progress` hears the seconds done.

    >>> record(Recognizer(), "audio_samples/hello.wav").heard.text
    '你好世界'
    """
    if not isinstance(audio, np.ndarray | AudioFile):
        audio = AudioFile(audio)

    def reported_blocks() -> Iterator[np.ndarray]:
        for block in blocks(audio, sample_rate):
            yield block
            progress(stream.duration)

    with tempfile.TemporaryFile() as file:
        stream = recognizer.stream(
            partials=False,
            verbatim=True,
            words=words,
            on_frames=lambda frames: file.write(frames.astype(np.float16).tobytes()),
        )
        heard = stream.whole(reported_blocks())
        file.flush()
        features = np.memmap(file, np.float16, "r") if file.tell() else np.zeros(0, np.float16)
    if isinstance(audio, AudioFile):
        heard = heard.with_remarks(audio.warning, audio.notices)
    width = recognizer.model.acoustic.gaussians.means.shape[1]
    return Recording(features.reshape(-1, width), heard)
