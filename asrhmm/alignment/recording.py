"""A recording as the recogniser heard it, with its features kept on disk for a second look."""

import tempfile
from typing import BinaryIO, NamedTuple

import numpy as np

from asrhmm.acoustic.adaptation import NO_PROFILE
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.recognize.dictation import Dictation
from asrhmm.recognize.hotwords import Hotwords
from asrhmm.recognize.model import Model
from asrhmm.recognize.passes import FILE_PAUSE, Pass
from asrhmm.recognize.postprocessing import PostProcessor
from asrhmm.recognize.recognizer import Audio, blocks
from asrhmm.recognize.results import Transcript
from asrhmm.recognize.scoring import Scorer
from asrhmm.recognize.stream import Stream


class Recording(NamedTuple):
    features: np.ndarray  # the transform's output, (frames, dimensions)
    heard: Transcript  # verbatim


class _KeepingScorer(Scorer):
    def __init__(self, model: Model, file: BinaryIO) -> None:
        super().__init__(model, NO_PROFILE)
        self._file = file

    def accumulate(self, features: np.ndarray) -> None:
        self._file.write(features.astype(np.float16).tobytes())


def record(model: Model, audio: Audio, sample_rate: int | None = None) -> Recording:
    width = model.acoustic.gaussians.means.shape[1]
    with tempfile.TemporaryFile() as file:
        listener = Dictation(model, model.tuning.pruning, Hotwords(), alternatives=0)
        only_pass = Pass(model, listener, _KeepingScorer(model, file), final=True, pause=FILE_PAUSE)
        stream = Stream(SAMPLE_RATE, only_pass, None, PostProcessor(model, verbatim=True))
        heard = stream.whole(blocks(audio, sample_rate))
        file.flush()
        features = np.memmap(file, np.float16, "r") if file.tell() else np.zeros(0, np.float16)
    return Recording(features.reshape(-1, width), heard)
