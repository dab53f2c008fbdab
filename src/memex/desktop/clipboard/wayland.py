"""The Wayland clipboard, through the data-control protocol that `wl-paste --watch` also uses.

Speaking it directly ties a copy's markers to its content. With wl-paste they come from separate
processes, so a password could be judged by the markers of the copy that followed it.
"""

import io
import os
import select
import socket
import struct
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from memex.desktop.clipboard.base import OWNER_TIMEOUT, NoAnswer, Replaced, copy_with_program
from memex.errors import SourceError, SourceUnavailable

# The standard protocol and its forerunner have the same messages.
_MANAGERS = ("ext_data_control_manager_v1", "zwlr_data_control_manager_v1")
_DISPLAY_SYNC, _DISPLAY_GET_REGISTRY = 0, 1
_REGISTRY_BIND = 0
_MANAGER_GET_DEVICE = 1
_OFFER_RECEIVE, _OFFER_DESTROY = 0, 1
_ON_GLOBAL = 0
_ON_OFFER, _ON_SELECTION, _ON_FINISHED, _ON_PRIMARY_SELECTION = range(4)

# How long a transfer under way may hold up a newer copy, in seconds.
_GRACE = 0.1
DISPLAY_ID = 1
_HEADER = struct.Struct("=II")
_WORD = struct.Struct("=I")
_GONE = "The Wayland display has gone away."


class Event(NamedTuple):
    sender: int
    opcode: int
    body: bytes

    def number(self, offset: int = 0) -> int:
        return int(_WORD.unpack_from(self.body, offset)[0])

    def text(self, offset: int = 0) -> str:
        start = offset + _WORD.size
        return self.body[start : start + self.number(offset) - 1].decode(errors="surrogateescape")


def _pack(argument: int | str) -> bytes:
    if isinstance(argument, int):
        return _WORD.pack(argument)
    data = argument.encode(errors="surrogateescape") + b"\0"
    return _WORD.pack(len(data)) + data + bytes(-len(data) % _WORD.size)


class Connection:
    def __init__(self, timeout: float) -> None:
        name = os.environ["WAYLAND_DISPLAY"]
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(timeout)
        self._unread = b""
        self._last_id = DISPLAY_ID
        try:
            self._socket.connect(str(Path(os.environ.get("XDG_RUNTIME_DIR", ""), name)))
        except OSError:
            self.close()
            raise SourceError(
                f"Cannot open the Wayland display {name}. Check WAYLAND_DISPLAY and "
                "XDG_RUNTIME_DIR, or start Memex in the desktop session."
            ) from None

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._socket.close()

    def new_id(self) -> int:
        self._last_id += 1
        return self._last_id

    def send(self, target: int, opcode: int, *arguments: int | str, fd: int | None = None) -> None:
        body = b"".join(map(_pack, arguments))
        message = _HEADER.pack(target, (_HEADER.size + len(body)) << 16 | opcode) + body
        try:
            if fd is None:
                self._socket.sendall(message)
            else:
                socket.send_fds(self._socket, [message], [fd])
        except OSError:
            raise SourceError(_GONE) from None

    def receive(self) -> list[Event]:
        """Wait for data, and give the events that it completes."""
        try:
            data = self._socket.recv(65536)
        except OSError:
            raise SourceError(_GONE) from None
        if not data:
            raise SourceError(_GONE)
        self._unread += data
        events = []
        while len(self._unread) >= _HEADER.size:
            sender, size_and_opcode = _HEADER.unpack_from(self._unread)
            size, opcode = divmod(size_and_opcode, 1 << 16)
            if size < _HEADER.size:
                raise SourceError("The Wayland display sent something that is not Wayland.")
            if len(self._unread) < size:
                break
            events.append(Event(sender, opcode, self._unread[_HEADER.size : size]))
            self._unread = self._unread[size:]
        return events


