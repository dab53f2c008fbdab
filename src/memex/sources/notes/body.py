"""An Apple note's body: its words, checklist marks, link targets, attachments and tables."""

import zlib
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from memex.text.protobuf import Malformed, Message

MAX_UNPACKED_BYTES = 32 * 2**20

ATTACHMENT = "\ufffc"

# Field numbers: of a text, of one of its runs, and of a run's paragraph style.
_TEXT, _RUNS = 2, 5
_LENGTH, _STYLE, _LINK, _ATTACHMENT = 1, 2, 9, 12
_KIND, _CHECKBOX = 1, 5
_CHECKLIST = 103

# Gives the text of the attachment with an identifier.
Describe = Callable[[str], str]

# Of a table's document, of an object, and of a reference.
_OBJECTS, _KEY_NAMES, _UUIDS = 3, 4, 6
_DICTIONARY, _CELL_TEXT, _RECORD, _ORDERED_SET = 6, 10, 13, 16
_NUMBER, _POSITION = 2, 6


def unpack(compressed: bytes) -> Message:
    """The document in a gzipped value of the Notes database."""
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        data = inflater.decompress(compressed, MAX_UNPACKED_BYTES)
    except zlib.error:
        raise Malformed("not compressed") from None
    if not inflater.eof:
        raise Malformed("cut short, or over the limit")
    envelope = Message(data).child(2)
    if not envelope.has(3):
        raise Malformed("no document")
    return envelope.child(3)


class _Look(NamedTuple):
    checkbox: str = ""
    link: str = ""
    attachment: str = ""


def render(body: Message, describe: Describe) -> str:
    lines = [_Line()]
    # Typing cuts one link or line into many runs, even in the middle of an emoji.
    for look, runs in groupby(_runs(body), key=lambda run: run[0]):
        text = b"".join(units for _, units in runs).decode("utf-16-le", "replace")
        if look.attachment:
            text = text.replace(ATTACHMENT, describe(look.attachment), 1)
        for number, words in enumerate(text.split("\n")):
            if number:
                lines.append(_Line())
            if words:
                lines[-1].add(words, look)
    return "\n".join(map(str, lines))


class _Line:
    """Link targets go at its end, where they split no phrase."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._links: dict[str, None] = {}

    def add(self, words: str, look: _Look) -> None:
        self._pieces.append(words if self._pieces else look.checkbox + words)
        scheme, _, target = look.link.partition(":")
        if scheme in ("http", "https", "mailto") and target.strip("/") not in words:
            self._links[look.link] = None

    def __str__(self) -> str:
        return "".join(self._pieces) + "".join(f" ({link})" for link in self._links)


def _runs(body: Message) -> Iterator[tuple[_Look, bytes]]:
    units = body.text(_TEXT).encode("utf-16-le")
    start = 0
    for run in map(Message, body.blobs(_RUNS)):
        end = start + 2 * run.number(_LENGTH)
        if piece := units[start:end]:
            yield _Look(_checkbox(run), run.text(_LINK), run.child(_ATTACHMENT).text(1)), piece
        start = end
    yield _Look(), units[start:]


def _checkbox(run: Message) -> str:
    style = run.child(_STYLE)
    if style.number(_KIND) != _CHECKLIST:
        return ""
    return "[x] " if style.child(_CHECKBOX).number(2) else "[ ] "


def table_rows(document: Message, describe: Describe) -> list[list[str]]:
    """The rows that hold any text, each with its cells in reading order."""
    try:
        return _Table(document).rows(describe)
    except LookupError:
        raise Malformed("a table refers to a part that it lacks") from None


class _Table:
    """A graph of mergeable objects that refer to each other by position in one list.

    Rows and columns are ordered sets of UUIDs, and the cells are a map of column to row to text.
    """

    def __init__(self, document: Message) -> None:
        self._objects = document.children(_OBJECTS)
        self._uuids = document.blobs(_UUIDS)
        names = document.blobs(_KEY_NAMES)
        root = self._objects[0].child(_RECORD)
        self._parts = {names[entry.number(1)]: entry.child(2) for entry in root.children(3)}

    def rows(self, describe: Describe) -> list[list[str]]:
        row_numbers = self._order(self._parts[b"crRows"])
        column_numbers = self._order(self._parts[b"crColumns"])
        rows: dict[int, dict[int, str]] = {}
        for column, cells in self._entries(self._follow(self._parts[b"cellColumns"])):
            for row, cell in self._entries(cells):
                # The cells of a deleted row or column stay in the graph.
                if row in row_numbers and column in column_numbers:
                    text = " ".join(render(cell.child(_CELL_TEXT), describe).split())
                    rows.setdefault(row_numbers[row], {})[column_numbers[column]] = text
        columns = sorted({number for row in rows.values() for number in row})
        return [
            [row.get(number, "") for number in columns]
            for _, row in sorted(rows.items())
            if any(row.values())
        ]

    def _follow(self, reference: Message) -> Message:
        return self._objects[reference.number(_POSITION)]

    def _uuid(self, reference: Message) -> bytes:
        return self._uuids[self._follow(reference).child(_RECORD, 3, 2).number(_NUMBER)]

    def _entries(self, holder: Message) -> list[tuple[bytes, Message]]:
        entries = holder.child(_DICTIONARY).children(1)
        return [(self._uuid(entry.child(1)), self._follow(entry.child(2))) for entry in entries]

    def _order(self, reference: Message) -> dict[bytes, int]:
        """Each row's or column's place. A slot has its own UUID, and names its occupant's."""
        ordering = self._follow(reference).child(_ORDERED_SET, 1)
        slots = {slot.blob(2): place for place, slot in enumerate(ordering.child(1).children(2))}
        occupants = {
            self._uuid(entry.child(1)): self._uuid(entry.child(2))
            for entry in ordering.child(2).children(1)
        }
        return {occupants.get(slot, slot): place for slot, place in slots.items()}
