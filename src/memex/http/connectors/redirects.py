"""Where a client may have the browser sent back to, with its authorization code."""

from pydantic import AnyUrl

from memex.http.connectors.addresses import LOOPBACK_NAMES

# The browser would run or open these itself. Any other scheme belongs to an installed app.
_NOT_AN_APP = ("about", "blob", "data", "file", "ftp", "javascript", "vbscript", "ws", "wss")


def _is_loopback(uri: AnyUrl) -> bool:
    return uri.scheme == "http" and uri.host in LOOPBACK_NAMES


def is_safe(uri: AnyUrl) -> bool:
    if uri.fragment is not None or uri.username or uri.password:
        return False
    return _is_loopback(uri) if uri.scheme == "http" else uri.scheme not in _NOT_AN_APP


def differs_only_in_port(uri: AnyUrl, registered: AnyUrl) -> bool:
    """A desktop client listens on whichever loopback port is free at the time (RFC 8252)."""
    same = (uri.host, uri.path, uri.query) == (registered.host, registered.path, registered.query)
    return same and is_safe(uri) and _is_loopback(uri) and _is_loopback(registered)
