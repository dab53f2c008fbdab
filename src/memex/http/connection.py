"""uvicorn's HTTP/1.1, with limits on clients that never finish a request, and errors in JSON."""

import asyncio
import resource
import socket
import time
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import quote_from_bytes

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from memex.http import exchange
from memex.http.replies import error_reply

MAX_HEAD_BYTES = 64 << 10
MAX_CONNECTIONS = 1000
_ASCII = bytes(range(128))


def _most_connections() -> int:
    """Capture needs files too, and macOS gives a process only 256."""
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return min(MAX_CONNECTIONS, files // 2) if files > 0 else MAX_CONNECTIONS


class Connection(H11Protocol):
    _head_timer: asyncio.TimerHandle | None = None
    _last_heard = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        # asyncio leaves this off for a listener made by `socket.create_server`, which costs 40 ms.
        with suppress(OSError):
            transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if len(self.connections) >= _most_connections():
            self._drop_the_quietest()
        super().connection_made(transport)
        self._last_heard = time.monotonic()
        self._time_the_head()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._head_timer:
            self._head_timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._last_heard = time.monotonic()
        if self.conn.their_state is h11.IDLE and not data.isascii():
            # curl sends `?q=東京` as it was typed, which h11 would refuse.
            line, end, rest = data.partition(b"\n")
            data = quote_from_bytes(line, _ASCII).encode() + end + rest
        super().data_received(data)
        self._time_the_head()

    def _time_the_head(self) -> None:
        if self.conn.their_state is h11.IDLE:
            self._head_timer = self._head_timer or self.loop.call_later(
                exchange.STALL_SECONDS, self._give_up
            )
        elif self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None

    def _give_up(self) -> None:
        if self.conn.trailing_data[0]:
            self._refuse(408, "The request's headers stopped arriving.")
        self.transport.close()

    def _drop_the_quietest(self) -> None:
        """So that idle connections can never lock a new one out."""
        others = [other for other in self.connections if isinstance(other, Connection)]
        quietest = min(others, key=lambda other: other._last_heard)
        self.connections.discard(quietest)
        quietest.transport.abort()

    def send_400_response(self, msg: str) -> None:
        limit = MAX_HEAD_BYTES >> 10
        self._refuse(400, f"The request is not valid HTTP/1.1, or its headers are over {limit} KB.")

    def _refuse(self, status: int, cause: str) -> None:
        if self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            reply = error_reply(status, cause, {"Connection": "close"})
            head = [f"HTTP/1.1 {status} {HTTPStatus(status).phrase}".encode()]
            head += map(b": ".join, reply.raw_headers)
            self.transport.write(b"\r\n".join([*head, b"", bytes(reply.body)]))
        self.transport.close()
