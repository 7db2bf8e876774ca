"""What the WebSocket protocols share: a place, the idle limit, and closing with a reason."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from starlette import status
from starlette.websockets import WebSocket, WebSocketDisconnect

from asrhmm.errors import AsrhmmError, InputError
from asrhmm.server.engine import Busy, Engine

_REASON_BYTES = 123  # all that a close frame holds


class Conversation:
    def __init__(self, socket: WebSocket) -> None:
        self.engine: Engine = socket.app.state.engine
        self.query = socket.query_params
        self._socket = socket

    async def receive(self) -> bytes | dict[str, Any]:
        """Audio, or a JSON object."""
        async with asyncio.timeout(self.engine.limits.idle_seconds):
            message = await self._socket.receive()
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        if message.get("text") is None:
            return message["bytes"]
        return json_object(message["text"])

    async def send(self, reply: object) -> None:
        async with asyncio.timeout(self.engine.limits.idle_seconds):
            await self._socket.send_text(json.dumps(reply, ensure_ascii=False))


def endpoint(
    protocol: Callable[[Conversation], Awaitable[None]],
) -> Callable[[WebSocket], Awaitable[None]]:
    """Accept each socket, hold a conversation on it, and close it however that ends."""

    async def serve(socket: WebSocket) -> None:
        talk = Conversation(socket)
        code, reason = status.WS_1000_NORMAL_CLOSURE, ""
        with suppress(WebSocketDisconnect, OSError):
            await socket.accept()
            try:
                with talk.engine.streams.take():
                    await protocol(talk)
            except TimeoutError:
                code = status.WS_1008_POLICY_VIOLATION
                reason = f"idle for {talk.engine.limits.idle_seconds:g} s"
            except Busy as error:
                code, reason = status.WS_1013_TRY_AGAIN_LATER, str(error)
            except AsrhmmError as error:
                code, reason = status.WS_1008_POLICY_VIOLATION, str(error)
            reason = reason.encode(errors="replace")[:_REASON_BYTES].decode(errors="ignore")
            await asyncio.wait_for(socket.close(code, reason), talk.engine.limits.idle_seconds)

    return serve


def json_object(text: str | bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            return value
    raise InputError("expected a JSON object, in UTF-8")
