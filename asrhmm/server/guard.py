"""What every request must pass before an endpoint sees it: who asks, and how much they send.

Any web page that the user visits can send requests to loopback. The Origin check stops those, and
the Host check stops a page that has pointed its own name at this machine.
"""

import asyncio
import ipaddress
import secrets
import socket
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from asrhmm.server import uploads
from asrhmm.server.config import MEGABYTE, Config


def refusal(status: int, message: str) -> Response:
    """An error in OpenAI's form, which its clients show to their users."""
    kind = "invalid_request_error" if status < 500 else "server_error"
    error = {"message": message, "type": kind, "param": None, "code": None}
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}.get(status)
    return JSONResponse({"error": error}, status, headers)


class Guard:
    def __init__(self, app: ASGIApp, config: Config, loopback: bool) -> None:
        self._app, self._config, self._loopback = app, config, loopback
        own = [] if loopback else [socket.gethostname(), f"{socket.gethostname()}.local"]
        self._names = {n.lower() for n in ("localhost", config.host, *own, *config.allowed_hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = HTTPConnection(scope)
        try:
            self._admit(connection)
            if scope["type"] == "http":
                receive = self._limited(connection, receive)
        except HTTPException as error:
            await refusal(error.status_code, error.detail)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _admit(self, connection: HTTPConnection) -> None:
        host = connection.headers.get("host", "").lower()
        origin = connection.headers.get("origin")
        if not self._is_ours(host):
            raise HTTPException(403, "foreign Host header: start the server with --allow-host")
        if origin not in (None, f"http://{host}", f"https://{host}", *self._config.allowed_origins):
            raise HTTPException(403, "cross-origin request: start the server with --allow-origin")
        if self._config.token and not _is_public(connection.scope):
            scheme, _, bearer = connection.headers.get("authorization", "").partition(" ")
            # Neither browsers nor Vosk's clients can add a header to a WebSocket.
            token = bearer if scheme.lower() == "bearer" else connection.query_params.get("token")
            if not secrets.compare_digest((token or "").encode(), self._config.token.encode()):
                raise HTTPException(401, "this server needs its token")

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            # No page can rebind an address, and behind NAT we cannot know which ones are ours.
            return (
                name in self._names or ipaddress.ip_address(name).is_loopback or not self._loopback
            )
        except ValueError:
            return False

    def _limited(self, connection: HTTPConnection, receive: Receive) -> Receive:
        limits = self._config.limits
        is_upload = connection.scope["path"] in uploads.PATHS
        limit = limits.upload_bytes if is_upload else limits.message_bytes
        too_large = HTTPException(413, f"the request is larger than {limit / MEGABYTE:g} MB")
        if int(connection.headers.get("content-length", 0)) > limit:
            raise too_large
        clock = asyncio.get_running_loop().time
        started, received, complete = clock(), 0, False

        async def limited() -> Message:
            nonlocal received, complete
            if complete:
                return await receive()
            paid_until = started + received / limits.upload_bytes_per_second
            try:
                async with asyncio.timeout_at(min(clock(), paid_until) + limits.idle_seconds):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "the request arrived too slowly") from None
            received += len(message.get("body", b""))
            complete = not message.get("more_body")
            if received > limit:
                raise too_large
            return message

        return limited


def _is_public(scope: Scope) -> bool:
    """The page, the health check and preflights hold nothing private and do no work."""
    if scope["path"].startswith("/v1/") and scope.get("method") == "GET":
        return False  # apps list the models to test a key
    return scope["type"] == "http" and scope["method"] in ("GET", "HEAD", "OPTIONS")
