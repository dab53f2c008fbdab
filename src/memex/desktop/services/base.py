"""What both service managers have in common."""

import subprocess
from pathlib import Path
from typing import NamedTuple, Protocol

from memex.errors import MemexError

_TIMEOUT_SECONDS = 60


class NoServiceManager(MemexError):
    """This session has nothing that could start Memex at login."""


class Definition(NamedTuple):
    command: list[str]
    environment: dict[str, str]


class Service(Protocol):
    """Each method raises MemexError with the manager's own words when it refuses."""

    manager: str
    file: Path
    # Where to look for what the program printed as it failed.
    errors: str

    def require_manager(self) -> None: ...

    def definition(self) -> Definition | None:
        """What is installed, by its file alone."""

    def is_throttled(self) -> bool:
        """Whether the installed file lets the manager slow the program down."""

    def install(self, definition: Definition) -> None:
        """Write the file and ask for a fresh start. That the program stays up is not checked."""

    def uninstall(self) -> None: ...

    def pid(self) -> int | None: ...


def ask(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise MemexError(f"{command[0]} did not answer in {_TIMEOUT_SECONDS} seconds.") from None
    except OSError:
        raise NoServiceManager(f"There is no service manager here (no {command[0]}).") from None


def order(*command: str) -> None:
    if (done := ask(*command)).returncode:
        words = (done.stderr.strip() or f"status {done.returncode}").splitlines()[0]
        raise MemexError(f"`{' '.join(command)}` failed: {words.rstrip('.')}.")


def write_definition(path: Path, data: bytes, *, mode: int = 0o644) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        path.chmod(mode)  # launchd refuses a file that others may write.
    except OSError as error:
        raise MemexError(f"Cannot write {path}: {error.strerror}.") from None


def delete_definition(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise MemexError(f"Cannot remove {path}: {error.strerror}.") from None
