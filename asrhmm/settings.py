"""A choice of model and decoding options as one value, which can be sent to another process."""

import threading
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from asrhmm import runtime
from asrhmm.storage import BUNDLED_NAMES, load, model_folder

if TYPE_CHECKING:
    from asrhmm.recognize.recognizer import Recognizer

_loading = threading.Lock()


@dataclass(frozen=True)
class Decoding:
    """The arguments of `Recognizer`, then those of `Recognizer.stream`."""

    model: str = "hybrid"
    beam: float | None = None
    threads: int = 1
    words: Path | None = None
    grammar: str | None = None
    profile: Path | None = None
    verbatim: bool = False
    traditional: bool = False
    alternatives: int = 0
    tags: bool = False

    def recognizer(self) -> "Recognizer":
        """The model, loaded once in each process."""
        with _loading:
            return _load(self.model, self.beam, self.threads)

    def on_enough_cores(self) -> "Decoding":
        """For a command with no option for them: a model with a joint search takes every core."""
        if not load(model_folder(self.model) / "tuning", "tuning").settings.get("joint"):
            return self
        from joblib import cpu_count  # which heeds a container's limits

        return replace(self, threads=cpu_count())

    def rehearse(self, *, partials: bool) -> None:
        """Decode a second of silence: bad options fail now, and no real audio waits for numba."""
        stream = self.recognizer().stream(partials=partials, **self.stream_options)
        stream.accept(np.zeros(16000, np.float32))
        stream.finish()
        if (model := self.recognizer().model).tuning.joint and not self.grammar:
            model.joint_search.rehearse()
            model.analyzer.segment("你好")

    @property
    def stream_options(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("model", "beam", "threads")}

    def absolute(self) -> "Decoding":
        """The same choice for a process with another working directory."""
        grammar = self.grammar
        if grammar and Path(grammar).is_file():
            grammar = str(Path(grammar).absolute())
        return replace(
            self,
            model=self.model if self.model in BUNDLED_NAMES else str(Path(self.model).absolute()),
            words=self.words and self.words.absolute(),
            grammar=grammar,
            profile=self.profile and self.profile.absolute(),
        )


@lru_cache(maxsize=2)
def _load(model: str, beam: float | None, threads: int) -> "Recognizer":
    return _imported()(model, beam=beam, threads=threads)


@cache
def _imported() -> type["Recognizer"]:
    with runtime.loading_for_good():
        from asrhmm.audio.features import FRAME_LENGTH, FrontEnd
        from asrhmm.recognize.recognizer import Recognizer

        FrontEnd().accept(np.zeros(FRAME_LENGTH))  # librosa imports its parts on first use
    return Recognizer
