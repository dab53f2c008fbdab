"""Just enough of the Protocol Buffers wire format to read messages that have no schema."""

from collections import defaultdict

_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_WIDTHS = {1: 8, 5: 4}


class Malformed(ValueError):
    """The bytes are not the message that was expected."""


class Message:
    """A message's fields by number. One that is absent reads as zero or empty."""

    def __init__(self, data: bytes) -> None:
        self._numbers: dict[int, int] = {}
        self._blobs: defaultdict[int, list[bytes]] = defaultdict(list)
        position = 0
        while position < len(data):
            key, position = varint(data, position)
            field, wire_type = key >> 3, key & 7
            if wire_type == _VARINT:
                self._numbers[field], position = varint(data, position)
            elif wire_type == _LENGTH_DELIMITED:
                length, start = varint(data, position)
                position = start + length
                self._blobs[field].append(data[start:position])
            elif wire_type in _FIXED_WIDTHS:
                position += _FIXED_WIDTHS[wire_type]
            else:
                raise Malformed("unknown wire type")
        if position > len(data):
            raise Malformed("cut short")

    def has(self, field: int) -> bool:
        return bool(self._blobs.get(field))

    def number(self, field: int) -> int:
        return self._numbers.get(field, 0)

    def blobs(self, field: int) -> list[bytes]:
        return self._blobs.get(field, [])

    def blob(self, field: int) -> bytes:
        return self._blobs[field][-1] if self.has(field) else b""

    def text(self, field: int) -> str:
        return self.blob(field).decode(errors="replace")

    def child(self, *path: int) -> "Message":
        message = self
        for field in path:
            message = Message(message.blob(field))
        return message

    def children(self, field: int) -> list["Message"]:
        return [Message(blob) for blob in self.blobs(field)]


def varint(data: bytes, position: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(data[position : position + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, position + index + 1
    raise Malformed("unfinished number")
