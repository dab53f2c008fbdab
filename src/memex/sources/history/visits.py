"""Turn a profile's new visits into records, a batch at a time.

As a cursor, a time would miss visits synced from another device, which arrive late with early
times. A bare row id would miss visits after a clearing, when browsers hand out the same ids again.
So the cursor holds checksums of some visits: the newest that is still there is where reading
resumes, and one whose title has changed is offered again.
"""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from zlib import crc32

from memex.clock import YEAR_2200
from memex.desktop.browsers import Profile
from memex.errors import SourceError
from memex.model import Record, Sighting
from memex.sources.history.noise import is_noise
from memex.sources.snapshot import Row, Snapshot, as_text

_MAX_URL_BYTES = 16_384
_MAX_TITLE_BYTES = 4096

BATCH_VISITS = 1000
WATCHED_VISITS = 100
UNKNOWN_BROWSER = "Browser"


class Visit(NamedTuple):
    id: int
    at: int | None  # None for a time that cannot be right
    url: str  # Empty if it is missing or over the limit
    title: str
    is_page: bool  # Not a frame, a redirect hop or a failed load


class _Family(NamedTuple):
    name: str
    visits: str  # The table called `v` below
    pages: str  # The table called `p`
    page_id: str
    time: str
    to_milliseconds: str
    title: str
    # What shows that a visit is not a page, by the column needed; old versions lack some.
    not_a_page: dict[str, str]


# The three layouts of history database, each read into the same `Visit`.
_FAMILIES = (
    _Family(
        "Chromium",
        visits="visits",
        pages="urls",
        page_id="v.url",
        time="v.visit_time",
        to_milliseconds="/ 1000 - 11644473600000",
        title="p.title",
        not_a_page={
            "p.hidden": "p.hidden",
            # A frame or a keyword's bookkeeping; or in a redirect chain, but not at its end.
            "v.transition": "v.transition & 0xFF IN (3, 4, 10)"
            " OR (v.transition & 0xD0000000 AND NOT v.transition & 0x20000000)",
        },
    ),
    _Family(
        "Firefox",
        visits="moz_historyvisits",
        pages="moz_places",
        page_id="v.place_id",
        time="v.visit_date",
        to_milliseconds="/ 1000",
        title="p.title",
        not_a_page={
            "p.hidden": "p.hidden",
            "v.visit_type": "v.visit_type IN (4, 7, 8)",  # Embedded, a download, or in a frame
            # A page that was once shown is not hidden when it redirects; its target says so.
            "v.from_visit": "EXISTS (SELECT 1 FROM moz_historyvisits target"
            " WHERE target.id BETWEEN v.id + 1 AND v.id + 10"
            " AND target.from_visit = v.id AND target.visit_type IN (5, 6))",
        },
    ),
    _Family(
        "Safari",
        visits="history_visits",
        pages="history_items",
        page_id="v.history_item",
        time="v.visit_time",
        to_milliseconds="* 1000 + 978307200000",
        title="v.title",
        not_a_page={
            "v.load_successful": "NOT v.load_successful",
            "v.redirect_destination": "v.redirect_destination IS NOT NULL",
        },
    ),
)


class VisitTable:
    """The visits of one database, whose family is told from its schema."""

    def __init__(self, snapshot: Snapshot, what: str) -> None:
        self._snapshot = snapshot
        for family in _FAMILIES:
            columns = {f"v.{name}" for name in snapshot.columns(family.visits)}
            columns |= {f"p.{name}" for name in snapshot.columns(family.pages)}
            if columns >= {family.page_id, family.time, family.title, "p.url"}:
                self.family = family.name
                self._select = _select(family, columns)
                return
        raise SourceError(
            f"Cannot read {what}: it is not a history database of Chromium, Firefox or Safari. "
            "Use a profile's History, places.sqlite or History.db."
        )

    def after(self, visit_id: int, limit: int) -> list[Visit]:
        sql = f"{self._select} WHERE v.id > ? ORDER BY v.id LIMIT ?"
        return list(map(_visit, self._snapshot.query(sql, [visit_id, limit])))

    def among(self, visit_ids: Iterable[int]) -> list[Visit]:
        sql = f"{self._select} WHERE v.id IN (SELECT value FROM json_each(?)) ORDER BY v.id"
        return list(map(_visit, self._snapshot.query(sql, [str(list(visit_ids))])))


