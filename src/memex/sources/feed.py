"""A feed is one place that a source reads: a browser's profile, a folder, a database of notes."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from memex.model import Item, Record, Rule

if TYPE_CHECKING:
    from memex.ingest.gate import Gate
    from memex.ingest.offers import Offer
    from memex.sources.files import Folder


@dataclass(frozen=True)
class Known:
    """What the vault knows of a feed, and what this sync is for. By default, nothing."""

    position: str | None = None
    versions: Mapping[bytes, str] = field(default_factory=dict)
    # Whether a position or a stamp was ever stored, and whether a sync ever ended well.
    has_begun: bool = False
    was_read: bool = False
    # As in `SyncRequest`.
    more: int | None = 0
    restore: bool = False
    # The keyed hash of an item's name, and the item that has a name.
    digest: Callable[[str], bytes] = str.encode
    item_named: Callable[[str], Item | None] = lambda name: None
    # The exclusions. The gate applies them; a feed needs them only for what it looks up itself.
    rules: Sequence[Rule] = ()


@dataclass
class Changes:
    """One batch from a feed. It is committed whole or not at all."""

    records: list["Record | Offer"] = field(default_factory=list)
    # The notes that must leave the vault: each one's id, and its title if that is known.
    withdrawn: dict[str, str | None] = field(default_factory=dict)
    versions: dict[bytes, str] = field(default_factory=dict)
    # Their versions are dropped. If one is the digest of an item's name, that name is free again.
    gone: list[bytes] = field(default_factory=list)
    position: str | None = None
    # For the report: noise, old files that were not taken, and the kind of each store of secrets.
    skipped: int = 0
    left: int = 0
    secrets: list[str] = field(default_factory=list)
    # The keys of items that have turned out to be excluded.
    expelled: list[int] = field(default_factory=list)
    # All the subfolders that are not read, each with its reason. None says nothing about them.
    left_out: Mapping[str, str] | None = None


class Feed:
    # What the user calls it, and the stable name that its cursor and versions are stored under.
    name: str
    key: str
    # What to watch, if its source is watched.
    folder: "Folder"
    # When to read it again though nothing changes, since the last reading left something for later.
    due_at: int | None = None
    # The message and the fix for when `check` passes here, but the daemon finds it unavailable.
    if_daemon_lacks_it: tuple[str, str] | None = None

    def stamp(self) -> str | None:
        """Changes whenever there is something to read, by `stat` alone. None if it cannot tell."""
        return None

    def read(self, known: Known) -> Iterator[Changes]:
        """What is new. A failure raises SourceError, after yielding what could be read."""
        yield from ()

    def follow(
        self,
        gate: "Gate",
        stop: threading.Event,
        on_trouble: Callable[[str | None], None],
        on_watching: Callable[[], None],
    ) -> None:
        """In place of `read`, if its source is pushed: hand things to the gate until `stop`."""
        on_watching()
        stop.wait()

    def check(self, known: Known) -> str | None:
        """For `memex doctor`. Raises SourceError, or says in what way reading is limited."""
        next(self.read(known), None)
        return None

    def place(self) -> tuple[Path, str] | None:
        """The folder that it reads, if any, and the message with which it fails without that."""
        return None

    def answers_to(self, name: str) -> bool:
        """Whether the health that is kept under this name is its own."""
        return name == self.name
