"""The applications that share the port. Each is large, so it is loaded when first asked for."""

import asyncio
from dataclasses import dataclass
from importlib import import_module

from starlette.types import ASGIApp

from memex.http.exchange import MB, Exchange
from memex.http.relay import Relay
from memex.model import MAX_IMPORT_BYTES
from memex.vault import Vault


@dataclass(frozen=True)
class Mount:
    """A module with `build(vault)`. The application checks its own callers."""

    module: str
    paths: tuple[str, ...]
    prefixes: tuple[str, ...]
    # Too large for the idle daemon to keep.
    is_heavy: bool = False

    def takes(self, path: str) -> bool:
        return path in self.paths or path.startswith(self.prefixes)


MCP_PATHS = ("/mcp", "/api/mcp")
# What an assistant's own program calls, as opposed to what its user's browser opens.
_CALLED_PATHS = (*MCP_PATHS, "/token", "/register", "/revoke")
_IMPORT_PATH = "/app/api/import"
_DISCOVERY = "/.well-known/"
MOUNTS = (
    Mount(
        "memex.http.connectors",
        (*_CALLED_PATHS, "/authorize"),
        (_DISCOVERY, "/oauth/"),
        is_heavy=True,
    ),
    Mount("memex.web", ("/",), ("/app/",)),
)
_MAX_BODY_BYTES, _MAX_MCP_BYTES = 1 * MB, 4 * MB


def is_for_assistants(path: str) -> bool:
    return path in _CALLED_PATHS or path.startswith(_DISCOVERY)


class Mounted:
    def __init__(self, mount: Mount, vault: Vault, *, relay: bool = False) -> None:
        self.mount = mount
        self._vault = vault
        self._app: ASGIApp | None = Relay(mount.module, vault) if relay and mount.is_heavy else None
        self._loading = asyncio.Lock()

    def _load(self) -> ASGIApp:
        app: ASGIApp = import_module(self.mount.module).build(self._vault)
        return app

    async def answer(self, exchange: Exchange) -> None:
        if (path := exchange.scope["path"]) == _IMPORT_PATH:
            # So large a body is read only once the page has checked who sends it.
            receive = exchange.on_demand(MAX_IMPORT_BYTES)
        else:
            limit = _MAX_MCP_BYTES if path in MCP_PATHS else _MAX_BODY_BYTES
            receive = exchange.replay(await exchange.body(limit))
        async with self._loading:
            if self._app is None:
                self._app = await asyncio.to_thread(self._load)
        await self._app(exchange.scope, receive, exchange.send)
