"""The cells of a table in a note.

Notes stores a table as a graph of mergeable objects that refer to each other by position in one
list. Rows and columns are ordered sets of UUIDs, and the cells are a map of column to row to text.
"""

from memex.sources.notes.body import Describe, render
from memex.sources.notes.protobuf import Malformed, Message

# Field numbers: of the document, of an object, and of a reference.
_OBJECTS, _KEY_NAMES, _UUIDS = 3, 4, 6
_DICTIONARY, _TEXT, _RECORD, _ORDERED_SET = 6, 10, 13, 16
_NUMBER, _POSITION = 2, 6


def table_rows(document: Message, describe: Describe) -> list[list[str]]:
    """The rows that hold any text, each with its cells in reading order."""
    try:
        return _Table(document).rows(describe)
    except LookupError:
        raise Malformed("a table refers to a part that it lacks") from None


class _Table:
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
                    text = " ".join(render(cell.child(_TEXT), describe).split())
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
