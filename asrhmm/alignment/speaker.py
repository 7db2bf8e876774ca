"""A profile of one speaker, from a few minutes of their speech."""

import os
from collections.abc import Iterable, Iterator

import numpy as np

from asrhmm.acoustic.adaptation import AdaptationExample, fit_profile
from asrhmm.alignment.aligner import align_script
from asrhmm.alignment.recording import record
from asrhmm.alignment.script import read_aloud
from asrhmm.errors import InputError
from asrhmm.phonetics.phones import syllable_phones
from asrhmm.recognize.recognizer import Audio, Recognizer

MOST_SECONDS = 600  # a profile this small gains nothing from more
FEWEST_SECONDS = 5
_LONGEST_EXAMPLE = 40  # seconds; the cost of aligning one grows with its square
_PADDING = 0.15


class Adaptation:
    """One speaker's examples, gathered clip by clip."""

    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer, self._model = recognizer, recognizer.model
        self._examples: list[AdaptationExample] = []
        self.seconds = 0.0  # of speech gathered

    @property
    def has_enough(self) -> bool:
        """Whether more speech would be ignored."""
        return self.seconds >= MOST_SECONDS

    def add(self, audio: Audio, text: str | None, sample_rate: int | None = None) -> None:
        """Gather a clip's sentences. If `text` is None or blank, what is heard is taken for it."""
        for example in _examples(self._recognizer, audio, text and text.strip(), sample_rate):
            self._examples.append(example)
            self.seconds += len(example.features) * self._model.tuning.transform.frame_seconds
            if self.has_enough:
                break

    def save(self, profile: str | os.PathLike[str]) -> None:
        """Fit a profile to the examples, and write it."""
        if self.seconds < FEWEST_SECONDS:
            raise InputError(
                f"only {self.seconds:.1f} s of usable speech; adapting needs {FEWEST_SECONDS} s"
            )
        acoustic = self._model.acoustic
        fitted = fit_profile(acoustic.gaussians, acoustic.topology, self._examples)
        fitted.save(profile, self._model.acoustic_sources)


def adapt(
    recognizer: Recognizer,
    clips: Iterable[tuple[Audio, str | None]],
    profile: str | os.PathLike[str],
    sample_rate: int | None = None,
) -> float:
    """Write `profile` from pairs of audio and transcript, and return the seconds of speech used.

    Args:
        recognizer: The profile serves its model alone.
        clips: Files, or mono samples at `sample_rate`, each with its text. Where that is None,
            what the recogniser hears is taken for it. An InputError names a clip that is unusable.
        profile: The folder to write, which `transcribe` then takes as `profile`.
        sample_rate: In Hz, for samples.

    >>> clips = [("audio_samples/weather.wav", None), ("audio_samples/date.wav", None)]
    >>> asrhmm.adapt(asrhmm.Recognizer(), clips, "my-voice") > 5
    True
    """
    adaptation = Adaptation(recognizer)
    for number, (audio, text) in enumerate(clips, 1):
        try:
            adaptation.add(audio, text, sample_rate)
        except InputError as error:
            name = audio if isinstance(audio, str | os.PathLike) else f"clip {number}"
            raise InputError(blame(name, error)) from None
        if adaptation.has_enough:
            break
    adaptation.save(profile)
    return adaptation.seconds


def blame(clip: object, error: InputError) -> str:
    """The message of `error`, which begins with the clip's name just once."""
    return f"{clip}: {str(error).removeprefix(f'{clip}: ')}"


def _examples(
    recognizer: Recognizer, audio: Audio, text: str | None, sample_rate: int | None
) -> Iterator[AdaptationExample]:
    """Sentences in Chinese alone that the audio bears out."""
    model, recording = recognizer.model, record(recognizer, audio, sample_rate)
    text = text or "\n".join(segment.text for segment in recording.heard.segments)
    if not text:
        return
    alignment = align_script(model, recording, read_aloud(model, text))
    starts = [character.start for character in alignment.characters]
    doubts = [(place.start + place.end) / 2 for place in alignment.disagreements]
    for sentence in alignment.transcript.segments:
        span = [sentence.start, sentence.end]
        characters = alignment.characters[slice(*np.searchsorted(starts, span))]
        is_usable = all(c.pinyin for c in characters) and not np.ptp(np.searchsorted(doubts, span))
        if characters and is_usable and sentence.end - sentence.start <= _LONGEST_EXAMPLE:
            seconds = np.array([max(sentence.start - _PADDING, 0), sentence.end + _PADDING])
            start, end = (seconds / model.tuning.transform.frame_seconds).astype(int)
            said = (c.pinyin if c.flagged else c.heard for c in characters)
            syllables = np.array([*map(syllable_phones, said)])
            yield AdaptationExample(recording.features[start:end].astype(np.float32), syllables)
