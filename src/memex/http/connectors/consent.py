"""The page on which the owner lets a client in, by typing the code from `memex approve`."""

from base64 import b64encode
from hashlib import sha256
from html import escape

from mcp.server.auth.provider import construct_redirect_uri
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from memex.auth import approvals
from memex.auth.approvals import SignIn
from memex.errors import InvalidInput, NotFound
from memex.vault import Vault

_STYLE = """
:root { color-scheme: light dark; font: 17px/1.5 system-ui, sans-serif }
main { max-width: 30rem; margin: 8vh auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.4rem }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .2rem 1rem }
dd { margin: 0; font-weight: 600; overflow: hidden }
code { background: #8883; border-radius: .25rem; padding: .1rem .3rem }
input, button { font: inherit; padding: .6rem 1rem; border-radius: .4rem; border: 1px solid #888 }
input { display: block; box-sizing: border-box; width: 100%; margin: .3rem 0 1rem;
        font-family: ui-monospace, monospace; letter-spacing: .15em; text-transform: uppercase }
button[value=approve] { background: #1f5fbf; border-color: #1f5fbf; color: #fff }
[role=alert] { border-left: .25rem solid #d33; padding-left: .75rem }
"""
# The second half of a double click would cancel the first's redirect, and find its code spent.
_SEND_ONCE = """
let sent = false;
addEventListener("submit", (event) => { if (sent) event.preventDefault(); sent = true; });
"""
_STYLE_HASH, _SCRIPT_HASH = (
    b64encode(sha256(text.encode()).digest()).decode() for text in (_STYLE, _SEND_ONCE)
)
_HEADERS = {
    # No form-action: browsers would apply it to the redirect back to the client too.
    "Content-Security-Policy": f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; "
    f"script-src 'sha256-{_SCRIPT_HASH}'; base-uri 'none'; frame-ancestors 'none'",
    # With no-referrer, the form's own Origin would be null, and be refused.
    "Referrer-Policy": "same-origin",
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-store",
}


def _page(title: str, body: str, status: int) -> Response:
    return HTMLResponse(
        f"""<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title><style>{_STYLE}</style>
<main><h1>{title}</h1>{body}</main></html>""",
        status,
        _HEADERS,
    )


def _alert(message: str) -> str:
    return f'<p role="alert">{escape(message)}</p>'


def refusal(message: str, status: int) -> Response:
    return _page("Not connected to Memex", _alert(message), status)


def _form(sign_in: SignIn, error: str | None = None) -> Response:
    publisher = f"<dt>Described by<dd>{escape(sign_in.publisher)}" if sign_in.publisher else ""
    body = f"""
<dl>
<dt>It calls itself<dd><bdi>{escape(sign_in.client.name)}</bdi>{publisher}
<dt>Access goes to<dd>{escape(sign_in.destination)}
<dt>Request<dd>{sign_in.reference}
</dl>
<p>Go on only if you have just asked to connect it. If someone sent you this link, deny it.</p>
<p>On the computer that runs Memex, approve this request under Clients on the Memex page, or run
<code>memex approve {sign_in.reference}</code>. Then type in the code that you are shown. The
assistant can read your vault, and no more unless you allow it there.</p>
{_alert(error) if error else ""}
<form method="post">
<label for="code">Code</label>
<input id="code" name="code" required autofocus maxlength="20" autocomplete="off"
       autocapitalize="characters" spellcheck="false">
<button name="decision" value="approve">Approve</button>
<button name="decision" value="deny" formnovalidate>Deny</button>
</form><script>{_SEND_ONCE}</script>"""
    return _page("Connect an assistant to Memex?", body, 400 if error else 200)


def _back_to_client(sign_in: SignIn, **answer: str) -> Response:
    asked = sign_in.parameters
    url = construct_redirect_uri(
        asked["redirect_uri"], **answer, state=asked["state"], iss=sign_in.issuer
    )
    return RedirectResponse(url, 303, _HEADERS)


def _answer(vault: Vault, handle: str, form: dict[str, str] | None) -> Response:
    try:
        sign_in = approvals.find(vault, handle)
        if form is None:
            return _form(sign_in)
        if form.get("decision") == "deny":
            approvals.deny(vault, handle)
            return _back_to_client(sign_in, error="access_denied")
        try:
            code = approvals.approve(vault, handle, form.get("code", ""))
        except InvalidInput as error:
            return _form(sign_in, str(error))
        return _back_to_client(sign_in, code=code)
    except NotFound as error:
        return refusal(str(error), 404)


async def consent(vault: Vault, request: Request) -> Response:
    form = None
    if request.method == "POST":
        form = {name: str(value) for name, value in (await request.form()).items()}
    return await run_in_threadpool(_answer, vault, request.query_params.get("request", ""), form)
