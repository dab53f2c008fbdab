"""Who may reach the page, and the headers on everything that it answers."""

import re

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memex.errors import VaultError
from memex.vault import Vault, sign_in
from memex.web import session
from memex.web.replies import error_reply, notice

API_PATH = "/app/api"

_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_ADDED_BY_PROXIES = re.compile(
    r"forwarded|via|x-forwarded-.*|x-real-ip|true-client-ip|cdn-loop|cf-.*|tailscale-.*"
)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    # What is forgotten must not live on in the browser's cache.
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "X-Frame-Options": "DENY",
}


def _is_direct(request: Request) -> bool:
    """A tunnel connects from this machine too, so the peer's address would prove nothing."""
    return bool(_LOOPBACK_HOST.fullmatch(request.headers.get("host", ""))) and not any(
        map(_ADDED_BY_PROXIES.fullmatch, request.headers)
    )


def _is_from_the_page(request: Request) -> bool:
    own = f"http://{request.headers['host']}"
    return (
        request.headers.get("origin", own) == own
        and request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    )


def _refuse(request: Request, status: int, title: str, cause: str) -> Response:
    if request.scope["path"].startswith(API_PATH):
        return error_reply(status, cause)
    return notice(status, title, cause)


class Guard:
    def __init__(self, app: ASGIApp, vault: Vault) -> None:
        self._app = app
        self._vault = vault

    def _refusal(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if not _is_direct(request):
            cause = "The page only opens on the computer that runs Memex, with no proxy or tunnel."
            return _refuse(request, 403, "Not from here", cause)
        if path == sign_in.SIGN_IN_PATH:
            return None
        try:
            secret = session.of(self._vault, request)
        except VaultError:
            return _refuse(request, 503, "The vault cannot be read", "`memex doctor` says why.")
        if secret is None:
            return _refuse(request, 401, "Sign in to Memex", "This browser is not signed in.")
        if path.startswith(API_PATH):
            if not _is_from_the_page(request):
                return error_reply(403, "Only the Memex page itself may make this request.")
            if not session.has_token(self._vault, request, secret):
                return error_reply(401, "The page's token is missing or wrong. Run `memex open`.")
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = None
        if scope["type"] == "http":
            refusal = await run_in_threadpool(self._refusal, Request(scope))
        await (refusal or self._app)(scope, receive, send_with_headers)
