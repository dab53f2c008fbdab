"""The browser's side of a session: a cookie, and a token that the page sends as a header.

A browser sends a cookie to every port of a host, so any other local server could read it, and any
other local page counts as the same site. The token lives in storage that only this port's pages
can read. Data needs both, which also rules out forged requests.
"""

from hmac import compare_digest

from starlette.requests import Request
from starlette.responses import Response

from memex import clock
from memex.vault import Vault, sign_in


def _cookie_name(request: Request) -> str:
    """Named after the port, so that signing in to the demo does not sign out of the vault."""
    return f"memex_session_{request.url.port or 80}"


def of(vault: Vault, request: Request) -> str | None:
    secret = request.cookies.get(_cookie_name(request))
    return secret if secret and sign_in.is_session(vault, secret) else None


def has_token(vault: Vault, request: Request, secret: str) -> bool:
    given = request.headers.get("x-memex-token", "")
    return compare_digest(given.encode(), sign_in.page_token(vault, secret).encode())


def set_cookie(request: Request, reply: Response, secret: str | None) -> None:
    seconds = sign_in.SESSION_LIFETIME // clock.SECOND if secret else 0
    reply.set_cookie(_cookie_name(request), secret or "", seconds, httponly=True, samesite="strict")
