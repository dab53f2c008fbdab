"""As much of Wayland's wire format as watching the clipboard needs."""

import os
import socket
import struct
from pathlib import Path
from typing import NamedTuple

from memex.errors import SourceError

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
