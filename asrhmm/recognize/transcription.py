"""A whole recording on its way to a transcript: recognised, and at the same time diarised."""

from collections.abc import Iterable

import numpy as np

from asrhmm.recognize.attribution import with_speakers
from asrhmm.recognize.results import Result, Transcript
from asrhmm.recognize.stream import Stream
from asrhmm.speakers.options import SpeakerOptions


class Transcription:
    """`stream` takes 16 kHz and gives no partial results. With `speakers`, segments are labelled.

    The audio is read once and not kept, so it may come from a pipe and be of any length.
    """

    def __init__(self, stream: Stream, speakers: SpeakerOptions | None = None) -> None:
        self._stream, self._diarization = stream, None
        self._segments: list[Result] = []
        if speakers:
            from asrhmm.speakers.diarizer import bundled_diarizer  # slow to import

            self._diarization = bundled_diarizer().stream(speakers)

    @property
    def duration(self) -> float:
        """Seconds of audio accepted so far."""
        return self._stream.duration

    def accept(self, samples: np.ndarray) -> None:
        """Take mono float32 samples."""
        self._segments += self._stream.accept(samples)
        if self._diarization:
            self._diarization.accept(samples)

    def finish(self) -> Transcript:
        """The transcript of all that was accepted."""
        segments = (*self._segments, *self._stream.finish())
        if self._diarization:
            segments = with_speakers(segments, self._diarization.finish())
        return Transcript(segments, self.duration, notices=self._stream.notices)

    def whole(self, blocks: Iterable[np.ndarray]) -> Transcript:
        """Accept each block, and then finish."""
        for block in blocks:
            self.accept(block)
        return self.finish()
