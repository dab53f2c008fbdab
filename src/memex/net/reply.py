"""A server's answer, whose body can only be read up to a size."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from memex.errors import TryLater, Unreadable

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
