"""The table of sources. Importing it loads none of them."""

import threading
from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from memex.clock import MINUTE, SECOND
from memex.model import TYPES, ItemType
from memex.settings import Settings

if TYPE_CHECKING:
    from memex.desktop.permissions import Permission
    from memex.sources.feed import Feed


class Switch(NamedTuple):
    setting: str
    # Its word in `memex setup --without`, and what set-up asks about it.
    part: str
    question: str
    # The setting's value that means "on".
    on: bool = False


class Source(NamedTuple):
    # Kept in the vault, with the health of its feeds.
    id: str
    name: str
    type: ItemType
    switch: Switch
    # Milliseconds between syncs; or whenever a feed's folder changes; or the feed hands things in.
    schedule: int | Literal["watched", "pushed"]
    # "module:function", which is given the settings and whether the user asked, and returns feeds.
    finder: str
    boost: float = 1.0
    # Its word in `memex sync`.
    command: str | None = None
    if_none: str = "None was found."
    # What macOS may be withholding, when a failure does not say.
    permission: "Permission | None" = None
    # The setting that names its folders. Without it they are guessed, and need not exist.
    folders_setting: str | None = None
    # Its feeds are called "Browser (profile)", and a profile's name may be a person's.
    has_profiles: bool = False
    # For a source that is polled but can tell when some feeds change: "module:function", which is
    # given the settings and an event that stops it, and yields each feed to read at once.
    watcher: str | None = None

    def is_on(self, settings: Settings) -> bool:
        return bool(settings.value_of(self.switch.setting)) == self.switch.on

    def feeds(self, settings: Settings, *, asked: bool = False) -> list["Feed"]:
        return list(_load(self.finder)(settings, asked))

    def changed_feeds(self, settings: Settings, stop: threading.Event) -> Iterator["Feed"]:
        if self.watcher:
            yield from _load(self.watcher)(settings, stop)


def _load(name: str) -> Any:
    module, _, function = name.partition(":")
    return getattr(import_module(module), function)


SOURCES = [
    Source(
        "clipboard",
        "Clipboard",
        "clipboard",
        Switch("OMNICONTEXT_NO_CLIPBOARD", "clipboard", "Capture the text and images you copy"),
        "pushed",
        "memex.ingest.sync.clipboard:feeds",
        boost=1.05,
        permission="Paste from Other Apps",
    ),
    Source(
        "screenshot",
        "Screenshots",
        "screenshot",
        Switch("OMNICONTEXT_NO_SCREENSHOTS", "screenshots", "Read the screenshots you take"),
        "watched",
        "memex.ingest.sync.files:screenshot_feeds",
        boost=1.05,
        command="files",
        folders_setting="OMNICONTEXT_SCREENSHOT_DIRS",
    ),
    Source(
        "download",
        "Downloads",
        "download",
        Switch("OMNICONTEXT_NO_DOWNLOADS", "downloads", "Read the files you download"),
        "watched",
        "memex.ingest.sync.files:download_feeds",
        boost=1.1,
        command="files",
        folders_setting="OMNICONTEXT_DOWNLOAD_DIRS",
    ),
    Source(
        "note",
        "Notes",
        "note",
        Switch("OMNICONTEXT_NO_NOTES", "notes", "Read your notes, except locked ones"),
        30 * MINUTE,
        "memex.sources.notes.find:feeds",
        boost=1.1,
        command="notes",
        if_none="There is no Apple Notes here. Add a folder of Markdown notes on the page, "
        "under Sources, or with `memex config set OMNICONTEXT_NOTES_DIRS FOLDER`.",
        permission="Automation",
        watcher="memex.sources.notes.find:changed_feeds",
    ),
    Source(
        "history",
        "Browser history",
        "history",
        Switch("OMNICONTEXT_NO_BROWSER_HISTORY", "history", "Read your browser history"),
        30 * SECOND,
        "memex.sources.history.profiles:feeds",
        command="history",
        if_none="No browser's history was found. OMNICONTEXT_HISTORY_FILES can name one.",
        permission="Full Disk Access",
        has_profiles=True,
    ),
]


def source_of(source_id: str) -> Source:
    """The first source of each type has the type's name as its id."""
    return next(source for source in SOURCES if source.id == source_id)


# An item knows its type and not its source, so sources of one type share the greatest boost.
TYPE_BOOSTS = {kind: max(s.boost for s in SOURCES if s.type == kind) for kind in TYPES}
