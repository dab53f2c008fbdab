"""The calls to NSPasteboard, which are made only on the main thread of a child process.

NSPasteboard crashes when two threads use it, and a read cannot be cancelled.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from memex.desktop.clipboard.formats import FILE_TYPES, REMOTE_PICTURE, is_password_manager
from memex.desktop.processes import serve, settle_as_child
from memex.errors import SourceError, cause_of

# Values of `accessBehavior`.
ASKS, DENIES = 1, 3
_PICTURE_SUFFIXES = (".jpeg", ".jpg", ".png", ".heic")
# In points. A status icon is as high as the menu bar, which is under 40 even beside a notch.
_TALLEST_ICON = 50


class State(NamedTuple):
    changes: int
    types: list[str]


def _board() -> Any:
    import AppKit

    if (board := AppKit.NSPasteboard.generalPasteboard()) is None:
        raise SourceError("There is no clipboard here: start Memex in a login session.")
    return board


def state() -> State:
    board = _board()
    return State(int(board.changeCount()), [str(name) for name in board.types() or ()])


def access() -> int:
    board = _board()
    # From macOS 15.4.
    return int(board.accessBehavior()) if board.respondsToSelector_("accessBehavior") else 0


def await_copy(seen: int | None, seconds: float, interval: float) -> bool:
    board, deadline = _board(), time.monotonic() + seconds
    # The count rises when the board is cleared, which may be well before it is filled.
    while board.changeCount() == seen or not board.types():
        if time.monotonic() >= deadline:
            return False
        time.sleep(interval)
    return True


def read(type_name: str, limit: int) -> bytes | None:
    if type_name == REMOTE_PICTURE:
        return _remote_picture(limit)
    if (data := _board().dataForType_(type_name)) is None:
        return None
    return bytes(data.subdataWithRange_((0, min(limit, data.length()))))


def _remote_picture(limit: int) -> bytes | None:
    url = urlsplit((read(FILE_TYPES[0], 8192) or b"").decode(errors="replace"))
    path = Path(unquote(url.path))
    if url.scheme != "file" or path.suffix.lower() not in _PICTURE_SUFFIXES:
        return b""
    try:
        with path.open("rb") as file:
            return file.read(limit)
    except OSError:
        return None


def write(text: str) -> None:
    board = _board()
    board.clearContents()
    if not board.setString_forType_(text, "public.utf8-plain-text"):
        raise SourceError("macOS refused the write to the clipboard.")


def _app(pid: int) -> Any:
    import AppKit

    return AppKit.NSRunningApplication.runningApplicationWithProcessIdentifier_(pid)


def _owner(window: Any) -> list[str]:
    app = _app(window["kCGWindowOwnerPID"])
    names = (app.localizedName(), app.bundleIdentifier()) if app else ()
    return [str(name) for name in names or [window.get("kCGWindowOwnerName")] if name]


def front_apps() -> list[str] | None:
    """The owner of the front window, and any password manager with a panel above it.

    NSWorkspace's frontmost app freezes without a run loop, so the window server is asked.
    """
    import Quartz

    windows = Quartz.CGWindowListCopyWindowInfo(
        Quartz.kCGWindowListOptionOnScreenOnly | Quartz.kCGWindowListExcludeDesktopElements,
        Quartz.kCGNullWindowID,
    )
    if windows is None:
        return None
    managers: list[str] = []
    for window in windows:
        if window["kCGWindowLayer"] == 0:
            return _owner(window) + managers
        if window["kCGWindowAlpha"] and window["kCGWindowBounds"]["Height"] > _TALLEST_ICON:
            managers += filter(is_password_manager, _owner(window))
    return managers


def is_in_dock(pid: int) -> bool:
    return bool((app := _app(pid)) and app.activationPolicy() == 0)


def _stay_out_of_dock() -> None:
    """A framework build of Python is an app, whose icon shows once it meets the window server."""
    import AppKit

    if (bundle := AppKit.NSBundle.mainBundle()).bundleIdentifier():
        bundle.infoDictionary()["LSBackgroundOnly"] = "1"


def _answer(call: Callable[[], object]) -> object:
    try:
        import objc

        with objc.autorelease_pool():
            _stay_out_of_dock()
            return call()
    except Exception as error:
        return SourceError(cause_of(error))


def main(descriptor: str) -> None:
    settle_as_child(0)
    serve(int(descriptor), _answer)
