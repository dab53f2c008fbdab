"""The macOS clipboard. It sends no events, so a child process polls its change count."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from subprocess import CalledProcessError
from typing import TypeVar, cast

from memex.desktop.clipboard import pasteboard
from memex.desktop.clipboard.base import OWNER_TIMEOUT, NoAnswer, Replaced
from memex.desktop.clipboard.formats import FILE_TYPES, REMOTE_PICTURE
from memex.desktop.permissions import Permission, permission_advice
from memex.desktop.processes import ChildProcess, Interrupted
from memex.errors import SourceError

_START = "import sys; from memex.desktop.clipboard.pasteboard import main; main(sys.argv[1])"
_POLL = 0.2
# An app adds its formats one by one under one change count, and the marker may come last.
_SETTLE = 0.03
# For calls that do not wait for another app. A child's first one loads AppKit.
_CALL_SECONDS = 20.0
_SLOW_READ = 0.5
_FAILED_READS_ALLOWED = 4
_SOURCE = "org.nspasteboard.source"
_REMOTE = "com.apple.is-remote-clipboard"
_PERMISSION: Permission = "Paste from Other Apps"

_T = TypeVar("_T")


def _call(child: ChildProcess, call: Callable[[], _T], seconds: float = 0) -> _T:
    """A child that hangs or crashes is replaced once before that counts as a fault."""
    for _ in range(2):
        with suppress(CalledProcessError):
            return cast(_T, child.ask(call, seconds + _CALL_SECONDS))
    raise SourceError("The process that reads the clipboard keeps hanging or crashing.")


def _with_advice(trouble: str) -> str:
    return f"macOS {trouble}. {permission_advice(_PERMISSION)}"


class MacClipboard:
    note: str | None = None

    def __init__(self) -> None:
        self._child = ChildProcess(_START)
        self._failed_reads = 0
        self._check_access()
        self._seen: int | None = _call(self._child, pasteboard.state).changes

    def current(self) -> "_Offer | None":
        state = _call(self._child, pasteboard.state)
        return _Offer(self, state) if state.types else None

    def next_offer(self, timeout: float) -> "_Offer | None":
        waiting = partial(pasteboard.await_copy, self._seen, timeout, min(timeout, _POLL))
        if not _call(self._child, waiting, timeout):
            return None
        time.sleep(_SETTLE)
        self._check_access()
        offer = self.current()
        if offer:
            self._seen = offer.state.changes
        return offer

    def write_text(self, text: str) -> None:
        _call(self._child, partial(pasteboard.write, text))

    def close(self) -> None:
        self._child.close()

    def front_apps(self) -> list[str]:
        if (apps := _call(self._child, pasteboard.front_apps)) is None:
            raise NoAnswer
        return apps

    def shows_in_dock(self, pid: int | None = None) -> bool:
        """Whether a process has an icon there: by default, the one that reads the clipboard."""
        return _call(self._child, partial(pasteboard.is_in_dock, pid or self._child.pid or 0))

    def transfer(self, state: pasteboard.State, type_name: str, limit: int) -> bytes:
        data: bytes | None = None
        slow_from = time.monotonic() + _SLOW_READ
        # While a slow read holds the child, a second one looks out for a newer copy.
        with closing(ChildProcess(_START)) as lookout, suppress(CalledProcessError, Interrupted):
            data = self._child.ask(
                partial(pasteboard.read, type_name, limit),
                OWNER_TIMEOUT,
                lambda: time.monotonic() > slow_from and _call(lookout, pasteboard.state) != state,
            )
        if _call(self._child, pasteboard.state) != state:
            self._seen = None  # Formats that are added late leave the count as it is.
            raise Replaced
        self._failed_reads = self._failed_reads + 1 if data is None else 0
        if self._failed_reads > _FAILED_READS_ALLOWED:
            raise SourceError(_with_advice("does not answer reads of the clipboard"))
        if data is None:
            raise NoAnswer
        return data

    def _check_access(self) -> None:
        access = _call(self._child, pasteboard.access)
        if access == pasteboard.DENIES:
            self.close()
            raise SourceError(
                _with_advice("refuses reads of the clipboard"), permission=_PERMISSION
            )
        if access == pasteboard.ASKS:
            self.note = _with_advice("asks before each read of the clipboard, so copies are missed")


class _Offer:
    def __init__(self, clipboard: MacClipboard, state: pasteboard.State) -> None:
        self._clipboard = clipboard
        self.state = state

    def types(self) -> Sequence[str]:
        types = self.state.types
        return [*types, REMOTE_PICTURE] if {_REMOTE, *FILE_TYPES} <= set(types) else types

    def apps(self) -> Sequence[str]:
        if _REMOTE in self.state.types:
            return ()
        # First, since a password manager's panel closes soon after the copy.
        in_front = self._clipboard.front_apps()
        declared = self.read(_SOURCE, 256) if _SOURCE in self.state.types else b""
        return [name for name in (declared.decode(errors="replace"), *in_front) if name]

    def read(self, type_name: str, limit: int) -> bytes:
        return self._clipboard.transfer(self.state, type_name, limit)
