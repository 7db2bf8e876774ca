"""A choice of model and decoding options as one value, which can be sent to another process."""

import threading
from dataclasses import dataclass, fields, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from asrhmm import runtime
from asrhmm.recognize.options import StreamOptions, option
from asrhmm.storage import BUNDLED_NAMES, model_folder

if TYPE_CHECKING:
    from asrhmm.recognize.recognizer import Recognizer

_loading = threading.Lock()


@dataclass(frozen=True)
class Decoding(StreamOptions):
    """The arguments of `Recognizer`, with those of its streams."""

    model: str = option("hybrid", str, "A bundled model, or your own.", "hybrid|large|classic|DIR")
    beam: float | None = option(
        None, float, "Wider is slower and a little more accurate. Default: the model's own."
    )
    lm_weight: float = option(
        1.0,
        float,
        "The language model's weight, relative to the model's own. Higher favours common"
        " wording; lower follows the sound.",
    )
    threads: int = 1

    def recognizer(self) -> "Recognizer":
        """The model, loaded once in each process."""
        with _loading:
            return _load(self.model, beam=self.beam, lm_weight=self.lm_weight, threads=self.threads)

    def on_enough_cores(self) -> "Decoding":
        """For a command with no option for them: a model with a joint search takes every core."""
        _imported()
        from asrhmm.recognize.tuning import Tuning

        if not Tuning.load(model_folder(self.model) / "tuning").search.joint:
            return self
        from joblib import cpu_count  # which heeds a container's limits

        return replace(self, threads=cpu_count())

    def rehearse(self, *, partials: bool) -> None:
        """Decode a second of silence: bad options fail now, and no real audio waits for numba."""
        stream = self.recognizer().stream(partials=partials, **self.stream_options)
        stream.accept(np.zeros(16000, np.float32))
        stream.finish()
        if (model := self.recognizer().model).tuning.search.joint and not self.grammar:
            model.joint_search.rehearse()
            model.analyzer.segment("你好")

    @property
    def stream_options(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(StreamOptions)}

    def absolute(self) -> "Decoding":
        """The same choice for a process with another working directory."""
        paths: dict[str, Any] = {
            name: value.absolute() for name, value in vars(self).items() if isinstance(value, Path)
        }
        if isinstance(self.grammar, str) and Path(self.grammar).is_file():
            paths["grammar"] = str(Path(self.grammar).absolute())
        if self.model not in BUNDLED_NAMES:
            paths["model"] = str(Path(self.model).absolute())
        return replace(self, **paths)


@lru_cache(maxsize=2)
def _load(model: str, **arguments: Any) -> "Recognizer":
    return _imported()(model, **arguments)


@cache
def _imported() -> type["Recognizer"]:
    with runtime.loading_for_good():
        from asrhmm.audio.features import FRAME_LENGTH, FrontEnd
        from asrhmm.recognize.recognizer import Recognizer

        FrontEnd().accept(np.zeros(FRAME_LENGTH))  # librosa imports its parts on first use
    return Recognizer
