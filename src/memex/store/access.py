"""Which client was shown which items. It holds ids only, and only the newest entries."""

import json
import threading
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import apsw

from memex import clock
from memex.errors import VaultError
from memex.store.database import Database

MAX_ENTRIES = 10_000
# After a connection's name, so that no client can pass for a key by its choice of name.
OAUTH_MARK = " (OAuth)"

# After the name of a key or connection that has ended, to tell it from a later one of that name.
FORMER_MARK = " (former)"
# The action of an entry that is no call, but the end of the key with that name.
_REVOKED = "revoked"
# The calls, and whether each came from a key or connection that has since ended.
_CALLS = f"""
    WITH began(name, at) AS MATERIALIZED (
        SELECT name, created_at FROM keys
        UNION ALL SELECT client, at + 1 FROM access WHERE action = '{_REVOKED}'
        UNION ALL SELECT name || :oauth, created_at FROM oauth_connections WHERE expires_at > :now),
    callers(name, since) AS MATERIALIZED (
        SELECT client, (SELECT max(at) FROM began WHERE name = client COLLATE NOCASE)
        FROM access GROUP BY client),
    calls AS (
        SELECT access.*, coalesce(at < since, client GLOB '*' || :oauth) AS former
        FROM access JOIN callers ON name = client WHERE action != '{_REVOKED}')"""


class Access(NamedTuple):
    at: int
    client: str
    action: str
    # Keys while it is stored, so that nothing of a forgotten item is left, not even its id.
    items: Sequence[int]


def append(sql: apsw.Connection, entries: Sequence[Access]) -> None:
    rows = [(*entry[:3], json.dumps(entry.items)) for entry in entries]
    sql.executemany("INSERT INTO access VALUES (NULL, ?, ?, ?, ?)", rows)
    sql.execute("DELETE FROM access WHERE id <= ?", (sql.last_insert_rowid() - MAX_ENTRIES,))


def note_revoked(sql: apsw.Connection, name: str) -> None:
    append(sql, [Access(clock.now(), name, _REVOKED, [])])


def _ask(sql: apsw.Connection, query: str, **values: str | int | None) -> apsw.Cursor:
    return sql.execute(f"{_CALLS} {query}", values | {"oauth": OAUTH_MARK, "now": clock.now()})


def calls(
    sql: apsw.Connection, limit: int, client: str | None
) -> list[tuple[Access, list[str], bool]]:
    """The newest, each with the ids of its items that still exist and whether its client is former.

    A name means the client that has it now. It means those that had it only if there is none, or
    with `FORMER_MARK`.
    """
    name = client and client.removesuffix(FORMER_MARK)
    rows = _ask(
        sql,
        """SELECT at, client, action, items, former, (
               SELECT json_group_array(i.id)
               FROM json_each(calls.items) j CROSS JOIN items i ON i.key = j.value)
           FROM calls WHERE :name IS NULL OR (
               client COLLATE NOCASE IN (:name, :name || :oauth)
               AND CASE WHEN :former THEN former ELSE NOT (former AND EXISTS (
                   SELECT 1 FROM keys WHERE name = :name UNION ALL
                   SELECT 1 FROM oauth_connections
                   WHERE :name COLLATE NOCASE IN (name, name || :oauth) AND expires_at > :now)) END)
           ORDER BY at DESC, id DESC LIMIT :limit""",
        name=name,
        former=name != client,
        limit=limit,
    )
    return [
        (Access(at, who, what, json.loads(keys)), json.loads(ids), bool(former))
        for at, who, what, keys, former, ids in rows
    ]


def last_calls(sql: apsw.Connection) -> list[tuple[str, bool, int]]:
    """Each client, whether it is former, and when it last called. The latest is first."""
    rows = _ask(sql, "SELECT client, former, max(at) FROM calls GROUP BY 1, 2 ORDER BY 3 DESC")
    return [(client, bool(former), at) for client, former, at in rows]


_DELAY_SECONDS = 0.5
_MAX_NAME_CHARS = 80


class AccessLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: deque[Access] = deque(maxlen=MAX_ENTRIES)
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def note(self, client: str, action: str, keys: Sequence[int]) -> None:
        name = "".join(filter(str.isprintable, client[:_MAX_NAME_CHARS]))
        with self._lock:
            self._waiting.append(Access(clock.now(), name, action, keys))
            if self._timer is None:
                self._timer = threading.Timer(_DELAY_SECONDS, self.flush)
                self._timer.daemon = True
                self._timer.start()

    def flush(self) -> None:
        with self._lock:
            entries = list(self._waiting)
            self._waiting.clear()
            self._timer = None
        try:
            if entries:
                with self._database.write() as tx:
                    append(tx.sql, entries)
        except VaultError:
            with self._lock:  # They go out with the next entry.
                self._waiting.extendleft(reversed(entries))
