"""A systemd unit of the user's own manager."""

import os
import re
import shlex
from contextlib import suppress

from memex.desktop.folders import config_home
from memex.desktop.services.base import (
    Definition,
    NoServiceManager,
    ask,
    delete_definition,
    order,
    write_definition,
)
from memex.errors import MemexError

_UNIT = "memex.service"
_SYSTEMCTL = ("systemctl", "--user")
_DESKTOP = "graphical-session.target"
_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY")


def _quoted(word: str) -> str:
    if not word.isprintable():
        raise MemexError("A path with control characters cannot go in a systemd unit.")
    return '"' + re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%") + '"'


def _words(text: str, key: str) -> list[str]:
    values = re.findall(rf"^{key}=(.*)$", text, re.MULTILINE)
    return [word.replace("%%", "%") for value in values for word in shlex.split(value)]


def unit_text(definition: Definition, *, with_desktop: bool) -> str:
    """Without `with_desktop`, systemd is never told of the display, so the unit has to name it."""
    environment = definition.environment
    if not with_desktop:
        environment = environment | {
            n: os.environ[n] for n in _DISPLAY_VARIABLES if n in os.environ
        }
    lines = [
        "[Unit]",
        "Description=Memex, a private memory of what you read, copied and saved",
        *([f"PartOf={_DESKTOP}", f"After={_DESKTOP}"] if with_desktop else []),
        "",
        "[Service]",
        f"ExecStart={' '.join(map(_quoted, definition.command))}",
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()),
        "Restart=on-failure",
        "RestartSec=5",
        # The daemon ends its own worker, which it would otherwise take to have crashed.
        "KillMode=mixed",
        "",
        "[Install]",
        f"WantedBy={_DESKTOP if with_desktop else 'default.target'}",
    ]
    return "\n".join(lines) + "\n"


class UserUnit:
    manager = "systemd"
    errors = f"`journalctl --user -u {_UNIT}`"

    def __init__(self) -> None:
        self.file = config_home() / "systemd/user" / _UNIT

    def require_manager(self) -> None:
        if ask(*_SYSTEMCTL, "show-environment").returncode:
            raise NoServiceManager("There is no service manager here (no systemd user session).")

    def definition(self) -> Definition | None:
        if not self.file.exists():
            return None
        with suppress(OSError, ValueError):
            text = self.file.read_text(encoding="utf-8")
            pairs = (word.partition("=")[::2] for word in _words(text, "Environment"))
            return Definition(_words(text, "ExecStart"), dict(pairs))
        return Definition([], {})

    def is_throttled(self) -> bool:
        return False

    def install(self, definition: Definition) -> None:
        with_desktop = not ask(*_SYSTEMCTL, "is-active", _DESKTOP).returncode
        write_definition(self.file, unit_text(definition, with_desktop=with_desktop).encode())
        order(*_SYSTEMCTL, "daemon-reload")
        order(*_SYSTEMCTL, "reenable", _UNIT)
        order(*_SYSTEMCTL, "restart", _UNIT)

    def uninstall(self) -> None:
        order(*_SYSTEMCTL, "disable", "--now", _UNIT)
        delete_definition(self.file)
        order(*_SYSTEMCTL, "daemon-reload")

    def pid(self) -> int | None:
        answer = ask(*_SYSTEMCTL, "show", "--property=MainPID", "--value", _UNIT).stdout.strip()
        return (int(answer) or None) if answer.isdecimal() else None
