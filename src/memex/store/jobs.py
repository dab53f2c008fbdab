"""The durable queue of items that wait to be read. An item has at most one job."""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

import apsw

from memex import clock
from memex.filters import Where

JobKind = Literal["file", "scans", "upload", "pictures", "link", "visit", "reread"]
FILE_KINDS: tuple[JobKind, ...] = ("file", "upload", "pictures", "scans")
LINK_KINDS: tuple[JobKind, ...] = ("link",)
# Whatever goes to the network. A "visit" is a page that was only visited.
FETCH_KINDS: tuple[JobKind, ...] = ("link", "visit")
# A file that has been read, by a reader that has improved since.
REREAD_KINDS: tuple[JobKind, ...] = ("reread",)
SPARE_TIME, BACKLOG, FRESH = -1, 0, 1
# A job due further off than this was scheduled before the clock was set back.
_LONGEST_DELAY = 2 * clock.DAY


class Job(NamedTuple):
    # Queuing an item again gives a new id, by which the result of the old job is known as stale.
    id: int
    item: int
    kind: JobKind
    priority: int
    attempts: int
    runner: str | None


def queue(sql: apsw.Connection, key: int, kind: JobKind, priority: int) -> None:
    sql.execute(
        "INSERT OR REPLACE INTO jobs(item, kind, priority, due) VALUES (?, ?, ?, 0)",
        (key, kind, priority),
    )


def queue_visit(sql: apsw.Connection, key: int) -> None:
    """A job that the page has already keeps its place and its count of attempts."""
    query = "INSERT OR IGNORE INTO jobs(item, kind, priority, due) VALUES (?, 'visit', ?, 0)"
    sql.execute(query, (key, BACKLOG))


def rest_host(sql: apsw.Connection, host: str | None, until: int) -> None:
    """No visited page of this host is due before then."""
    query = """UPDATE jobs SET due = ?1 WHERE kind = 'visit' AND due < ?1
               AND (SELECT host FROM items WHERE key = item) = ?2"""
    sql.execute(query, (until, host))


def of_item(sql: apsw.Connection, key: int) -> Job:
    query = "SELECT id, item, kind, priority, attempts, runner FROM jobs WHERE item = ?"
    return Job._make(sql.execute(query, (key,)).get)


def _due(
    sql: apsw.Connection, select: str, kinds: Sequence[JobKind], keys: Sequence[int] | None
) -> apsw.Cursor:
    now = clock.now()
    due_jobs = """(SELECT * FROM jobs
                   WHERE (due <= ?1 OR due > ?2) AND kind IN (SELECT value FROM json_each(?3))
                     AND (?4 IS NULL OR item IN (SELECT value FROM json_each(?4))))"""
    values = (
        now,
        now + _LONGEST_DELAY,
        json.dumps(kinds),
        None if keys is None else json.dumps(keys),
    )
    return sql.execute(select.format(due_jobs), values)


def due(
    sql: apsw.Connection, kinds: Sequence[JobKind], keys: Sequence[int] | None = None
) -> list[Job]:
    """The next few jobs: fresh ones first, the newest first, and long readings of scans last."""
    select = """SELECT id, item, kind, priority, attempts, runner FROM {}
                ORDER BY priority DESC, kind = 'scans', id DESC LIMIT 16"""
    return list(map(Job._make, _due(sql, select, kinds, keys)))


def count_due(sql: apsw.Connection, kinds: Sequence[JobKind], keys: Sequence[int]) -> int:
    return int(_due(sql, "SELECT count(*) FROM {}", kinds, keys).get)


def next_due(sql: apsw.Connection, kinds: Sequence[JobKind]) -> int | None:
    query = "SELECT min(due) FROM jobs WHERE kind IN (SELECT value FROM json_each(?))"
    instant: int | None = sql.execute(query, (json.dumps(kinds),)).get
    return instant


def assign(sql: apsw.Connection, job: Job, runner: str | None) -> bool:
    """Hand the job to a runner, or back, unless it has changed hands since it was read."""
    query = "UPDATE jobs SET runner = ? WHERE id = ? AND runner IS ? AND attempts = ?"
    sql.execute(query, (runner, job.id, job.runner, job.attempts))
    return sql.changes() > 0


def is_current(sql: apsw.Connection, job: Job) -> bool:
    return bool(sql.execute("SELECT 1 FROM jobs WHERE id = ?", (job.id,)).get)


def postpone(sql: apsw.Connection, job: Job, until: int) -> None:
    query = "UPDATE jobs SET due = ?, attempts = attempts + 1, runner = NULL WHERE id = ?"
    sql.execute(query, (until, job.id))


def cancel(sql: apsw.Connection, key: int) -> None:
    sql.execute("DELETE FROM jobs WHERE item = ?", (key,))


def waiting(sql: apsw.Connection, kinds: Sequence[JobKind]) -> list[int]:
    query = "SELECT item FROM jobs WHERE kind IN (SELECT value FROM json_each(?))"
    return [key for (key,) in sql.execute(query, (json.dumps(kinds),))]


def count_waiting(sql: apsw.Connection, where: Where | None = None) -> int:
    """Items with no text yet. A saved page that is only being fetched again is not one."""
    test, values = Where.of(where).sql_for("jobs.item")
    query = f"""SELECT count(*) FROM jobs CROSS JOIN items ON key = item
                WHERE status = 'pending' AND {test}"""
    return int(sql.execute(query, values).get)


class PutOff(NamedTuple):
    item: int
    id: str
    reason: str


def put_off(sql: apsw.Connection, limit: int) -> list[PutOff]:
    """Those of the waiting items that have been tried, the newest first."""
    query = """SELECT key, items.id, reason FROM jobs CROSS JOIN items ON key = item
               WHERE attempts AND status = 'pending' AND reason NOT NULL
               ORDER BY jobs.id DESC LIMIT ?"""
    return list(map(PutOff._make, sql.execute(query, (limit,))))
