"""The browser extension's routes. They take its own key only, and only from this machine.

A request is signed with that key, and its reply is signed in return. The signature is checked
before the body is read. docs/http.md has the protocol.
"""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from starlette.responses import JSONResponse, Response

from memex.auth.local import is_direct
from memex.errors import Forbidden, InvalidInput, NotFound
from memex.extension import pairing
from memex.http import guards
from memex.http.exchange import MB, Exchange
from memex.http.replies import Refusal, explain, wrong_method
from memex.model import Json
from memex.text.display import storable
from memex.text.urls import host_of
from memex.vault import Vault
from memex.vault.inbox import Inbox, Page

PREFIX = "/extension/"
MAX_PAGE_BYTES, MAX_OTHER_BYTES = 8 * MB, 1 * MB
MAX_WAITING_PAGES = 4
_MAX_CHARS = {"url": 8192, "title": 1000, "browser": 30, "duration": 30, "html": MAX_PAGE_BYTES}
_ACTIONS = ("hello", "pair", "page", "ask", "site", "never", "pause", "resume")
# Firefox's differs from profile to profile, so it is the key that says which extension this is.
_EXTENSION_ORIGINS = ("chrome-extension://", "moz-extension://")
_BROWSER_NAME = re.compile(r"[A-Za-z][A-Za-z0-9 ]*")
_REST_SECONDS = 30


def _parsed(body: bytes) -> Json:
    try:
        fields = json.loads(body or b"{}")
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InvalidInput("The body must be a JSON object.")
    return fields


def _text(fields: Json, name: str) -> str | None:
    value: Any = fields.get(name)
    if value is not None and not (isinstance(value, str) and len(value) <= _MAX_CHARS[name]):
        raise InvalidInput(f"{name} must be text of at most {_MAX_CHARS[name]:,} characters.")
    return storable(value) if value else None


def _url(fields: Json) -> str:
    url = _text(fields, "url") or ""
    if not (url.startswith(("http://", "https://")) and host_of(url)):
        raise InvalidInput("url must be an http or https address.")
    return url


def _page(body: bytes) -> Page:
    fields = _parsed(body)
    url, browser, at = _url(fields), _text(fields, "browser") or "", fields.get("at")
    if not _BROWSER_NAME.fullmatch(browser):
        raise InvalidInput("browser must be a name in letters and digits.")
    if type(at) is not int or at <= 0:
        raise InvalidInput("at must be a time in whole milliseconds since 1970.")
    is_cut, anyway = (fields.get(flag) is True for flag in ("cut", "anyway"))
    return Page(url, _text(fields, "title"), _text(fields, "html"), browser, at, is_cut, anyway)


class ExtensionRoutes:
    def __init__(self, vault: Vault, limits: guards.Limits) -> None:
        self._vault = vault
        self._data_dir = vault.settings.data_dir
        self._limits = limits
        self._rate = guards.RateLimiter(guards.REQUESTS_A_MINUTE)
        self._inbox = Inbox(vault)
        # A thread of its own, so that a flood of pages holds up no search and no save.
        self._reader = ThreadPoolExecutor(1, "Extension")
        self._waiting = 0
        self._rest: asyncio.TimerHandle | None = None

    def close(self) -> None:
        self._reader.shutdown(wait=False, cancel_futures=True)
        self._inbox.close()

    async def reply(self, exchange: Exchange) -> Response:
        action = exchange.scope["path"].removeprefix(PREFIX)
        proof = await self._admit(exchange, action)
        try:
            reply = JSONResponse({"ok": True} | await self._answer(exchange, action))
        except Exception as error:
            reply = explain(error)
        reply.headers["Memex-Proof"] = proof
        return reply

    async def _admit(self, exchange: Exchange, action: str) -> str:
        headers = exchange.headers
        if not is_direct(headers):
            raise Forbidden("The extension's routes are closed to tunnels and proxies.")
        if "origin" in headers and not headers["origin"].startswith(_EXTENSION_ORIGINS):
            raise Forbidden("This Origin is not allowed: other sites' pages cannot call Memex.")
        if action not in _ACTIONS:
            raise NotFound("There is no such route.")
        if exchange.scope["method"] != "POST":
            raise wrong_method(["POST"])
        secret = (pairing.waiting_code if action == "pair" else pairing.stored_key)(self._data_dir)
        token, port = guards.bearer_token(headers) or "", exchange.scope["server"][1]
        if proof := pairing.proof_for(token, secret, port, action):
            return proof
        await self._limits.slow_a_guess()
        cause = "This is not signed with the extension's key; `memex extension` pairs it."
        raise Refusal(401, cause, {"WWW-Authenticate": "Bearer"})

    async def _answer(self, exchange: Exchange, action: str) -> Json:
        if action == "hello":
            await exchange.body(MAX_OTHER_BYTES)
            return {}
        if action == "pair":
            # Before anything is awaited, so that two requests cannot share one code.
            pairing.end_code(self._data_dir)
            return {"key": pairing.stored_key(self._data_dir)}
        if seconds := self._rate.take():
            limit = f"{guards.REQUESTS_A_MINUTE} requests a minute"
            raise guards.too_many(f"The extension is over its limit of {limit}.", seconds)
        if action == "page":
            return await self._take(exchange)
        return await asyncio.to_thread(self._do, action, await exchange.body(MAX_OTHER_BYTES))

    async def _take(self, exchange: Exchange) -> Json:
        if self._waiting >= MAX_WAITING_PAGES:
            raise guards.too_many(f"{MAX_WAITING_PAGES} pages are waiting, which is the limit.", 1)
        loop = asyncio.get_running_loop()
        self._waiting += 1
        try:
            body = await exchange.body(MAX_PAGE_BYTES)
            return await loop.run_in_executor(self._reader, lambda: self._inbox.take(_page(body)))
        finally:
            self._waiting -= 1
            if self._rest:
                self._rest.cancel()
            self._rest = loop.call_later(_REST_SECONDS, self._reader.submit, self._inbox.rest)

    def _do(self, action: str, body: bytes) -> Json:
        fields = _parsed(body)
        match action:
            case "ask":
                url = _url(fields) if fields.get("url") else None
                return self._inbox.ask(url, _text(fields, "title"), _text(fields, "browser"))
            case "site":
                return self._inbox.site(_url(fields))
            case "never":
                return self._inbox.never(_url(fields))
            case "pause":
                self._vault.owner.pause(_text(fields, "duration"))
            case "resume":
                self._vault.owner.resume()
        return {}
