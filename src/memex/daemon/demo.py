"""`memex demo`: the real daemon, with every source off, on an invented, temporary vault."""

import sys
import threading
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from memex import presence
from memex.auth import sign_in
from memex.daemon.demo_vault import fill
from memex.daemon.main import run_daemon
from memex.desktop.processes import (
    on_stop_signals,
)
from memex.model import Json
from memex.settings import (
    DATA_DIR,
    Settings,
    load_settings,
    save_setting,
)
from memex.sources import SOURCES
from memex.vault import Vault
from memex.web.api import DEMO_MARKER

_NO_CAPTURE = {s.switch.setting: "1" for s in SOURCES} | {"OMNICONTEXT_FETCH_LINKS": "0"}
_SETTINGS = _NO_CAPTURE | {"OMNICONTEXT_PORT": "0", "OMNICONTEXT_LOG_LEVEL": "warning"}


def _prepare(folder: Path) -> Settings:
    # In the folder's `.env`, so that they hold for commands in another terminal too.
    for name, value in _SETTINGS.items():
        save_setting(folder, name, value)
    (folder / DEMO_MARKER).touch()
    # None of the user's own settings: not their key, their port or their tunnel.
    settings = load_settings({DATA_DIR: str(folder)})
    with Vault.open(settings) as vault:
        fill(vault)
    return settings


def _mcp_entry(folder: Path) -> Json:
    # The switches are repeated here because the entry may outlive the folder and its `.env`.
    environment = {DATA_DIR: str(folder)} | _NO_CAPTURE
    server = {"command": sys.executable, "args": ["-m", "memex", "mcp"], "env": environment}
    return {"mcpServers": {"memex-demo": server}}


def _report(settings: Settings, on_ready: Callable[[Json], None], ended: threading.Event) -> None:
    folder = settings.data_dir
    while not (url := presence.daemon_fact(folder, "url")):
        if ended.wait(0.05):
            return
    with Vault.open(settings) as vault:
        link, count = sign_in.new_link(vault, url), vault.stats()["total"]
    on_ready(
        {"ok": True, "url": link, "dataDir": str(folder), "items": count, "mcp": _mcp_entry(folder)}
    )


def run_demo(on_ready: Callable[[Json], None]) -> None:
    """Returns once Ctrl-C or SIGTERM has stopped it, and its folder is gone."""
    # Until the daemon takes these over, they would end the process and leave the folder behind.
    on_stop_signals(sys.exit)
    ended = threading.Event()
    with TemporaryDirectory(prefix="memex-demo-") as folder:
        settings = _prepare(Path(folder))
        threading.Thread(target=_report, args=(settings, on_ready, ended), daemon=True).start()
        try:
            run_daemon(settings)
        finally:
            ended.set()
