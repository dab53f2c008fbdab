"""What is brought to the gate, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple

from memex.model import Picture, Record
from memex.store.jobs import FRESH, JobKind


class Arrival(Enum):
    """How a record came, which decides what may keep it out. Exclusions and secrets always do."""

    # The user copied it just now: a pause keeps it out, and so does a forgetting while it waited.
    LIVE = auto()
    # The user asked for it to be saved: neither does.
    ASKED = auto()
    # A source offers it, perhaps not for the first time: both do.
    SYNCED = auto()
    # It is in a file being imported: only having forgotten it does, and nothing is fetched.
    IMPORTED = auto()


@dataclass(slots=True)
class Offer:
    record: Record
    # Reading that is still to be done, and the bytes to read if they are in no file of the user's.
    job: JobKind | None = None
    priority: int = FRESH
    spool: Sequence[bytes] = ()
    pictures: Sequence[Picture] = ()
    # When it reached this machine, if that is later than its sighting says.
    arrived_at: int | None = None
    # The file's bytes are those of an item whose own path no longer has them.
    moved: bool = False
    # A browser's export of a visit. It is kept out, and known again, as the synced visit would be.
    is_exported_visit: bool = False
    # Its export gave no date, so its sighting is no sign that it was met again.
    is_undated: bool = False
    # Every app that a copy may have come from, though its sighting names only the likeliest.
    apps: Sequence[str] = ()


Verdict = Literal["added", "updated", "seen", "known", "secret", "excluded", "paused", "forgotten"]
STORED: tuple[Verdict, ...] = ("added", "updated", "seen", "known")


class Outcome(NamedTuple):
    """`seen` is a new sighting of a known item; `known` changed nothing."""

    verdict: Verdict
    id: str = ""
    key: int = 0
    # The kind of secret or of rule that kept it out.
    cause: str = ""
    redacted: int = 0
    queued: bool = False
