"""`memex tunnel`: a temporary public address, for as long as the command runs."""

import sys
from contextlib import suppress

from memex import presence
from memex.cli.common import AsJson
from memex.cli.output import print_json, say, warn
from memex.daemon.tunnel import hold_open
from memex.desktop.processes import on_stop_signals
from memex.settings import Settings, load_settings


def _show(settings: Settings, url: str, as_json: bool) -> None:
    if not presence.daemon_fact(settings.data_dir, "port"):
        warn("Memex is not running: the address will answer once you start `memex run`.")
    if as_json:
        print_json({"ok": True, "url": url, "mcpUrl": f"{url}/mcp"})
    else:
        say("The tunnel is open at ", (url, "bold"))
        if not settings.public_url:
            say(f"For an assistant, add a connector with {url}/mcp and run `memex approve`.")
        say("For a phone, run `memex phone`. Ctrl-C closes it; the next one has another address.")
    if settings.public_url:
        warn("OMNICONTEXT_PUBLIC_URL is set, so OAuth works only there. Keys work here too.")


def tunnel(as_json: AsJson = False) -> None:
    """Open a temporary public address for Memex with cloudflared, until Ctrl-C."""
    settings = load_settings()
    on_stop_signals(sys.exit)
    if sys.stderr.isatty():
        say(("Opening a tunnel…", "dim"), to_stderr=True)
    with suppress(KeyboardInterrupt):
        hold_open(settings, lambda url: _show(settings, url, as_json))