class WaylandClipboard:
    note: str | None = None

    def __init__(self) -> None:
        self._connection = Connection(OWNER_TIMEOUT)
        self._registry = self._connection.new_id()
        self._device: int | None = None
        self._globals: dict[str, int] = {}
        self._announced: dict[int, _Offer] = {}
        self._copies: deque[_Offer | None] = deque()
        self._current: _Offer | None = None
        try:
            self._subscribe()
        except SourceError:
            self.close()
            raise

    def current(self) -> "_Offer | None":
        while self._copies:
            self._advance()
        return self._current

    def next_offer(self, timeout: float) -> "_Offer | None":
        if not self._copies and select.select([self._connection], [], [], timeout)[0]:
            self._dispatch()
        return self._advance() if self._copies else None

    def write_text(self, text: str) -> None:
        copy_with_program(["wl-copy", "--type", "text/plain;charset=utf-8"], "wl-clipboard", text)

    def close(self) -> None:
        self._connection.close()

    def transfer(self, offer_id: int, type_name: str, limit: int) -> bytes:
        reading, writing = os.pipe()
        try:
            try:
                self._connection.send(offer_id, _OFFER_RECEIVE, type_name, fd=writing)
            finally:
                os.close(writing)
            data = self._read_pipe(reading, limit)
        finally:
            os.close(reading)
        if not data:
            # A replaced offer reads as empty.
            self._round_trip()
            if self._copies:
                raise Replaced
        return data

    def _read_pipe(self, pipe: int, limit: int) -> bytes:
        data = io.BytesIO()  # gives up its content without a second copy
        deadline = time.monotonic() + OWNER_TIMEOUT
        while data.tell() < limit:
            if self._copies:
                deadline = min(deadline, time.monotonic() + _GRACE)
            wait = deadline - time.monotonic()
            if wait <= 0:
                raise Replaced if self._copies else NoAnswer
            ready = select.select([pipe, self._connection.fileno()], [], [], wait)[0]
            if self._connection.fileno() in ready:
                self._dispatch()
            if pipe in ready and not data.write(os.read(pipe, min(limit - data.tell(), 1 << 16))):
                break
        return data.getvalue()

    def _subscribe(self) -> None:
        self._connection.send(DISPLAY_ID, _DISPLAY_GET_REGISTRY, self._registry)
        self._round_trip()
        interface = next((name for name in _MANAGERS if name in self._globals), None)
        if interface is None or "wl_seat" not in self._globals:
            raise SourceUnavailable(
                "This Wayland desktop does not let programs watch the clipboard (GNOME does not). "
                "With XWayland running and DISPLAY set, Memex can watch it from there."
            )
        manager, seat = self._bind(interface), self._bind("wl_seat")
        self._device = self._connection.new_id()
        self._connection.send(manager, _MANAGER_GET_DEVICE, self._device, seat)
        self._round_trip()
        # The first announcement is what the clipboard held already.
        self.current()

    def _bind(self, interface: str) -> int:
        name, new_id = self._globals[interface], self._connection.new_id()
        self._connection.send(self._registry, _REGISTRY_BIND, name, interface, 1, new_id)
        return new_id

    def _round_trip(self) -> None:
        callback = self._connection.new_id()
        self._connection.send(DISPLAY_ID, _DISPLAY_SYNC, callback)
        while callback not in [event.sender for event in self._dispatch()]:
            pass

    def _advance(self) -> "_Offer | None":
        if self._current:
            self._connection.send(self._current.id, _OFFER_DESTROY)
        self._current = self._copies.popleft()
        return self._current

    def _dispatch(self) -> list[Event]:
        events = self._connection.receive()
        for event in events:
            if event.sender == self._registry and event.opcode == _ON_GLOBAL:
                self._globals.setdefault(event.text(4), event.number())
            elif event.sender == self._device:
                self._on_device_event(event)
            elif event.sender in self._announced:
                self._announced[event.sender].type_names.append(event.text())
        return events

    def _on_device_event(self, event: Event) -> None:
        if event.opcode == _ON_OFFER:
            self._announced[event.number()] = _Offer(self, event.number())
        elif event.opcode == _ON_SELECTION:
            self._copies.append(self._announced.pop(event.number(), None))
        elif event.opcode == _ON_PRIMARY_SELECTION and event.number() in self._announced:
            del self._announced[event.number()]
            self._connection.send(event.number(), _OFFER_DESTROY)
        elif event.opcode == _ON_FINISHED:
            raise SourceError("The Wayland desktop ended access to the clipboard.")


@dataclass(frozen=True)
class _Offer:
    clipboard: WaylandClipboard
    id: int
    type_names: list[str] = field(default_factory=list)

    def types(self) -> Sequence[str]:
        return self.type_names

    def apps(self) -> Sequence[str]:
        """Wayland does not tell who copied."""
        return ()

    def read(self, type_name: str, limit: int) -> bytes:
        return self.clipboard.transfer(self.id, type_name, limit)
