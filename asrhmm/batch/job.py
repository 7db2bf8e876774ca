"""The work done for one recording, in whichever process it falls to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from asrhmm.audio.files import AudioFileError, RawFormat, Source, read_blocks, read_channels
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.recognize.results import Result, Transcript
from asrhmm.settings import Decoding

if TYPE_CHECKING:
    from asrhmm.recognize.stream import Stream


@dataclass(frozen=True)
class Outcome:
    """A transcript for each channel (one, when they are mixed), or why there is none."""

    channels: tuple[Transcript, ...] = ()
    error: str | None = None


@dataclass(frozen=True)
class Job:
    decoding: Decoding
    split_channels: bool = False
    raw: RawFormat | None = None

    def __call__(
        self, source: Source, progress: Callable[[float], object] = lambda seconds: None
    ) -> Outcome:
        """A bad recording is an outcome. A bad model or word list, which fails all, raises."""
        try:
            return Outcome(self._transcribe(source, progress))
        except AudioFileError as error:
            return Outcome(error=error.cause)

    def _transcribe(
        self, source: Source, progress: Callable[[float], object]
    ) -> tuple[Transcript, ...]:
        if self.split_channels:
            blocks = read_channels(source, raw=self.raw)
        else:
            blocks = (block[None] for block in read_blocks(source, raw=self.raw))
        streams: list[Stream] = []
        results: list[list[Result]] = []
        samples = 0
        for block in blocks:
            if not streams:  # only now, so that a bad file is refused without loading the model
                recognizer = self.decoding.recognizer()
                options = self.decoding.stream_options
                streams = [recognizer.stream(SAMPLE_RATE, partials=False, **options) for _ in block]
                results = [[] for _ in block]
            if len(block) != len(streams):
                raise AudioFileError(
                    str(source), "its number of channels changes: use --channels mix"
                )
            for stream, found, channel in zip(streams, results, block, strict=True):
                found += stream.accept(channel)
            samples += block.shape[1]
            progress(samples / SAMPLE_RATE)
        return tuple(
            Transcript((*found, *stream.finish()), samples / SAMPLE_RATE)
            for stream, found in zip(streams, results, strict=True)
        )
