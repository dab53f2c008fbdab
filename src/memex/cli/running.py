"""Commands that run Memex, and say how it is doing."""

from contextlib import ExitStack

from memex import presence
from memex.cli.common import AsJson, open_vault
from memex.cli.output import announced_progress, conclude, print_json, say, warn
from memex.encryption.file_header import needs_key
from memex.errors import VaultLocked
from memex.settings import Settings, find_data_dir, load_settings
from memex.vault import Vault
from memex.vault.status_text import status_lines


def run() -> None:
    """Run the daemon in the foreground: capture, the HTTP API, MCP over HTTP and the web page."""
    from memex.daemon.main import run_daemon

    run_daemon(load_settings(sealed=False), progress=announced_progress, restarts=True)


def stop(as_json: AsJson = False) -> None:
    """Stop the daemon. If it is the service, it starts again at the next login."""
    was_running = presence.stop_daemon(find_data_dir())
    message = "Memex has stopped." if was_running else "Memex is not running."
    conclude({"ok": True, "stopped": was_running, "message": message}, as_json)


def mcp() -> None:
    """Serve MCP over stdio. It captures nothing and opens no port."""
    from memex.mcp.server import serve_stdio

    with ExitStack() as stack:
        vault: Vault | Settings
        try:
            vault = stack.enter_context(open_vault())
        except VaultLocked as error:  # An assistant shows a tool's error, but not its server's.
            warn(str(error))
            vault = load_settings(sealed=False)
        serve_stdio(vault, follows_settings=True)


def status(as_json: AsJson = False) -> None:
    """Show what the vault holds and how each source is doing."""
    try:
        with open_vault() as vault:
            state = vault.status()
    except VaultLocked as error:
        daemon = presence.find_daemon(data_dir := find_data_dir()) or {}
        waits = " The daemon is waiting, and captures nothing." if daemon.get("waiting") else ""
        facts = {"encrypted": needs_key(data_dir), "daemon": {"running": bool(daemon)} | daemon}
        conclude({"ok": False, "error": f"{error}{waits}"} | facts, as_json)
        return
    if as_json:
        print_json(state)
        return
    for line in status_lines(state):
        say((line, "red") if ": failing" in line else line)
