"""The work done for one recording, in whichever process it falls to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from asrhmm.audio.files import AudioFile, AudioFileError, RawFormat, read_blocks, read_channels
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.batch.inputs import Input
from asrhmm.formats.records import remarks_record
from asrhmm.recognize.results import Result, Transcript
from asrhmm.settings import Decoding

if TYPE_CHECKING:
    from asrhmm.alignment.results import Alignment
    from asrhmm.recognize.stream import Stream


@dataclass(frozen=True)
class Outcome:
    """A transcript for each channel (one, when they are mixed), or why there is none."""

    channels: tuple[Transcript, ...] = ()
    error: str | None = None
    alignment: "Alignment | None" = None  # from a job that aligns

    @property
    def warning(self) -> str | None:
        """How the recording is damaged, if its transcript may be incomplete."""
        return remarks_record(self.channels).get("warning")

    @property
    def notices(self) -> list[str]:
        """Remarks that are no fault."""
        return remarks_record(self.channels).get("notices", [])


@dataclass(frozen=True)
class Job:
    """Transcribes an input. `progress` hears the seconds done."""

    decoding: Decoding
    split_channels: bool = False
    raw: RawFormat | None = None
    track: int | None = None

    def __call__(
        self, item: Input, progress: Callable[[float], object] = lambda seconds: None
    ) -> Outcome:
        """A bad recording is an outcome. A bad model or word list, which fails all, raises."""
        try:
            return Outcome(
                self._transcribe(AudioFile(item.path, track=self.track, raw=self.raw), progress)
            )
        except AudioFileError as error:
            return Outcome(error=error.cause)

    def _transcribe(
        self, file: AudioFile, progress: Callable[[float], object]
    ) -> tuple[Transcript, ...]:
        blocks = (
            read_channels(file) if self.split_channels else (b[None] for b in read_blocks(file))
        )
        streams: list[Stream] = []
        results: list[list[Result]] = []
        samples = 0
        for block in blocks:
            # Only now, so that a bad file is refused without loading the model. Joined files may
            # differ in their number of channels: one that is absent is silent.
            while len(streams) < len(block):
                streams.append(self._stream(silent_samples=samples))
                results.append([])
            silence = np.zeros_like(block[0])
            for number, stream in enumerate(streams):
                results[number] += stream.accept(block[number] if number < len(block) else silence)
            samples += block.shape[1]
            progress(samples / SAMPLE_RATE)
        transcripts = []
        for stream, found in zip(streams, results, strict=True):
            transcript = Transcript(
                (*found, *stream.finish()), stream.duration, notices=stream.notices
            )
            transcripts.append(transcript.with_remarks(file.warning, file.notices))
        return tuple(transcripts)

    def _stream(self, silent_samples: int) -> "Stream":
        options = self.decoding.stream_options
        stream = self.decoding.recognizer().stream(SAMPLE_RATE, partials=False, **options)
        for missing in range(silent_samples, 0, -SAMPLE_RATE):
            stream.accept(np.zeros(min(missing, SAMPLE_RATE), np.float32))
        return stream
