"""Uploaded recordings. A large one waits in a nameless temporary file, gone with the request."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from asrhmm.audio.files import AudioFile, AudioFileError
from asrhmm.errors import InputError
from asrhmm.recognize.results import Transcript
from asrhmm.server.engine import Engine
from asrhmm.speakers.options import SpeakerOptions

PATHS = ("/v1/audio/transcriptions", "/transcribe")


class _FormParser(MultiPartParser):
    """Fields share one allowance, since a sample of a voice is large and keywords are many."""

    def on_part_end(self) -> None:
        super().on_part_end()
        if isinstance(value := self.items[-1][1], str):
            self.max_part_size -= len(value)


@asynccontextmanager
async def upload(request: Request) -> AsyncIterator[FormData]:
    """Take a place first, so that a refusal need not wait for the file."""
    engine: Engine = request.app.state.engine
    with engine.uploads.take():
        if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise InputError("send the audio as multipart/form-data, in a field named file")
        most = engine.limits.field_bytes
        parser = _FormParser(request.headers, request.stream(), max_files=1, max_part_size=most)
        try:
            form = await parser.parse()
        except MultiPartException as error:
            raise InputError(error.message) from None
        try:
            yield form
        finally:
            await form.close()


def listed(form: FormData, name: str) -> list[str]:
    """A field that may be repeated, with or without brackets after its name."""
    return [str(value) for key in (f"{name}[]", name) for value in form.getlist(key)]


async def transcribe_upload(
    request: Request, form: FormData, speakers: SpeakerOptions | None, **options: Any
) -> Transcript:
    engine: Engine = request.app.state.engine
    file = form.get("file")
    if not isinstance(file, UploadFile):
        raise InputError("send the audio in a field named file")

    async def check_client() -> None:
        if await request.is_disconnected():
            raise ClientDisconnect

    try:
        return await engine.transcribe(AudioFile(file.file), check_client, speakers, **options)
    except AudioFileError as error:
        raise InputError(f"{file.filename or 'file'}: {error.cause}") from None
