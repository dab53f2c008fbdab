"""When a folder of Markdown notes should be read again."""

import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from memex.desktop.folders import on_macos
from memex.sources.files.watching import Events, Watch, follow_watches
from memex.sources.notes.markdown import MarkdownFolder

# All in seconds. Many editors save by removing or emptying the file, and then writing it.
SETTLE = 0.5
# A folder that never comes to rest is read this often.
PATIENCE = 3.0
IDLE_STEP = 0.75


class _NotesWatch(Watch):
    # The source's own schedule makes up for any event that was lost.
    rescans = False

    def __init__(self, notes: MarkdownFolder) -> None:
        super().__init__(notes.folder)
        self._notes = notes
        self._unsettled_since: float | None = None

    def look(self) -> tuple[list[str], float | None]:
        directories, changed = self._notes.survey()
        now = time.monotonic()
        began = self._unsettled_since or now
        self.is_ready = abs(time.time() - changed) >= SETTLE or now - began >= PATIENCE
        self._unsettled_since = None if self.is_ready else began
        return directories, None if self.is_ready else SETTLE


def watch_notes(folders: Iterable[MarkdownFolder], stop: threading.Event) -> Iterator[Path]:
    """Yield each folder's path at the start, and again whenever it changes, goes or comes back."""
    # macOS watches a whole tree at the price of one folder, and starts over for each path added.
    events = Events(recursive=on_macos(), idle_step=IDLE_STEP)
    for watch in follow_watches(list(map(_NotesWatch, folders)), events, stop):
        yield watch.path
