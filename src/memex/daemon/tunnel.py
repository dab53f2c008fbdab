"""Cloudflare's tunnels to the daemon's port: the named one, and a temporary one."""

import logging
import socket
import time
from collections.abc import Callable
from functools import partial
from typing import NoReturn

from memex import presence
from memex.daemon.supervisor import Supervisor
from memex.desktop import cloudflared
from memex.encryption.unlocking import is_encrypted
from memex.errors import MemexError
from memex.presence import announced
from memex.settings import LOOPBACK, Settings
from memex.vault import Vault

log = logging.getLogger(__name__)

NAME = "Tunnel"
_STEP_SECONDS = 1.0
# How often a connected tunnel is asked, and how long a silent one is given.
_CHECK_SECONDS = 20.0


def _watch(tunnel: cloudflared.Tunnel, supervisor: Supervisor) -> None:
    check_at, give_up_at = 0.0, time.monotonic() + _CHECK_SECONDS
    while not supervisor.stop.wait(_STEP_SECONDS):
        tunnel.require_running()
        if (now := time.monotonic()) < check_at:
            continue
        if tunnel.is_connected():
            supervisor.set_trouble(NAME, None)
            check_at, give_up_at = now + _CHECK_SECONDS, now + 2 * _CHECK_SECONDS
        elif now > give_up_at:
            supervisor.set_trouble(NAME, tunnel.explain("cloudflared runs but is not connected"))


def _keep_tunnel(settings: Settings, token: str, supervisor: Supervisor) -> None:
    program = cloudflared.find_program(settings.cloudflared)
    # While another program holds the port, the tunnel would publish that program.
    while not presence.daemon_fact(settings.data_dir, "port"):
        if supervisor.stop.wait(_STEP_SECONDS):
            return
    is_sealed = is_encrypted(settings.data_dir)
    start = cloudflared.named_tunnel_by_pipe if is_sealed else cloudflared.named_tunnel
    with start(program, token) as tunnel:
        log.info("Started cloudflared")
        _watch(tunnel, supervisor)


def start_tunnel(vault: Vault, supervisor: Supervisor) -> None:
    settings = vault.settings
    if not settings.tunnel_token:
        return
    if settings.allow_remote:
        supervisor.start(NAME, partial(_keep_tunnel, settings, settings.tunnel_token, supervisor))
    else:
        log.info("No tunnel: CLOUDFLARE_TUNNEL_TOKEN is set, but API_ALLOW_REMOTE is not 1")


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
