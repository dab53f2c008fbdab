"""What a sync really did, and each source's health."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from memex import clock
from memex.advance import Stopped
from memex.errors import SourceUnavailable, VaultError, cause_of
from memex.ingest.offers import Outcome
from memex.model import ItemType, TimeRange
from memex.store import controls, progress
from memex.store.controls import Gap
from memex.store.database import Database
from memex.store.progress import STATES, Health, State

log = logging.getLogger(__name__)

NAMES: dict[ItemType, str] = {
    "clipboard": "Clipboard",
    "history": "Browser history",
    "note": "Notes",
    "screenshot": "Screenshots",
    "download": "Downloads",
}
ASK_THE_OWNER = "`memex status`, on the computer that runs Memex, says why."


@dataclass
class Report:
    source: str
    type: ItemType
    state: State = "ok"
    message: str | None = None
    # It was the vault that failed, so what the source offered must be offered again.
    is_vault_failure: bool = False
    added: int = 0
    updated: int = 0
    removed: int = 0
    # Noise, secrets, and what was excluded, paused or forgotten.
    skipped: int = 0
    # Of the new ones, those that can only be found by name.
    unreadable: int = 0
    # Older files that have not been taken.
    left: int = 0
    # The items that still have to be read.
    queued: list[int] = field(default_factory=list)

    def count(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            if outcome.verdict == "added":
                self.added += 1
            elif outcome.verdict in ("updated", "seen"):
                self.updated += 1
            elif outcome.verdict != "known":
                self.skipped += 1
            if outcome.queued:
                self.queued.append(outcome.key)

    def describe(self) -> str:
        counts = {
            "new": self.added,
            "updated": self.updated,
            "removed": self.removed,
            "skipped": self.skipped,
            "unreadable (kept by name)": self.unreadable,
            "older files not taken": self.left,
            "still waiting to be read": len(self.queued),
        }
        done = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        if self.state == "ok":
            rest = " `memex sync files --all` takes those." if self.left else ""
            return f"{self.source}: {done or self.message or 'nothing new'}.{rest}"
        return f"{self.source}: {self.state}. {self.message}" + (f" ({done})" if done else "")


def for_a_key(reports: Sequence[Report], *, with_counts: bool) -> Report:
    """One report for a whole type, without the names of profiles and folders."""
    worst = max(reports, key=lambda report: STATES.index(report.state))
    summed = Report(NAMES[worst.type], worst.type, worst.state)
    if worst.state != "ok":
        summed.message = ASK_THE_OWNER
    elif not with_counts:
        summed.message = "synced"
    for name in ("added", "updated", "removed", "skipped", "unreadable", "left", "queued"):
        for report in reports if with_counts else ():
            setattr(summed, name, getattr(summed, name) + getattr(report, name))
    return summed


def record_health(database: Database, report: Report) -> None:
    """With no news it writes once an hour, so that an idle daemon leaves the disk alone."""
    with database.read() as sql:
        old = next((row for row in progress.health(sql) if row.name == report.source), None)
    same = old is not None and (old.state, old.message) == (report.state, report.message)
    is_news = not same or report.added or report.updated or report.removed
    now = clock.now()
    # The clipboard only reports when watching begins.
    patience = 0 if report.type == "clipboard" else clock.HOUR
    is_stale = old and old.state == "ok" and abs(now - (old.last_success or 0)) > patience
    if not (is_news or is_stale):
        return
    since = old.since if old and old.state == report.state else now
    succeeded = now if report.state == "ok" else old and old.last_success
    with database.write() as tx:
        progress.set_health(
            tx.sql,
            Health(report.source, report.type, report.state, report.message, since, succeeded),
        )
        # Other sources catch up after an outage. What was copied during one is lost.
        if old and old.state == "failing" != report.state and report.type == "clipboard":
            controls.add_gap(tx.sql, Gap("missed", "clipboard", TimeRange(old.since, now)))
    if is_news:
        level = logging.WARNING if report.state == "failing" else logging.INFO
        log.log(level, "%s", report.describe())


def keep_health_of(database: Database, item_type: ItemType, reports: Iterable[Report]) -> None:
    """Drop the rows of sources that no longer exist, such as a deleted browser profile."""
    current = {report.source for report in reports}
    with database.read() as sql:
        gone = [h.name for h in progress.health(sql) if h.type == item_type]
    if gone := [name for name in gone if name not in current]:
        with database.write() as tx:
            progress.drop_health(tx.sql, gone)


@contextmanager
def reporting(database: Database, source: str, item_type: ItemType) -> Iterator[Report]:
    """A failure inside ends up in the report, so that one source never stops another."""
    report = Report(source, item_type)
    try:
        yield report
    except Stopped:
        raise
    except Exception as error:
        report.state = "unavailable" if isinstance(error, SourceUnavailable) else "failing"
        report.message, report.is_vault_failure = cause_of(error), isinstance(error, VaultError)
    with suppress(VaultError):  # The report already names the cause, if the vault is it.
        record_health(database, report)


def absent(database: Database, source: str, item_type: ItemType, state: State, why: str) -> Report:
    """The one report of a kind of source that is switched off, or that this machine lacks."""
    with reporting(database, source, item_type) as report:
        report.state, report.message = state, why
        keep_health_of(database, item_type, [report])
    return report


def of_all(
    database: Database, item_type: ItemType, reports: list[Report], if_none: str
) -> list[Report]:
    """What to report once every source of a type has been synced."""
    if not reports:
        return [absent(database, NAMES[item_type], item_type, "unavailable", if_none)]
    keep_health_of(database, item_type, reports)
    return reports
