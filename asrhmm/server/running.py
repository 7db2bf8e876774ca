"""Binding the ports, and running until told to stop."""

import asyncio
import ipaddress
import os
import socket
from contextlib import ExitStack
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from asrhmm.errors import SetupError
from asrhmm.server import wyoming
from asrhmm.server.app import create_app
from asrhmm.server.config import Config
from asrhmm.server.engine import Engine
from asrhmm.settings import Decoding

_SHUTDOWN_SECONDS = 5


class Server:
    """Binds its ports and loads the model at once, so that any refusal comes before `run`."""

    def __init__(self, config: Config, decoding: Decoding) -> None:
        family, address = _resolve(config.host)
        loopback = ipaddress.ip_address(address).is_loopback
        if not loopback and not config.allow_unauthenticated:
            _require_token(config)
        with ExitStack() as stack:
            idle = config.limits.idle_seconds
            self._http = stack.enter_context(_bind(family, address, config.port, idle))
            self._wyoming = None
            if config.wyoming_port is not None:
                self._wyoming = stack.enter_context(
                    _bind(family, address, config.wyoming_port, idle)
                )
            self._engine = Engine(decoding, config.limits, config.jobs)
            stack.callback(self._engine.close)
            self._resources = stack.pop_all()
        self.port: int = self._http.getsockname()[1]
        self.wyoming_port: int | None = self._wyoming.getsockname()[1] if self._wyoming else None
        self._uvicorn = uvicorn.Server(
            uvicorn.Config(
                create_app(self._engine, config, loopback=loopback),
                http=_impatient_http(idle),
                ws_max_size=config.limits.message_bytes,
                ws_ping_interval=None,  # the idle limit finds dead clients, and some never pong
                ws_per_message_deflate=False,
                timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
                lifespan="off",
                proxy_headers=False,
                server_header=False,
                access_log=False,  # a URL may hold the token
                log_level="error",
            )
        )

    def run(self) -> None:
        """Serve until Ctrl-C, SIGTERM or `stop`."""
        with self._resources:
            asyncio.run(self._serve())

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    async def _serve(self) -> None:
        with ExitStack() as stack:
            if self._wyoming:
                stack.callback((await wyoming.listen(self._engine, self._wyoming)).close)
            await self._uvicorn.serve([self._http])


def _require_token(config: Config) -> None:
    if not config.token:
        raise SetupError(
            f"other machines can reach {config.host}: set a token (--token or ASRHMM_TOKEN), "
            "or give --allow-unauthenticated"
        )
    if config.wyoming_port is not None:
        raise SetupError(
            f"Wyoming has no token: give --allow-unauthenticated to offer it on {config.host}"
        )


def _resolve(host: str) -> tuple[socket.AddressFamily, str]:
    try:
        found = socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise SetupError(f"{host}: not an address, nor a name that resolves to one") from None
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, str(address[0])


def _bind(family: socket.AddressFamily, address: str, port: int, idle: float) -> socket.socket:
    try:
        bound = socket.create_server((address, port), family=family)
    except OSError as error:
        raise SetupError(f"{address}, port {port}: {os.strerror(error.errno or 0)}") from None
    # Connections inherit these. The second lets go of a client that never reads its replies.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, round(1000 * idle))
    return bound


def _impatient_http(idle_seconds: float) -> type[H11Protocol]:
    class ImpatientHttp(H11Protocol):
        """Closes a connection that never finishes a request's headers; uvicorn would wait."""

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._allow_time()

        def on_response_complete(self) -> None:
            self._deadline.cancel()
            self._allow_time()
            super().on_response_complete()

        def connection_lost(self, exc: Exception | None) -> None:
            self._deadline.cancel()
            super().connection_lost(exc)

        def _allow_time(self) -> None:
            self._deadline = self.loop.call_later(idle_seconds, self._close_if_waiting)

        def _close_if_waiting(self) -> None:
            upgraded = self.transport.get_protocol() is not self
            if not upgraded and (self.cycle is None or self.cycle.response_complete):
                self.transport.close()

    return ImpatientHttp
