"""Commands that run Memex, and say how it is doing."""

from memex import presence
from memex.cli.common import AsJson, open_vault
from memex.cli.output import announced_progress, conclude, print_json, say
from memex.settings import find_data_dir, load_settings
from memex.vault.status_text import status_lines


def run() -> None:
    """Run the daemon in the foreground: capture, the HTTP API, MCP over HTTP and the web page."""
    from memex.daemon.main import run_daemon

    run_daemon(load_settings(), progress=announced_progress)


def stop(as_json: AsJson = False) -> None:
    """Stop the daemon. If it is the service, it starts again at the next login."""
    was_running = presence.stop_daemon(find_data_dir())
    message = "Memex has stopped." if was_running else "Memex is not running."
    conclude({"ok": True, "stopped": was_running, "message": message}, as_json)


def mcp() -> None:
    """Serve MCP over stdio. It captures nothing and opens no port."""
    from memex.mcp.server import serve_stdio

    with open_vault() as vault:
        serve_stdio(vault)


def status(as_json: AsJson = False) -> None:
    """Show what the vault holds and how each source is doing."""
    with open_vault() as vault:
        state = vault.status()
    if as_json:
        print_json(state)
        return
    for line in status_lines(state):
        say((line, "red") if ": failing" in line else line)
