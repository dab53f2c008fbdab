"""The one loop that syncs every feed: each batch is committed with the cursor that passes it."""

import threading
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import apsw

from memex.advance import Advance
from memex.filters import in_path
from memex.ingest.forgetting import bury_ids
from memex.ingest.gate import Gate
from memex.ingest.identity import note_name, title_name
from memex.ingest.offers import Arrival, Offer
from memex.ingest.sync.report import Report, keep_health_of, last_read, reporting
from memex.model import Item, ItemType, Rule
from memex.sources import SOURCES, Source, source_of
from memex.sources.feed import Changes, Feed, Known
from memex.store import controls, items, meta, names, progress
from memex.store.database import Database, Write
from memex.store.progress import Cursor, State

if TYPE_CHECKING:
    from memex.sources.files.folders import Folder, Kind

Syncable = ItemType


class SyncRequest(NamedTuple):
    type: Syncable
    # How many old files to take from each folder; None is all.
    more: int | None = 0
    restore: bool = False
    # The user asked, so it may open the Notes app and wait for files to settle.
    asked: bool = True


class Sources:
    """Lets one sync of a feed run at a time in this process."""

    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self._locks: dict[str, threading.RLock] = defaultdict(threading.RLock)

    def sync(self, request: SyncRequest, advance: Advance) -> list[Report]:
        """Every source of one type, but for those that are pushed."""
        wanted = [s for s in SOURCES if s.type == request.type and s.schedule != "pushed"]
        return [report for s in wanted for report in self.sync_source(s, request, advance)]

    def sync_source(self, source: Source, request: SyncRequest, advance: Advance) -> list[Report]:
        if not source.is_on(self.gate.settings):
            return [self.report_off(source.id)]
        feeds = source.feeds(self.gate.settings, asked=request.asked)
        return self.sync_feeds(source, feeds, request, advance)

    def sync_feeds(
        self, source: Source, feeds: Sequence[Feed], request: SyncRequest, advance: Advance
    ) -> list[Report]:
        if not feeds:
            return [self._report_absent(source, "unavailable", source.if_none)]
        with self._locks[source.id]:
            reports = [self.sync_feed(source, feed, request, advance) for feed in feeds]
            keep_health_of(self.gate.database, source.id, reports)
        return reports

    def sync_feed(
        self, source: Source, feed: Feed, request: SyncRequest, advance: Advance
    ) -> Report:
        with (
            self._locks[feed.key],
            reporting(self.gate.database, feed.name, source.type, source_id=source.id) as report,
        ):
            _catch_up(self.gate, feed, request, report, advance)
        return report

    def watched_feeds(self, source: Source) -> list[Feed]:
        """They are synced one by one from here on, so the health of any others is dropped now."""
        feeds = source.feeds(self.gate.settings)
        keep_health_of(self.gate.database, source.id, [Report(f.name, source.type) for f in feeds])
        return feeds

    def folders(self, kind: "Kind") -> list["Folder"]:
        return [feed.folder for feed in self.watched_feeds(source_of(kind))]

    def sync_folder(self, folder: "Folder", advance: Advance) -> Report:
        from memex.ingest.sync.files import FolderFeed

        request = SyncRequest(folder.kind)
        return self.sync_feed(source_of(folder.kind), FolderFeed(folder), request, advance)

    def report_off(self, item_type: str) -> Report:
        source = source_of(item_type)
        return self._report_absent(source, "off", f"Switched off by {source.switch.setting}.")

    def _report_absent(self, source: Source, state: State, why: str) -> Report:
        database = self.gate.database
        with reporting(database, source.name, source.type, source_id=source.id) as report:
            report.state, report.message = state, why
            keep_health_of(database, source.id, [report])
        return report


