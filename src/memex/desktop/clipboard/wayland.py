"""The Wayland clipboard, through the data-control protocol that `wl-paste --watch` also uses.

Speaking it directly ties a copy's markers to its content. With wl-paste they come from separate
processes, so a password could be judged by the markers of the copy that followed it.
"""

import io
import os
import select
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from memex.desktop.clipboard.base import OWNER_TIMEOUT, NoAnswer, Replaced, copy_with_program
from memex.desktop.clipboard.wayland_wire import DISPLAY_ID, Connection, Event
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
