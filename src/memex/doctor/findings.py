"""What a check found, and the report that they make together."""

import getpass
import os
import platform
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import apsw

from memex import __version__
from memex.errors import cause_of
from memex.model import Json
from memex.vault import status_text

RESTART = f"Restart Memex: {status_text.RESTART}"
# The folder that holds a history database is named after its profile, and often its owner.
_PROFILE_FOLDER = re.compile(r"/[^/\n]+/(?=(?:History(?:\.db)?|places\.sqlite)\b)")


class Finding(NamedTuple):
    name: str
    state: Literal["ok", "skipped", "warning", "fault"]
    message: str
    fix: str | None = None


def guarded(name: str, check: Callable[[], Iterable[Finding]]) -> Iterator[Finding]:
    """A check that breaks is a fault, and the others still run."""
    try:
        yield from check()
    except Exception as error:
        yield Finding(name, "fault", cause_of(error), "If that does not help, report this output.")


def anonymous(text: str) -> str:
    for home in dict.fromkeys([os.path.realpath(Path.home()), str(Path.home())]):
        if home != "/":
            text = re.sub(rf"(?<![\w/.~-]){re.escape(home)}(?![\w-])", "~", text)
    with suppress(OSError, KeyError):  # A container's user may have no name.
        user = re.escape(getpass.getuser())
        text = re.sub(rf"(?<=[/_.-]){user}(?![^\W_])", "USER", text, flags=re.IGNORECASE)
    return _PROFILE_FOLDER.sub("/PROFILE/", text)


def _system() -> str:
    macos = platform.mac_ver()[0]
    return (
        f"Memex {__version__}, Python {platform.python_version()}, SQLite "
        f"{apsw.sqlite_lib_version()}, {f'macOS {macos}' if macos else platform.system()} "
        f"on {platform.machine()}"
    )


def report(findings: Iterable[Finding]) -> Json:
    checks = [
        {key: value and anonymous(value) for key, value in finding._asdict().items()}
        for finding in findings
    ]
    faults = [check["name"] for check in checks if check["state"] == "fault"]
    answer = {"ok": not faults, "system": _system(), "checks": checks}
    return answer | ({"error": f"Faults: {', '.join(dict.fromkeys(faults))}."} if faults else {})
