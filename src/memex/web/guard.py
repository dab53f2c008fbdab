"""Who may reach the page, and the headers on everything that it answers.

A session is a cookie, and a token that the page sends as a header. A browser sends a cookie to
every port of a host, so any other local server could read it, and any other local page counts as
the same site. The token lives in storage that only this port's pages can read. Data needs both,
which also rules out forged requests.
"""

from hmac import compare_digest

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memex import clock
from memex.auth import sign_in
from memex.auth.local import is_direct
from memex.errors import VaultError
from memex.vault import Vault
from memex.web.replies import error_reply, notice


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


API_PATH = "/app/api"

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
        if not is_direct(request.headers):
            cause = "The page only opens on the computer that runs Memex, with no proxy or tunnel."
            return _refuse(request, 403, "Not from here", cause)
        if path == sign_in.SIGN_IN_PATH:
            return None
        try:
            secret = of(self._vault, request)
        except VaultError:
            return _refuse(request, 503, "The vault cannot be read", "`memex doctor` says why.")
        if secret is None:
            return _refuse(request, 401, "Sign in to Memex", "This browser is not signed in.")
        if path.startswith(API_PATH):
            if not _is_from_the_page(request):
                return error_reply(403, "Only the Memex page itself may make this request.")
            if not has_token(self._vault, request, secret):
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
