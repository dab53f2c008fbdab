"""The daemon's port. The HTTP server is only loaded once somebody connects."""

import errno
import logging
import select
import socket
from functools import partial
from pathlib import Path

from memex.daemon.restarting import Handover
from memex.daemon.supervisor import Supervisor
from memex.errors import MemexError, cause_of
from memex.extension import packages, pairing
from memex.settings import LOOPBACK
from memex.vault import Vault

log = logging.getLogger(__name__)

NAME = "HTTP API"


def _bind(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port), backlog=512)
    except OSError as error:
        cause = "another program is using it" if error.errno == errno.EADDRINUSE else error.strerror
        raise MemexError(
            f"Port {port} is in use or cannot be opened: {cause}. Capture goes on, and the port is "
            "tried again. Stop that program, or set OMNICONTEXT_PORT."
        ) from None


def _refresh_extension(data_dir: Path, port: int) -> None:
    """So that it follows an upgrade, and a change of port."""
    try:
        if pairing.stored_key(data_dir):
            packages.write_paired(data_dir, port)
    except (MemexError, OSError) as error:
        log.warning("%s", cause_of(error))


def _kept_open(port: int, handover: Handover) -> socket.socket:
    if handover.listener and port not in (0, handover.listener.getsockname()[1]):
        handover.close_port()
    handover.listener = handover.listener or _bind(port)
    return handover.listener.dup()


def _listen(vault: Vault, supervisor: Supervisor, handover: Handover | None) -> None:
    port = vault.settings.port
    with _kept_open(port, handover) if handover else _bind(port) as listener:
        port = listener.getsockname()[1]
        _refresh_extension(vault.settings.data_dir, port)
        supervisor.announce(port=port, url=f"http://{LOOPBACK}:{port}")
        supervisor.set_trouble(NAME, None)
        log.info("Listening on http://%s:%d (`memex keys show` prints the key)", LOOPBACK, port)
        while not select.select([listener], [], [], 1)[0]:
            if supervisor.stop.is_set():
                return
        from memex.http.server import serve

        serve(vault, listener, supervisor.stop, relay=True)


def start_http(vault: Vault, supervisor: Supervisor, *, handover: Handover | None = None) -> None:
    supervisor.start(NAME, partial(_listen, vault, supervisor, handover))
