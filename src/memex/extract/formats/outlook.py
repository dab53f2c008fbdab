"""Outlook's .msg: a compound file with a stream for each property (MS-OXMSG)."""

import struct
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import compressed_rtf
import olefile

from memex.errors import Unreadable
from memex.extract.draft import Draft, meaningful_title
from memex.extract.formats.mail import joined, merged, message_blocks
from memex.extract.formats.rtf import rtf_text
from memex.extract.markup import markup_text
from memex.extract.members import Members, is_picture
from memex.extract.source import Source
from memex.model import Extracted
from memex.text.decoding import decode_text

_SUBJECT, _BODY, _RTF, _HTML = 0x0037, 0x1000, 0x1009, 0x1013
_SENDER, _SENDER_ADDRESS = (0x0C1A, 0x0042), (0x5D01, 0x0C1F, 0x0065)
_NAME, _ADDRESS, _RECIPIENT_TYPE = 0x3001, (0x39FE, 0x3003), 0x0C15
# A header, its type of recipient, and the property that sums those recipients up.
_RECIPIENTS = (("To", 1, 0x0E04), ("Cc", 2, 0x0E03), ("Bcc", 3, 0x0E02))
_SENT, _DELIVERED, _CODE_PAGE = 0x0039, 0x0E06, 0x3FFD
_FILE_NAME, _FILE_DATA = (0x3707, 0x3704, _NAME), 0x3701
_ENCLOSED = "__substg1.0_3701000D"


class _Storage:
    """A message, a recipient or an attachment."""

    def __init__(self, file: olefile.OleFileIO, path: str = "", page: str | None = None) -> None:
        self._file, self._path = file, path
        table = self._stream("__properties_version1.0")
        # Entries have 16 bytes, and follow a header of 8, 24 or 32.
        entries = struct.iter_unpack("<HH4xQ", table[len(table) % 16 :])
        self.numbers = {key: value & 0xFFFFFFFF if t == 3 else value for t, key, value in entries}
        self._page = f"cp{self.numbers[_CODE_PAGE]}" if _CODE_PAGE in self.numbers else page

    def data(self, key: int, kind: int = 0x0102) -> bytes:
        return self._stream(f"__substg1.0_{key:04X}{kind:04X}")

    def text(self, *keys: int) -> str:
        """The first of these properties that has a value."""
        for key in keys:
            if wide := self.data(key, 0x001F):
                return wide.decode("utf-16-le", "replace").rstrip("\0").replace("\r\n", "\n")
            if narrow := self.data(key, 0x001E) or self.data(key):
                return decode_text(narrow.rstrip(b"\0"), self._page)
        return ""

    def children(self, prefix: str) -> list["_Storage"]:
        paths = ("/".join(each) for each in self._file.listdir(streams=False, storages=True))
        start = self._path + prefix
        own = (path for path in paths if path.startswith(start) and "/" not in path[len(start) :])
        return [_Storage(self._file, f"{path}/", self._page) for path in own]

    def _stream(self, name: str) -> bytes:
        path = self._path + name
        return self._file.openstream(path).read() if self._file.exists(path) else b""


def read(source: Source) -> Extracted:
    draft = Draft()
    try:
        with source.open() as file, olefile.OleFileIO(file) as compound:
            message = _Storage(compound)
            draft.title = meaningful_title(message.text(_SUBJECT))
            draft.extend(_blocks(message, Members(source, draft, "mail"), draft))
    except (OSError, ValueError, OverflowError, RecursionError, struct.error) as error:
        raise Unreadable("the message is damaged or truncated") from error
    return draft.finish("document")


def _blocks(message: _Storage, members: Members, draft: Draft) -> Iterator[str]:
    attachments = []
    for each in message.children("__attach_"):
        name = each.text(*_FILE_NAME)
        if enclosed := each.children(_ENCLOSED):
            text = joined(_blocks(enclosed[0], members, draft))
        else:
            text = "" if is_picture(name) else members.text(name, each.data(_FILE_DATA))
        attachments.append((name, text))
    body = merged([message.text(_BODY), markup_text(message.text(_HTML), links=True)])
    if not body and (packed := message.data(_RTF)):
        try:
            body = rtf_text(decode_text(compressed_rtf.decompress(packed)))
        except Exception:  # The library raises nothing narrower.
            draft.note_gap("the message's body is damaged")
    return message_blocks(_headers(message), body, attachments)


def _headers(message: _Storage) -> dict[str, str]:
    headers = {
        "From": _person(message.text(*_SENDER), message.text(*_SENDER_ADDRESS)),
        "Subject": message.text(_SUBJECT),
    }
    recipients = message.children("__recip_")
    for name, kind, summary in _RECIPIENTS:
        people = (
            _person(each.text(_NAME), each.text(*_ADDRESS))
            for each in recipients
            if each.numbers.get(_RECIPIENT_TYPE, 1) == kind
        )
        headers[name] = ", ".join(people) or message.text(summary)
    if ticks := message.numbers.get(_SENT) or message.numbers.get(_DELIVERED):
        sent = datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10)
        headers["Date"] = format_datetime(sent)
    return headers


def _person(name: str, address: str) -> str:
    # Exchange's own addresses are directory paths.
    return f"{name} <{address}>".strip() if "@" in address and address != name else name
