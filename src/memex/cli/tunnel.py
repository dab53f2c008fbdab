"""`memex tunnel`: a temporary public address, for as long as the command runs."""

import signal
import socket
import sys
import time
from contextlib import suppress

from memex.cli.common import AsJson
from memex.cli.output import print_json, say, warn
from memex.desktop import cloudflared
from memex.errors import MemexError
from memex.http.address import announced
from memex.settings import Settings, load_settings
from memex.store import presence

_READY_SECONDS = 60


def _daemon_port(settings: Settings) -> int | None:
    return (presence.find_daemon(settings.data_dir) or {}).get("port")


def _require_own_port(settings: Settings, port: int) -> None:
    """The tunnel publishes whatever listens there. While nothing does, Memex may yet start."""
    if _daemon_port(settings) == port:
        return
    with socket.socket() as probe:
        probe.settimeout(1)
        if probe.connect_ex(("127.0.0.1", port)):
            return
    time.sleep(0.2)  # A daemon that is starting listens just before it says so.
    if _daemon_port(settings) != port:
        raise MemexError(f"No tunnel: another program than this Memex is using port {port}.")


def _await_address(running: cloudflared.Tunnel) -> str:
    deadline = time.monotonic() + _READY_SECONDS
    while not (running.address and running.is_connected()):
        running.require_running()
        if time.monotonic() > deadline:
            raise MemexError(running.explain(f"The tunnel was not ready in {_READY_SECONDS} s"))
        time.sleep(0.1)
    return running.address


def _show(settings: Settings, url: str, as_json: bool) -> None:
    if as_json:
        print_json({"ok": True, "url": url, "mcpUrl": f"{url}/mcp"})
    else:
        say("The tunnel is open at ", (url, "bold"))
        say(f"For an assistant, add a connector with {url}/mcp and run `memex approve`.")
        say("For a phone, run `memex phone`. Ctrl-C closes it; the next one has another address.")
    if settings.public_url:
        warn("OMNICONTEXT_PUBLIC_URL is set, so OAuth works only there. Keys work here too.")


def tunnel(as_json: AsJson = False) -> None:
    """Open a temporary public address for Memex with cloudflared, until Ctrl-C."""
    settings = load_settings()
    program = cloudflared.find_program(settings.cloudflared)
    if not (port := _daemon_port(settings) or settings.port):
        raise MemexError("Memex is not running, so its port is not known. Start `memex run`.")
    _require_own_port(settings, port)
    if not _daemon_port(settings):
        warn("Memex is not running: the address will answer once you start `memex run`.")
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda *_: sys.exit(0))
    with suppress(KeyboardInterrupt), cloudflared.quick_tunnel(program, port) as running:
        url = _await_address(running)
        with announced(settings.data_dir, url):
            _show(settings, url, as_json)
            while True:
                time.sleep(1)
                running.require_running()
                _require_own_port(settings, port)
