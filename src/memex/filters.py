"""Which items count. Searches, lists, forgetting, exclusions and keys all use these predicates.

A predicate speaks of an item with one of its sightings, and one and the same sighting must satisfy
every predicate of a `Where`.
"""

import json
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import lru_cache, reduce
from pathlib import Path
from typing import Any, TypedDict, Unpack

import apsw

from memex import clock
from memex.errors import InvalidInput
from memex.model import (
    SUBTYPES,
    TYPES,
    VIA_OF_TYPE,
    VIAS,
    Filter,
    Item,
    Record,
    Sighting,
    TimeRange,
)
from memex.text.display import storable
from memex.text.holdings import HOLDINGS
from memex.text.times import resolve_range
from memex.text.urls import host_of, link_subtype

_NAME_PARTS = re.compile(r"[^\W_]+")
# What an app's name has in one place and lacks in another: a Dock, a window, a browser's history.
_TRIMMINGS = re.compile(
    r"^(?:com |org )?(?:google|mozilla|microsoft|apple) |(?: (?:app|browser|desktop|esr|web))+$"
)
_VS_CODE = ["vs code", "vscode", "visual studio code"]
_ALIASES = {
    "phone": ["phone", "iphone", "android"],
    **dict.fromkeys(_VS_CODE, _VS_CODE),
}
Clause = tuple[str, list[Any]]
# Facets for time: single days, and blocks of 8 and of 64 days.
_BLOCKS = (("_d", 0), ("_w", 3), ("_m", 6))
# A visit is of these kinds by its address. SQL asks only of those that match the LIKE pattern.
_TOLD_BY_ADDRESS = {"link": "%", "video": "%youtu%", "post": "%status%"}


class Predicate(ABC):
    @abstractmethod
    def sql(self) -> Clause:
        """True of an item `i` with its sighting `s`."""

    @abstractmethod
    def holds(self, record: Record, seen: Sighting) -> bool: ...

    def facets(self, sql: apsw.Connection) -> list[str] | None:
        """Tokens of the index, one of which every item that passes has. They only save time."""
        return None


@dataclass(frozen=True)
class Kind(Predicate):
    """A type or a subtype. `clipboard` is also whatever was copied, and `history` visited.

    A visited page is a `link`, read or not, and also a `video` or a `post` if its address says so.
    """

    name: str

    def sql(self) -> Clause:
        values = [self.name, self.name, VIA_OF_TYPE.get(self.name)]
        test = "i.type = ? OR i.subtype = ? OR s.via = ?"
        if pattern := _TOLD_BY_ADDRESS.get(self.name):
            test += " OR (i.type = 'history' AND i.url LIKE ? AND leads_to(i.url, ?))"
            values += pattern, self.name
        return f"({test})", values

    def holds(self, record: Record, seen: Sighting) -> bool:
        return (
            self.name in (record.type, record.subtype)
            or VIA_OF_TYPE.get(self.name) == seen.via
            or (record.type == "history" and _leads_to(record.url, self.name))
        )

    def facets(self, sql: apsw.Connection) -> list[str]:
        return [f"_{self.name}", *(["_history"] if self.name in _TOLD_BY_ADDRESS else [])]


@dataclass(frozen=True)
class Types(Predicate):
    """A key's limit. It goes by the item's own type: a copied link holds a download's text."""

    names: tuple[str, ...]

    def sql(self) -> Clause:
        return f"i.type IN ({', '.join('?' * len(self.names))})", list(self.names)

    def holds(self, record: Record, seen: Sighting) -> bool:
        return record.type in self.names

    def facets(self, sql: apsw.Connection) -> list[str]:
        return [f"_{name}" for name in self.names]


@dataclass(frozen=True)
class During(Predicate):
    span: TimeRange

    def sql(self) -> Clause:
        after, before = self.span.within(TimeRange(-(2**62), 2**62))
        return "s.at BETWEEN ? AND ?", [after, before]

    def holds(self, record: Record, seen: Sighting) -> bool:
        return self.span.holds(seen.at)

    def facets(self, sql: apsw.Connection) -> list[str]:
        query = "SELECT (SELECT min(at) FROM sightings), (SELECT max(at) FROM sightings)"
        held = sql.execute(query).get
        return [] if held[0] is None else time_facets(self.span, held)


@dataclass(frozen=True)
class Site(Predicate):
    """Its address, or the one that it was downloaded from, is on this host or under it."""

    domain: str

    def sql(self) -> Clause:
        return "'.' || i.host GLOB ?", [f"*.{self.domain}"]

    def holds(self, record: Record, seen: Sighting) -> bool:
        return in_domain(record.url, self.domain)


