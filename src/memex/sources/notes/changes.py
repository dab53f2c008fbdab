"""What every source of notes yields."""

import re
from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple, Protocol

from memex.model import Record
from memex.text.display import counted

# Lines of a wrapped payload are long, which tells them from the words that follow it.
_INLINE_DATA = re.compile(
    r"data:[\w.+/-]{0,100}(?:;[\w.+=-]{1,100}){0,5};base64,"
    r"[A-Za-z0-9+/=%]*(?:\n[A-Za-z0-9+/=]{60,})*(?:\n[A-Za-z0-9+/=]+(?=[)\"'>]))?",
    re.IGNORECASE,
)


class NoteChange(NamedTuple):
    """A new or changed note; or, with no version and no record, one that must leave the vault.

    A locked or trashed note comes with its `title`, known or not, since a copy of it that was
    imported from the TypeScript Memex can only be found by title.
    """

    note_id: str
    version: str | None = None
    record: Record | None = None
    title: str | None = None


class NoteSource(Protocol):
    @property
    def name(self) -> str:
        """What the user calls it."""

    @property
    def key(self) -> str:
        """A stable name to store its state under."""

    def stamp(self) -> str | None:
        """Changes whenever a note does, by `stat` alone. None if it cannot tell."""

    def read(self, known: Mapping[str, str]) -> Iterator[NoteChange]:
        """What differs from `known`, the stored version of each of this source's notes.

        A failure raises SourceError, after yielding what could be read.
        """


def removals(known: Mapping[str, str], listed: Set[str]) -> list[NoteChange]:
    """The known notes that a complete listing lacks."""
    return [NoteChange(note_id) for note_id in known if note_id not in listed]


def without_inline_data(text: str) -> str:
    return _INLINE_DATA.sub("", text)


def count_notes(count: int) -> str:
    return counted(count, "note")
