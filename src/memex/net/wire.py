"""HTTP on sockets that the guard has approved and that share one deadline.

This stays below httpx2's client, which keeps cookies, sends an address's password, follows the
environment's proxies and logs every address.
"""

import logging
import os
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpcore2
import httpx2

from memex.errors import MemexError, TryLater, Unreadable
from memex.net.guard import Guard

_CONNECT_SECONDS = 8.0
_SILENCE_SECONDS = 30.0
_ENCODINGS = {"", "identity", "none", "gzip", "deflate"}
_PROXY_VARIABLES = {"http_proxy", "https_proxy", "all_proxy"}

# Its debug lines name hosts and quote headers.
logging.getLogger("httpcore2").setLevel(logging.WARNING)


def parse(url: str, base: httpx2.URL | None = None) -> httpx2.URL:
    """An http(s) address, without any user name or password."""
    try:
        target = base.join(url) if base else httpx2.URL(url)
        if target.scheme not in ("http", "https"):
            raise Unreadable("Only http and https links are fetched.")
        if target.raw_host and (target.port is None or 0 < target.port < 65536):
            return target.copy_with(userinfo=b"")
    except (httpx2.InvalidURL, ValueError):
        pass
    raise Unreadable("The link is not a valid address.")


@contextmanager
def connections(
    guard: Guard, tls: ssl.SSLContext | None, seconds: float
) -> Iterator[httpcore2.ConnectionPool]:
    backend = _GuardedBackend(guard, _Deadline(seconds))
    try:
        with httpcore2.ConnectionPool(ssl_context=tls, network_backend=backend) as pool:
            yield pool
    except (
        httpcore2.TimeoutException,
        httpcore2.NetworkError,
        httpcore2.ProtocolError,
        httpx2.DecodingError,
    ) as error:
        # The libraries' own messages can hold the host.
        raise _explain(error) from None


@contextmanager
def exchange(
    pool: httpcore2.ConnectionPool, url: httpx2.URL, headers: dict[str, str], body: bytes | None
) -> Iterator[httpx2.Response]:
    with pool.stream(
        "GET" if body is None else "POST",
        httpcore2.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path),
        headers=[("host", url.netloc.decode()), *headers.items()],
        content=body,
    ) as raw:
        response = httpx2.Response(raw.status, headers=raw.headers, content=raw.iter_stream())
        encodings = response.headers.get_list("content-encoding", split_commas=True)
        if not {name.lower() for name in encodings} <= _ENCODINGS:
            raise Unreadable("The site compressed its answer in a way that was not asked for.")
        yield response


def _explain(error: Exception) -> MemexError:
    if isinstance(error, httpx2.DecodingError):
        return Unreadable("The site's compressed answer is damaged.")
    if not isinstance(error, httpcore2.ConnectError | httpcore2.ConnectTimeout):
        timed_out = isinstance(error, httpcore2.TimeoutException)
        return TryLater("The site timed out." if timed_out else "The site's answer broke off.")
    if error.args and isinstance(error.args[0], ssl.SSLError):
        # A hotel's sign-in page causes this too, so it may pass.
        return TryLater("No secure connection was made: the site's certificate may not be valid.")
    reason = "The site cannot be reached: this computer is offline or the site is down."
    if any(name.lower() in _PROXY_VARIABLES for name in os.environ):
        reason += " Memex does not use the proxy that the environment names."
    return TryLater(reason)


class _Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def remaining(self, at_most: float = _SILENCE_SECONDS) -> float:
        left = self._end - time.monotonic()
        if left <= 0:
            raise httpcore2.ReadTimeout
        return min(left, at_most)


class _GuardedBackend(httpcore2.NetworkBackend):
    def __init__(self, guard: Guard, deadline: _Deadline) -> None:
        self._guard = guard
        self._deadline = deadline

    def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore2.NetworkStream:
        *first, last = self._guard.endpoints(host, port, self._deadline.remaining())
        for endpoint in first:
            try:
                return self._connect(*endpoint)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                continue
        return self._connect(*last)

    def _connect(self, address: str, port: int) -> httpcore2.NetworkStream:
        seconds = self._deadline.remaining(_CONNECT_SECONDS)
        stream = httpcore2.SyncBackend().connect_tcp(address, port, seconds)
        return _TimedStream(stream, self._deadline)


class _TimedStream(httpcore2.NetworkStream):
    """A limit on each read alone would let a server drip bytes for ever."""

    def __init__(self, stream: httpcore2.NetworkStream, deadline: _Deadline) -> None:
        self._stream = stream
        self._deadline = deadline

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, self._deadline.remaining())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, self._deadline.remaining())

    def close(self) -> None:
        self._stream.close()

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore2.NetworkStream:
        secure = self._stream.start_tls(ssl_context, server_hostname, self._deadline.remaining())
        return _TimedStream(secure, self._deadline)

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)
