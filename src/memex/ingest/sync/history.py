"""Browser history: each profile's new visits, committed with the cursor that passes them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from memex.advance import Advance
from memex.errors import SourceError, SourceUnavailable
from memex.ingest.gate import Gate
from memex.ingest.offers import Arrival, Offer
from memex.ingest.sync.report import NAMES, Report, of_all, reporting
from memex.sources.history import Profile, read_visits, stamp
from memex.sources.snapshot import AccessDenied
from memex.store import progress
from memex.store.database import Database, Write
from memex.store.progress import Cursor, Health

NAME = NAMES["history"]
_NONE = "No browser's history was found. OMNICONTEXT_HISTORY_FILES can name one."


def _save_cursor(source: bytes, cursor: Cursor, tx: Write) -> None:
    progress.set_cursor(tx.sql, source, cursor)


def last_read(
    profile: Profile, profiles: Sequence[Profile], health: Sequence[Health]
) -> Health | None:
    """Its last success. A refusal to list a browser's profiles leaves one in place of them all."""
    others = {other.label for other in profiles} - {profile.label}
    rows = [r for r in health if r.name.startswith(f"{profile.browser} (") and r.name not in others]
    return max((r for r in rows if r.last_success), key=lambda r: r.last_success or 0, default=None)


def refusal(profile: Profile, denied: AccessDenied, was_read: bool) -> SourceError:
    """Every Mac has Safari: it is a fault only if the user once allowed it, or named its file."""
    if was_read or profile.name == str(profile.path):
        return denied
    return SourceUnavailable(f"Left out until you allow it. {denied}")


@contextmanager
def _weighing_refusal(
    database: Database, profile: Profile, profiles: Sequence[Profile]
) -> Iterator[None]:
    try:
        yield
    except AccessDenied as denied:
        with database.read() as sql:
            earlier = last_read(profile, profiles, progress.health(sql))
        if earlier and earlier.name != profile.label:  # That row is about to be dropped.
            with database.write() as tx:
                progress.set_health(tx.sql, earlier._replace(name=profile.label))
        raise refusal(profile, denied, earlier is not None) from None


def _sync_profile(
    gate: Gate, profile: Profile, profiles: Sequence[Profile], advance: Advance, restore: bool
) -> Report:
    database = gate.database
    source = database.digest(f"history:{profile.path}")
    with (
        reporting(database, profile.label, "history") as report,
        _weighing_refusal(database, profile, profiles),
    ):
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
    reports = [_sync_profile(gate, profile, profiles, advance, restore) for profile in profiles]
    return of_all(gate.database, "history", reports, _NONE)
