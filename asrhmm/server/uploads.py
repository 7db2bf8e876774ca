"""Uploaded recordings. A large one waits in a nameless temporary file, gone with the request."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from starlette.datastructures import FormData, UploadFile
from starlette.requests import ClientDisconnect, Request

from asrhmm.audio.files import AudioFile, AudioFileError
from asrhmm.errors import InputError
from asrhmm.recognize.results import Transcript
from asrhmm.server.engine import Engine

PATHS = ("/v1/audio/transcriptions", "/transcribe")


@asynccontextmanager
async def upload(request: Request) -> AsyncIterator[FormData]:
    """Take a place first, so that a refusal need not wait for the file."""
    with request.app.state.engine.uploads.take():
        if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise InputError("send the audio as multipart/form-data, in a field named file")
        async with request.form(max_files=1, max_part_size=1 << 16) as form:
            yield form


async def transcribe_upload(request: Request, form: FormData, **options: Any) -> Transcript:
    engine: Engine = request.app.state.engine
    file = form.get("file")
    if not isinstance(file, UploadFile):
        raise InputError("send the audio in a field named file")

    async def check_client() -> None:
        if await request.is_disconnected():
            raise ClientDisconnect

    try:
        return await engine.transcribe(AudioFile(file.file), check_client, **options)
    except AudioFileError as error:
        raise InputError(f"{file.filename or 'file'}: {error.cause}") from None
