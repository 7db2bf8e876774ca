"""The recogniser's public face."""

import os
from collections.abc import Callable, Iterable
from typing import TypedDict, Unpack

import numpy as np

from asrhmm.acoustic.adaptation import NO_PROFILE, Profile
from asrhmm.audio.files import AudioFile, Source, read_blocks
from asrhmm.audio.samples import SAMPLE_RATE, Resampler
from asrhmm.decoder.token_passing import Pruning
from asrhmm.errors import InputError, ModelError
from asrhmm.grammar.grammar import GrammarSource
from asrhmm.recognize.compile_cache import CompileCache
from asrhmm.recognize.dictation import Dictation
from asrhmm.recognize.model import Model
from asrhmm.recognize.passes import FILE_PAUSE, LIVE_PAUSE, Listener, Pass
from asrhmm.recognize.phrases import Phrases
from asrhmm.recognize.postprocessing import PostProcessor
from asrhmm.recognize.results import Transcript
from asrhmm.recognize.scoring import AdaptingScorer, EagerScorer, Scorer
from asrhmm.recognize.stream import Stream
from asrhmm.text.user_words import Words

Audio = Source | np.ndarray

MAX_BEAM = 40
MAX_ALTERNATIVES = 100
# A pass whose words are soon replaced can afford some search errors.
_PARTIAL_PRUNING = Pruning(beam=12, max_tokens=500, history_beam=7.5, max_histories=24)


class Options(TypedDict, total=False):
    """What `transcribe` and `stream` both take. docs/python.md describes each."""

    words: Words | None
    grammar: GrammarSource | None
    profile: str | os.PathLike[str] | None
    verbatim: bool
    traditional: bool
    alternatives: int
    tags: bool


class Recognizer:
    """A loaded model. It is read-only, so any number of streams and threads may share it.

    A wider `beam` than the model's own is slower and makes fewer search errors.
    `threads` is how many cores the encoder may use for one stream.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "hybrid",
        *,
        beam: float | None = None,
        threads: int = 1,
    ) -> None:
        if beam is not None and not 0 < beam <= MAX_BEAM:
            raise InputError(f"the beam must be above 0 and at most {MAX_BEAM}, not {beam}")
        self.model = Model.load(model, threads=threads)
        pruning = self.model.tuning.pruning
        self._pruning = pruning.with_beam(beam) if beam else pruning
        self._compile_cache = CompileCache(self.model)

    def transcribe(
        self, audio: Audio, sample_rate: int | None = None, **options: Unpack[Options]
    ) -> Transcript:
        """Recognise a file, or mono samples at `sample_rate`."""
        stream = self.stream(partials=False, **options)
        if isinstance(audio, np.ndarray):
            return stream.whole(blocks(audio, sample_rate))
        file = audio if isinstance(audio, AudioFile) else AudioFile(audio)
        return stream.whole(read_blocks(file)).with_remarks(file.warning, file.notices)

    def stream(
        self,
        sample_rate: int = SAMPLE_RATE,
        *,
        partials: bool = True,
        words: Words | None = None,
        grammar: GrammarSource | None = None,
        profile: str | os.PathLike[str] | None = None,
        verbatim: bool = False,
        traditional: bool = False,
        alternatives: int = 0,
        tags: bool = False,
        on_frames: Callable[[np.ndarray], object] | None = None,
    ) -> Stream:
        """Without `partials` it is faster, but final results may come several seconds late.

        `on_frames` is given the frames that the final pass scores, as alignment needs them. The
        words then come from the graph search alone, with no joint search.
        """
        if not 0 <= alternatives <= MAX_ALTERNATIVES:
            raise InputError(f"alternatives must be 0 to {MAX_ALTERNATIVES}, not {alternatives}")
        if words is not None and grammar is not None:
            raise InputError("hotwords and a grammar cannot be combined: put them in the grammar")
        hotwords = self._compile_cache.words(words)
        graph = None if grammar is None else self._compile_cache.grammar(grammar)
        speaker = NO_PROFILE if profile is None else Profile.load(profile)
        model = self.model
        if profile is not None and speaker.sources != model.acoustic_sources:
            # A profile of the causal encoder makes that the final pass, so that it has its effect.
            model = model.partial
            if self.model.tuning.joint or speaker.sources != model.acoustic_sources:
                raise ModelError(f"{profile}: made for another model; choose it, or adapt again")
        elif profile is None and graph is not None and model.tuning.causal_grammars:
            model = model.partial

        def new_pass(model: Model, *, final: bool, pause: float) -> Pass:
            count = alternatives if final else 0
            listener: Listener
            if graph is not None:
                listener = Phrases(model, graph, count, verbatim)
            else:
                pruning = self._pruning if final else _PARTIAL_PRUNING
                listener = Dictation(model, pruning, hotwords, count)
            scorer = AdaptingScorer if model.tuning.adapts_itself and profile is None else Scorer
            if not final and graph is None:
                scorer = EagerScorer
            if model.tuning.joint and graph is None and on_frames is None:
                from asrhmm.recognize.joint import JointPass

                return JointPass(model, listener, scorer(model, speaker), hotwords, pause=pause)
            return Pass(model, listener, scorer(model, speaker), final=final, pause=pause)

        partial: Pass | None
        if partials and not model.tuning.has_partial_pass:
            final = partial = new_pass(model, final=True, pause=LIVE_PAUSE)
        else:
            final = new_pass(model, final=True, pause=FILE_PAUSE)
            partial = new_pass(model.partial, final=False, pause=LIVE_PAUSE) if partials else None
        final.on_frames = on_frames
        postprocessor = PostProcessor(
            model, verbatim=verbatim, punctuates=graph is None, traditional=traditional, tags=tags
        )
        return Stream(sample_rate, final, partial, postprocessor)


def blocks(audio: Audio, sample_rate: int | None) -> Iterable[np.ndarray]:
    """A file, or an array of samples, as 16 kHz blocks."""
    if not isinstance(audio, np.ndarray):
        return read_blocks(audio)
    if sample_rate is None:
        raise InputError("an array of samples needs its sample_rate")
    resampler = Resampler(sample_rate)
    return resampler.accept(audio), resampler.finish()
