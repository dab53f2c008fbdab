"""Memex's own address, as OAuth names it, and the caller's."""

from ipaddress import ip_network

from pydantic import AnyHttpUrl, AnyUrl, ValidationError
from starlette.datastructures import Headers

from memex.errors import InvalidInput
from memex.http.guards import LOOPBACK_NAMES
from memex.http.mounts import MCP_PATHS
from memex.settings import Settings

CONSENT_PATH = "/oauth/consent"
RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource"
# One subscriber can hold this whole IPv6 network.
_IPV6_PREFIX = 48


def _canonical(address: str) -> str:
    return str(AnyHttpUrl(address)).rstrip("/")


def issuer_of(settings: Settings, headers: Headers) -> str:
    """The public address, else the Host, which the server has checked.

    Nothing is cached by it, and whatever is issued under one issuer is good under no other, so a
    caller gains nothing by its choice.
    """
    try:
        if settings.public_url:
            return _canonical(settings.public_url)
        host = headers["host"]
        is_local = AnyHttpUrl(f"http://{host}").host in LOOPBACK_NAMES
        is_plain = is_local and headers.get("x-forwarded-proto") != "https"
        return _canonical(f"{'http' if is_plain else 'https'}://{host}")
    except ValidationError:
        raise InvalidInput("The Host, or OMNICONTEXT_PUBLIC_URL, is not a valid address.") from None


def is_our_resource(issuer: str, resource: str) -> bool:
    try:
        return _canonical(resource) in (issuer + path for path in ("", *MCP_PATHS))
    except ValidationError:
        return False


def source_of(headers: Headers) -> str:
    """Who is calling, as the proxy tells it. It shares out limits, and never grants anything."""
    # Only the last entry is the proxy's own; the caller may have sent the others.
    forwarded = ",".join(headers.getlist("x-forwarded-for")).rpartition(",")[2].strip()
    try:
        network = ip_network(forwarded or headers.get("cf-connecting-ip", ""))
        return str(network.supernet(new_prefix=_IPV6_PREFIX) if network.version == 6 else network)
    except ValueError:
        return "direct"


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