def _select(family: _Family, columns: set[str]) -> str:
    signs = [sql for column, sql in family.not_a_page.items() if column in columns]
    return f"""
        SELECT v.id,
            CASE WHEN {family.time} + 0 > 0 THEN {family.time} {family.to_milliseconds} END,
            CASE WHEN octet_length(p.url) <= {_MAX_URL_BYTES} THEN CAST(p.url AS BLOB) END,
            substr(CAST({family.title} AS BLOB), 1, {_MAX_TITLE_BYTES}),
            {" OR ".join(signs) or "FALSE"}
        FROM {family.visits} v LEFT JOIN {family.pages} p ON p.id = {family.page_id}"""


def _visit(row: Row) -> Visit:
    visit_id, time, url, title, not_a_page = row
    at = int(time) if time and 0 < time < YEAR_2200 else None
    return Visit(visit_id, at, as_text(url), " ".join(as_text(title).split()), not not_a_page)


class _Trace(NamedTuple):
    identity: int
    state: int
    awaits_title: int


def _trace(visit: Visit, awaits_title: bool = False) -> _Trace:
    identity = crc32(f"{visit.at} {visit.url}".encode())
    state = crc32(f"{visit.is_page} {visit.title}".encode(), identity)
    return _Trace(identity, state, int(awaits_title))


class Cursor:
    def __init__(self, text: str | None) -> None:
        try:
            self._traces = {int(row[0]): _Trace(*row[1:]) for row in json.loads(text or "[]")}
        except (ValueError, TypeError, LookupError):
            # Reading everything again is harmless.
            self._traces = {}

    def __str__(self) -> str:
        rows = [(visit_id, *trace) for visit_id, trace in sorted(self._traces.items())]
        return json.dumps(rows, separators=(",", ":"))

    @property
    def watched_ids(self) -> list[int]:
        return list(self._traces)

    @property
    def last_id(self) -> int:
        return max(self._traces, default=-1)

    def reconcile(self, watched: list[Visit]) -> list[Visit]:
        """Given the watched rows as they are now, drop those gone and return those changed."""
        old = self._traces
        self._traces = {
            visit.id: old[visit.id]
            for visit in watched
            if _trace(visit).identity == old[visit.id].identity
        }
        last_id = self.last_id
        return [v for v in watched if v.id <= last_id and _trace(v).state != old[v.id].state]

    def advance(self, visits: Iterable[Visit], untitled_ids: set[int]) -> None:
        traces = self._traces | {v.id: _trace(v, v.id in untitled_ids) for v in visits}
        newest_first = sorted(traces, reverse=True)
        untitled = [visit_id for visit_id in newest_first if traces[visit_id].awaits_title]
        # One visit at each doubling of distance: clearing the last day then costs about a day.
        milestones = {(newest_first[0] - old).bit_length(): old for old in newest_first}
        kept = {*newest_first[:WATCHED_VISITS], *untitled[:WATCHED_VISITS], *milestones.values()}
        self._traces = {visit_id: traces[visit_id] for visit_id in kept}


class Batch(NamedTuple):
    """One record for each page. Store `cursor` in the same transaction as `records`."""

    records: list[Record]
    cursor: str
    skipped: int


def read_visits(profile: Profile, cursor: str | None) -> Iterator[Batch]:
    """The visits since `cursor`, in the order that the browser stored them; no batch if none."""
    what = f"{profile.browser} history"
    position = Cursor(cursor)
    with Snapshot(profile.path, what) as snapshot:
        table = VisitTable(snapshot, what)
        origin = table.family if profile.browser == UNKNOWN_BROWSER else profile.browser
        # Checked before each batch, since the user may clear the history during a long import.
        while True:
            changed = position.reconcile(table.among(position.watched_ids))
            new = table.after(position.last_id, BATCH_VISITS)
            if not changed and not new:
                return
            visits = changed + new
            pages = _pages(visits)
            kept = {visit.id for visit in pages}
            position.advance(visits, {visit.id for visit in pages if not visit.title})
            skipped = sum(visit.id not in kept for visit in new)
            yield Batch(_records(pages, origin), str(position), skipped)
            if len(new) < BATCH_VISITS:
                return


def _pages(visits: list[Visit]) -> list[Visit]:
    shown = [visit for visit in visits if visit.is_page and visit.at]
    noise = set(filter(is_noise, {visit.url for visit in shown}))
    return [visit for visit in shown if visit.url not in noise]


def _records(visits: list[Visit], origin: str) -> list[Record]:
    by_url: dict[str, Record] = {}
    for at, url, title in sorted({(v.at, v.url, v.title) for v in visits if v.at}):
        record = by_url.setdefault(url, Record("history", url, [], subtype="link", url=url))
        record.seen.append(Sighting(at, "visited", origin))
        if title:
            record.title, record.content = title, f"{title}\n{url}"
    return list(by_url.values())
