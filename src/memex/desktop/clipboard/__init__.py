"""The system's clipboard, behind one interface. What to keep is decided in `memex.sources`."""

import os

from memex.desktop import folders
from memex.desktop.clipboard.base import Clipboard
from memex.errors import SourceError, SourceUnavailable

_THROUGH_XWAYLAND = (
    "This Wayland desktop does not let programs watch the clipboard (GNOME does not), "
    "so it is watched through XWayland and some copies may be missed."
)


def open_clipboard() -> Clipboard:
    """Connect to this session's clipboard. Copies count from this moment on."""
    if folders.on_macos():
        from memex.desktop.clipboard.macos import MacClipboard

        return MacClipboard()
    note = None
    if os.environ.get("WAYLAND_DISPLAY"):
        from memex.desktop.clipboard.wayland import WaylandClipboard

        try:
            return WaylandClipboard()
        except SourceError as error:
            if not os.environ.get("DISPLAY"):
                raise
            # A variable left from an earlier session is no limit on a plain X11 desktop.
            note = _THROUGH_XWAYLAND if isinstance(error, SourceUnavailable) else None
    if os.environ.get("DISPLAY"):
        from memex.desktop.clipboard.x11 import X11Clipboard

        return X11Clipboard(note)
    raise SourceUnavailable(
        "There is no display, so there is no clipboard. "
        "Start Memex in a desktop session, where DISPLAY or WAYLAND_DISPLAY is set."
    )
