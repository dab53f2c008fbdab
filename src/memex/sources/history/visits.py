"""Turn a profile's new visits into records, a batch at a time."""

from collections.abc import Iterator
from typing import NamedTuple

from memex.desktop.browsers import Profile
from memex.model import Record, Sighting
from memex.sources.history.cursor import Cursor
from memex.sources.history.families import Visit, VisitTable
from memex.sources.history.noise import is_noise
from memex.sources.history.profiles import UNKNOWN_BROWSER
from memex.sources.snapshot import Snapshot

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
