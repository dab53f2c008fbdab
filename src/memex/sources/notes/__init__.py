"""Notes: Apple Notes and folders of Markdown files, as changes since the last sync."""

from memex.sources.notes.changes import NoteChange, NoteSource
from memex.sources.notes.find import find_note_sources

__all__ = ["NoteChange", "NoteSource", "find_note_sources"]
