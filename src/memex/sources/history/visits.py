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

from memex.desktop.browsers import Profile
from memex.model import Record, Sighting
from memex.sources.history.families import Visit, VisitTable
from memex.sources.history.noise import is_noise
from memex.sources.history.profiles import UNKNOWN_BROWSER
from memex.sources.snapshot import Snapshot

WATCHED_VISITS = 100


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


BATCH_VISITS = 1000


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
