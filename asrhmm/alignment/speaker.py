"""A profile of one speaker, from a few minutes of their speech."""

import os
from collections.abc import Iterable, Iterator

import numpy as np

from asrhmm.acoustic.adaptation import Example, fit_profile
from asrhmm.alignment.aligner import align_script
from asrhmm.alignment.recording import record
from asrhmm.alignment.script import read_aloud
from asrhmm.decoder.model import Model
from asrhmm.errors import InputError
from asrhmm.recognize.recognizer import Audio, Recognizer

MOST_SECONDS = 600  # a profile this small gains nothing from more
FEWEST_SECONDS = 5
_LONGEST_EXAMPLE = 40  # seconds; the cost of aligning one grows with its square
_PADDING = 0.15


def adapt(
    recognizer: Recognizer,
    clips: Iterable[tuple[Audio, str | None]],
    profile: str | os.PathLike[str],
    sample_rate: int | None = None,
) -> float:
    """Write `profile` from pairs of audio and transcript, and return the seconds of speech used.

    Without a transcript, what the recogniser hears is taken for one.
    """
    model, seconds = recognizer.model, 0.0
    examples = []
    for example in (e for audio, text in clips for e in _examples(model, audio, text, sample_rate)):
        examples.append(example)
        seconds += len(example.features) * model.tuning.frame_seconds
        if seconds >= MOST_SECONDS:
            break
    if seconds < FEWEST_SECONDS:
        raise InputError(
            f"only {seconds:.1f} s of usable speech; adapting needs {FEWEST_SECONDS} s"
        )
    fitted = fit_profile(model.acoustic.gaussians, model.acoustic.topology, examples)
    fitted.save(profile, model.acoustic_sources)
    return seconds


def _examples(
    model: Model, audio: Audio, text: str | None, sample_rate: int | None
) -> Iterator[Example]:
    """Sentences that the audio bears out."""
    recording = record(model, audio, sample_rate)
    transcript = recording.heard
    if text:
        transcript = align_script(model, recording, read_aloud(model, text)).transcript
    for sentence in transcript.segments:
        is_found = sentence.confidence > (0.5 if text else 0)
        if is_found and 0 < sentence.end - sentence.start <= _LONGEST_EXAMPLE:
            seconds = np.array([max(sentence.start - _PADDING, 0), sentence.end + _PADDING])
            start, end = (seconds / model.tuning.frame_seconds).astype(int)
            syllables = np.concatenate(read_aloud(model, sentence.text).syllables)
            yield Example(recording.features[start:end].astype(np.float32), syllables)
