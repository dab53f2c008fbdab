"""How far each source has come, how it is doing, and syncs that wait for the daemon."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

import apsw

from memex import clock
from memex.model import Json
from memex.store import meta

State = Literal["ok", "failing", "unavailable", "off"]
# Of several sources, the one whose state comes last here speaks for them all.
STATES: tuple[State, ...] = ("off", "unavailable", "ok", "failing")
# The name of the count of imports that added something.
IMPORTS = "imports"


class Cursor(NamedTuple):
    # What the source looked like from outside when it was last read to its end.
    stamp: str | None = None
    position: str | None = None


class Health(NamedTuple):
    name: str
    type: str
    state: State
    message: str | None
    since: int
    last_success: int | None


def cursor(sql: apsw.Connection, source: bytes) -> Cursor:
    row = sql.execute("SELECT stamp, position FROM cursors WHERE source = ?", (source,)).get
    return Cursor(*row or ())


def set_cursor(sql: apsw.Connection, source: bytes, value: Cursor) -> None:
    sql.execute("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)", (source, *value))


def versions(sql: apsw.Connection, source: bytes) -> dict[bytes, str]:
    return dict(sql.execute("SELECT digest, version FROM versions WHERE source = ?", (source,)))


def set_versions(sql: apsw.Connection, source: bytes, values: Mapping[bytes, str]) -> None:
    rows = [(source, *pair) for pair in values.items()]
    sql.executemany("INSERT OR REPLACE INTO versions VALUES (?, ?, ?)", rows)


def drop_versions(sql: apsw.Connection, source: bytes, digests: Iterable[bytes]) -> None:
    rows = [(source, digest) for digest in digests]
    sql.executemany("DELETE FROM versions WHERE source = ? AND digest = ?", rows)


def health(sql: apsw.Connection) -> list[Health]:
    query = "SELECT * FROM health WHERE type != 'upgrade' ORDER BY type, name"
    return list(map(Health._make, sql.execute(query)))


def health_of(sql: apsw.Connection, source: str) -> dict[Health, str | None]:
    """Each feed of one source, with the permission that macOS withholds from it."""
    query = """SELECT permission, health.* FROM health LEFT JOIN feeds USING (name)
               WHERE coalesce(source, type) = ? ORDER BY name"""
    return {Health(*row): permission for permission, *row in sql.execute(query, (source,))}


def set_health(
    sql: apsw.Connection, value: Health, *, source: str | None = None, permission: str | None = None
) -> None:
    sql.execute("INSERT OR REPLACE INTO health VALUES (?, ?, ?, ?, ?, ?)", value)
    sql.execute("INSERT OR REPLACE INTO feeds VALUES (?, ?, ?)", (value.name, source, permission))


def note_success(sql: apsw.Connection, names: Iterable[str]) -> None:
    """It is shown to the minute, so it is written at most that often."""
    query = """UPDATE health SET last_success = ?1
               WHERE name = ?2 AND state = 'ok' AND abs(?1 - last_success) > ?3"""
    sql.executemany(query, [(clock.now(), name, clock.MINUTE) for name in names])


def drop_health(sql: apsw.Connection, names: Iterable[str]) -> None:
    for name in names:
        sql.execute("DELETE FROM health WHERE name = ?", (name,))
        set_left_out(sql, name, {})
    sql.execute("DELETE FROM feeds WHERE name NOT IN (SELECT name FROM health)")


def left_out(sql: apsw.Connection, name: str) -> dict[str, str]:
    """The subfolders that the feed of this name does not read, each with its reason."""
    return dict(json.loads(meta.get(sql, f"leftOut:{name}") or "{}"))


def set_left_out(sql: apsw.Connection, name: str, reasons: Mapping[str, str]) -> None:
    if reasons != left_out(sql, name):
        meta.put(sql, f"leftOut:{name}", json.dumps(reasons))


def ask(sql: apsw.Connection, request: Json) -> int:
    # Whoever asked this long ago has stopped waiting.
    sql.execute(
        "DELETE FROM sync_requests WHERE request ->> 'askedAt' < ?", (clock.now() - clock.DAY,)
    )
    text = json.dumps(request | {"askedAt": clock.now()})
    sql.execute("INSERT INTO sync_requests(request) VALUES (?)", (text,))
    return sql.last_insert_rowid()


def unanswered(sql: apsw.Connection) -> list[tuple[int, Json]]:
    query = """SELECT id, json_remove(request, '$.askedAt') FROM sync_requests
               WHERE reply IS NULL ORDER BY id"""
    return [(number, json.loads(text)) for number, text in sql.execute(query)]


def answer(sql: apsw.Connection, number: int, reply: object) -> None:
    sql.execute("UPDATE sync_requests SET reply = ? WHERE id = ?", (json.dumps(reply), number))


def reply(sql: apsw.Connection, number: int) -> Any:
    text = sql.execute("SELECT reply FROM sync_requests WHERE id = ?", (number,)).get
    return json.loads(text) if text else None


def withdraw(sql: apsw.Connection, number: int) -> None:
    sql.execute("DELETE FROM sync_requests WHERE id = ?", (number,))
