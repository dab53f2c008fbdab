"""Installing and removing the service, and saying only what was seen to happen."""

import os
import time
from contextlib import suppress
from pathlib import Path

from memex import presence
from memex.desktop.services import Definition, NoServiceManager, find_service
from memex.desktop.services.base import delete_definition
from memex.desktop.services.program import data_dir_of, memex_command, passed_on
from memex.errors import MemexError
from memex.model import Json
from memex.settings import DATA_DIR, SETTING_NAMES, kept_settings, save_setting

START_SECONDS = 30.0
THROTTLED = "launchd slows it down, since an earlier Memex installed it."
# They say where programs, browsers and folders are, and a service does not inherit them.
_INHERITED = ("PATH", "LANG", "XDG_CONFIG_HOME", "TZ")


class RunningByHand(MemexError):
    """A daemon that the service did not start holds the data folder."""


def _keep_shell_settings(data_dir: Path) -> list[str]:
    """Otherwise a source that the shell switches off would be captured by the service."""
    given = {name: os.environ.get(name, "").strip() for name in SETTING_NAMES if name != DATA_DIR}
    kept = kept_settings(data_dir) if any(given.values()) else {}
    names = [name for name, value in given.items() if value and value != kept.get(name)]
    for name in names:
        save_setting(data_dir, name, given[name])
    return names


def install(data_dir: Path) -> str:
    """Returns what was done, once the daemon that the manager started holds the data folder."""
    service = find_service()
    service.require_manager()
    if (earlier := presence.daemon_fact(data_dir, "pid")) and earlier != service.pid():
        raise RunningByHand(
            f"Memex is already running (process {earlier}), but not as the service. "
            "Stop it, then run `memex service install`."
        )
    kept = _keep_shell_settings(data_dir)
    inherited = {name: os.environ[name] for name in _INHERITED if os.environ.get(name)}
    service.install(Definition(memex_command("run"), inherited | passed_on(data_dir)))
    deadline = time.monotonic() + START_SECONDS
    while (pid := presence.daemon_fact(data_dir, "pid")) in (None, earlier) or pid != service.pid():
        if time.monotonic() > deadline:
            raise MemexError(
                f"{service.file} is installed, but Memex did not start. "
                f"`memex doctor` or {service.errors} will say why."
            )
        time.sleep(0.1)
    message = f"Memex is running (process {pid}), and {service.manager} will start it at login."
    if presence.daemon_fact(data_dir, "waiting"):
        message += " It is waiting for the vault's key, and captures nothing: see `memex doctor`."
    return message + (f" Kept for it from your shell: {', '.join(kept)}." if kept else "")


def uninstall() -> str:
    service = find_service()
    if not service.definition():
        return "The service is not installed."
    try:
        service.require_manager()
    except NoServiceManager as error:
        delete_definition(service.file)
        return f"{service.file} is removed. Nothing was stopped: {error}"
    service.uninstall()
    return "The service is stopped and removed. The vault was not touched."


def obstacle() -> str | None:
    """Why the service cannot be installed here, if it cannot."""
    try:
        find_service().require_manager()
    except NoServiceManager as error:
        return str(error)
    return None


def status() -> Json:
    service, pid = find_service(), None
    if definition := service.definition():
        with suppress(NoServiceManager):
            pid = service.pid()
    return {
        "manager": service.manager,
        "file": str(service.file),
        "installed": definition is not None,
        "running": pid is not None,
        "pid": pid,
        "throttled": definition is not None and service.is_throttled(),
        "program": definition.command[0] if definition and definition.command else None,
        "dataDir": str(data_dir_of(definition.environment)) if definition else None,
    }
