"""Finding items by type and time, without words."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import apsw

from memex.model import VIA_OF_TYPE, Filter, Sighting, TimeRange
from memex.store.index import postings

# A kind with fewer passages than this is listed from the index, not by reading every sighting.
_RARE_KIND = 5000


def condition(where: Filter) -> tuple[str, list[Any]]:
    """SQL that is true of an item `i` with its sighting `s`."""
    clauses = ["1"]
    values: list[Any] = []
    if where.kind:
        clauses.append("(i.type = ? OR i.subtype = ? OR s.via = ?)")
        values += [where.kind, where.kind, VIA_OF_TYPE.get(where.kind)]
    if where.types:
        # A key's limit goes by the item's own type: a copied link holds a download's text.
        clauses.append(f"i.type IN ({', '.join('?' * len(where.types))})")
        values += where.types
    for operator, end in zip((">=", "<="), where.span or TimeRange(), strict=True):
        if end is not None:
            clauses.append(f"s.at {operator} ?")
            values.append(end)
    return " AND ".join(clauses), values


def has_sighting(where: Filter, key: str) -> tuple[str, list[Any]]:
    """SQL that is true if the item whose key is this SQL expression passes the filter."""
    if where == Filter():
        return "1", []
    test, values = condition(where)
    source = "items i CROSS JOIN sightings s ON s.item = i.key"
    return f"EXISTS (SELECT 1 FROM {source} WHERE i.key = {key} AND {test})", values


def matching(sql: apsw.Connection, keys: Sequence[int], where: Filter) -> set[int]:
    """Those of these items that pass the filter."""
    test, values = condition(where)
    query = f"""SELECT i.key FROM json_each(?) j CROSS JOIN items i ON i.key = j.value
                WHERE EXISTS (SELECT 1 FROM sightings s WHERE s.item = i.key AND {test})"""
    return {key for (key,) in sql.execute(query, (json.dumps(keys), *values))}


def lengths(sql: apsw.Connection, where: Filter) -> dict[int, int]:
    """The length of the text of each item that passes the filter."""
    test, values = condition(where)
    query = f"SELECT i.key, i.length FROM sightings s JOIN items i ON i.key = s.item WHERE {test}"
    return dict(sql.execute(query, values))


def sightings(sql: apsw.Connection, where: Filter) -> Iterator[tuple[int, Sighting]]:
    """Each matching sighting with its item's key, newest first."""
    test, values = condition(where)
    source = "sightings s INDEXED BY sightings_by_time CROSS JOIN items i ON i.key = s.item"
    if kinds := ([where.kind] if where.kind else where.types):
        rows = postings.rowids(sql, postings.any_of(f"_{kind}" for kind in kinds), _RARE_KIND)
        if len(rows) < _RARE_KIND:
            source = """json_each(?) j CROSS JOIN items i ON i.key = j.value
                        CROSS JOIN sightings s ON s.item = i.key"""
            values.insert(0, json.dumps(list(set(map(postings.key_of, rows)))))
    query = f"""SELECT s.item, s.at, s.via, s.origin FROM {source} WHERE {test}
                ORDER BY s.at DESC, s.item DESC"""
    for key, *sighting in sql.execute(query, values):
        yield key, Sighting(*sighting)


def newest(sql: apsw.Connection, where: Filter, count: int) -> list[int]:
    keys: dict[int, None] = {}
    for key, _ in sightings(sql, where):
        keys[key] = None
        if len(keys) >= count:
            break
    return list(keys)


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


def places(sql: apsw.Connection) -> Iterator[tuple[int, str | None, str | None]]:
    """Each item that has an address or a path."""
    query = "SELECT key, url, file_path FROM items WHERE url NOT NULL OR file_path NOT NULL"
    return iter(sql.execute(query))


def last_copies(sql: apsw.Connection) -> list[tuple[int, int]]:
    """Each clip's key and when it was last copied, newest first."""
    return list(
        sql.execute(
            """SELECT i.key, max(s.at) FROM items i CROSS JOIN sightings s ON s.item = i.key
           WHERE i.type = 'clipboard' AND s.via = 'copied'
           GROUP BY i.key ORDER BY 2 DESC, 1 DESC"""
        )
    )


def count(sql: apsw.Connection) -> int:
    return int(sql.execute("SELECT count(*) FROM items").get)


def count_by_type(sql: apsw.Connection, where: Filter) -> dict[str, int]:
    if where == Filter():
        return dict(sql.execute("SELECT type, count(*) FROM items GROUP BY type"))
    test, values = condition(where)
    query = f"""SELECT type, count(*) FROM items i
                WHERE EXISTS (SELECT 1 FROM sightings s WHERE s.item = i.key AND {test})
                GROUP BY type"""
    return dict(sql.execute(query, values))


def count_by_quarter_hour(sql: apsw.Connection, where: Filter) -> list[tuple[int, str, int]]:
    """Sightings by type. Every time zone's days begin on a quarter of an hour."""
    test, values = condition(where)
    query = f"""SELECT s.at / 900000 * 900000, i.type, count(*)
                FROM sightings s JOIN items i ON i.key = s.item WHERE {test} GROUP BY 1, 2"""
    return list(sql.execute(query, values))
