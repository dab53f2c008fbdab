"""Finding items by type and time, without words."""

import json
from collections.abc import Collection, Iterator, Sequence

import apsw

from memex.filters import AnyFilter, During, Where
from memex.model import ItemType, Sighting
from memex.store import index

# A kind with fewer passages than this is listed from the index, not by reading every sighting.
_RARE_KIND = 5000
# The sightings of the items whose keys are given as a JSON array.
_SIGHTINGS_AMONG = """json_each(?) j CROSS JOIN items i ON i.key = j.value
                      CROSS JOIN sightings s ON s.item = i.key"""


def sightings(
    sql: apsw.Connection, where: AnyFilter, *, among: Collection[int] | None = None
) -> Iterator[tuple[int, Sighting]]:
    """Each matching sighting with its item's key, newest first."""
    test, values = (where := Where.of(where)).sql()
    source = "sightings s INDEXED BY sightings_by_time CROSS JOIN items i ON i.key = s.item"
    timeless = Where(part for part in where if not isinstance(part, During))
    if among is None and (passages := index.few_passages(sql, timeless, _RARE_KIND)) is not None:
        among = set(map(index.key_of, passages))
    if among is not None:
        source = _SIGHTINGS_AMONG
        values.insert(0, json.dumps(list(among)))
    query = f"""SELECT s.item, s.at, s.via, s.origin FROM {source} WHERE {test}
                ORDER BY s.at DESC, s.item DESC"""
    for key, *sighting in sql.execute(query, values):
        yield key, Sighting(*sighting)


def newest(sql: apsw.Connection, where: AnyFilter, count: int) -> list[int]:
    keys: dict[int, None] = {}
    for key, _ in sightings(sql, where):
        keys[key] = None
        if len(keys) >= count:
            break
    return list(keys)


_SORTING = {
    "newest": "max(s.at) DESC",
    "oldest": "min(s.at)",
    "most_seen": "count(*) DESC, max(s.at) DESC",
}


def in_order(
    sql: apsw.Connection, where: Where, order: str, count: int, among: Collection[int] | None = None
) -> list[int]:
    """By the sightings that pass the filter."""
    if order == "newest" and among is None:
        return newest(sql, where, count)
    test, values = where.sql()
    source = "sightings s JOIN items i ON i.key = s.item"
    if among is not None:
        source = _SIGHTINGS_AMONG
        values.insert(0, json.dumps(list(among)))
    query = f"""SELECT i.key FROM {source} WHERE {test}
                GROUP BY i.key ORDER BY {_SORTING[order]}, i.key DESC LIMIT ?"""
    return [key for (key,) in sql.execute(query, (*values, count))]


def sightings_of(sql: apsw.Connection, key: int, where: Where, most: int = -1) -> list[Sighting]:
    """Those of an item's sightings that pass the filter, newest first."""
    test, values = where.sql()
    query = f"""SELECT s.at, s.via, s.origin FROM items i CROSS JOIN sightings s ON s.item = i.key
                WHERE i.key = ? AND {test} ORDER BY s.at DESC LIMIT ?"""
    return list(map(Sighting._make, sql.execute(query, (key, *values, most))))


def origins(sql: apsw.Connection) -> list[str]:
    """Every app, browser and device. It steps from each to the next in their index."""
    query = """WITH RECURSIVE each(name) AS (
                   SELECT '' UNION ALL
                   SELECT (SELECT min(origin) FROM sightings WHERE origin > name) FROM each
                   WHERE name NOT NULL LIMIT 500)
               SELECT name FROM each WHERE length(name)"""
    return [name for (name,) in sql.execute(query)]


def common_hosts(sql: apsw.Connection, most: int) -> list[str]:
    """The sites with the most items."""
    query = "SELECT host FROM items WHERE host NOT NULL GROUP BY 1 ORDER BY count(*) DESC LIMIT ?"
    return [host for (host,) in sql.execute(query, (most,))]


def hosts(sql: apsw.Connection, keys: Collection[int]) -> list[str]:
    query = (
        "SELECT host FROM json_each(?) j CROSS JOIN items i ON i.key = j.value AND host NOT NULL"
    )
    return [host for (host,) in sql.execute(query, (json.dumps(list(keys)),))]


def keys_after(sql: apsw.Connection, key: int, count: int, max_chars: int) -> list[int]:
    """The next items in the order they were stored: at least one, and about `max_chars` of text."""
    keys = []
    query = "SELECT key, length FROM items WHERE key > ? ORDER BY key LIMIT ?"
    for found, length in sql.execute(query, (key, count)):
        keys.append(found)
        if (max_chars := max_chars - length) <= 0:
            break
    return keys


def ids(sql: apsw.Connection) -> Iterator[tuple[str, str | None]]:
    """Every item's id, with its other ids as a JSON array."""
    return iter(sql.execute("SELECT id, metadata -> 'aliases' FROM items"))


def last_copies(sql: apsw.Connection) -> list[tuple[int, int]]:
    """Each clip's key and when it was last copied, newest first."""
    return list(
        sql.execute(
            """SELECT i.key, max(s.at) FROM items i CROSS JOIN sightings s ON s.item = i.key
           WHERE i.type = 'clipboard' AND s.via = 'copied'
           GROUP BY i.key ORDER BY 2 DESC, 1 DESC"""
        )
    )


def visited_pages_with_text(sql: apsw.Connection, last_seen_before: int) -> list[int]:
    query = """SELECT key FROM items
               WHERE type = 'history' AND form = 'page' AND text_from != 'none'
               AND (SELECT max(at) FROM sightings WHERE item = key) < ?"""
    return [key for (key,) in sql.execute(query, (last_seen_before,))]


def count(sql: apsw.Connection) -> int:
    return int(sql.execute("SELECT count(*) FROM items").get)


def count_by_type(sql: apsw.Connection, where: AnyFilter) -> dict[str, int]:
    test, values = Where.of(where).sql_for("items.key")
    query = f"SELECT type, count(*) FROM items WHERE {test} GROUP BY type"
    return dict(sql.execute(query, values))


def count_by_quarter_hour(sql: apsw.Connection, where: AnyFilter) -> list[tuple[int, str, int]]:
    """Sightings by type. Every time zone's days begin on a quarter of an hour."""
    test, values = Where.of(where).sql()
    query = f"""SELECT s.at / 900000 * 900000, i.type, count(*)
                FROM sightings s JOIN items i ON i.key = s.item WHERE {test} GROUP BY 1, 2"""
    return list(sql.execute(query, values))


def standing(sql: apsw.Connection, keys: Sequence[int]) -> list[tuple[int, ItemType, int]]:
    """Each item's key, its type and when it was last seen."""
    query = """SELECT i.key, i.type, (SELECT max(at) FROM sightings WHERE item = i.key)
               FROM json_each(?) j CROSS JOIN items i ON i.key = j.value"""
    return list(sql.execute(query, (json.dumps(keys),)))
