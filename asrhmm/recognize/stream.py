"""A stream of audio in, partial and final results out. A file is a stream that arrives quickly.

Audio is worked on in steps of a fixed size, so results never depend on how the caller chunks it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from asrhmm.audio.features import FRAME_LENGTH, FRAME_SECONDS, FRAME_SHIFT, FrontEnd
from asrhmm.audio.samples import SAMPLE_RATE, Resampler
from asrhmm.errors import InputError
from asrhmm.recognize.hypotheses import within
from asrhmm.recognize.passes import DecodedUtterance, Pass
from asrhmm.recognize.postprocessing import PostProcessor
from asrhmm.recognize.results import Result, Transcript, Word, result

_LIVE_STEP = 16 * FRAME_SHIFT
_FILE_STEP = 256 * FRAME_SHIFT
# The final pass stays this far behind the partial one, so that it can be closed within the pause
# and not on the first sound of what follows.
_FINAL_LAG = 0.2


class Stream:
    """One speaker's audio, for one thread at a time. `Recognizer.stream` makes it."""

    def __init__(
        self,
        sample_rate: int,
        final_pass: Pass,
        partial_pass: Pass | None,
        postprocessor: PostProcessor,
    ) -> None:
        """With no partial pass there are no partial results. The two passes may be one."""
        self._resampler, self._sample_rate = Resampler(sample_rate), sample_rate
        self._postprocessor = postprocessor
        settings = {each.features for each in (final_pass, partial_pass) if each}
        self._front_ends = {s: FrontEnd(bands=s.bands, pitch=s.pitch) for s in settings}
        self._front_end = self._front_ends[final_pass.features]
        self._final_pass, self._partial_pass = final_pass, partial_pass
        self._step = _LIVE_STEP if partial_pass else _FILE_STEP
        # The first step also fills the window, so that steps end where the transform's chunks do.
        self._needed = self._step + FRAME_LENGTH
        self._waiting: list[np.ndarray] = []
        self._held = self._front_end.accept(np.zeros(0))  # frames awaiting the final pass
        self._cut_words: tuple[Word, ...] = ()  # partial words that their search has let go of
        self._shown: list[str] = []
        self._settled_until = 0.0
        self._worked = FRAME_LENGTH  # samples given to the front end, at the end of this step
        self._samples = 0
        self._is_finished = False

    @property
    def duration(self) -> float:
        """Seconds of audio accepted so far."""
        return self._samples / self._sample_rate

    @property
    def notices(self) -> tuple[str, ...]:
        """Remarks on the audio so far: that it is mostly not Mandarin."""
        return self._final_pass.language.notices

    def accept(self, samples: np.ndarray) -> list[Result]:
        """Take the next audio, and return the new results.

        Args:
            samples: Mono float32 or int16, of any length.
        """
        if self._is_finished:
            raise InputError("this stream has finished; start another")
        resampled = self._resampler.accept(samples)
        self._samples += len(samples)
        return self._take(resampled)

    def finish(self) -> list[Result]:
        """End the stream, and return the results for whatever audio is left."""
        if self._is_finished:
            return []
        self._is_finished = True
        results = self._take(self._resampler.finish())
        self._worked += self._step
        rest = self._front_end.accept(np.concatenate([np.zeros(0), *self._waiting]))
        frames = np.concatenate([self._held, rest, self._front_end.finish()])
        utterances = self._final_pass.accept(frames) + self._final_pass.finish()
        return results + self._finals(utterances, is_end=True) + self._partial(())

    def results(self, chunks: Iterable[np.ndarray]) -> Iterator[Result]:
        """Accept each of `chunks`, and then finish, yielding the results as they come."""
        for chunk in chunks:
            yield from self.accept(chunk)
        yield from self.finish()

    def whole(self, chunks: Iterable[np.ndarray]) -> Transcript:
        """Accept each of `chunks`, finish, and gather the final results."""
        finals = tuple(found for found in self.results(chunks) if found.is_final)
        return Transcript(finals, self.duration, notices=self.notices)

    def _take(self, samples: np.ndarray) -> list[Result]:
        results = []
        while len(samples) >= self._needed:
            step = np.concatenate([*self._waiting, samples[: self._needed]])
            samples, self._waiting, self._needed = samples[self._needed :], [], self._step
            self._worked += self._step
            results += self._work(step)
        if len(samples):
            self._waiting.append(samples)
            self._needed -= len(samples)
        return results

    def _work(self, samples: np.ndarray) -> list[Result]:
        final, partial = self._final_pass, self._partial_pass
        frames = {settings: each.accept(samples) for settings, each in self._front_ends.items()}
        if partial is None or partial is final:
            results = self._finals(final.accept(frames[final.features]))
            return results + self._partial(final.partial()) if partial else results

        self._held = np.concatenate([self._held, frames[final.features]])
        before, results = partial.time, []
        for utterance in partial.accept(frames[partial.features]):
            self._cut_words += utterance.result.words
            if utterance.is_pause:
                closed = self._release(utterance.closed_at) + final.finish()
                results += self._finals(closed)
                self._cut_words = ()
        if partial.time > before:
            results += self._finals(self._release(partial.time))
            self._cut_words = self._unsettled(self._cut_words)
            results += self._partial(self._cut_words + self._unsettled(partial.partial()))
        return results

    def _release(self, time: float) -> list[DecodedUtterance]:
        count = max(round((time - _FINAL_LAG) / FRAME_SECONDS) - self._final_pass.frames_taken, 0)
        frames, self._held = self._held[:count], self._held[count:]
        return self._final_pass.accept(frames)

    def _unsettled(self, words: tuple[Word, ...]) -> tuple[Word, ...]:
        return tuple(word for word in words if word.start + word.end > 2 * self._settled_until)

    def _finals(self, utterances: list[DecodedUtterance], *, is_end: bool = False) -> list[Result]:
        heard = [utterance for utterance in utterances if utterance.result.words]
        results = []
        for utterance in heard:
            words = self._within_audio(utterance.result.words)
            final = replace(utterance.result, words=words, start=words[0].start, end=words[-1].end)
            is_last = is_end and utterance is heard[-1]
            results.append(
                self._postprocessor.final(final, is_pause=utterance.is_pause, is_last=is_last)
            )
            self._settled_until, self._shown = final.end, []
        return results

    def _partial(self, words: tuple[Word, ...]) -> list[Result]:
        texts = [word.text for word in words]
        if texts == self._shown:
            return []
        self._shown = texts
        return [result(self._postprocessor.partial(self._within_audio(words)), is_final=False)]

    def _within_audio(self, words: tuple[Word, ...]) -> tuple[Word, ...]:
        return within(words, self._settled_until, min(self._worked / SAMPLE_RATE, self.duration))
