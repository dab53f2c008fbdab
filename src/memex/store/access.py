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


def newest(sql: apsw.Connection, limit: int, client: str | None) -> list[tuple[Access, list[str]]]:
    """Entries, each with the ids of its items that still exist."""
    rows = sql.execute(
        """SELECT at, client, action, items, (
               SELECT json_group_array(i.id)
               FROM json_each(access.items) j CROSS JOIN items i ON i.key = j.value)
           FROM access WHERE ?1 IS NULL OR client COLLATE NOCASE IN (?1, ?1 || ?3)
           ORDER BY at DESC, id DESC LIMIT ?2""",
        (client, limit, OAUTH_MARK),
    )
    return [
        (Access(at, who, what, json.loads(keys)), json.loads(ids))
        for at, who, what, keys, ids in rows
    ]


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
