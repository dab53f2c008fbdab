"""Named keys. Only their hashes are kept."""

import json
from typing import NamedTuple

import apsw

_SELECT = "SELECT name, digest, scopes, types, days, created_at FROM keys"


class Key(NamedTuple):
    name: str
    digest: bytes | None
    scopes: list[str]
    types: list[str]
    days: int | None
    created_at: int


def _keys(rows: apsw.Cursor) -> list[Key]:
    return [
        Key(name, digest, json.loads(scopes), json.loads(types), days, created_at)
        for name, digest, scopes, types, days, created_at in rows
    ]


def every(sql: apsw.Connection) -> list[Key]:
    """The oldest first."""
    return _keys(sql.execute(f"{_SELECT} ORDER BY rowid"))


def named(sql: apsw.Connection, name: str) -> Key | None:
    return next(iter(_keys(sql.execute(f"{_SELECT} WHERE name = ?", (name,)))), None)


def digests(sql: apsw.Connection) -> list[tuple[str, bytes]]:
    return list(sql.execute("SELECT name, digest FROM keys WHERE digest NOT NULL"))


def add(sql: apsw.Connection, key: Key) -> None:
    sql.execute(
        "INSERT INTO keys(name, digest, scopes, types, days, created_at) VALUES (?, ?, ?, ?, ?, ?)",
        (key.name, key.digest, json.dumps(key.scopes), json.dumps(key.types), *key[4:]),
    )


def replace_digest(sql: apsw.Connection, name: str, digest: bytes) -> None:
    """This also ends a pickup that was waiting."""
    sql.execute(
        """UPDATE keys SET digest = ?, pickup_digest = NULL, pickup_url = NULL, pickup_until = NULL
           WHERE name = ?""",
        (digest, name),
    )


def remove(sql: apsw.Connection, name: str) -> bool:
    sql.execute("DELETE FROM keys WHERE name = ?", (name,))
    return bool(sql.changes())


def offer_pickup(sql: apsw.Connection, name: str, digest: bytes, url: str, until: int) -> None:
    sql.execute(
        "UPDATE keys SET pickup_digest = ?, pickup_url = ?, pickup_until = ? WHERE name = ?",
        (digest, url, until, name),
    )


def pickup(sql: apsw.Connection, digest: bytes, now: int) -> tuple[str, str] | None:
    """The key's name and the vault's address, if that pickup is still waiting."""
    found: tuple[str, str] | None = sql.execute(
        "SELECT name, pickup_url FROM keys WHERE pickup_digest = ? AND pickup_until > ?",
        (digest, now),
    ).get
    return found
