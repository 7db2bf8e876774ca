"""`Recognizer`: a loaded model, from which transcripts and streams are made."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from asrhmm.acoustic.adaptation import NO_PROFILE, Profile
from asrhmm.audio.files import Audio, AudioFile, blocks, read_blocks
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.decoder.token_passing import Pruning
from asrhmm.errors import InputError, ModelError
from asrhmm.recognize.compile_cache import CompileCache
from asrhmm.recognize.dictation import Dictation
from asrhmm.recognize.model import Model
from asrhmm.recognize.options import StreamOptions
from asrhmm.recognize.passes import FILE_PAUSE, LIVE_PAUSE, Pass
from asrhmm.recognize.phrases import Phrases
from asrhmm.recognize.postprocessing import PostProcessor
from asrhmm.recognize.results import Transcript
from asrhmm.recognize.scoring import AdaptingScorer, EagerScorer, Scorer
from asrhmm.recognize.stream import Stream
from asrhmm.recognize.transcription import Transcription

MAX_BEAM = 40
LM_WEIGHTS = 0.2, 5  # the least and the most
# A pass whose words are soon replaced can afford some search errors.
_PARTIAL_PRUNING = Pruning(beam=12, max_tokens=500, history_beam=7.5, max_histories=24)


class Recognizer:
    """A loaded model. It is read-only, so any number of streams and threads may share it.

    Args:
        model: "hybrid", "large", "classic", or a model directory.
        beam: Up to 40. Wider than the model's own is slower and makes fewer search errors.
        lm_weight: The language model's weight in dictation, relative to the model's own, from
            0.2 to 5. Higher favours common wording, and drops unclear syllables; lower follows
            the sound, and inserts some.
        threads: How many cores the encoder may use for one stream.

    >>> asrhmm.Recognizer("hybrid").transcribe("audio_samples/movie.wav").text
    '我喜欢看电影。'
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "hybrid",
        *,
        beam: float | None = None,
        lm_weight: float = 1.0,
        threads: int = 1,
    ) -> None:
        if beam is not None and not 0 < beam <= MAX_BEAM:
            raise InputError(f"the beam must be above 0 and at most {MAX_BEAM}, not {beam}")
        least, most = LM_WEIGHTS
        if not least <= lm_weight <= most:
            raise InputError(
                f"the language model's weight must be {least} to {most}, not {lm_weight}"
            )
        self.model = Model.load(model, threads=threads, beam=beam, lm_weight=lm_weight)
        self._compile_cache = CompileCache(self.model)

    def transcribe(
        self,
        audio: Audio,
        sample_rate: int | None = None,
        *,
        speakers: int | str | None = None,
        voices: Mapping[str, Audio] | None = None,
        **options: Any,
    ) -> Transcript:
        """Recognise a whole recording.

        Args:
            audio: A path, an open binary file, or an array of mono samples.
            sample_rate: Of any arrays, in Hz.
            speakers: "auto", or how many there are. Each segment then has one `speaker`.
            voices: For each name, a recording of that person alone. It implies "auto".
            **options: Those of `StreamOptions`.

        >>> transcript = asrhmm.Recognizer().transcribe("audio_samples/movie.wav")
        >>> [word.text for word in transcript.words]
        ['我', '喜欢', '看', '电影']
        """
        chosen = None
        if speakers is not None or voices:
            from asrhmm.speakers.diarizer import bundled_diarizer  # slow to import

            chosen = bundled_diarizer().options(speakers, (voices or {}).items(), sample_rate)
        work = Transcription(self.stream(partials=False, **options), chosen)
        if isinstance(audio, np.ndarray):
            return work.whole(blocks(audio, sample_rate))
        file = audio if isinstance(audio, AudioFile) else AudioFile(audio)
        return work.whole(read_blocks(file)).with_remarks(file.warning, file.notices)

    def stream(
        self,
        sample_rate: int = SAMPLE_RATE,
        *,
        partials: bool = True,
        on_frames: Callable[[np.ndarray], object] | None = None,
        **options: Any,
    ) -> Stream:
        """Start recognising audio that arrives a chunk at a time.

        Args:
            sample_rate: Of the chunks, in Hz.
            partials: Give partial results too. Without them it is faster, but final results may
                come several seconds late.
            on_frames: Is given the frames that the final pass scores, as alignment needs them.
                The words then come from the graph search alone, with no joint search.
            **options: Those of `StreamOptions`.

        >>> from asrhmm.audio.files import read_audio
        >>> stream = asrhmm.Recognizer().stream(16000, verbatim=True)
        >>> results = stream.accept(read_audio("audio_samples/movie.wav")) + stream.finish()
        >>> [result.text for result in results if result.is_final]
        ['我喜欢看电影']
        """
        chosen = StreamOptions(**options)
        speaker = NO_PROFILE if chosen.profile is None else Profile.load(chosen.profile)
        model = self._final_model(chosen, speaker)
        postprocessor = PostProcessor(
            model,
            verbatim=chosen.verbatim,
            punctuates=chosen.grammar is None,
            traditional=chosen.traditional,
            tags=chosen.tags,
        )
        final, partial = self._passes(model, chosen, speaker, partials, joint=on_frames is None)
        final.on_frames = on_frames
        return Stream(sample_rate, final, partial, postprocessor)

    def _final_model(self, options: StreamOptions, speaker: Profile) -> Model:
        """The model as the pass for final results sees it."""
        model = self.model
        if options.profile is None:
            is_causal = options.grammar is not None and model.tuning.search.causal_grammars
            return model.partial if is_causal else model
        if speaker.sources == model.acoustic_sources:
            return model
        # A profile of the causal encoder makes that the final pass, so that it has its effect.
        if model.tuning.search.joint or speaker.sources != model.partial.acoustic_sources:
            raise ModelError(
                f"{options.profile}: made for another model; choose it, or adapt again"
            )
        return model.partial

    def _passes(
        self, model: Model, options: StreamOptions, speaker: Profile, partials: bool, *, joint: bool
    ) -> tuple[Pass, Pass | None]:
        """The pass for final results, and the one for partial results, which may be the same."""
        hotwords = self._compile_cache.words(options.words)
        graph = None if options.grammar is None else self._compile_cache.grammar(options.grammar)

        def new_pass(model: Model, *, final: bool, pause: float) -> Pass:
            count = options.alternatives if final else 0
            adapts = model.tuning.search.adapts_itself and options.profile is None
            scorer = AdaptingScorer if adapts else Scorer
            if graph is not None:
                phrases = Phrases(model, graph, count, options.verbatim)
                return Pass(model, phrases, scorer(model, speaker), final=final, pause=pause)
            if not final:
                eager = Dictation(model, _PARTIAL_PRUNING, hotwords, count)
                return Pass(model, eager, EagerScorer(model, speaker), final=False, pause=pause)
            dictation = Dictation(model, self.model.tuning.search.pruning, hotwords, count)
            if joint and model.tuning.search.joint:
                from asrhmm.recognize.joint import JointPass

                return JointPass(model, dictation, scorer(model, speaker), hotwords, pause=pause)
            return Pass(model, dictation, scorer(model, speaker), final=True, pause=pause)

        if not partials:
            return new_pass(model, final=True, pause=options.pause or FILE_PAUSE), None
        pause = options.pause or LIVE_PAUSE
        if not model.tuning.transform.has_partial_pass:
            return (both := new_pass(model, final=True, pause=pause)), both
        # The partial pass finds the endpoints, so the final one must not end an utterance sooner.
        return (
            new_pass(model, final=True, pause=max(pause, FILE_PAUSE)),
            new_pass(model.partial, final=False, pause=pause),
        )