@dataclass(frozen=True)
class SiteName(Predicate):
    """One part of its host is this name: `bank` is in bank.com and in my.bank.co.uk."""

    name: str

    def sql(self) -> Clause:
        return "instr('.' || i.host || '.', ?)", [f".{self.name}."]

    def holds(self, record: Record, seen: Sighting) -> bool:
        return self.name in (site_of(record.url) or "").split(".")


@dataclass(frozen=True)
class App(Predicate):
    name: str

    def sql(self) -> Clause:
        return "is_app(s.origin, ?)", [self.name]

    def holds(self, record: Record, seen: Sighting) -> bool:
        return is_app(seen.origin, self.name)


@dataclass(frozen=True)
class Met(Predicate):
    """How the user met it."""

    via: str

    def sql(self) -> Clause:
        return "s.via = ?", [self.via]

    def holds(self, record: Record, seen: Sighting) -> bool:
        return seen.via == self.via

    def facets(self, sql: apsw.Connection) -> list[str] | None:
        return [f"_{kind}" for kind, via in VIA_OF_TYPE.items() if via == self.via] or None


@dataclass(frozen=True)
class Has(Predicate):
    """What a short text is or holds."""

    name: str

    def sql(self) -> Clause:
        return "instr(i.holds, ?)", [f" {self.name} "]

    def holds(self, record: Record, seen: Sighting) -> bool:
        return isinstance(record, Item) and self.name in (record.holds or ())


@dataclass(frozen=True)
class InPath(Predicate):
    path: str

    def sql(self) -> Clause:
        return "i.file_path NOT NULL AND in_path(i.file_path, ?)", [self.path]

    def holds(self, record: Record, seen: Sighting) -> bool:
        return in_path(record.file_path, self.path)


class Filters(TypedDict, total=False):
    """The filters besides `type` and the times. Each has its row in `_PARSERS`."""

    site: str | None
    app: str | None
    via: str | None
    has: str | None


def one_of(name: str, value: str, choices: Sequence[str]) -> str:
    if (chosen := value.strip().lower()) not in choices:
        raise InvalidInput(f"Unknown {name}. Use {', '.join(choices)}.")
    return chosen


def _parse_app(text: str) -> App:
    # A blank name would match whatever came from no app.
    if not (name := storable(text.strip().lower()[:200])):
        raise InvalidInput("The app's name is blank; use a name such as Slack.")
    return App(name)


_PARSERS: dict[str, Callable[[str], Predicate]] = {
    "site": lambda text: Site(parse_domain(text)),
    "app": _parse_app,
    "via": lambda text: Met(one_of("via", text, VIAS)),
    "has": lambda text: Has(one_of("has", text, HOLDINGS)),
}


class Where(tuple[Predicate, ...]):
    """All of these predicates. An empty one is false, and lets everything pass."""

    @classmethod
    def of(cls, *parts: "Where | Filter | Predicate | None") -> "Where":
        found: list[Predicate | None] = []
        for part in parts:
            if isinstance(part, Filter):
                kind, span, types = part
                found += Kind(kind) if kind else None, During(span) if span else None
                found.append(Types(types) if types else None)
            else:
                found += part if isinstance(part, Where) else [part]
        return cls(filter(None, found))

    @classmethod
    def from_arguments(
        cls,
        type: str | None = None,
        when: str | None = None,
        after: str | None = None,
        before: str | None = None,
        **more: Unpack[Filters],
    ) -> "Where":
        """The filters as every interface names them."""
        if unknown := more.keys() - _PARSERS.keys():
            raise TypeError(f"There is no filter named {min(unknown)}.")
        given = (_PARSERS[name](str(text)) for name, text in more.items() if text)
        return cls.of(Filter(parse_kind(type), resolve_range(when, after, before)), *given)

    @property
    def kind(self) -> str | None:
        return next((part.name for part in self if isinstance(part, Kind)), None)

    @property
    def span(self) -> TimeRange | None:
        spans = [part.span for part in self if isinstance(part, During)]
        return reduce(TimeRange.within, spans) if spans else None

    def admits_type(self, item_type: str) -> bool:
        """Whether an item of this type could pass. A subtype can come from any source."""
        limits = (part.names for part in self if isinstance(part, Types))
        is_asked = self.kind not in TYPES or self.kind == item_type
        return is_asked and all(item_type in names for names in limits)

    def holds(self, record: Record, seen: Sighting) -> bool:
        return all(part.holds(record, seen) for part in self)

    def sql(self) -> Clause:
        clauses = [part.sql() for part in self]
        values = [value for _, some in clauses for value in some]
        return " AND ".join(text for text, _ in clauses) or "1", values

    def sql_for(self, key: str) -> Clause:
        """True if the item whose key is this SQL expression passes, with any of its sightings."""
        test, values = self.sql()
        source = "items i CROSS JOIN sightings s ON s.item = i.key"
        exists = f"EXISTS (SELECT 1 FROM {source} WHERE i.key = {key} AND {test})"
        return exists if self else "1", values


