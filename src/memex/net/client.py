"""Requests with limits: on where they go, how long they take and how much they bring back."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from typing import TYPE_CHECKING

from memex import __version__
from memex.errors import TryLater, Unreadable
from memex.net.guard import Guard, Resolver, system_resolver

if TYPE_CHECKING:
    import httpx2

_LOGIN = "The page needs a login"
_GONE = "The link is dead"
_REFUSALS = {
    401: _LOGIN,
    402: "The page needs a subscription",
    403: "The site refused access; it may need a login or block programs",
    404: _GONE,
    407: _LOGIN,
    410: _GONE,
    451: "The page is blocked for legal reasons",
}
_PASSING = (408, 425, 429)


class Reply:
    def __init__(self, url: str, response: "httpx2.Response") -> None:
        self.url = url  # after redirects
        self.status = response.status_code
        self.headers: Mapping[str, str] = response.headers
        self.charset = response.charset_encoding
        self.media_type = self.headers.get("content-type", "").partition(";")[0].strip().lower()
        self._response = response

    def raise_for_status(self) -> None:
        if self.status in _PASSING or 500 <= self.status < 600:
            raise TryLater(f"The site is busy or failing (HTTP {self.status}).")
        if not 200 <= self.status < 300:
            cause = _REFUSALS.get(self.status, "The site did not give the page")
            raise Unreadable(f"{cause} (HTTP {self.status}).")

    def chunks(self, max_bytes: int) -> Iterator[bytes]:
        """The body, decompressed, in pieces of at most 1 MiB. It can be read once."""
        too_large = Unreadable(f"The download is over the limit of {max_bytes / 1e6:g} MB.")
        if int(self.headers.get("content-length", 0)) > max_bytes:
            raise too_large
        size = 0
        for chunk in self._response.iter_bytes():
            size += len(chunk)
            if size > max_bytes:
                raise too_large
            yield chunk

    def read(self, max_bytes: int) -> bytes:
        return b"".join(self.chunks(max_bytes))


if TYPE_CHECKING:
    import ssl

SECONDS = 30.0
MAX_BYTES = 10_000_000
MAX_REDIRECTS = 10

_REDIRECTS = (301, 302, 303, 307, 308)
_HEADERS = {
    "user-agent": f"Mozilla/5.0 (compatible; Memex/{__version__})",
    "accept": "text/html,application/xhtml+xml,*/*;q=0.8",
    "accept-encoding": "gzip, deflate",
}
# A caller, which may be a library, can set no others: so no cookie or credential gets out.
_CALLER_HEADERS = ("accept", "accept-language", "content-type")


class Net:
    """Failures are `TryLater` or `Unreadable`, and their messages hold no address.

    `allow_hosts` are the private names, addresses and ranges that may be fetched all the same.
    `tls` replaces the system's trusted certificates.
    """

    def __init__(
        self,
        allow_hosts: Iterable[str] = (),
        resolver: Resolver = system_resolver,
        tls: "ssl.SSLContext | None" = None,
    ) -> None:
        self._guard = Guard(allow_hosts, resolver)
        self._tls = tls
        self._redirect_checks: tuple[Callable[[str], None], ...] = ()

    def checking_redirects(self, check: Callable[[str], None]) -> "Net":
        """A copy that shows each redirect's target to `check`, which refuses it by raising."""
        stricter = copy(self)
        stricter._redirect_checks += (check,)
        return stricter

    def fetch(self, url: str, *, max_bytes: int = MAX_BYTES, seconds: float = SECONDS) -> bytes:
        """The body of a successful GET."""
        with self.open(url, seconds=seconds) as reply:
            reply.raise_for_status()
            return reply.read(max_bytes)

    @contextmanager
    def open(
        self,
        url: str,
        *,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        seconds: float = SECONDS,
    ) -> Iterator[Reply]:
        """GET, or POST `body`, and yield the last reply whatever its status.

        `seconds` covers everything, redirects and reading included.
        """
        from memex.net import wire

        given = {name.lower(): value for name, value in (headers or {}).items()}
        sent = _HEADERS | {name: given[name] for name in _CALLER_HEADERS if name in given}
        with wire.connections(self._guard, self._tls, seconds) as pool:
            target = wire.parse(url)
            for _ in range(MAX_REDIRECTS + 1):
                with wire.exchange(pool, target, sent, body) as response:
                    location = response.headers.get("location")
                    if response.status_code not in _REDIRECTS or not location:
                        yield Reply(str(target), response)
                        return
                target = wire.parse(location, base=target)
                for check in self._redirect_checks:
                    check(str(target))
                if response.status_code not in (307, 308):
                    body = None
        raise Unreadable(f"The link redirects more than {MAX_REDIRECTS} times.")
