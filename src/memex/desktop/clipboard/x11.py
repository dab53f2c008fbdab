"""The X11 clipboard: XFixes tells of each copy, and its owner is asked for it as in the ICCCM."""

import io
import os
import select
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from Xlib import X, Xatom, error
from Xlib.display import Display
from Xlib.ext import res, xfixes

from memex.desktop.clipboard.base import OWNER_TIMEOUT, NoAnswer, Replaced, copy_with_program
from memex.errors import SourceError, SourceUnavailable

_CHUNK_WORDS = 64 * 1024
_MAX_TYPES = 1024
_WINDOWS_KEPT = 32


@contextmanager
def _connected() -> Iterator[None]:
    try:
        yield
    except (error.ConnectionClosedError, OSError):
        raise SourceError("The X display has gone away.") from None
    except error.XError:
        raise NoAnswer from None


class X11Clipboard:
    def __init__(self, note: str | None = None) -> None:
        self.note = note
        try:
            self._display = Display()
        except (error.DisplayError, error.ConnectionClosedError, error.XauthError, OSError):
            raise SourceError(
                f"Cannot open the X display {os.environ.get('DISPLAY')}. "
                "Check DISPLAY and XAUTHORITY, or start Memex in the desktop session."
            ) from None
        if not self._display.has_extension("XFIXES"):
            self.close()
            raise SourceUnavailable("This X server lacks XFixes, so copies cannot be watched.")
        self._copies: deque[_Offer] = deque()
        self._windows: deque[Any] = deque()
        with _connected():
            # Other apps' windows may close at any time; python-xlib would print each such error.
            self._display.set_error_handler(lambda *_: None)
            self._root = self._display.screen().root
            self._selection = self._display.get_atom("CLIPBOARD")
            self._property = self._display.get_atom("MEMEX_TRANSFER")
            self._display.xfixes_query_version()
            self._display.xfixes_select_selection_input(
                self._root, self._selection, xfixes.XFixesSetSelectionOwnerNotifyMask
            )
            self._display.sync()

    def current(self) -> "_Offer | None":
        with _connected():
            owner = self._display.get_selection_owner(self._selection)
        return _Offer(self, owner) if owner else None

    def next_offer(self, timeout: float) -> "_Offer | None":
        deadline = time.monotonic() + timeout
        with _connected():
            while not self._copies and (event := self._next_event(deadline)) is not None:
                self._handle(event)
        return self._copies.popleft() if self._copies else None

    def write_text(self, text: str) -> None:
        copy_with_program(["xclip", "-selection", "clipboard"], "xclip", text)

    def close(self) -> None:
        with suppress(error.ConnectionClosedError, OSError):
            self._display.close()

    def list_types(self) -> list[str]:
        atoms = memoryview(self.transfer("TARGETS", 4 * _MAX_TYPES + 4, item_bits=32)).cast("I")
        if not 0 < len(atoms) <= _MAX_TYPES:
            raise NoAnswer
        with _connected():
            return [self._display.get_atom_name(atom) for atom in atoms if atom]

    def name_apps(self, owner: Any) -> list[str]:
        """The owner is often a hidden, nameless window, so its process and the focus count too."""
        names: list[str] = []
        with _connected():
            for find in (self._class_of, self._process_of, lambda _: self._class_of_focus()):
                with suppress(error.XError):
                    names += find(owner)
        return names

    def transfer(self, target: str, limit: int, item_bits: int = 8) -> bytes:
        deadline = time.monotonic() + OWNER_TIMEOUT
        with _connected():
            if self._copies:
                raise Replaced
            window = self._new_window()
            atom = self._display.get_atom(target)
            window.convert_selection(self._selection, atom, self._property, X.CurrentTime)
            answer = self._await(window, deadline, lambda event: event.type == X.SelectionNotify)
            header = window.get_property(self._property, X.AnyPropertyType, 0, 0)
            if answer.property == X.NONE or header is None:
                raise NoAnswer
            if header.property_type != self._display.get_atom("INCR"):
                if header.format != item_bits:
                    raise NoAnswer
                return self._take(window, limit)
            window.delete_property(self._property)
            data = io.BytesIO()  # gives up its content without a second copy
            while data.tell() < limit:
                self._await(window, deadline, _is_new_value)
                if not data.write(self._take(window, limit - data.tell())):
                    break
            return data.getvalue()

    def _new_window(self) -> Any:
        """A window per request, so that a late answer is never taken for a newer request's.

        It is kept for a while, because some owners crash on writing to a window that is gone.
        """
        if len(self._windows) >= _WINDOWS_KEPT:
            self._windows.popleft().destroy()
        window = self._root.create_window(
            0, 0, 1, 1, 0, X.CopyFromParent, event_mask=X.PropertyChangeMask
        )
        self._windows.append(window)
        return window

    def _take(self, window: Any, limit: int) -> bytes:
        """Read up to `limit` bytes of the answer, or of its current part."""
        data = bytearray()
        while len(data) < limit:
            part = window.get_property(
                self._property, X.AnyPropertyType, len(data) // 4, _CHUNK_WORDS
            )
            if part is None:
                raise NoAnswer
            data += bytes(part.value)
            if not part.bytes_after:
                break
        self._ask_for_more(window)
        return bytes(data[:limit])

    def _ask_for_more(self, window: Any) -> None:
        """Deleting a part asks for the next.

        The empty last part stays: xclip would take its deletion for a request from whoever is
        pasting by then, and cut that paste short.
        """
        part = window.get_property(self._property, X.AnyPropertyType, 0, 0)
        if part is not None and part.bytes_after:
            window.delete_property(self._property)
            self._display.flush()

    def _await(self, window: Any, deadline: float, is_wanted: Callable[[Any], bool]) -> Any:
        while (event := self._next_event(deadline)) is not None:
            receiver = event.requestor if event.type == X.SelectionNotify else None
            if window in (receiver, getattr(event, "window", None)):
                if is_wanted(event):
                    return event
                continue
            self._handle(event)
            # From here on an answer could come from the newer copy, which was not checked.
            if self._is_copy(event):
                raise Replaced
        raise NoAnswer

    def _is_copy(self, event: Any) -> bool:
        kind = (event.type, getattr(event, "sub_code", None))
        return bool(kind == self._display.extension_event.SetSelectionOwnerNotify)

    def _handle(self, event: Any) -> None:
        if self._is_copy(event):
            if event.owner:
                self._copies.append(_Offer(self, event.owner))
        elif _is_new_value(event):
            # Discard the rest of an abandoned transfer: its owner serves no paste until it ends.
            with suppress(error.BadWindow):
                self._ask_for_more(event.window)

    def _next_event(self, deadline: float) -> Any:
        while not self._display.pending_events():
            self._display.flush()
            if self._display.pending_events():
                break
            wait = deadline - time.monotonic()
            if wait <= 0 or not select.select([self._display], [], [], wait)[0]:
                return None
        return self._display.next_event()

    def _class_of(self, window: Any) -> list[str]:
        found = window.get_property(Xatom.WM_CLASS, X.AnyPropertyType, 0, 64)
        names = bytes(found.value).decode(errors="replace").split("\0") if found else []
        return [name for name in reversed(names) if name]

    def _class_of_focus(self) -> list[str]:
        atom = self._display.get_atom("_NET_ACTIVE_WINDOW")
        active = self._root.get_property(atom, Xatom.WINDOW, 0, 1)
        if not active or not any(active.value):
            return []
        return self._class_of(self._display.create_resource_object("window", active.value[0]))

    def _process_of(self, window: Any) -> list[str]:
        if not self._display.has_extension(res.extname):
            return []
        wanted = {"client": window.id, "mask": res.LocalClientPIDMask}
        for client in self._display.res_query_client_ids([wanted]).ids:
            with suppress(OSError, IndexError):
                return [Path(f"/proc/{client.value[0]}/comm").read_text(errors="replace").strip()]
        return []


def _is_new_value(event: Any) -> bool:
    return bool(event.type == X.PropertyNotify and event.state == X.PropertyNewValue)


@dataclass(frozen=True)
class _Offer:
    clipboard: X11Clipboard
    owner: Any

    def types(self) -> Sequence[str]:
        return self.clipboard.list_types()

    def apps(self) -> Sequence[str]:
        return self.clipboard.name_apps(self.owner)

    def read(self, type_name: str, limit: int) -> bytes:
        return self.clipboard.transfer(type_name, limit)
