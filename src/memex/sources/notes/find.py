"""The sources of notes that this machine and the settings give."""

import os
from pathlib import Path

from memex.settings import Settings
from memex.sources.notes.apple import find_apple_notes
from memex.sources.notes.changes import NoteSource
from memex.sources.notes.markdown import MarkdownFolder


def find_note_sources(settings: Settings, *, may_launch: bool = True) -> list[NoteSource]:
    """Without `may_launch`, a read that would have to open Notes raises SourceUnavailable."""
    apple = find_apple_notes(settings.notes_db, may_launch)
    sources: list[NoteSource] = [apple] if apple else []
    # By their real paths, so that no file is a note of two sources.
    folders = {Path(os.path.realpath(folder)): folder for folder in settings.notes_dirs}
    for real, folder in folders.items():
        nested = {folder / other.relative_to(real) for other in folders if real in other.parents}
        sources.append(MarkdownFolder(folder, frozenset(nested)))
    return sources
