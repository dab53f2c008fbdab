"""One request and its reply on the wire: reading a body within limits, and what all replies say."""

import asyncio
import io
import time
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from memex.errors import TooLarge
from memex.http.replies import Refusal

MB = 1 << 20
STALL_SECONDS = 10
# A body that trickles in is given this long for each byte, on top of STALL_SECONDS.
_SECONDS_A_BYTE = 1 / 1000
_LINGER_SECONDS, _LINGER_PAUSE_SECONDS = 10, 1
_USUAL_HEADERS = ((b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff"))


def too_large(limit: int) -> TooLarge:
    return TooLarge(f"The request's body is over the limit of {limit // MB} MB.")


class Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.scope = scope
        self.headers = Headers(scope=scope)
        self.is_answered = False
        self._receive, self._send = receive, send
        self._declared_bytes = int(self.headers.get("content-length", 0))
        self._has_unread_body = self._declared_bytes > 0 or "transfer-encoding" in self.headers

    async def body(self, limit: int) -> bytes:
        if self._declared_bytes > limit:
            raise too_large(limit)
        body, began = io.BytesIO(), time.monotonic()
        while self._has_unread_body:
            lateness = max(0, time.monotonic() - began - body.tell() * _SECONDS_A_BYTE)
            try:
                body.write(await self._next_chunk(STALL_SECONDS - lateness))
            except TimeoutError:
                raise Refusal(408, "The request's body stopped arriving.") from None
            if body.tell() > limit:
                raise too_large(limit)
        return body.getvalue()

    async def _next_chunk(self, seconds: float) -> bytes:
        async with asyncio.timeout(seconds):
            message = await self._receive()
        self._has_unread_body = message.get("more_body", False)
        if message["type"] == "http.disconnect":
            raise Refusal(400, "The connection closed before the request's body was complete.")
        return bytes(message.get("body", b""))

    def replay(self, body: bytes) -> Receive:
        """For handing a request whose body has been read to another application."""
        waiting = [{"type": "http.request", "body": body}]

        async def receive() -> Message:
            return waiting.pop() if waiting else await self._receive()

        return receive

    def on_demand(self, limit: int) -> Receive:
        """Like `replay`, but nothing is read until the application asks for it."""
        is_read = False

        async def receive() -> Message:
            nonlocal is_read
            if is_read:
                return await self._receive()
            is_read = True
            return {"type": "http.request", "body": await self.body(limit)}

        return receive

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.is_answered = True
            given = list(message.get("headers", ()))
            names = {name.lower() for name, _ in given}
            given += [header for header in _USUAL_HEADERS if header[0] not in names]
            if self._has_unread_body:
                given.append((b"connection", b"close"))
            # Mounted applications may bring CORS headers of their own, and none is wanted.
            message["headers"] = [h for h in given if not h[0].startswith(b"access-control-")]
        elif self._has_unread_body and not message.get("more_body"):
            await self._send({**message, "more_body": True})
            await self._linger()
            message = {"type": "http.response.body"}
        await self._send(message)

    async def _linger(self) -> None:
        """Closing on a client that is still sending would show it a reset instead of the reply."""
        with suppress(TimeoutError, Refusal):
            async with asyncio.timeout(_LINGER_SECONDS):
                while self._has_unread_body:
                    await self._next_chunk(_LINGER_PAUSE_SECONDS)
