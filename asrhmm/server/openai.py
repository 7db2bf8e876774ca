"""OpenAI's transcription API. `model`, `prompt` and `temperature` are accepted and ignored."""

import math
import re
import zlib
from itertools import product
from string import ascii_uppercase

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from asrhmm.errors import InputError
from asrhmm.formats import json_line, render
from asrhmm.formats.records import Record, remarks_record, rounded
from asrhmm.recognize.results import Result, Transcript
from asrhmm.server.engine import Engine
from asrhmm.server.speakers import requested_speakers
from asrhmm.server.uploads import listed, transcribe_upload, upload
from asrhmm.speakers.options import AUTO

_FORMATS = ("json", "text", "srt", "vtt", "verbose_json", "diarized_json")
_LETTERS = [*ascii_uppercase, *map("".join, product(ascii_uppercase, repeat=2))]
_CHINESE = re.compile(r"((zh|zho|cmn)([-_].*)?|chinese|mandarin|auto)?", re.IGNORECASE)


async def transcriptions(request: Request) -> Response:
    engine: Engine = request.app.state.engine
    async with upload(request) as form:
        format = str(form.get("response_format") or "json")
        language = str(form.get("language", ""))
        granularities = listed(form, "timestamp_granularities")
        if format not in _FORMATS:
            raise InputError(f"response_format must be one of {', '.join(_FORMATS)}")
        if not _CHINESE.fullmatch(language):
            raise InputError("this server knows only Mandarin: leave language out, or give zh")
        if not set(granularities) <= {"word", "segment"}:
            raise InputError("timestamp_granularities may hold only word and segment")
        options = engine.hints(language, listed(form, "keywords"))
        is_diarized = format == "diarized_json"
        speakers = await requested_speakers(engine, form, AUTO if is_diarized else None)
        transcript = await transcribe_upload(request, form, speakers, **options)

    def respond() -> Response:
        is_streamed = str(form.get("stream")).lower() == "true"
        if is_diarized:
            record = _diarized(transcript, listed(form, "known_speaker_names"))
            return _events(transcript, record["segments"]) if is_streamed else JSONResponse(record)
        if is_streamed:
            deltas = [
                {"type": "transcript.text.delta", "delta": s.text} for s in transcript.segments
            ]
            return _events(transcript, deltas)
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


def _events(transcript: Transcript, parts: list[Record]) -> Response:
    done = {"type": "transcript.text.done", "text": transcript.text} | remarks_record([transcript])
    body = "".join(f"data: {json_line(event)}\n" for event in (*parts, done))
    return Response(body, media_type="text/event-stream")


def _diarized(transcript: Transcript, names: list[str]) -> Record:
    """Speakers without a name are lettered, in order of appearance."""
    unnamed = dict.fromkeys(s.speaker for s in transcript.segments if s.speaker not in names)
    letters = dict(zip(unnamed, (each for each in _LETTERS if each not in names), strict=False))
    segments = [
        {
            "type": "transcript.text.segment",
            "id": f"seg_{number}",
            "start": rounded(segment.start),
            "end": rounded(segment.end),
            "text": segment.text,
            "speaker": letters.get(segment.speaker, segment.speaker),
        }
        for number, segment in enumerate(transcript.segments)
    ]
    return {
        "task": "transcribe",
        "duration": rounded(transcript.duration),
        "text": transcript.text,
        "segments": segments,
        **remarks_record([transcript]),
    }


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
        **({"speaker": segment.speaker} if segment.speaker else {}),
    }
