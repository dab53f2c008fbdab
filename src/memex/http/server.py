"""Runs the application on the daemon's socket."""

import asyncio
import logging
import socket
import threading
from contextlib import closing, suppress

import uvicorn

from memex.http.app import Application
from memex.http.connection import MAX_HEAD_BYTES, Connection
from memex.vault import Vault

_KEEP_ALIVE_SECONDS = 75
_STOP_SECONDS = 2


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, stop: threading.Event) -> None:
        super().__init__(config)
        self._stop = stop

    async def main_loop(self) -> None:
        """Sleeps until the end, where uvicorn's own loop wakes ten times a second."""
        loop, stopped = asyncio.get_running_loop(), asyncio.Event()

        def watch() -> None:
            self._stop.wait()
            with suppress(RuntimeError):  # The loop has ended by a failure.
                loop.call_soon_threadsafe(stopped.set)

        threading.Thread(target=watch, name="HTTP stop", daemon=True).start()
        await stopped.wait()


def serve(
    vault: Vault, listener: socket.socket, stop: threading.Event, *, relay: bool = False
) -> None:
    """Answers on `listener` until `stop` is set. With `relay`, MCP and OAuth run in a child."""
    # What these libraries log can quote a request.
    for name in ("uvicorn.error", "python_multipart"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with closing(Application(vault, relay=relay)) as application:
        config = uvicorn.Config(
            application,
            http=Connection,
            h11_max_incomplete_event_size=MAX_HEAD_BYTES,
            loop="asyncio",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            date_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_STOP_SECONDS,
        )
        _Server(config, stop).run([listener])
