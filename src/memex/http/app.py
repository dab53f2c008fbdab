"""The application: every request passes the guards, then goes to a route, a page or a mount."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from memex.auth import keys
from memex.errors import InvalidInput, NotFound
from memex.http import bodies, extension, guards, public
from memex.http.calls import Call, Route, ignored, read_arguments
from memex.http.exchange import Exchange
from memex.http.guards import Limits
from memex.http.mounts import MCP_PATHS, MOUNTS, Mounted, is_for_assistants
from memex.http.replies import Refusal, explain, wrong_method
from memex.http.routes import ROUTES
from memex.model import Json
from memex.vault import Vault
from memex.vault.grants import Grant

_READERS = 4
# Mostly asleep, waiting for the commit that they share.
_WRITERS = 24
_CHALLENGE = {"WWW-Authenticate": "Bearer"}


def _run(route: Route, call: Call, arguments: Json) -> Response:
    reply = route.handler(call, **arguments)
    if isinstance(reply, Response):
        return reply
    # A search by POST takes its arguments from both places, and has told of its own.
    is_told = route.bodies and not route.parameters
    return JSONResponse(reply if is_told else reply | ignored(route.parameters, call.query))


class Application:
    def __init__(self, vault: Vault, *, relay: bool = False) -> None:
        self._vault = vault
        self._hosts = guards.Hosts(vault.settings)
        self._limits = Limits()
        self._extension = extension.ExtensionRoutes(vault, self._limits)
        self._mounts = [Mounted(mount, vault, relay=relay) for mount in MOUNTS]
        self._routes: dict[str, dict[str, Route]] = {}
        for route in ROUTES:
            self._routes.setdefault(route.path, {})[route.method] = route
        # Apart, so that saves that wait for the write lock never hold up a search.
        self._readers = ThreadPoolExecutor(_READERS, "HTTP read")
        self._writers = ThreadPoolExecutor(_WRITERS, "HTTP write")

    def close(self) -> None:
        self._extension.close()
        for pool in (self._readers, self._writers):
            pool.shutdown(wait=False, cancel_futures=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = Exchange(scope, receive, send)
        try:
            if scope["path"].startswith(extension.PREFIX):
                reply = await self._extension.reply(exchange)
                return await reply(scope, receive, exchange.send)
            if (bare := scope["path"].removesuffix("/")) in MCP_PATHS:
                scope["path"] = bare
            self._hosts.check(exchange.headers, for_assistants=is_for_assistants(scope["path"]))
            for mounted in self._mounts:
                if mounted.mount.takes(scope["path"]):
                    self._limits.lend_to(scope)
                    return await mounted.answer(exchange)
            reply = await self._reply(exchange)
        except Exception as error:
            reply = explain(error)
        if not exchange.is_answered:
            await reply(scope, receive, exchange.send)
        return None

    async def _reply(self, exchange: Exchange) -> Response:
        path, method = exchange.scope["path"], exchange.scope["method"]
        if not path.startswith("/") or "//" in path:
            raise InvalidInput("The request's path is malformed.")
        path = path[len("/api") :] if path.startswith("/api/") else path
        path = path.removesuffix("/")
        if page := public.page_at(path):
            # Not even HEAD: a link preview must not use up a single-use address.
            if method != "GET":
                raise wrong_method(["GET"])
            return await self._show(page, path, exchange)
        grant = await self._admit(exchange)
        if not (routes := self._routes.get(path)):
            raise NotFound("There is no such route; /docs lists them.")
        if not (route := routes.get("GET" if method == "HEAD" else method)):
            raise wrong_method(routes)
        if route.scope:
            grant.require(route.scope)
        query = bodies.form_fields(exchange.scope["query_string"].decode("latin-1"))
        body = await exchange.body(route.max_bytes(exchange.headers))
        client = self._vault.as_client(grant, f"{route.method} {route.path}")
        call = Call(client, exchange.headers, query, body)
        arguments = read_arguments(route.parameters, query)
        pool = self._writers if route.scope in ("write", "delete") else self._readers
        return await asyncio.get_running_loop().run_in_executor(pool, _run, route, call, arguments)

    async def _show(self, page: public.Page, path: str, exchange: Exchange) -> Response:
        try:
            return await asyncio.to_thread(page, self._vault, path, exchange.headers)
        except NotFound:
            await self._limits.slow_a_guess()
            raise

    async def _admit(self, exchange: Exchange) -> Grant:
        if not (token := guards.bearer_token(exchange.headers)):
            cause = "Send a key as `Authorization: Bearer KEY`; `memex keys show` prints one."
            raise Refusal(401, cause, _CHALLENGE)
        if not (grant := keys.authenticate(self._vault, token)):
            await self._limits.slow_a_guess()
            raise Refusal(401, "This key is wrong or has been revoked.", _CHALLENGE)
        self._limits.count(grant)
        return grant