def _catch_up(
    gate: Gate, feed: Feed, request: SyncRequest, report: Report, advance: Advance
) -> None:
    database, restore = gate.database, request.restore
    key, stamp = database.digest(feed.key), feed.stamp()
    with database.read() as sql:
        # An import may have brought an old copy of what the feed would now withdraw.
        stamp = stamp and f"{stamp}:{meta.get(sql, progress.IMPORTS)}"
        cursor = progress.cursor(sql, key)
        if stamp and stamp == cursor.stamp and not restore:
            return
        versions, earlier = progress.versions(sql, key), last_read(feed, progress.health(sql))
        rules = controls.rules(sql)
    if earlier and earlier.name != feed.name:  # That row is about to be dropped.
        with database.write() as tx:
            progress.set_health(tx.sql, earlier._replace(name=feed.name), source=report.source_id)
    position = None if restore else cursor.position
    known = Known(
        position,
        versions,
        has_begun=cursor != Cursor(),
        was_read=earlier is not None,
        more=request.more,
        restore=restore,
        digest=database.digest,
        item_named=partial(item_named, database),
        rules=rules,
    )
    counted: set[int] = set()
    for changes in feed.read(known):
        position = changes.position or position
        if changes.left_out is not None:
            _note_left_out(gate, feed, changes.left_out, rules)
        _commit(gate, key, changes, restore, report, counted)
        report.skipped += changes.skipped + len(changes.secrets)
        report.left += changes.left
        advance(len(changes.records))
    if stamp:
        with database.write() as tx:
            progress.set_cursor(tx.sql, key, Cursor(stamp, position))


def _note_left_out(
    gate: Gate, feed: Feed, left_out: Mapping[str, str], rules: Sequence[Rule]
) -> None:
    excluded = [rule.value for rule in rules if rule.kind == "path"]
    told = {
        gate.secrets().redact(path): reason
        for path, reason in sorted(left_out.items())
        if not any(in_path(path, each) for each in excluded)
    }
    with gate.database.read() as sql:
        if told == progress.left_out(sql, feed.name):
            return
    with gate.database.write() as tx:
        progress.set_left_out(tx.sql, feed.name, told)


def _commit(
    gate: Gate, key: bytes, changes: Changes, restore: bool, report: Report, counted: set[int]
) -> None:
    removed: list[int] = []

    def also(tx: Write) -> None:
        removed[:] = (_withdraw(tx, gate.database, *note) for note in changes.withdrawn.items())
        if changes.expelled:
            items.delete(tx, changes.expelled)
        names.drop(tx.sql, changes.gone)
        progress.drop_versions(tx.sql, key, changes.gone)
        progress.set_versions(tx.sql, key, changes.versions)
        if changes.position:
            progress.set_cursor(tx.sql, key, Cursor(None, changes.position))
        meta.count(tx.sql, Counter(f"{report.type}.skipped.secret: {k}" for k in changes.secrets))

    if changes == Changes(left=changes.left, left_out=changes.left_out):  # Nothing to write.
        return
    offers = [each if isinstance(each, Offer) else Offer(each) for each in changes.records]
    outcomes = gate.admit(offers, Arrival.SYNCED, restore=restore, also=also)
    # An item counts once, however many batches touch it.
    report.count(each for each in outcomes if each.queued or each.key not in counted)
    counted.update(each.key for each in outcomes if each.verdict in ("added", "updated", "seen"))
    report.removed += sum(removed) + len(changes.expelled)


def item_named(database: Database, name: str) -> Item | None:
    with database.read() as sql:
        return _load(sql, database.digest(name))


def _load(sql: apsw.Connection, digest: bytes) -> Item | None:
    key = names.look_up(sql, digest).item
    return items.load(sql, key, chars=0, seen=1) if key else None


def _withdraw(tx: Write, database: Database, note_id: str, title: str | None) -> int:
    """Remove a note that is locked, trashed or gone. It leaves no tombstone: it may come back."""
    removed = 0
    for name in [note_name(note_id), *([title_name(title)] if title else [])]:
        item = _load(tx.sql, database.digest(name))
        if item and item.note_id in (None, note_id):
            bury_ids(tx, database, item)
            items.delete(tx, [item.key])
            removed += 1
    return removed
