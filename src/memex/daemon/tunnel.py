"""Keeps the user's named Cloudflare tunnel up while the daemon runs."""

import logging
import time
from functools import partial

from memex.daemon.supervisor import Supervisor
from memex.desktop import cloudflared
from memex.settings import Settings
from memex.store import presence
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
    with cloudflared.named_tunnel(program, token) as tunnel:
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
