"""What a sync really did, and each source's health."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from memex import clock
from memex.advance import Stopped
from memex.errors import SourceError, SourceUnavailable, VaultError, cause_of
from memex.filters import in_path
from memex.ingest.offers import Outcome
from memex.model import TYPES, ItemType, Rule, TimeRange
from memex.privacy.secrets import SecretFilter
from memex.sources import source_of
from memex.sources.feed import Feed
from memex.store import controls, progress
from memex.store.controls import Gap
from memex.store.database import Database
from memex.store.progress import STATES, Health, State
from memex.text.display import one_line, storable

log = logging.getLogger(__name__)

NAMES = {kind: source_of(kind).name for kind in TYPES}
ASK_THE_OWNER = "`memex status`, on the computer that runs Memex, says why."
_MAX_NAMED, _NAME_CHARS = 5, 120
BEFORE_NAMES = " Not read: "


def _named(paths: Iterable[str], rules: Sequence[Rule]) -> str:
    secrets = SecretFilter([rule.value for rule in rules if rule.kind == "pattern"])
    excluded = [rule.value for rule in rules if rule.kind == "path"]
    shown = sorted(path for path in paths if not any(in_path(path, each) for each in excluded))
    # With its folder, since notes in different folders often have one name.
    short = ["/".join(secrets.redact(path).split("/")[-2:]) for path in shown[:_MAX_NAMED]]
    named = ", ".join(f'"{one_line(name, _NAME_CHARS)}"' for name in short)
    more = len(shown) - len(short)
    return named and (f"{named} and {more:,} more." if more else f"{named}.")


@dataclass
class Report:
    # The feed's name.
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
    # Its row in the table of sources, if that is not called as its type is.
    source_id: str | None = None
    permission: str | None = None
    # The message without the names of files, where it has any. This is what is logged.
    cause: str | None = None

    def fail(self, error: Exception, *, rules: Sequence[Rule] = ()) -> None:
        """`rules` say which files must not be named, and what else counts as a secret."""
        self.state = "unavailable" if isinstance(error, SourceUnavailable) else "failing"
        self.message, self.is_vault_failure = (
            storable(cause_of(error)),
            isinstance(error, VaultError),
        )
        self.permission = error.permission if isinstance(error, SourceError) else None
        if isinstance(error, SourceError) and error.paths and (told := _named(error.paths, rules)):
            self.cause, self.message = self.message, f"{self.message}{BEFORE_NAMES}{told}"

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
    source = source_of(report.source_id or report.type)
    # A source that is pushed only reports when watching begins.
    is_pushed = source.schedule == "pushed"
    patience = 0 if is_pushed else clock.HOUR
    is_stale = old and old.state == "ok" and abs(now - (old.last_success or 0)) > patience
    if not (is_news or is_stale):
        return
    since = old.since if old and old.state == report.state else now
    succeeded = now if report.state == "ok" else old and old.last_success
    health = Health(report.source, report.type, report.state, report.message, since, succeeded)
    with database.write() as tx:
        progress.set_health(tx.sql, health, source=source.id, permission=report.permission)
        # Other sources catch up after an outage. What was pushed during one is lost.
        if old and old.state == "failing" != report.state and is_pushed:
            controls.add_gap(tx.sql, Gap("missed", report.type, TimeRange(old.since, now)))
    if is_news:
        level = logging.WARNING if report.state == "failing" else logging.INFO
        log.log(level, "%s", replace(report, message=report.cause or report.message).describe())


def last_read(feed: Feed, health: Iterable[Health]) -> Health | None:
    rows = [row for row in health if row.last_success and feed.answers_to(row.name)]
    return max(rows, key=lambda row: row.last_success or 0, default=None)


def keep_health_of(database: Database, item_type: str, reports: Iterable[Report]) -> None:
    """Of the source with this id, drop the feeds that no longer exist, like a deleted profile."""
    with database.read() as sql:
        stored = {row.name for row in progress.health_of(sql, item_type)}
    if gone := stored - {report.source for report in reports}:
        with database.write() as tx:
            progress.drop_health(tx.sql, gone)


def _rules_for(database: Database, error: Exception) -> list[Rule]:
    if not (isinstance(error, SourceError) and error.paths):
        return []
    with database.read() as sql:
        return controls.rules(sql)


@contextmanager
def reporting(
    database: Database, source: str, item_type: ItemType, *, source_id: str | None = None
) -> Iterator[Report]:
    """A failure inside ends up in the report, so that one feed never stops another."""
    report = Report(source, item_type, source_id=source_id)
    try:
        yield report
    except Stopped:
        raise
    except Exception as error:
        report.fail(error, rules=_rules_for(database, error))
    with suppress(VaultError):  # The report already names the cause, if the vault is it.
        record_health(database, report)
