"""The one recogniser, shared fairly among clients and kept off the event loop.

All decoding is done in steps of about a second of audio, which wait in one queue for a few
threads. So a long file or a fast sender delays a live stream by a step, not by its length.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from asrhmm.audio.files import AudioFile, read_blocks
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.errors import AsrhmmError, InputError
from asrhmm.recognize.results import Result, Transcript
from asrhmm.recognize.stream import Stream
from asrhmm.recognize.transcription import Transcription
from asrhmm.server.config import Limits
from asrhmm.server.pcm import PcmFormat, PcmReader
from asrhmm.settings import Decoding
from asrhmm.speakers.options import SpeakerOptions
from asrhmm.text.analyzer import TextAnalyzer
from asrhmm.textfiles import read_lines

T = TypeVar("T")
_SAYABLE = re.compile(r"[\u4e00-\u9fff]{2,16}|[A-Za-z][A-Za-z0-9]{1,15}")
_TRADITIONAL = re.compile(r"zh[-_](tw|hk|mo|hant)", re.IGNORECASE)


class Busy(AsrhmmError):
    """No room for another client just now."""


class Capacity:
    """A count of clients that refuses, rather than queues, the one too many."""

    def __init__(self, limit: int, kind: str) -> None:
        self.taken = 0
        self._limit, self._kind = limit, kind

    @contextmanager
    def take(self) -> Iterator[None]:
        if self.taken >= self._limit:
            raise Busy(f"the server is at its limit of {self._limit} {self._kind}: try again later")
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1


class Engine:
    def __init__(self, decoding: Decoding, limits: Limits, jobs: int) -> None:
        self.decoding, self.limits = decoding, limits
        self.streams = Capacity(limits.streams, "streams")
        self.uploads = Capacity(limits.uploads, "uploads")
        self._recognizer = decoding.recognizer()
        self._hotwords = read_lines(words) if isinstance(words := decoding.words, Path) else []
        self._decoders = ThreadPoolExecutor(jobs, "decoder")
        self._chores = ThreadPoolExecutor(2, "chores")
        self._upload_steps = asyncio.Semaphore(jobs)  # the most that can be ahead of a live step
        decoding.rehearse(partials=True)

    @cached_property
    def analyzer(self) -> TextAnalyzer:
        return TextAnalyzer(self.decoding.model, self._hotwords)

    def close(self) -> None:
        self._decoders.shutdown(cancel_futures=True)
        self._chores.shutdown(cancel_futures=True)

    async def decode(self, step: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._decoders, step, *arguments)

    async def chore(self, work: Callable[..., T], *arguments: object) -> T:
        """Work that cannot be cut into steps, and so must not occupy a decoder."""
        return await asyncio.get_running_loop().run_in_executor(self._chores, work, *arguments)

    async def open(self, sample_rate: int, **options: Any) -> Stream:
        """A stream with the server's options, less those given here."""
        start = partial(
            self._recognizer.stream, sample_rate, **self.decoding.stream_options | options
        )
        compiles = "grammar" in options or "words" in options
        return await (self.chore(start) if compiles else self.decode(start))

    def hints(self, language: str | None, keywords: Sequence[str]) -> dict[str, Any]:
        """Options for a request's language and the names that it expects."""
        options: dict[str, Any] = {}
        if _TRADITIONAL.match(language or ""):
            options["traditional"] = True
        # Clients send every name they know, and one that has no reading must not fail the rest.
        words = [word for word in self.checked(keywords) if _SAYABLE.fullmatch(word)]
        if words and not self.decoding.grammar:
            options["words"] = [*self._hotwords, *words]
        return options

    def checked(self, phrases: object) -> list[str]:
        """A client's phrases as a list, which the recogniser never takes for a path."""
        if not isinstance(phrases, list) or not all(isinstance(p, str) for p in phrases):
            raise InputError("phrases and keywords must be a list of strings")
        if sum(map(len, phrases)) > self.limits.phrase_characters:
            raise InputError(f"more than {self.limits.phrase_characters} characters of phrases")
        return phrases

    async def transcribe(
        self,
        file: AudioFile,
        after_step: Callable[[], Awaitable[None]],
        speakers: SpeakerOptions | None,
        **options: Any,
    ) -> Transcript:
        """`after_step` may raise, to abandon the work."""
        stream = await self.open(SAMPLE_RATE, partials=False, **options)
        work, blocks = Transcription(stream, speakers), read_blocks(file)

        def step() -> bool:
            if (block := next(blocks, None)) is not None:
                work.accept(block)
            return block is not None

        while True:
            async with self._upload_steps:
                if not await self.decode(step):
                    break
            if work.duration > self.limits.upload_seconds:
                raise InputError(f"the audio is longer than {self.limits.upload_seconds:g} s")
            await after_step()
        transcript = await (self.chore if speakers else self.decode)(work.finish)
        return transcript.with_remarks(file.warning, file.notices)


class LiveStream:
    """Bytes of PCM in, results out. The stream opens once the audio's format is certain."""

    def __init__(self, engine: Engine, format: PcmFormat, **options: Any) -> None:
        self._engine, self._options = engine, options
        self._reader = PcmReader(format)
        self._stream: Stream | None = None

    @property
    def format(self) -> PcmFormat:
        return self._reader.format

    @property
    def duration(self) -> float:
        return self._stream.duration if self._stream else 0.0

    async def accept(self, data: bytes) -> list[Result]:
        results = []
        for samples in self._reader.seconds(data):
            if self._stream is None:
                self._stream = await self._engine.open(self.format.rate, **self._options)
            results += await self._engine.decode(self._stream.accept, samples)
        return results

    async def finish(self) -> list[Result]:
        return await self._engine.decode(self._stream.finish) if self._stream else []
