"""The pages that need no key. None of them says anything about what the vault holds."""

from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response

from memex.auth import keys
from memex.auth.phone import PICKUP_PATH
from memex.errors import NotFound
from memex.http import guards, openapi
from memex.http.phone import shortcuts_file
from memex.presence import public_address
from memex.vault import Vault

Page = Callable[[Vault, str, Headers], Response]

_DOCS = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Memex API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/docs/swagger-ui.css">
<div id="api"></div>
<script src="/docs/swagger-ui-bundle.js"></script>
<script src="/docs/start.js"></script>
</html>
"""
_START = """fetch("/openapi.json").then((reply) => reply.json()).then((spec) => {
  // Memex refuses calls from another origin, so "Try it out" must stay on this one.
  spec.servers = [{ url: location.origin }];
  SwaggerUIBundle({ spec, dom_id: "#api", validatorUrl: null });
});
"""
_DOCS_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'"
)


def _document(vault: Vault, path: str, headers: Headers) -> Response:
    host = headers["host"]
    if guards.is_loopback(host):
        server = public_address(vault.settings) or f"http://{host}"
    else:
        server = vault.settings.public_url or f"https://{host}"
    return JSONResponse(openapi.document(server))


def _docs(vault: Vault, path: str, headers: Headers) -> Response:
    return HTMLResponse(_DOCS, headers={"Content-Security-Policy": _DOCS_POLICY})


def _start(vault: Vault, path: str, headers: Headers) -> Response:
    return Response(_START, media_type="text/javascript")


def _swagger_file(vault: Vault, path: str, headers: Headers) -> Response:
    # Only the package's files are wanted; importing it would load Flask.
    folder = distribution("flask-swagger-ui").locate_file("flask_swagger_ui/dist")
    file = Path(str(folder), Path(path).name)
    return FileResponse(file, headers={"Cache-Control": "max-age=86400"})


def _pickup(vault: Vault, path: str, headers: Headers) -> Response:
    if not (pickup := keys.redeem_pickup(vault, path.removeprefix(PICKUP_PATH))):
        if "text/html" not in headers.get("accept", ""):
            raise NotFound("This address has been used or is too old. Run `memex phone` again.")
        from memex.web.replies import spent_phone_address

        return spent_phone_address()
    return JSONResponse(
        shortcuts_file(pickup.url, pickup.token),
        headers={"Content-Disposition": 'attachment; filename="shortcuts.json"'},
    )


PAGES: dict[str, Page] = {
    "/openapi.json": _document,
    "/docs": _docs,
    "/docs/start.js": _start,
    "/docs/swagger-ui.css": _swagger_file,
    "/docs/swagger-ui-bundle.js": _swagger_file,
}


def page_at(path: str) -> Page | None:
    return _pickup if path.startswith(PICKUP_PATH) else PAGES.get(path)
