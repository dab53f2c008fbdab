"""Browser history: each profile's new visits, committed with the cursor that passes them."""

from collections.abc import Sequence
from functools import partial

from memex.advance import Advance
from memex.ingest.gate import Gate
from memex.ingest.offers import Arrival, Offer
from memex.ingest.sync.report import NAMES, Report, of_all, reporting
from memex.sources.history import Profile, read_visits, stamp
from memex.store import progress
from memex.store.database import Write
from memex.store.progress import Cursor

NAME = NAMES["history"]
_NONE = "No browser's history was found. OMNICONTEXT_HISTORY_FILES can name one."


def _save_cursor(source: bytes, cursor: Cursor, tx: Write) -> None:
    progress.set_cursor(tx.sql, source, cursor)


def _sync_profile(gate: Gate, profile: Profile, advance: Advance, restore: bool) -> Report:
    database = gate.database
    source = database.digest(f"history:{profile.path}")
    with reporting(database, profile.label, "history") as report:
        with database.read() as sql:
            stamped, position = Cursor() if restore else progress.cursor(sql, source)
        if (current := stamp(profile)) == stamped:
            return report
        counted: set[int] = set()
        for batch in read_visits(profile, position):
            position = batch.cursor
            offers = [Offer(record) for record in batch.records]
            save = partial(_save_cursor, source, Cursor(None, position))
            for outcome in gate.admit(offers, Arrival.SYNCED, restore=restore, also=save):
                # A page counts once, however many batches have visits to it.
                if outcome.key not in counted:
                    report.count([outcome])
                if outcome.verdict in ("added", "updated", "seen"):
                    counted.add(outcome.key)
            report.skipped += batch.skipped
            advance(len(offers))
        with database.write() as tx:
            _save_cursor(source, Cursor(current, position), tx)
    return report


def sync_history(
    gate: Gate, profiles: Sequence[Profile], advance: Advance, *, restore: bool = False
) -> list[Report]:
    reports = [_sync_profile(gate, profile, advance, restore) for profile in profiles]
    return of_all(gate.database, "history", reports, _NONE)