AnyFilter = Where | Filter


def matching(sql: apsw.Connection, keys: Sequence[int], where: AnyFilter) -> set[int]:
    """Those of these items that exist and pass the filter."""
    test, values = Where.of(where).sql()
    query = f"""SELECT i.key FROM json_each(?) j CROSS JOIN items i ON i.key = j.value
                WHERE EXISTS (SELECT 1 FROM sightings s WHERE s.item = i.key AND {test})"""
    return {key for (key,) in sql.execute(query, (json.dumps(keys), *values))}


def parse_kind(kind: str | None) -> str | None:
    kind = (kind or "all").strip().lower()
    if kind not in ("all", *TYPES, *SUBTYPES):
        raise InvalidInput(f"Unknown type. Use all, {', '.join(TYPES + SUBTYPES)}.")
    return None if kind == "all" else kind


def site_of(url: str | None) -> str | None:
    """The host as it is stored and compared."""
    host = host_of(url or "")
    try:
        return (host if host.isascii() else host.encode("idna").decode()) or None
    except UnicodeError:
        return host


def parse_domain(text: str) -> str:
    text = text.strip().removeprefix("*.")
    host = (site_of(text if "://" in text else f"https://{text}") or "").removeprefix("www.")
    if not re.fullmatch(r"[\w.:-]+", host):
        raise InvalidInput("That is not a domain; use a name such as example.com.")
    return host


def in_domain(url: str | None, domain: str) -> bool:
    return f".{site_of(url) or ''}".endswith(f".{domain}")


def _folded(path: str | Path) -> str:
    return unicodedata.normalize("NFC", str(path)).lower()


def in_path(path: str | None, excluded: str) -> bool:
    """A file, anything under a folder, or a pattern such as `*.csv`.

    Case and the encoding of accents do not count, as on a Mac's disk. A space at the end may be
    part of the name or a slip.
    """
    if not path:
        return False
    return any(_in_path(path, each) for each in {excluded, excluded.rstrip()})


def _in_path(path: str, excluded: str) -> bool:
    def is_under(file: str | Path, folder: str | Path) -> bool:
        return Path(_folded(file)).is_relative_to(_folded(folder))

    if "*" in excluded:
        pattern = _folded(excluded).removesuffix("/")
        return fnmatch(_folded(path), pattern) or fnmatch(_folded(path), f"{pattern}/*")
    return is_under(path, excluded) or is_under(Path(path).resolve(), Path(excluded).resolve())


@lru_cache(maxsize=1024)
def is_app(origin: str | None, app: str) -> bool:
    """`slack` matches "Slack"; `chrome` and `google chrome` both match `Google-chrome`."""
    name = (origin or "").lower()
    name += " (vs code)" * (name == "code")  # All that its windows say.
    wanted = _TRIMMINGS.sub("", " ".join(_NAME_PARTS.findall(app)))
    words = f" {' '.join(_NAME_PARTS.findall(name))} "
    return name == app or any(
        f" {each} " in words for each in _ALIASES.get(wanted, [wanted]) if each
    )


def _leads_to(url: str | None, kind: str) -> bool:
    return url is not None and (kind == "link" or link_subtype(url) == kind)


# Every connection to the vault has these.
SQL_FUNCTIONS: dict[str, Callable[..., bool]] = {
    "is_app": is_app,
    "in_path": in_path,
    "leads_to": _leads_to,
}


def _day(instant: int) -> int:
    return max(0, instant // clock.DAY)


def facets_of(item_type: str, subtype: str, seen: Iterable[Sighting]) -> set[str]:
    """What the index files an item under."""
    facets = {f"_{item_type}", f"_{subtype}"}
    for sighting in seen:
        facets.update(_sighting_facets(_day(sighting.at), sighting.via))
    return facets


@lru_cache(maxsize=4096)
def _sighting_facets(day: int, via: str) -> tuple[str, ...]:
    times = [f"{name}{day >> shift}" for name, shift in _BLOCKS]
    return (*times, *(f"_{kind}" for kind, its_via in VIA_OF_TYPE.items() if its_via == via))


def time_facets(span: TimeRange, held: tuple[int, int]) -> list[str]:
    """A few facets that together cover the span, and perhaps a little more."""
    first = _day(held[0] if span.after is None else max(span.after, held[0]))
    last = _day(held[1] if span.before is None else min(span.before, held[1]))
    name, shift = next((block for block in _BLOCKS if (last - first) >> block[1] < 12), _BLOCKS[-1])
    return [f"{name}{block}" for block in range(first >> shift, (last >> shift) + 1)]
