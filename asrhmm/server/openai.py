"""OpenAI's transcription API. `model`, `prompt` and `temperature` are accepted and ignored."""

import math
import re
import zlib

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from asrhmm.errors import InputError
from asrhmm.formats import json_line, render
from asrhmm.formats.records import Record, remarks_record, rounded
from asrhmm.recognize.results import Result, Transcript
from asrhmm.server.engine import Engine
from asrhmm.server.uploads import transcribe_upload, upload

_FORMATS = ("json", "text", "srt", "vtt", "verbose_json")
_CHINESE = re.compile(r"((zh|zho|cmn)([-_].*)?|chinese|mandarin|auto)?", re.IGNORECASE)


async def transcriptions(request: Request) -> Response:
    engine: Engine = request.app.state.engine
    async with upload(request) as form:
        format = str(form.get("response_format") or "json")
        language = str(form.get("language", ""))
        granularities = _listed(form, "timestamp_granularities")
        if format not in _FORMATS:
            raise InputError(f"response_format must be one of {', '.join(_FORMATS)}")
        if not _CHINESE.fullmatch(language):
            raise InputError("this server knows only Mandarin: leave language out, or give zh")
        if not set(granularities) <= {"word", "segment"}:
            raise InputError("timestamp_granularities may hold only word and segment")
        options = engine.hints(language, _listed(form, "keywords"))
        transcript = await transcribe_upload(request, form, **options)

    def respond() -> Response:
        if str(form.get("stream")).lower() == "true":
            return _events(transcript)
        if format == "json":
            return JSONResponse({"text": transcript.text} | remarks_record([transcript]))
        if format == "verbose_json":
            return JSONResponse(_verbose(transcript, "word" in granularities))
        return PlainTextResponse(render(transcript, format))

    response = await engine.chore(respond)
    if transcript.warning:  # for the formats that have no room for it
        response.headers["Asrhmm-Warning"] = transcript.warning.encode("ascii", "replace").decode()
    return response


async def models(request: Request) -> Response:
    model = {"id": "asrhmm", "object": "model", "created": 0, "owned_by": "asrhmm"}
    return JSONResponse({"object": "list", "data": [model]})


def _listed(form: FormData, name: str) -> list[str]:
    return [str(value) for key in (f"{name}[]", name) for value in form.getlist(key)]


def _events(transcript: Transcript) -> Response:
    events = [{"type": "transcript.text.delta", "delta": s.text} for s in transcript.segments]
    done = {"type": "transcript.text.done", "text": transcript.text}
    events.append(done | remarks_record([transcript]))
    body = "".join(f"data: {json_line(event)}\n" for event in events)
    return Response(body, media_type="text/event-stream")


def _verbose(transcript: Transcript, with_words: bool) -> Record:
    record = {
        "task": "transcribe",
        "language": "chinese",
        "duration": rounded(transcript.duration),
        "text": transcript.text,
        "segments": [_segment(*numbered) for numbered in enumerate(transcript.segments)],
        **remarks_record([transcript]),
    }
    if with_words:
        record["words"] = [
            {"word": word.text, "start": rounded(word.start), "end": rounded(word.end)}
            for word in transcript.words
        ]
    return record


def _segment(number: int, segment: Result) -> Record:
    """Clients require Whisper's fields, and some filter by them; each has its nearest meaning."""
    encoded = segment.text.encode()
    return {
        "id": number,
        "seek": 0,
        "start": rounded(segment.start),
        "end": rounded(segment.end),
        "text": segment.text,
        "tokens": [],
        "temperature": 0.0,
        "avg_logprob": rounded(math.log(max(segment.confidence, 1e-3))),
        "compression_ratio": rounded(len(encoded) / len(zlib.compress(encoded))),
        "no_speech_prob": 0.0,
    }
