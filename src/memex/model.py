"""The plain types that every layer shares. Instants are milliseconds, as in `memex.clock`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

ItemType = Literal["clipboard", "screenshot", "download", "note", "history"]
Subtype = Literal[
    "text", "pdf", "document", "table", "image", "article", "video", "post", "link", "chat"
]
Status = Literal["ready", "pending", "partial", "failed"]
Via = Literal["copied", "visited", "shared", "downloaded", "captured", "edited"]
# What an item is, whichever source brought it. Each form has one policy, in `ingest/forms.py`.
Form = Literal["page", "file", "note", "text"]
# With "none", only its title, address or name is known. "source" is text that came with the item.
TextFrom = Literal["none", "source", "file", "web", "browser"]
Order = Literal["relevance", "newest", "oldest", "most_seen"]
Json = dict[str, Any]

TYPES: tuple[ItemType, ...] = get_args(ItemType)
SUBTYPES: tuple[Subtype, ...] = get_args(Subtype)
STATUSES: tuple[Status, ...] = get_args(Status)
SEARCH_ORDERS: tuple[Order, ...] = ("relevance", "newest", "oldest")
LIST_ORDERS: tuple[Order, ...] = ("newest", "oldest", "most_seen")
VIAS: tuple[Via, ...] = get_args(Via)

# The most text that one item keeps. Longer text is cut, and the item says so.
MAX_TEXT_CHARS = 10_000_000
# The largest file that the page imports. It is held in memory meanwhile.
MAX_IMPORT_BYTES = 1 << 30


class Sighting(NamedTuple):
    """One time that the user met an item. `origin` is the app, browser or device."""

    at: int
    via: Via
    origin: str | None = None


class Upload(NamedTuple):
    """A file that is only in memory."""

    name: str
    data: bytes
    modified_at: int

    def __repr__(self) -> str:
        return self.name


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
    # A source may leave these two to `classified`. A stored item always has them.
    form: Form | None = field(default=None, kw_only=True)
    text_from: TextFrom | None = field(default=None, kw_only=True)
    # For a note whose id is its path: what stays the same when it is moved, the surest first.
    # Only their keyed hashes are stored.
    fingerprints: tuple[str, ...] = field(default=(), kw_only=True, compare=False, repr=False)
    # A text and what it holds, kept by `text.holdings.examine`.
    examined: tuple[str, frozenset[str]] | None = field(
        default=None, kw_only=True, compare=False, repr=False
    )

    @property
    def sha256(self) -> str | None:
        """Of a file's bytes. A file that is only known from an import has none."""
        return self.metadata.get("sha256")

    @property
    def note_id(self) -> str | None:
        """Its id in its own app. A note carried over from the TypeScript Memex has none."""
        return self.metadata.get("noteId")

    @property
    def address(self) -> str | None:
        """Its `url`, with the section that the link pointed to when it was last saved."""
        anchor = self.url and "#" not in self.url and self.metadata.get(ANCHOR)
        return f"{self.url}#{anchor}" if anchor else self.url

    @property
    def has_text(self) -> bool:
        return (self.text_from or _text_from(self, form_of(self))) != "none"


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
    # The kind of each secret that the reader itself took out, as that of a picture does.
    redacted: list[str] = field(default_factory=list, kw_only=True)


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
    # Of `text.holdings.HOLDINGS`.
    holds: frozenset[str] = field(default=frozenset(), kw_only=True, compare=False)


class Filter(NamedTuple):
    """The filters that the first release had. Whatever takes a `filters.Where` takes this too."""

    # A type or a subtype.
    kind: str | None = None
    span: TimeRange | None = None
    # The types that the caller's key is limited to; none means all.
    types: tuple[str, ...] = ()


# These two types also name a way of meeting an item of any type.
VIA_OF_TYPE: dict[str, Via] = {"clipboard": "copied", "history": "visited"}


RuleKind = Literal["app", "domain", "path", "pattern"]


class Rule(NamedTuple):
    kind: RuleKind
    value: str


class Passage(NamedTuple):
    text: str
    # Where it starts in the item's text, in characters.
    offset: int
    page: int | None = None
    seconds: int | None = None
    # Where in `text` the words are thickest.
    focus: int = 0


class Hit(NamedTuple):
    """The item's `content` is its best passage. `words` are the matched forms, in lower case."""

    item: Item
    score: float
    passages: list[Passage]
    words: list[str]


class Entry(NamedTuple):
    item: Item
    sighting: Sighting


@dataclass
class Session:
    first: int
    last: int
    # How many items were met in each way, including those that have no entry.
    counts: dict[str, int] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)


class Timeline(NamedTuple):
    # Oldest first.
    sessions: list[Session]
    # How many items the sessions have beyond their entries.
    omitted: int
    # The range has more sightings than the limit, and only its end was read.
    is_cut: bool


# What an upload is called, before its extension, if it came without a name.
NAMELESS = "upload"


# Only a first guess, so that a file can be filtered for before it is read, or if it cannot be.
_SUBTYPES: dict[Subtype, str] = {
    "pdf": ".pdf",
    "image": ".png .jpg .jpeg .webp .heic .heif .gif .tif .tiff .bmp",
    "table": ".csv .tsv .xlsx .xls .ods .numbers",
    "text": ".txt .md .markdown .json .log",
    "document": ".docx .doc .pptx .ppt .odt .odp .rtf .epub .pages",
}


def subtype_by_suffix(name: str) -> Subtype | None:
    suffix = Path(name).suffix.lower()
    return next((kind for kind, all_ in _SUBTYPES.items() if suffix in all_.split()), None)


def link_text(url: str, words: str | None) -> str:
    """All that is known of a page before it is read."""
    return f"{words}\n{url}" if words else url


# Set in the metadata of a note that came from the TypeScript Memex and has not met its twin.
CARRIED_OVER = "carriedOver"
# In a saved link's metadata: what followed its "#". That is no part of what names the page.
ANCHOR = "anchor"
# In a conversation's metadata: when it last changed, in ISO form.
UPDATED_AT = "updatedAt"
# In a page's metadata: the last and the first visit that brought its text, and the last one that
# the extension told of.
VISIT_TIMES = "textSeenAt", "textFirstSeenAt", "browserSeenAt"
TEXT_SEEN_AT, TEXT_FIRST_SEEN_AT, BROWSER_SEEN_AT = VISIT_TIMES


def form_of(record: Record) -> Form:
    if record.form:
        return record.form
    is_file = record.file_path or record.sha256
    if record.url and record.type in ("history", "download") and not is_file:
        return "page"
    if record.note_id is not None or CARRIED_OVER in record.metadata:
        return "note"
    return "file" if is_file else "text"


def _text_from(record: Record, form: Form) -> TextFrom:
    text, url = record.content.strip(), record.url or ""
    if form != "page":
        return "none" if not text else "file" if form == "file" else "source"
    if text in ("", url, link_text(url, record.metadata.get("words") or record.title).strip()):
        return "none"
    if record.type != "history":
        return "web"
    # Redaction can leave a visit's title and the first line of its text unlike each other.
    return "none" if text == record.title or text.partition("\n")[2] == url else "source"


def classified(record: Record) -> tuple[Form, TextFrom]:
    """The only place where what an item is gets worked out from its other fields."""
    form = form_of(record)
    return form, record.text_from or _text_from(record, form)
