"""Whether the file is sound, and whether the index agrees with the items.

It only reads, so writers never wait for it, and it holds one row at a time. No problem quotes
captured text.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Protocol

import apsw

from memex.errors import VaultError
from memex.model import Sighting
from memex.store import meta
from memex.store.assets import MAX_PICTURES, Assets
from memex.store.failures import STORAGE_ERRORS, explain
from memex.store.index.terms import FIELD_BREAK, NUMBER_BITS, facets_of, posting
from memex.store.index.writer import PASSAGE_COUNT, TERM_COUNT
from memex.store.migrations import schema_version
from memex.store.opening import FILE_NAME

_PRIME = 2**31 - 1
_COMMIT_SECONDS = 0.5
_GARBLED = (apsw.Error, ValueError, TypeError, AttributeError, OverflowError)
_ITS_PASSAGES = f"""passages WHERE passages.id >= key << {NUMBER_BITS}
                    AND passages.id < (key + 1) << {NUMBER_BITS}"""
_NO_ITEM = "NOT IN (SELECT key FROM items)"
_MUST_BE_NONE = {
    "Items without text": "items WHERE key NOT IN (SELECT item FROM texts)",
    "Items without a sighting": "items WHERE NOT EXISTS (SELECT 1 FROM sightings WHERE item = key)",
    "Items whose passages do not cover their text": f"""items JOIN texts ON item = key
        WHERE octet_length(content) IS NOT (SELECT sum(byte_length) FROM {_ITS_PASSAGES})""",
    "Texts without an item": f"texts WHERE item {_NO_ITEM}",
    "Sightings without an item": f"sightings WHERE item {_NO_ITEM}",
    "Passages without an item": f"passages WHERE id >> {NUMBER_BITS} {_NO_ITEM}",
    "Jobs without an item": f"jobs WHERE item {_NO_ITEM}",
    "Names without an item": f"names WHERE item NOT NULL AND item {_NO_ITEM}",
}


class Readable(Protocol):
    assets: Assets

    def read(self) -> AbstractContextManager[apsw.Connection]: ...


class UntouchedDatabase:
    """Reads a vault without creating, upgrading or checkpointing it, as `Database` would."""

    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / FILE_NAME
        self.assets = Assets(data_dir)

    def _connect(self) -> apsw.Connection:
        if Path(f"{self.path}-wal").exists():
            return apsw.Connection(str(self.path), flags=apsw.SQLITE_OPEN_READONLY)
        if os.access(self.path.parent, os.W_OK):
            # Only a connection that may write removes the empty WAL that reading creates.
            return apsw.Connection(str(self.path), flags=apsw.SQLITE_OPEN_READWRITE)
        flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
        return apsw.Connection(f"{self.path.as_uri()}?immutable=1", flags=flags)

    @contextmanager
    def read(self) -> Iterator[apsw.Connection]:
        try:
            with closing(self._connect()) as sql:
                sql.set_busy_timeout(5000)
                sql.execute("PRAGMA query_only=ON; PRAGMA temp_store=MEMORY; BEGIN")
                yield sql
        except STORAGE_ERRORS as error:
            raise explain(error, self.path) from error
        except (apsw.SQLError, UnicodeError) as error:  # A garbled header or schema.
            raise explain(apsw.CorruptError(), self.path) from error

    def version(self) -> int:
        with self.read() as sql:
            return schema_version(sql)


def _file_problems(sql: apsw.Connection) -> Iterator[str]:
    # This runs FTS5's own check too.
    report = [text for (text,) in sql.execute("PRAGMA main.integrity_check(5)")]
    if report != ["ok"]:
        lines = [line for text in report for line in text.splitlines() if "***" not in line]
        yield f"SQLite's check failed: {'; '.join(lines[:3])}."


def _row_problems(sql: apsw.Connection) -> Iterator[str]:
    for what, rows in _MUST_BE_NONE.items():
        if count := sql.execute(f"SELECT count(*) FROM {rows}").get:
            yield f"{what}: {count:,}."
    strays = "SELECT count(*) FROM vectors WHERE passage NOT IN (SELECT id FROM passages)"
    # An older format, which doctor does not upgrade, has no such table.
    if sql.table_exists("main", "vectors") and (count := sql.execute(strays).get):
        yield f"Vectors without a passage: {count:,}."
    if not isinstance(meta.get(sql, "hash_key"), bytes):
        yield "The key that recognises forgotten items is missing."


def _facet_problems(sql: apsw.Connection) -> Iterator[str]:
    rows = sql.execute(
        "SELECT key, type, subtype, at, via FROM items JOIN sightings ON item = key ORDER BY key"
    )
    stored = f"SELECT DISTINCT facets FROM (SELECT ? AS key), {_ITS_PASSAGES}"
    wrong = 0
    for (key, item_type, subtype), seen in groupby(rows, lambda row: row[:3]):
        facets = facets_of(item_type, subtype, (Sighting(*row[3:]) for row in seen))
        wrong += any(set(text.split()) != facets for (text,) in sql.execute(stored, (key,)))
    if wrong:
        yield f"Items indexed under the wrong type or day: {wrong:,}."


def _posting_problems(sql: apsw.Connection) -> Iterator[str]:
    """Both sides sum hash(token) * weight(rowid): one by passage, the other by token."""
    expected = passages = terms_held = 0
    for passage_id, facets, terms in sql.execute("SELECT id, facets, terms FROM passages"):
        rowid, tokens = posting(passage_id, terms)
        distinct = set(f"{tokens} {facets}".split()) - {FIELD_BREAK}
        expected += sum(map(hash, distinct)) * ((rowid % _PRIME) ** 2 % _PRIME + 1)
        passages, terms_held = passages + 1, terms_held + terms.count(" ")
    if (meta.get(sql, PASSAGE_COUNT) or 0, meta.get(sql, TERM_COUNT) or 0) != (
        passages,
        terms_held,
    ):
        yield "The index's totals are wrong."

    # The temporary table goes when the reader's transaction is rolled back.
    sql.execute(
        """PRAGMA query_only=OFF;
           CREATE VIRTUAL TABLE temp.postings_held USING fts5vocab(main, postings, instance);
           PRAGMA query_only=ON"""
    )
    by_token = f"""SELECT term, sum((doc % {_PRIME}) * (doc % {_PRIME}) % {_PRIME} + 1)
                   FROM temp.postings_held GROUP BY term"""
    found = codes = words = 0
    for token, weights in sql.execute(by_token):
        found += hash(token) * weights
        if token.isalnum():
            codes += 1
            words += sql.execute("SELECT count(*) FROM words WHERE id = ?", (int(token, 36),)).get
    if found != expected:
        yield "The index's postings do not match its passages."
    if codes > words:
        yield f"Indexed codes without a word: {codes - words:,}."
    if unused := sql.execute("SELECT count(*) FROM words").get - words:
        yield f"Words without postings: {unused:,}."


def _lacking_pictures(database: Readable) -> set[int]:
    with database.read() as sql:
        return {
            key
            for key, count in sql.execute("SELECT key, pictures FROM items WHERE pictures")
            for number in range(min(count, MAX_PICTURES))
            for thumbnail in (False, True)
            if not database.assets.picture(key, number, thumbnail=thumbnail).is_file()
        }


def _picture_problems(database: Readable) -> Iterator[str]:
    if lacking := _lacking_pictures(database):
        time.sleep(_COMMIT_SECONDS)  # The item may have been forgotten just now.
        if lacking := lacking & _lacking_pictures(database):
            yield f"Items whose picture is missing: {len(lacking):,}."


_CHECKS: tuple[Callable[[apsw.Connection], Iterator[str]], ...] = (
    _row_problems,
    _facet_problems,
    _posting_problems,
)


def rows_disagree(database: Readable) -> bool:
    """SQLite keeps no checksums, so a changed byte in a value shows only against other rows."""
    try:
        with database.read() as sql:
            return any(any(check(sql)) for check in _CHECKS)
    except VaultError:
        return False
    except _GARBLED:
        return True


def problems(database: Readable) -> list[str]:
    """What is wrong with the vault; nothing if it is sound."""
    found: list[str] = []
    try:
        with database.read() as sql:
            if found := list(_file_problems(sql)):
                return found  # Nothing else that the file says can be trusted.
        # Each has a view of its own, since an open reader delays erasure.
        for check in _CHECKS:
            with database.read() as sql:
                found += check(sql)
        found += _picture_problems(database)
    except VaultError as error:
        found.append(str(error))
    except _GARBLED as error:
        found.append(f"A table or a value is not what it should be ({type(error).__name__}).")
    return found
