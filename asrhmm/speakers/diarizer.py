"""From samples to turns: the speaker model, and the names of voices."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import linear_sum_assignment

from asrhmm import storage
from asrhmm.audio.files import Audio, AudioFileError, blocks
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.errors import InputError
from asrhmm.speakers.clustering import Clustering, Observations
from asrhmm.speakers.networks import SpeechDetector, VoiceEncoder
from asrhmm.speakers.options import MAX_SPEAKERS, SpeakerOptions, Voice, checked_name, speaker_count
from asrhmm.speakers.plda import Plda
from asrhmm.speakers.turns import Turn, join_turns
from asrhmm.speakers.windows import Windows, WindowStream

KIND = "speakers"
_SAME_PERSON = 0.0  # the log odds above which a speaker may take a voice's name
_LONGEST_SAMPLE = 60  # seconds read
_SHORTEST_SAMPLE = 1.0  # seconds of speech


def diarize(
    audio: Audio,
    sample_rate: int | None = None,
    *,
    count: int | None = None,
    voices: Mapping[str, Audio] | None = None,
) -> list[Turn]:
    """Who speaks when, in any language. Turns are in order and do not overlap.

    Args:
        audio: A path, an open binary file, or an array of mono samples.
        sample_rate: Of any arrays, in Hz.
        count: How many speakers there are, if that is known.
        voices: For each name, a recording of that person alone.

    >>> voices = {"王芳": "audio_samples/weather.wav", "李明": "audio_samples/date.wav"}
    >>> [turn.speaker for turn in asrhmm.diarize("audio_samples/digits.wav", voices=voices)]
    ['李明']
    """
    diarizer = bundled_diarizer()
    diarization = diarizer.stream(diarizer.options(count, (voices or {}).items(), sample_rate))
    for block in blocks(audio, sample_rate):
        diarization.accept(block)
    return diarization.finish()


@cache
def bundled_diarizer() -> "Diarizer":
    """The one that every recognition model uses, loaded once."""
    arrays = storage.load(storage.BUNDLED / KIND, KIND).arrays
    plda = Plda(arrays["mean"], arrays["projection"], arrays["between"])
    networks = SpeechDetector(arrays["detector"]), VoiceEncoder(arrays["encoder"])
    return Diarizer(*networks, Clustering(plda))


@dataclass(frozen=True)
class Diarizer:
    """A loaded speaker model. Read-only, so threads may share it."""

    detector: SpeechDetector
    encoder: VoiceEncoder
    clustering: Clustering

    def stream(self, options: SpeakerOptions) -> "Diarization":
        """Start on a recording."""
        return Diarization(self, options)

    def options(
        self,
        speakers: int | str | None,
        samples: Iterable[tuple[str, Audio]] = (),
        sample_rate: int | None = None,
    ) -> SpeakerOptions:
        """Check "auto" or a count, and enrol each name's sample. A name may have several."""
        count, by_name = speaker_count(speakers), defaultdict(list)
        for name, audio in samples:
            by_name[checked_name(name)].append(audio)
        if len(by_name) > MAX_SPEAKERS:
            raise InputError(f"at most {MAX_SPEAKERS} voices can be named, not {len(by_name)}")
        voices = (self._enrol(name, audio, sample_rate) for name, audio in by_name.items())
        return SpeakerOptions(count, tuple(voices))

    def turns(self, windows: Windows, options: SpeakerOptions) -> list[Turn]:
        """Cluster a recording's windows, and name the speakers."""
        if not len(windows.spans):
            return []
        heard = self._observed(windows)
        labels = self.clustering(heard, options.count)
        names = self._names(*heard.totals(labels), options.voices)
        return join_turns(windows.spans, [names[label] for label in labels], windows.duration)

    def _enrol(self, name: str, samples: Sequence[Audio], sample_rate: int | None) -> Voice:
        stream = WindowStream(self.detector, self.encoder)
        try:
            for sample in samples:
                left = _LONGEST_SAMPLE * SAMPLE_RATE
                for block in blocks(sample, sample_rate):
                    stream.accept(block[:left])
                    if (left := left - len(block)) <= 0:
                        break
        except AudioFileError as error:
            raise InputError(f"the sample of {name}: {error}") from None
        windows = stream.finish()
        if windows.seconds.sum() < _SHORTEST_SAMPLE:
            raise InputError(f"the sample of {name} has under {_SHORTEST_SAMPLE:g} s of speech")
        (seconds,), (total,) = self._observed(windows).totals(np.zeros(len(windows.spans), int))
        return Voice(name, float(seconds), tuple(total.tolist()))

    def _observed(self, windows: Windows) -> Observations:
        vectors = self.clustering.plda.project(windows.embeddings)
        return Observations(vectors, windows.seconds, windows.follows_pause)

    def _names(self, seconds: np.ndarray, sums: np.ndarray, voices: Sequence[Voice]) -> list[str]:
        """A name goes to one speaker at most, and the others are numbered."""
        odds = np.zeros((len(voices), len(seconds)))
        for row, voice in zip(odds, voices, strict=True):
            row[:] = self.clustering.log_odds(seconds, sums, voice.seconds, np.array(voice.total))
        pairs = zip(*linear_sum_assignment(odds.clip(_SAME_PERSON), maximize=True), strict=True)
        names = {who: voices[row].name for row, who in pairs if odds[row, who] > _SAME_PERSON}
        taken = {voice.name for voice in voices}
        numbers = (number for number in map(str, itertools.count(1)) if number not in taken)
        return [names.get(who) or next(numbers) for who in range(len(seconds))]


class Diarization:
    """One recording, whose 16 kHz samples arrive a block at a time."""

    def __init__(self, diarizer: Diarizer, options: SpeakerOptions) -> None:
        self._diarizer, self._options = diarizer, options
        self._windows = WindowStream(diarizer.detector, diarizer.encoder)

    @property
    def duration(self) -> float:
        """Seconds of audio accepted so far."""
        return self._windows.duration

    def accept(self, samples: np.ndarray) -> None:
        """Take mono float32 samples."""
        self._windows.accept(samples)

    def finish(self) -> list[Turn]:
        """Only now can the speakers be told apart."""
        return self._diarizer.turns(self._windows.finish(), self._options)
