"""The work done for one recording, in whichever process it falls to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from asrhmm.audio.files import AudioFile, AudioFileError, RawFormat, read_blocks, read_channels
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.batch.inputs import Input
from asrhmm.formats.records import remarks_record
from asrhmm.recognize.results import Transcript
from asrhmm.settings import Decoding
from asrhmm.speakers.options import SpeakerOptions
from asrhmm.speakers.turns import Turn

if TYPE_CHECKING:
    from asrhmm.alignment.results import Alignment
    from asrhmm.recognize.transcription import Transcription


@dataclass(frozen=True)
class Outcome:
    """A transcript for each channel (one, when they are mixed), or why there is none."""

    channels: tuple[Transcript, ...] = ()
    error: str | None = None
    alignment: "Alignment | None" = None  # from a job that aligns
    turns: tuple[Turn, ...] = ()  # from one that only finds the speakers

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
    speakers: SpeakerOptions | None = None

    def __call__(
        self, item: Input, progress: Callable[[float], object] = lambda seconds: None
    ) -> Outcome:
        """A bad recording is an outcome. A bad model or word list, which fails all, raises."""
        try:
            return self._work(AudioFile(item.path, track=self.track, raw=self.raw), progress)
        except AudioFileError as error:
            return Outcome(error=error.cause)

    def _work(self, file: AudioFile, progress: Callable[[float], object]) -> Outcome:
        blocks = (
            read_channels(file) if self.split_channels else (b[None] for b in read_blocks(file))
        )
        channels: list[Transcription] = []
        samples = 0
        for block in blocks:
            # Only now, so that a bad file is refused without loading the model. Joined files may
            # differ in their number of channels: one that is absent is silent.
            while len(channels) < len(block):
                channels.append(self._channel(silent_samples=samples))
            silence = np.zeros_like(block[0])
            for number, channel in enumerate(channels):
                channel.accept(block[number] if number < len(block) else silence)
            samples += block.shape[1]
            progress(samples / SAMPLE_RATE)
        return Outcome(tuple(c.finish().with_remarks(file.warning, file.notices) for c in channels))

    def _channel(self, silent_samples: int) -> "Transcription":
        options = self.decoding.stream_options
        stream = self.decoding.recognizer().stream(SAMPLE_RATE, partials=False, **options)
        from asrhmm.recognize.transcription import Transcription

        channel = Transcription(stream, self.speakers)
        for missing in range(silent_samples, 0, -SAMPLE_RATE):
            channel.accept(np.zeros(min(missing, SAMPLE_RATE), np.float32))
        return channel
