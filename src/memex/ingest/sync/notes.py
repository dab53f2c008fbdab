"""Notes: what each source says has changed, and what must leave the vault."""

from collections.abc import Sequence

from memex.advance import Advance
from memex.ingest.forgetting import bury_ids
from memex.ingest.gate import Gate
from memex.ingest.identity import note_name, title_name
from memex.ingest.offers import Arrival, Offer
from memex.ingest.sync.report import NAMES, Report, of_all, reporting
from memex.sources.notes import NoteChange, NoteSource
from memex.store import items, meta, names, progress
from memex.store.database import Database, Write
from memex.store.progress import Cursor

NAME = NAMES["note"]
_NONE = (
    "There is no Apple Notes here. For Markdown notes: "
    "`memex config set OMNICONTEXT_NOTES_DIRS FOLDER`."
)
_BATCH_NOTES = 200
_BATCH_CHARS = 500_000


def _withdraw(tx: Write, database: Database, change: NoteChange) -> int:
    """Remove a note that is locked, trashed or gone. It leaves no tombstone: it may come back."""
    wanted = [note_name(change.note_id), *([title_name(change.title)] if change.title else [])]
    removed = 0
    for name in wanted:
        key = names.look_up(tx.sql, database.digest(name)).item
        item = items.load(tx.sql, key, chars=0, seen=1) if key else None
        if item and item.metadata.get("noteId", change.note_id) == change.note_id:
            bury_ids(tx, database, item)
            items.delete(tx, [item.key])
            removed += 1
    return removed


def _apply(
    gate: Gate, source: bytes, changes: Sequence[NoteChange], report: Report, restore: bool
) -> None:
    departed = [change for change in changes if change.record is None]
    removed: list[int] = []

    def also(tx: Write) -> None:
        removed.extend(_withdraw(tx, gate.database, change) for change in departed)
        progress.drop_versions(tx.sql, source, (change.note_id.encode() for change in departed))
        versions = {change.note_id.encode(): change.version for change in changes if change.version}
        progress.set_versions(tx.sql, source, versions)

    offers = [Offer(change.record) for change in changes if change.record]
    report.count(gate.admit(offers, Arrival.SYNCED, restore=restore, also=also))
    report.removed += sum(removed)


def _sync_source(gate: Gate, notes: NoteSource, advance: Advance, restore: bool) -> Report:
    database = gate.database
    source = database.digest(f"notes:{notes.key}")
    with reporting(database, notes.name, "note") as report:
        stamp = notes.stamp()
        with database.read() as sql:
            # An import may have brought an old copy of a note that is locked now.
            stamp = stamp and f"{stamp}:{meta.get(sql, progress.IMPORTS)}"
            if stamp and stamp == progress.cursor(sql, source).stamp and not restore:
                return report
            stored = progress.versions(sql, source)
        known = {note_id.decode(): "" if restore else v for note_id, v in stored.items()}
        changes: list[NoteChange] = []
        chars = 0
        try:
            for change in notes.read(known):
                changes.append(change)
                chars += len(change.record.content) if change.record else 0
                if len(changes) >= _BATCH_NOTES or chars >= _BATCH_CHARS:
                    batch, changes, chars = changes, [], 0
                    _apply(gate, source, batch, report, restore)
                    advance(len(batch))
        finally:
            if changes:  # What was read before a failure is kept.
                _apply(gate, source, changes, report, restore)
        if stamp:
            with database.write() as tx:
                progress.set_cursor(tx.sql, source, Cursor(stamp))
    return report


def sync_notes(
    gate: Gate, sources: Sequence[NoteSource], advance: Advance, *, restore: bool = False
) -> list[Report]:
    reports = [_sync_source(gate, source, advance, restore) for source in sources]
    return of_all(gate.database, "note", reports, _NONE)
