"""The official MCP client, for tests that are not asynchronous."""

import sys
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters


class Assistant:
    def __init__(self, portal, client):
        self._portal = portal
        self.client = client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def call(self, tool, **arguments):
        return self._portal.call(self.client.call_tool, tool, arguments)

    def ask(self, tool, *, fails=False, **arguments):
        """The text of a result."""
        result = self.call(tool, **arguments)
        text = "\n".join(part.text for part in result.content if part.type == "text")
        assert result.is_error == fails, text
        return text


@contextmanager
def connect(server, mode="auto"):
    """`server` is anything that `mcp.Client` takes. The mode "legacy" sends `initialize`."""
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, mode=mode)) as client,
    ):
        yield Assistant(portal, client)


def over_stdio(memex, mode="auto"):
    program = StdioServerParameters(
        command=sys.executable, args=["-m", "memex", "mcp"], env=memex.environment()
    )
    return connect(program, mode)
