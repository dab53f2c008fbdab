"""`/mcp`: Streamable HTTP, stateless, with JSON replies, for keys and OAuth tokens alike."""

from typing import NamedTuple, cast

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from memex.auth import keys, tokens
from memex.http import guards
from memex.http.connectors import addresses
from memex.http.guards import Limits
from memex.http.replies import Refusal
from memex.mcp.research import Research
from memex.mcp.server import Call, Tools, build_server
from memex.vault import Grant, Vault

_CALLER = "memex.caller"


class Caller(NamedTuple):
    grant: Grant
    issuer: str


def _caller(call: Call) -> Caller:
    return cast(Caller, cast(Request, call.request_context.request).scope[_CALLER])


def _challenge(issuer: str, path: str, *, has_token: bool) -> dict[str, str]:
    """It tells an OAuth client where to sign in."""
    metadata = issuer + addresses.RESOURCE_METADATA_PATH + path
    error = ', error="invalid_token"' if has_token else ""
    return {"WWW-Authenticate": f'Bearer resource_metadata="{metadata}", scope="read"{error}'}


class McpEndpoint:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._limits = Limits()
        tools = Tools(vault, lambda call: _caller(call).grant)
        server = build_server(tools)
        Research(tools, lambda call: _caller(call).issuer).add_to(server)
        server.streamable_http_app()  # The SDK's only public way to its protocol server.
        self._protocol = server.session_manager.app

    def _grant_of(self, token: str, issuer: str) -> Grant | None:
        if found := tokens.holder(self._vault, token, issuer):
            return found[1]
        return keys.authenticate(self._vault, token)

    async def _admit(self, scope: Scope) -> Caller:
        headers, path, limits = Headers(scope=scope), scope["path"], self._limits.or_lent(scope)
        issuer = addresses.issuer_of(self._vault.settings, headers)
        if not (token := guards.bearer_token(headers)):
            cause = "Sign in with OAuth, or send a key as `Authorization: Bearer KEY`."
            raise Refusal(401, cause, _challenge(issuer, path, has_token=False))
        if not (grant := await run_in_threadpool(self._grant_of, token, issuer)):
            # An expired token is no guess, and its client needs the 401 in order to refresh it.
            if not await run_in_threadpool(tokens.is_of_a_connection, self._vault, token):
                await limits.slow_a_guess()
            cause = "This key or token is wrong, expired, revoked or meant for another address."
            raise Refusal(401, cause, _challenge(issuer, path, has_token=True))
        await limits.admit(grant)
        return Caller(grant, issuer)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller = await self._admit(scope)
        # One for each request: there is no state to share, and so nothing runs while idle.
        manager = StreamableHTTPSessionManager(self._protocol, json_response=True, stateless=True)
        async with manager.run():
            await manager.handle_request({**scope, _CALLER: caller}, receive, send)
