"""A temporary public address for the daemon's port, held by whichever process asks for it."""

import socket
import time
from collections.abc import Callable
from typing import NoReturn

from memex.desktop import cloudflared
from memex.errors import MemexError
from memex.http.address import announced
from memex.settings import LOOPBACK, Settings
from memex.store import presence

_READY_SECONDS = 60


def _require_own_port(settings: Settings, port: int) -> None:
    """The tunnel publishes whatever listens there. While nothing does, Memex may yet start."""
    if presence.daemon_fact(settings.data_dir, "port") == port:
        return
    with socket.socket() as probe:
        probe.settimeout(1)
        if probe.connect_ex((LOOPBACK, port)):
            return
    time.sleep(0.2)  # A daemon that is starting listens just before it says so.
    if presence.daemon_fact(settings.data_dir, "port") != port:
        raise MemexError(f"No tunnel: another program than this Memex is using port {port}.")


def _await_address(running: cloudflared.Tunnel) -> str:
    deadline = time.monotonic() + _READY_SECONDS
    while not (running.address and running.is_connected()):
        running.require_running()
        if time.monotonic() > deadline:
            raise MemexError(running.explain(f"The tunnel was not ready in {_READY_SECONDS} s"))
        time.sleep(0.1)
    return running.address


def hold_open(settings: Settings, on_open: Callable[[str], None]) -> NoReturn:
    """Until an exception ends it. `on_open` is told the address."""
    if earlier := presence.tunnel_address(settings.data_dir):
        raise MemexError(
            f"A tunnel is open already, at {earlier}. Ctrl-C there closes it. If it has crashed, "
            f"delete {settings.data_dir / presence.TUNNEL_FILE}."
        )
    program = cloudflared.find_program(settings.cloudflared)
    if not (port := presence.daemon_fact(settings.data_dir, "port") or settings.port):
        raise MemexError("Memex is not running, so its port is not known. Start `memex run`.")
    _require_own_port(settings, port)
    with cloudflared.quick_tunnel(program, port) as running:
        url = _await_address(running)
        with announced(settings.data_dir, url):
            on_open(url)
            while True:
                time.sleep(1)
                running.require_running()
                _require_own_port(settings, port)
