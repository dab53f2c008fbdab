"""Which item a source's name stands for, and which names were forgotten. Names are keyed hashes."""

from collections.abc import Iterable
from typing import NamedTuple

import apsw


class Entry(NamedTuple):
    item: int | None = None
    forgotten_at: int | None = None


UNKNOWN = Entry()
# With the clock set back, an earlier date would let in what the tombstone had kept out.
_LATER = "max(?1, coalesce(forgotten_at, ?1))"


def look_up(sql: apsw.Connection, digest: bytes) -> Entry:
    row = sql.execute("SELECT item, forgotten_at FROM names WHERE digest = ?", (digest,)).get
    return Entry(*row) if row else UNKNOWN


def give(sql: apsw.Connection, key: int, digests: Iterable[bytes]) -> None:
    """A tombstone stays even so: sightings from before it must still be kept out."""
    sql.executemany(
        "INSERT INTO names VALUES (?1, ?2, NULL) ON CONFLICT DO UPDATE SET item = ?2",
        [(digest, key) for digest in digests],
    )


def drop(sql: apsw.Connection, digests: Iterable[bytes]) -> None:
    """These names no longer mean anything, living or forgotten."""
    sql.executemany("DELETE FROM names WHERE digest = ?", [(digest,) for digest in digests])


def release_all(sql: apsw.Connection, key: int) -> None:
    sql.execute("DELETE FROM names WHERE item = ? AND forgotten_at IS NULL", (key,))
    sql.execute("UPDATE names SET item = NULL WHERE item = ?", (key,))


def bury(sql: apsw.Connection, digests: Iterable[bytes], at: int) -> None:
    sql.executemany(
        f"""INSERT INTO names VALUES (?2, NULL, ?1)
            ON CONFLICT DO UPDATE SET forgotten_at = {_LATER}""",
        [(at, digest) for digest in digests],
    )


def bury_names_of(sql: apsw.Connection, key: int, at: int) -> None:
    sql.execute(f"UPDATE names SET forgotten_at = {_LATER} WHERE item = ?2", (at, key))


def bury_all(sql: apsw.Connection, at: int) -> None:
    sql.execute(
        f"""UPDATE names SET item = NULL, forgotten_at = max({_LATER}, coalesce(
               (SELECT max(at) FROM sightings WHERE sightings.item = names.item), ?1))
           WHERE item IS NOT NULL""",
        (at,),
    )
