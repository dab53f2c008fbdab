"""Reading the index. An expression is FTS5 syntax over codes and facets, never the user's text."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import apsw

from memex.filters import AnyFilter, Where
from memex.store import meta
from memex.store.index.sweeping import TERM_COUNT
from memex.store.index.terms import ID_MASK, LATER, OPENING, SHORT, TIER_SHIFT, id_range, key_of
from memex.store.index.writer import PASSAGE_COUNT

_MATCHES = "SELECT rowid FROM postings WHERE postings MATCH ?"
NOTHING = "_nothing"


class Totals(NamedTuple):
    passages: int
    mean_terms: float


class Place(NamedTuple):
    start: int
    byte_start: int
    byte_length: int


def any_of(expressions: Iterable[str]) -> str:
    return f"({' OR '.join(expressions) or NOTHING})"


def all_of(expressions: Iterable[str]) -> str:
    return f"({' AND '.join(filter(None, expressions))})"


def facet_expression(sql: apsw.Connection, where: AnyFilter) -> str:
    """True of every passage that passes the filter, and of few others. Empty if none narrows."""
    facets = (part.facets(sql) for part in Where.of(where))
    parts = [any_of(some) for some in facets if some is not None]
    return all_of(parts) if parts else ""


def few_passages(sql: apsw.Connection, where: AnyFilter, most: int) -> list[int] | None:
    """The passages that may pass the filter, if the index can tell that they are this few."""
    if (
        not (facets := facet_expression(sql, where))
        or len(rows := rowids(sql, facets, most)) >= most
    ):
        return None
    return [row & ID_MASK for row in rows]


def spread_keys(sql: apsw.Connection, count: int) -> list[int]:
    """Keys at even steps from the oldest item to the newest. Some may have been deleted."""
    last = sql.execute("SELECT coalesce(max(key), 0) FROM items").get
    return [1 + last * step // count for step in range(count)]


def count_passages(sql: apsw.Connection) -> int:
    return int(meta.get(sql, PASSAGE_COUNT) or 0)


def totals(sql: apsw.Connection) -> Totals:
    passages = count_passages(sql)
    return Totals(passages, meta.get(sql, TERM_COUNT) / passages if passages else 1.0)


def count(sql: apsw.Connection, expression: str) -> int:
    return int(sql.execute(f"SELECT count(*) FROM ({_MATCHES})", (expression,)).get)


def rowids(sql: apsw.Connection, expression: str, limit: int = -1) -> list[int]:
    # One JSON array crosses into Python several times faster than a row each.
    query = f"SELECT json_group_array(rowid) FROM ({_MATCHES} LIMIT ?)"
    rows: list[int] = json.loads(sql.execute(query, (expression, limit)).get)
    return rows


def newest(sql: apsw.Connection, expression: str, low: int = 0, high: int = 2**62) -> Iterator[int]:
    """Short passages first, then openings, then the rest. Only what is taken is read."""
    query = f"{_MATCHES} AND rowid BETWEEN ? AND ? ORDER BY rowid DESC"
    for (rowid,) in sql.execute(query, (expression, low, high)):
        yield rowid


def newest_in_tier(sql: apsw.Connection, expression: str, tier: int) -> Iterator[int]:
    return newest(sql, expression, tier << TIER_SHIFT, tier << TIER_SHIFT | ID_MASK)


def newest_long(sql: apsw.Connection, expression: str) -> Iterator[int]:
    return newest(sql, expression, high=(SHORT << TIER_SHIFT) - 1)


def has_item(sql: apsw.Connection, expression: str, key: int, rows: list[int] | None) -> bool:
    """`rows` are all of its matches, if they have been read."""
    for tier in (OPENING, LATER, SHORT):
        low, high = (tier << TIER_SHIFT | end for end in id_range(key))
        if rows is not None:
            if bisect_left(rows, low) < bisect_right(rows, high):
                return True
        elif sql.execute(
            f"{_MATCHES} AND rowid BETWEEN ? AND ? LIMIT 1", (expression, low, high)
        ).get:
            return True
    return False


def with_sequence(
    sql: apsw.Connection, expression: str, sequence: str, tries: int
) -> Iterator[int]:
    """Of the first `tries` matches, those in which these codes stand in a row."""
    query = f"""SELECT m.rowid FROM ({_MATCHES} ORDER BY rowid DESC LIMIT ?) m
                CROSS JOIN passages p ON p.id = m.rowid & {ID_MASK} WHERE instr(p.terms, ?)"""
    return (rowid for (rowid,) in sql.execute(query, (expression, tries, f" {sequence} ")))


def terms_of(sql: apsw.Connection, passage_ids: Sequence[int]) -> list[tuple[int, str]]:
    query = "SELECT p.id, terms FROM json_each(?) j CROSS JOIN passages p ON p.id = j.value"
    return list(sql.execute(query, (json.dumps(passage_ids),)))


def beside(sql: apsw.Connection, passage_id: int, *, after: bool) -> tuple[int, str]:
    """The id and terms of the next or the previous passage. After an edit, ids are out of order."""
    here = place_of(sql, passage_id)
    edge = "byte_start = ?" if after else "byte_start + byte_length = ?"
    query = f"SELECT id, terms FROM passages WHERE id BETWEEN ? AND ? AND {edge}"
    bindings = (*id_range(key_of(passage_id)), here.byte_start + here.byte_length * after)
    return next(sql.execute(query, bindings), (0, ""))


def after(sql: apsw.Connection, passage_id: int) -> int:
    """The next passage's id, or 0."""
    return beside(sql, passage_id, after=True)[0]


def passages_of(sql: apsw.Connection, key: int) -> list[int]:
    query = "SELECT id FROM passages WHERE id BETWEEN ? AND ?"
    return [passage_id for (passage_id,) in sql.execute(query, id_range(key))]


def place_of(sql: apsw.Connection, passage_id: int) -> Place:
    query = "SELECT start, byte_start, byte_length FROM passages WHERE id = ?"
    return Place(*sql.execute(query, (passage_id,)).get)
