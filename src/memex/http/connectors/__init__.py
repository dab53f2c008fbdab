"""What hosted assistants connect to: MCP over HTTP, and the OAuth server that lets them in."""

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from memex.http.connectors.authorization import AuthorizationServer
from memex.http.connectors.endpoint import McpEndpoint
from memex.http.mounts import MCP_PATHS
from memex.vault import Vault


def build(vault: Vault) -> ASGIApp:
    """It relies on the server to check Host, Origin and size, and to answer a `MemexError`."""
    mcp, authorization = McpEndpoint(vault), AuthorizationServer(vault)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] in MCP_PATHS:
            await mcp(scope, receive, send)
        else:
            reply = await authorization.answer(Request(scope, receive))
            await reply(scope, receive, send)

    return app
