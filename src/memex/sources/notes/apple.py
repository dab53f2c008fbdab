"""Apple Notes: from its database where that is readable, otherwise by scripting the app."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from memex.errors import SourceError
from memex.sources.notes.changes import NoteChange
from memex.sources.notes.database import NoteStore
from memex.sources.notes.listing import NAME
from memex.sources.notes.scripted import ScriptedNotes
from memex.sources.snapshot import Snapshot, database_stamp

_DATABASE = "Library/Group Containers/group.com.apple.notes/NoteStore.sqlite"


@dataclass(frozen=True)
class AppleNotes:
    database: Path
    fallback: ScriptedNotes | None = None
    name = NAME
    key = "apple-notes"

    def stamp(self) -> str | None:
        try:
            self.database.stat()
        except OSError:
            return None
        return database_stamp(self.database)

    def read(self, known: Mapping[str, str]) -> Iterator[NoteChange]:
        known = dict(known)  # The caller may update its own as the changes arrive.
        with Snapshot(self.database, NAME) as snapshot:
            try:
                reader: NoteStore | ScriptedNotes = NoteStore(snapshot)
            except SourceError:
                if not self.fallback:
                    raise
                reader = self.fallback
            yield from reader.read(known)


def find_apple_notes(named_database: Path | None, may_launch: bool) -> AppleNotes | None:
    if named_database:
        # The app would answer for the user's own notes, which may not be the ones named.
        return AppleNotes(named_database)
    if sys.platform == "darwin":
        database = Path.home() / _DATABASE
        if not _never_used(database):
            return AppleNotes(database, ScriptedNotes(may_launch))
    return None


def _never_used(database: Path) -> bool:
    try:
        database.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False
