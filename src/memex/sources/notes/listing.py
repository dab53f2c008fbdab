"""An Apple note as the database and the script both list it, and the rules that they share."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from zlib import crc32

from memex.clock import SECOND
from memex.errors import SourceError
from memex.model import Record, Sighting
from memex.sources.notes.changes import NoteChange, removals, without_inline_data

NAME = "Apple Notes"
ATTACHMENT = "\ufffc"

_LINE_BREAK = re.compile("\r\n?|[\u2028\u2029]")


class ListedNote(NamedTuple):
    id: str
    title: str
    folder: str
    created: int | None
    modified: int
    withdrawn: bool  # Locked, trashed or deleted

    @property
    def version(self) -> str:
        """The same by either route: a script sees whole seconds only."""
        return f"{self.modified // SECOND}-{crc32(self.folder.encode()):08x}"

    def withdrawal(self) -> NoteChange:
        return NoteChange(self.id, title=self.title or None)

    def change(self, version: str, text: str) -> NoteChange:
        """The note with this text. One that was emptied leaves the vault."""
        text = _LINE_BREAK.sub("\n", text.replace(ATTACHMENT, ""))
        content = without_inline_data(text).strip()
        if not content:
            return NoteChange(self.id)
        record = Record(
            type="note",
            title=without_inline_data(self.title) or content.partition("\n")[0][:100],
            content=content,
            created_at=self.created,
            seen=[Sighting(self.modified, "edited", NAME)],
            metadata={"noteId": self.id, "folder": self.folder},
        )
        return NoteChange(self.id, version, record)


def departures(notes: list[ListedNote], known: Mapping[str, str]) -> Iterator[NoteChange]:
    """The known notes that a whole listing lacks. An empty one proves nothing."""
    if known and not notes:
        raise SourceError(
            f"{NAME} listed no notes, so none was removed. Open Notes and check its accounts; "
            "if the notes are meant to be gone, run `memex forget --type note`."
        )
    yield from removals(known, {note.id for note in notes})
