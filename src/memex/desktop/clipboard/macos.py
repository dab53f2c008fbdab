"""The macOS clipboard. It sends no events, so its change count is polled."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

import AppKit
import objc
import Quartz

from memex.desktop.clipboard.base import OWNER_TIMEOUT, NoAnswer, Replaced
from memex.errors import SourceError

_POLL = 0.2
# An app adds its formats one by one under one change count, and the marker may come last.
_SETTLE = 0.03
_SOURCE = "org.nspasteboard.source"
_REMOTE = "com.apple.is-remote-clipboard"

# A read cannot be cancelled, and hangs for as long as macOS asks the user about it.
_reads = threading.BoundedSemaphore(4)


class MacClipboard:
    note: str | None = None

    def __init__(self) -> None:
        with objc.autorelease_pool():
            self._board = AppKit.NSPasteboard.generalPasteboard()
            if self._board is None:
                raise SourceError("There is no clipboard here: start Memex in a login session.")
            self._seen = self._board.changeCount()

    def current(self) -> "_Offer | None":
        offer = _Offer(self._board, self._offer_again)
        return offer if offer.types() else None

    def next_offer(self, timeout: float) -> "_Offer | None":
        time.sleep(min(timeout, _POLL))
        with objc.autorelease_pool():
            # The count rises when the board is cleared, which may be well before it is filled.
            if self._board.changeCount() == self._seen or not self._board.types():
                return None
        time.sleep(_SETTLE)
        offer = self.current()
        if offer:
            self._seen = offer.state.changes
        return offer

    def write_text(self, text: str) -> None:
        with objc.autorelease_pool():
            self._board.clearContents()
            if not self._board.setString_forType_(text, "public.utf8-plain-text"):
                raise SourceError("macOS refused the write to the clipboard.")

    def close(self) -> None:
        """The general pasteboard is shared, and is never released."""

    def _offer_again(self) -> None:
        """Formats that are added late leave the count as it is."""
        self._seen = None


class _Offer:
    def __init__(self, board: Any, on_change: Callable[[], None]) -> None:
        self._board = board
        self._on_change = on_change
        self.state = _state(board)
        self._types = self.state.types

    def types(self) -> Sequence[str]:
        return self._types

    def apps(self) -> Sequence[str]:
        if _REMOTE in self._types:
            return ()
        declared = (
            self.read(_SOURCE, 256).decode(errors="replace") if _SOURCE in self._types else ""
        )
        return [name for name in (declared, *_front_app()) if name]

    def read(self, type_name: str, limit: int) -> bytes:
        if not _reads.acquire(blocking=False):
            raise SourceError(
                "macOS does not answer reads of the clipboard. Allow Memex under "
                "System Settings > Privacy & Security > Paste from Other Apps."
            )
        answer: Future[bytes | None] = Future()
        threading.Thread(target=self._fetch, args=(type_name, limit, answer), daemon=True).start()
        deadline = time.monotonic() + OWNER_TIMEOUT
        while time.monotonic() < deadline:
            try:
                data = answer.result(_POLL)
            except TimeoutError:
                self._check_unchanged()
                continue
            self._check_unchanged()
            if data is not None:
                return data
            break
        raise NoAnswer

    def _fetch(self, type_name: str, limit: int, answer: "Future[bytes | None]") -> None:
        content = None
        try:
            with objc.autorelease_pool():
                if (data := self._board.dataForType_(type_name)) is not None:
                    content = bytes(data.subdataWithRange_((0, min(limit, data.length()))))
        finally:
            _reads.release()
            answer.set_result(content)

    def _check_unchanged(self) -> None:
        if _state(self._board) != self.state:
            self._on_change()
            raise Replaced


class _State(NamedTuple):
    changes: int
    types: list[str]


def _state(board: Any) -> _State:
    with objc.autorelease_pool():
        return _State(board.changeCount(), [str(name) for name in board.types() or ()])


def _front_app() -> list[str]:
    """NSWorkspace's frontmost app freezes without a run loop, so ask the window server."""
    with objc.autorelease_pool():
        windows = Quartz.CGWindowListCopyWindowInfo(
            Quartz.kCGWindowListOptionOnScreenOnly | Quartz.kCGWindowListExcludeDesktopElements,
            Quartz.kCGNullWindowID,
        )
        if windows is None:
            raise NoAnswer
        for window in windows:
            if window.get("kCGWindowLayer") == 0:
                app = AppKit.NSRunningApplication.runningApplicationWithProcessIdentifier_(
                    window["kCGWindowOwnerPID"]
                )
                names = (app.localizedName(), app.bundleIdentifier()) if app else ()
                return [str(name) for name in names if name]
    return []
