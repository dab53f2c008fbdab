"""Everything under `/` and `/app/`."""

from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from memex.auth import sign_in
from memex.errors import (
    MemexError,
    http_status,
)
from memex.vault import Vault
from memex.web import api, guard, importing
from memex.web.guard import API_PATH, Guard
from memex.web.replies import error_reply, notice

_STATIC = Path(__file__).with_name("static")
_TOKEN_SLOT = '<meta name="memex-token" content="">'


def _page(request: Request) -> Response:
    return FileResponse(_STATIC / "index.html")


def _sign_in(request: Request) -> Response:
    vault: Vault = request.app.state.vault
    if request.method == "HEAD":  # Something is checking the link, and must not spend it.
        return Response()
    secret = sign_in.redeem(vault, request.query_params.get("code", ""))
    if secret is None:
        if guard.of(vault, request):
            return RedirectResponse("/", 303)
        return notice(401, "This link is spent", "A sign-in link works once, within ten minutes.")
    # Not a redirect: if the link was followed from another site, the browser would withhold a
    # strict cookie from the next request. This page stores its token and moves on by itself.
    slot = _TOKEN_SLOT.replace('""', f'"{sign_in.page_token(vault, secret)}"')
    reply = HTMLResponse((_STATIC / "index.html").read_text("utf-8").replace(_TOKEN_SLOT, slot))
    guard.set_cookie(request, reply, secret)
    return reply


def _sign_out(request: Request) -> Response:
    vault: Vault = request.app.state.vault
    sign_in.sign_out(vault, guard.of(vault, request) or "")
    reply = Response(b'{"ok": true}', media_type="application/json")
    guard.set_cookie(request, reply, None)
    return reply


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return error_reply(error.status_code, error.detail)
    return error_reply(http_status(error), str(error))


def build(vault: Vault) -> ASGIApp:
    """The caller has already checked the request's Host, Origin and size."""
    app = Starlette(
        routes=[
            Route("/", _page),
            Route(sign_in.SIGN_IN_PATH, _sign_in),
            Route(f"{API_PATH}/sign-out", _sign_out, methods=["POST"]),
            Mount(API_PATH, routes=[*api.routes(vault), *importing.ROUTES]),
            Mount("/app/static", StaticFiles(directory=_STATIC)),
        ],
        middleware=[Middleware(Guard, vault)],
        exception_handlers={MemexError: _explain, HTTPException: _explain},
    )
    app.state.vault = vault
    return app
