"""The Wyoming protocol, by which Home Assistant asks for speech to text."""

import asyncio
import socket
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, async_read_event, async_write_event
from wyoming.info import AsrModel, AsrProgram, Attribution, Describe, Info
from wyoming.ping import Ping, Pong

from asrhmm.errors import AsrhmmError, InputError
from asrhmm.recognize.results import Result
from asrhmm.server.assist import command_text
from asrhmm.server.engine import Engine, LiveStream
from asrhmm.server.pcm import PcmFormat


async def listen(engine: Engine, bound: socket.socket) -> asyncio.Server:
    """Serve on a bound socket. The library's own server has no limit on a message's length."""
    info = _info()

    def connect() -> asyncio.Protocol:
        reader = _LimitedReader(engine.limits.message_bytes)
        return asyncio.StreamReaderProtocol(
            reader, lambda reader, writer: _Client(engine, info, reader, writer).run()
        )

    return await asyncio.get_running_loop().create_server(connect, sock=bound)


class _LimitedReader(asyncio.StreamReader):
    def __init__(self, message_bytes: int) -> None:
        super().__init__()
        self._message_bytes = message_bytes

    async def readexactly(self, n: int) -> bytes:
        if n > self._message_bytes:
            raise AsrhmmError(f"a message may hold at most {self._message_bytes} bytes")
        return await super().readexactly(n)


class _Client:
    def __init__(
        self, engine: Engine, info: Info, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._engine, self._info, self._reader, self._writer = engine, info, reader, writer
        self._options: dict[str, Any] = {}
        self._names: list[str] = []
        self._stream: LiveStream | None = None
        self._finals: list[Result] = []

    async def run(self) -> None:
        # Cancellation is how the server stops; asyncio would log it as this client's fault.
        with suppress(OSError, EOFError, asyncio.CancelledError):
            try:
                with self._engine.streams.take():
                    while event := await self._receive():
                        await self._handle(event)
            except AsrhmmError as error:
                await self._send(Error(str(error), type(error).__name__).event())
        self._writer.close()

    async def _receive(self) -> Event | None:
        idle = self._engine.limits.idle_seconds
        try:
            async with asyncio.timeout(idle):
                event = await async_read_event(self._reader)
        except TimeoutError:
            raise InputError(f"idle for {idle:g} s") from None
        except (AttributeError, KeyError, TypeError, RecursionError):  # JSON, but not an event
            raise InputError("not a Wyoming event") from None
        if event and not isinstance(event.data, dict):
            raise InputError("an event's data must be a JSON object")
        return event

    async def _send(self, event: Event) -> None:
        async with asyncio.timeout(self._engine.limits.idle_seconds):
            await async_write_event(event, self._writer)

    async def _handle(self, event: Event) -> None:
        data = event.data
        if AudioChunk.is_type(event.type):
            await self._hear(event)
        elif AudioStart.is_type(event.type):
            self._stream, self._finals = None, []
        elif AudioStop.is_type(event.type):
            results = self._finals + (await self._stream.finish() if self._stream else [])
            text = await self._engine.chore(self._command, results)
            self._options, self._names, self._stream, self._finals = {}, [], None, []
            await self._send(Transcript(text).event())
        elif Transcribe.is_type(event.type):
            lists = (data.get(key) or [] for key in ("transcript_names", "transcript_terms"))
            self._names = [name for names in lists for name in self._engine.checked(names)]
            self._options = self._engine.hints(str(data.get("language")), self._names)
        elif Describe.is_type(event.type):
            await self._send(self._info.event())
        elif Ping.is_type(event.type):
            await self._send(Pong(Ping.from_event(event).text).event())

    def _command(self, results: list[Result]) -> str:
        words = [word for result in results for word in result.words]
        if self._options.get("traditional", self._engine.decoding.traditional):
            return command_text(words, self._names, self._engine.analyzer.traditional)
        return command_text(words, self._names)

    async def _hear(self, event: Event) -> None:
        try:
            chunk = AudioChunk.from_event(event)
        except KeyError as missing:
            raise InputError(f"audio-chunk lacks {missing}") from None
        format = PcmFormat(chunk.rate, chunk.width, chunk.channels)
        if self._stream is None:
            options = self._options | {"traditional": False}  # names are matched first
            self._stream = LiveStream(self._engine, format, partials=False, **options)
        elif format != self._stream.format:
            raise InputError("the audio's format changed before audio-stop")
        self._finals += await self._stream.accept(chunk.audio)
        if self._stream.duration > self._engine.limits.upload_seconds:
            raise InputError(f"the audio is longer than {self._engine.limits.upload_seconds:g} s")


def _info() -> Info:
    about: dict[str, Any] = {
        "name": "asrhmm",
        "attribution": Attribution(name="asrhmm", url=""),
        "installed": True,
        "description": "Offline Mandarin speech recognition",
        "version": version("asrhmm"),
    }
    model = AsrModel(**about, languages=["zh", "zh-CN", "zh-TW"])
    return Info(asr=[AsrProgram(**about, models=[model])])
