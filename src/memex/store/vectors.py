"""Vectors, and the passages that wait for one. Triggers keep both in step with the passages."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import apsw

from memex.filters import Where
from memex.store import meta
from memex.store.database import Write
from memex.store.index import key_sql

_MODEL, _ERASED = "meaning_model", "vectors_erased"
_ASKED, _FAILURE = "meaning_asked", "meaning_failure"
_QUEUE = "INSERT INTO unembedded(passage, priority, at) SELECT * FROM embedding_order"


class Waiting(NamedTuple):
    ticket: int
    passage: int


class Embedding(NamedTuple):
    vector: bytes
    details: bytes


def is_on(sql: apsw.Connection) -> bool:
    return meta.get(sql, _MODEL) is not None


def is_asked_for(sql: apsw.Connection) -> bool:
    """Whether the daemon is to get the model and turn it on."""
    return bool(meta.get(sql, _ASKED))


def last_failure(sql: apsw.Connection) -> str | None:
    return meta.get(sql, _FAILURE) or None


def ask_for(tx: Write) -> None:
    end_asking(tx)
    meta.put(tx.sql, _ASKED, 1)


def end_asking(tx: Write, failure: str | None = None) -> None:
    tx.sql.execute("DELETE FROM meta WHERE name IN (?, ?)", (_ASKED, _FAILURE))
    if failure:
        meta.put(tx.sql, _FAILURE, failure)


def turn_on(tx: Write, model: str) -> None:
    """Queue every passage, now and from now on, unless that was done already for this model."""
    end_asking(tx)
    if meta.get(tx.sql, _MODEL) != model:
        turn_off(tx)
        meta.put(tx.sql, _MODEL, model)
        tx.sql.execute(
            f"""{_QUEUE};
                CREATE TRIGGER passage_added AFTER INSERT ON passages
                BEGIN {_QUEUE} WHERE passage = new.id; END"""
        )


def turn_off(tx: Write) -> int:
    """Returns how many vectors were erased."""
    erased = count(tx.sql)
    end_asking(tx)
    tx.sql.execute("DROP TRIGGER IF EXISTS passage_added")
    tx.sql.execute("DELETE FROM vectors; DELETE FROM unembedded")
    tx.sql.execute("DELETE FROM meta WHERE name = ?", (_MODEL,))
    tx.erased |= erased > 0
    return erased


def count(sql: apsw.Connection) -> int:
    return int(sql.execute("SELECT count(*) FROM vectors").get)


def count_waiting(sql: apsw.Connection, where: Where | None = None) -> int:
    test, values = Where.of(where).sql_for(key_sql("passage"))
    return int(sql.execute(f"SELECT count(*) FROM unembedded WHERE {test}", values).get)


def next_waiting(sql: apsw.Connection, most: int) -> list[Waiting]:
    query = "SELECT ticket, passage FROM unembedded ORDER BY priority DESC, at DESC LIMIT ?"
    return list(map(Waiting._make, sql.execute(query, (most,))))


def store(tx: Write, results: Iterable[tuple[int, Embedding | None]]) -> None:
    """Each ticket's result, if it has one. That of a passage since changed or erased is dropped."""
    for ticket, embedding in results:
        passage = tx.sql.execute(
            "DELETE FROM unembedded WHERE ticket = ? RETURNING passage", (ticket,)
        ).get
        if passage is not None and embedding:
            tx.sql.execute(
                """INSERT INTO vectors(passage, vector) VALUES (?, ?);
                   INSERT INTO vector_details VALUES (last_insert_rowid(), ?)""",
                (passage, *embedding),
            )


def erasures(sql: apsw.Connection) -> int:
    """Grows whenever a vector is erased."""
    return int(meta.get(sql, _ERASED))


def serials(sql: apsw.Connection) -> list[int]:
    found: list[int] = json.loads(sql.execute("SELECT json_group_array(serial) FROM vectors").get)
    return found


def after(sql: apsw.Connection, serial: int) -> Iterator[tuple[int, int, bytes]]:
    """The serial, the passage and the vector of each later row, in order."""
    query = "SELECT serial, passage, vector FROM vectors WHERE serial > ? ORDER BY serial"
    return iter(sql.execute(query, (serial,)))


def details_of(sql: apsw.Connection, serial: int) -> bytes:
    query = "SELECT details FROM vector_details WHERE serial = ?"
    return bytes(sql.execute(query, (serial,)).get)


def still_held(sql: apsw.Connection, serials: Iterable[int]) -> set[int]:
    query = "SELECT serial FROM json_each(?) j CROSS JOIN vectors ON serial = j.value"
    return {serial for (serial,) in sql.execute(query, (json.dumps(list(serials)),))}
