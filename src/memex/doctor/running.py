"""Checks of the daemon, and of the programs that start Memex: the service and the assistants."""

import shutil
import socket
from collections.abc import Iterator
from pathlib import Path

from memex import __version__, presence
from memex.desktop import assistants
from memex.desktop.assistants import CLIENTS, Standing
from memex.desktop.services import control, find_service, original
from memex.doctor.findings import Finding
from memex.errors import MemexError
from memex.model import Json
from memex.settings import LOOPBACK, Settings
from memex.vault import status_text

RESTART = f"Restart Memex: {status_text.RESTART}"
_TROUBLES: dict[Standing, str] = {
    "not connected": "It is installed, but not connected.",
    "other vault": "It is connected to another data folder.",
    "original": "It still starts the TypeScript Memex.",
    "program missing": "Its entry for Memex names a program that is not there.",
}


def _is_taken(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return True
    return False


def check_daemon(
    data_dir: Path, daemon: Json | None, settings: Settings | None
) -> Iterator[Finding]:
    if not daemon:
        fix = "`memex service install`, or `memex run` in a terminal."
        yield Finding("Daemon", "warning", "Not running, so nothing is being captured.", fix)
        if settings and _is_taken(settings.port):
            fix = "Stop that program, or `memex config set OMNICONTEXT_PORT NUMBER`."
            yield Finding("Port", "warning", f"Another program is using {settings.port}.", fix)
        return
    port = f", port {daemon['port']}" if "port" in daemon else ""
    yield Finding("Daemon", "ok", f"Running (process {daemon['pid']}{port}).")
    if daemon["version"] != __version__:
        message = f"It is version {daemon['version']}, but {__version__} is installed."
        yield Finding("Daemon", "warning", message, RESTART)
    if settings and presence.has_old_settings(settings):
        yield Finding("Daemon", "warning", "It has not read the latest settings.", RESTART)
    if presence.tunnel_address(data_dir):
        yield Finding("Tunnel", "ok", "`memex tunnel` is running; `memex status` has its address.")
    for part, trouble in daemon.get("trouble", {}).items():
        fix = f"Remove that cause; the daemon keeps trying. Its log is {data_dir / 'daemon.log'}."
        yield Finding(part, "fault", trouble, fix)


def check_service(data_dir: Path) -> Iterator[Finding]:
    state, fix = control.status(), "`memex service install`"
    if not state["installed"]:
        yield Finding("Service", "skipped", "Not installed, so Memex does not start at login.")
    elif not shutil.which(state["program"] or ""):
        yield Finding("Service", "fault", "It names a program that is not there.", fix)
    elif state["dataDir"] != str(data_dir):
        yield Finding("Service", "warning", "It serves another data folder.", fix)
    elif not state["running"]:
        fix = f"Put right any other fault here, then {fix}. See also {find_service().errors}."
        yield Finding("Service", "fault", f"{state['manager']} is not running it.", fix)
    elif state["throttled"]:
        yield Finding("Service", "warning", control.THROTTLED, fix)
    else:
        yield Finding("Service", "ok", f"{state['manager']} runs it, and starts it at login.")
    if original.find_agent():
        message = f"Its agent, {original.LABEL}, still starts at login and takes the same port."
        yield Finding("TypeScript Memex", "warning", message, "`memex setup` offers to stop it.")


def check_assistants(data_dir: Path) -> Iterator[Finding]:
    installed = [client for client in CLIENTS.values() if client.is_installed()]
    if not installed:
        yield Finding("Assistants", "skipped", "None was found.")
    for client in installed:
        fix = f"`memex connect {client.name}`"
        try:
            standing = assistants.standing(client, data_dir)
        except MemexError as error:
            yield Finding(client.title, "fault", str(error), f"Correct the file, then {fix}.")
            continue
        if standing == "connected":
            yield Finding(client.title, "ok", "Connected.")
        elif standing in ("original", "program missing"):
            yield Finding(client.title, "fault", _TROUBLES[standing], fix)
        else:
            yield Finding(client.title, "warning", _TROUBLES[standing], fix)
