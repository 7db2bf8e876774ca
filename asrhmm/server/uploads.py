"""Uploaded recordings. A large one waits in a nameless temporary file, gone with the request."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from starlette.datastructures import FormData, UploadFile
from starlette.requests import ClientDisconnect, Request

from asrhmm.audio.files import AudioFileError
from asrhmm.errors import InputError
from asrhmm.recognize.results import Result, Transcript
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
    segments: list[Result] = []
    duration = 0.0
    try:
        async for results, duration in engine.transcribe(file.file, **options):  # noqa: B007
            segments += results
            if await request.is_disconnected():
                raise ClientDisconnect
    except AudioFileError as error:
        raise InputError(f"{file.filename or 'file'}: {error.cause}") from None
    return Transcript(tuple(segments), duration)
