"""asrhmm's own endpoints, which the web page uses. Results have the form of `--format jsonl`."""

from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from asrhmm.errors import InputError
from asrhmm.formats import records, subtitles
from asrhmm.server.engine import Engine, LiveStream
from asrhmm.server.pcm import PcmFormat
from asrhmm.server.sockets import Conversation, json_object
from asrhmm.server.speakers import requested_speakers
from asrhmm.server.uploads import transcribe_upload, upload
from asrhmm.text.analyzer import TextAnalyzer


async def health(request: Request) -> Response:
    engine: Engine = request.app.state.engine
    busy = {"streams": engine.streams.taken, "uploads": engine.uploads.taken}
    return JSONResponse({"status": "ok", **busy})


async def converse(talk: Conversation) -> None:
    """16-bit PCM in, a message for each result out, until {"eof": 1}."""
    try:
        format = PcmFormat(int(talk.query.get("sample_rate", 16000)))
    except ValueError:
        raise InputError("sample_rate must be a sample rate in Hz") from None
    stream = LiveStream(talk.engine, format)
    while True:
        message = await talk.receive()
        if isinstance(message, bytes):
            results = await stream.accept(message)
        elif "eof" in message:
            results = await stream.finish()
        else:
            raise InputError("the only text message is eof")
        for result in results:
            await talk.send(records.live_record(result))
        if not isinstance(message, bytes):
            return


async def transcribe(request: Request) -> Response:
    async with upload(request) as form:
        speakers = await requested_speakers(request.app.state.engine, form)
        channels = [await transcribe_upload(request, form, speakers)]
        name = getattr(form["file"], "filename", "")

    def respond() -> Response:
        files = {"srt": subtitles.srt(channels), "vtt": subtitles.vtt(channels)}
        return JSONResponse(records.recording_record(name, channels, {}) | files)

    return await request.app.state.engine.chore(respond)


async def segment(request: Request) -> Response:
    return await _analyse(request, "words", TextAnalyzer.segment)


async def tag(request: Request) -> Response:
    return await _analyse(request, "words", TextAnalyzer.tag)


async def entities(request: Request) -> Response:
    def find(analyzer: TextAnalyzer, text: str) -> object:
        return [entity._asdict() for entity in analyzer.entities(text)]

    return await _analyse(request, "entities", find)


async def _analyse(
    request: Request, key: str, analysis: Callable[[TextAnalyzer, str], object]
) -> Response:
    engine: Engine = request.app.state.engine
    text = json_object(await request.body()).get("text")
    if not isinstance(text, str):
        raise InputError('send {"text": "..."}')
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError("the text holds half of a surrogate pair") from None
    return await engine.chore(lambda: JSONResponse({key: analysis(engine.analyzer, text)}))
