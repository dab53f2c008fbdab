"""The plain types that every layer shares. Instants are milliseconds, as in `memex.clock`."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

ItemType = Literal["clipboard", "screenshot", "download", "note", "history"]
Subtype = Literal["text", "pdf", "document", "table", "image", "article", "video", "post", "link"]
Status = Literal["ready", "pending", "partial", "failed"]
Via = Literal["copied", "visited", "shared", "downloaded", "captured", "edited"]
Json = dict[str, Any]

TYPES: tuple[ItemType, ...] = get_args(ItemType)
SUBTYPES: tuple[Subtype, ...] = get_args(Subtype)
STATUSES: tuple[Status, ...] = get_args(Status)
VIAS: tuple[Via, ...] = get_args(Via)

# The most text that one item keeps. Longer text is cut, and the item says so.
MAX_TEXT_CHARS = 10_000_000


class Sighting(NamedTuple):
    """One time that the user met an item. `origin` is the app, browser or device."""

    at: int
    via: Via
    origin: str | None = None


class Mark(NamedTuple):
    """From this character on, the text is on this page or at this moment of a recording."""

    offset: int
    page: int | None = None
    seconds: int | None = None


class TimeRange(NamedTuple):
    """Both ends are inclusive, and either may be open."""

    after: int | None = None
    before: int | None = None

    def holds(self, instant: int) -> bool:
        return (self.after is None or instant >= self.after) and (
            self.before is None or instant <= self.before
        )

    def within(self, other: "TimeRange") -> "TimeRange":
        """The part that both share. If there is none, `after` comes out later than `before`."""
        return TimeRange(
            max((end for end in (self.after, other.after) if end is not None), default=None),
            min((end for end in (self.before, other.before) if end is not None), default=None),
        )

    def overlaps(self, other: "TimeRange") -> bool:
        after, before = self.within(other)
        return after is None or before is None or after <= before


@dataclass(slots=True)
class Record:
    """An item: as a source offers it, as the gate stores it, and as the vault returns it."""

    type: ItemType
    content: str
    seen: list[Sighting]
    subtype: Subtype = "text"
    title: str | None = None
    summary: str | None = None
    url: str | None = None
    file_path: str | None = None
    # Further keys of the item's `metadata`, in camelCase: mimeType, noteId, folder, author...
    metadata: Json = field(default_factory=dict)
    marks: list[Mark] = field(default_factory=list)
    status: Status = "ready"
    reason: str | None = None
    id: str | None = None
    # When it was first met or written; the earliest sighting unless given.
    created_at: int | None = None
    # The user said that this is no secret, so the filter leaves it alone.
    forced: bool = False


class Picture(NamedTuple):
    """PNG copies of an image, with its secrets painted out."""

    preview: bytes
    thumbnail: bytes


@dataclass(slots=True)
class Extracted:
    """What was read from a file or a link. `partial` comes with a reason."""

    text: str
    subtype: Subtype
    title: str | None = None
    summary: str | None = None
    marks: list[Mark] = field(default_factory=list)
    metadata: Json = field(default_factory=dict)
    status: Literal["ready", "partial"] = "ready"
    reason: str | None = None
    picture: Picture | None = None
    # Scanned pages were left out of a quick reading; a thorough one would add them.
    wants_ocr: bool = False


@dataclass(slots=True)
class Item(Record):
    """A stored record. In a list, `content` and `seen` hold only a part of what is stored."""

    id: str = ""
    created_at: int = 0
    # The row's number, never reused. It means nothing outside this vault.
    key: int = 0
    length: int = 0
    times_seen: int = 0
    pictures: int = 0


class Filter(NamedTuple):
    """Which items count. One and the same sighting must satisfy every part."""

    # A type or a subtype.
    kind: str | None = None
    span: TimeRange | None = None
    # The types that the caller's key is limited to; none means all.
    types: tuple[str, ...] = ()


# These two types also name a way of meeting an item of any type.
VIA_OF_TYPE: dict[str, Via] = {"clipboard": "copied", "history": "visited"}
