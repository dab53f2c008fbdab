"""A launchd agent of the logged-in user."""

import os
import plistlib
import re
import time
from pathlib import Path
from xml.parsers.expat import ExpatError

from memex.desktop.services.base import (
    Definition,
    NoServiceManager,
    ask,
    delete_definition,
    order,
    write_definition,
)
from memex.errors import MemexError
from memex.model import Json

_UNLOAD_SECONDS = 30


class LaunchAgent:
    manager = "launchd"

    def __init__(self, label: str = "com.omnicontext.memex") -> None:
        self.file = Path.home() / "Library/LaunchAgents" / f"{label}.plist"
        # Not in the data folder: launchd starts no job whose log it may not open.
        self._log = Path.home() / "Library/Logs" / f"{label}.log"
        self.errors = str(self._log)
        self._label = label
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{label}"

    def require_manager(self) -> None:
        if ask("launchctl", "print", self._domain).returncode:
            raise NoServiceManager("launchd has no session for you: log in at the Mac's screen.")

    def properties(self) -> Json:
        """Empty if the file is missing or damaged."""
        try:
            found = plistlib.loads(self.file.read_bytes())
        except (OSError, ValueError, ExpatError):
            return {}
        return found if isinstance(found, dict) else {}

    def definition(self) -> Definition | None:
        if not self.file.exists():
            return None
        found = self.properties()
        return Definition(found.get("ProgramArguments", []), found.get("EnvironmentVariables", {}))

    def is_throttled(self) -> bool:
        return self.properties().get("ProcessType") != "Interactive"

    def install(self, definition: Definition) -> None:
        properties = {
            "Label": self._label,
            "ProgramArguments": definition.command,
            "EnvironmentVariables": definition.environment,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            # Only this kind of session has the clipboard.
            "LimitLoadToSessionType": "Aqua",
            # Any other type has its CPU and disk use limited, and a search would wait.
            "ProcessType": "Interactive",
            "StandardErrorPath": self.errors,
        }
        write_definition(self.file, plistlib.dumps(properties))
        self.stop()
        write_definition(self._log, b"", mode=0o600)
        order("launchctl", "enable", self._target)
        order("launchctl", "bootstrap", self._domain, str(self.file))

    def _is_loaded(self) -> bool:
        return not ask("launchctl", "print", self._target).returncode

    def stop(self) -> None:
        """`bootout` may return, even with an error, while the program is still stopping."""
        if not self._is_loaded():
            return
        done = ask("launchctl", "bootout", self._target)
        is_under_way = done.returncode in (0, 36)  # 36 is "Operation now in progress".
        deadline = time.monotonic() + (_UNLOAD_SECONDS if is_under_way else 0)
        while self._is_loaded():
            if time.monotonic() > deadline:
                cause = done.stderr.strip() or "it is still loaded"
                raise MemexError(f"launchd did not stop {self._label}: {cause}.")
            time.sleep(0.1)

    def uninstall(self) -> None:
        self.stop()
        delete_definition(self.file)
        delete_definition(self._log)

    def pid(self) -> int | None:
        found = re.search(r"^\s*pid = (\d+)$", ask("launchctl", "print", self._target).stdout, re.M)
        return int(found[1]) if found else None
