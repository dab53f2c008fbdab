"""The notes that this machine and the settings give, as feeds."""

import os
import threading
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from memex.settings import Settings
from memex.sources.feed import Changes, Feed, Known
from memex.sources.notes.apple import find_apple_notes
from memex.sources.notes.changes import NoteSource
from memex.sources.notes.markdown import MarkdownFolder
from memex.sources.snapshot import cannot_read

_BATCH_NOTES = 200
_BATCH_CHARS = 500_000


def find_note_sources(settings: Settings, *, may_launch: bool = True) -> list[NoteSource]:
    """Without `may_launch`, a read that would have to open Notes raises SourceUnavailable."""
    apple = find_apple_notes(settings.notes_db, may_launch)
    return [*([apple] if apple else []), *markdown_folders(settings)]


def markdown_folders(settings: Settings) -> list[MarkdownFolder]:
    found = []
    # By their real paths, so that no file is a note of two sources.
    folders = {Path(os.path.realpath(folder)): folder for folder in settings.notes_dirs}
    for real, folder in folders.items():
        nested = {folder / other.relative_to(real) for other in folders if real in other.parents}
        has_namesake = sum(other.name == folder.name for other in folders.values()) > 1
        found.append(MarkdownFolder(folder, frozenset(nested), has_namesake=has_namesake))
    return found


class NoteFeed(Feed):
    def __init__(self, notes: NoteSource) -> None:
        self.name = notes.name
        self.key = f"notes:{notes.key}"
        self._notes = notes

    def stamp(self) -> str | None:
        return self._notes.stamp()

    def read(self, known: Known) -> Iterator[Changes]:
        versions = {key.decode(): "" if known.restore else v for key, v in known.versions.items()}
        batch, chars = Changes(), 0
        try:
            for note_id, version, record, title in self._notes.read(versions):
                if version:
                    batch.versions[note_id.encode()] = version
                if record:
                    batch.records.append(record)
                    chars += len(record.content)
                else:
                    batch.withdrawn[note_id] = title or batch.withdrawn.get(note_id)
                    batch.gone.append(note_id.encode())
                if len(batch.records) + len(batch.gone) >= _BATCH_NOTES or chars >= _BATCH_CHARS:
                    yield batch
                    batch, chars = Changes(), 0
        except Exception:
            yield batch  # What was read before a failure is kept.
            raise
        yield batch

    def check(self, known: Known) -> None:
        next(self._notes.read({}), None)


class MarkdownFeed(NoteFeed):
    _notes: MarkdownFolder

    def place(self) -> tuple[Path, str]:
        folder = self._notes.folder
        return folder, str(cannot_read(self.name, folder, FileNotFoundError()))

    def check(self, known: Known) -> None:
        """A failure comes after the last note that could be read."""
        deque(self._notes.read({}), maxlen=0)


def feeds(settings: Settings, asked: bool) -> list[Feed]:
    found = find_note_sources(settings, may_launch=asked)
    return [(MarkdownFeed if isinstance(n, MarkdownFolder) else NoteFeed)(n) for n in found]


def changed_feeds(settings: Settings, stop: threading.Event) -> Iterator[Feed]:
    """Each Markdown folder as it changes, until `stop`. Apple Notes is only polled."""
    from memex.sources.notes.watching import watch_notes

    folders = {notes.folder: notes for notes in markdown_folders(settings)}
    if not folders:
        stop.wait()
    for path in watch_notes(folders.values(), stop):
        yield NoteFeed(folders[path])
