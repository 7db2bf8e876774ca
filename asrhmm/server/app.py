"""The routes on the HTTP port."""

from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp

from asrhmm.errors import AsrhmmError
from asrhmm.server import native, openai, vosk
from asrhmm.server.config import Config
from asrhmm.server.engine import Busy, Engine
from asrhmm.server.guard import Guard, refusal
from asrhmm.server.sockets import endpoint

_PAGE = Path(__file__).parent / "page"
# Stated here, because Windows takes media types from a registry that often has .js wrong.
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src blob:; img-src data:; "
    "frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def create_app(engine: Engine, config: Config, *, loopback: bool) -> ASGIApp:
    speak_vosk = partial(vosk.converse, sample_rate=config.vosk_sample_rate)
    routes = [
        WebSocketRoute("/stream", endpoint(native.converse)),
        WebSocketRoute("/{anywhere:path}", endpoint(speak_vosk)),  # vosk-server ignores the path
        Route("/v1/audio/transcriptions", openai.transcriptions, methods=["POST"]),
        Route("/v1/models", openai.models),
        Route("/transcribe", native.transcribe, methods=["POST"]),
        Route("/segment", native.segment, methods=["POST"]),
        Route("/tag", native.tag, methods=["POST"]),
        Route("/entities", native.entities, methods=["POST"]),
        Route("/health", native.health),
        _file_route("/", _PAGE / "index.html"),
        *(_file_route(f"/{f.name}", f) for f in _PAGE.iterdir() if f.suffix in _MEDIA_TYPES),
    ]
    refused = (HTTPException, AsrhmmError, ClientDisconnect)
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(refused, _refuse))
    app.state.engine = engine
    shared = CORSMiddleware(app, config.allowed_origins, allow_methods=["*"], allow_headers=["*"])
    return Guard(shared, config, loopback)


def _file_route(path: str, file: Path) -> Route:
    async def send(request: Request) -> Response:
        return FileResponse(file, headers=_PAGE_HEADERS, media_type=_MEDIA_TYPES[file.suffix])

    return Route(path, send)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail)
    return refusal(429 if isinstance(error, Busy) else 400, str(error))
