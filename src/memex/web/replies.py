"""Refusals: as JSON for the page's script, and as a small page of its own for a person."""

from base64 import b64encode
from hashlib import sha256
from html import escape

from starlette.responses import HTMLResponse, JSONResponse, Response

# Inline, since a browser that is not signed in gets none of the page's files.
_STYLE = """
:root { color-scheme: light dark; --soft: #6b6459; --card: #fffdf9; --line: #e4ddd0;
  background: #f7f4ed; color: #211e19; font: 16px/1.55 -apple-system, Inter, sans-serif }
@media (prefers-color-scheme: dark) { :root { --soft: #a59e91; --card: #201e1b; --line: #35322c;
  background: #171614; color: #eee9df } }
body { display: grid; place-content: center; min-height: 90vh; margin: 0 24px }
main { max-width: 26rem }
h1 { font: 600 2rem/1.2 ui-serif, Charter, Georgia, serif; margin: 20px 0 8px }
p, a { color: var(--soft) }
pre { padding: 14px 18px; background: var(--card); border: 1px solid var(--line);
  border-radius: 10px; font: 15px ui-monospace, monospace; user-select: all }
"""
_STYLE_HASH = b64encode(sha256(_STYLE.encode()).digest()).decode()
_POLICY = (
    f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'"
)
_NOTICE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Memex</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><style>{style}</style>
<main>
<svg width="44" height="44" viewBox="0 0 32 32" aria-hidden="true">
<rect width="32" height="32" rx="9" fill="#c8451f"/>
<path d="M8 22 11.5 10 16 19 20.5 10 24 22" fill="none" stroke="#fff" stroke-width="2.5"
 stroke-linecap="round" stroke-linejoin="round"/></svg>
<h1>{title}</h1>
{body}
</main></html>"""
_SIGN_IN = """<p>{cause} To sign in, run this in a terminal on the computer that runs Memex:</p>
<pre>memex open</pre>
<p><a href="/">Already signed in? Continue</a></p>"""
_SPENT = """<p>It works once, within ten minutes. If this phone has just downloaded shortcuts.json,
import that file in HTTP Shortcuts.</p>
<p>Otherwise get a new code on the computer that runs Memex, under Clients on its page or with:</p>
<pre>memex phone</pre>"""


def _page(status: int, title: str, body: str) -> Response:
    page = _NOTICE.format(style=_STYLE, title=escape(title), body=body)
    return HTMLResponse(page, status, {"Content-Security-Policy": _POLICY})


def notice(status: int, title: str, cause: str) -> Response:
    return _page(status, title, _SIGN_IN.format(cause=escape(cause)))


def spent_phone_address() -> Response:
    return _page(404, "This address is spent", _SPENT)


def error_reply(status: int, cause: str) -> Response:
    return JSONResponse({"ok": False, "error": cause}, status)
