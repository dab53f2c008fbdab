"""Telling a request made on this machine from one that came through a tunnel or a proxy."""

import re
from collections.abc import Mapping

_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_ADDED_BY_PROXIES = re.compile(
    r"forwarded|via|x-forwarded-.*|x-real-ip|true-client-ip|cdn-loop|cf-.*|tailscale-.*"
)


def is_direct(headers: Mapping[str, str]) -> bool:
    """A tunnel connects from this machine too, so the peer's address would prove nothing."""
    return bool(_LOOPBACK_HOST.fullmatch(headers.get("host", ""))) and not any(
        map(_ADDED_BY_PROXIES.fullmatch, headers)
    )
