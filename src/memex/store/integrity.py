"""Doctor's check: whether the file is sound, and whether its tables agree with each other.

It only reads, so writers never wait for it, and it holds one row at a time. No problem quotes
captured text.
"""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing
from typing import Protocol

import apsw

from memex.errors import VaultDamaged, VaultError
from memex.store import index, meta
from memex.store.assets import MAX_PICTURES, Assets
from memex.store.migrations import MIGRATIONS, schema_version

# How a garbled row fails in the code that reads it. So does a bug.
UNEXPLAINED = (
    *(apsw.SQLError, TypeError, LookupError, ValueError),
    *(AttributeError, AssertionError, ArithmeticError),
)
_COMMIT_SECONDS = 0.5
_NO_ITEM = "NOT IN (SELECT key FROM items)"
_MUST_BE_NONE = {
    "Items without text": "items WHERE key NOT IN (SELECT item FROM texts)",
    "Items without a sighting": "items WHERE NOT EXISTS (SELECT 1 FROM sightings WHERE item = key)",
    "Items with garbled details": "items WHERE NOT json_valid(metadata) OR NOT json_valid(marks)",
    "Texts without an item": f"texts WHERE item {_NO_ITEM}",
    "Sightings without an item": f"sightings WHERE item {_NO_ITEM}",
    "Passages without an item": f"passages WHERE {index.key_sql('id')} {_NO_ITEM}",
    "Jobs without an item": f"jobs WHERE item {_NO_ITEM}",
    "Names without an item": f"names WHERE item NOT NULL AND item {_NO_ITEM}",
}
_COLUMNS = "SELECT t.name, c.name FROM pragma_table_list t, pragma_table_info(t.name) c"


class Readable(Protocol):
    assets: Assets

    def read(self) -> AbstractContextManager[apsw.Connection]: ...


def _file_problems(sql: apsw.Connection) -> Iterator[str]:
    # This runs FTS5's own check too.
    report = [text for (text,) in sql.execute("PRAGMA main.integrity_check(5)")]
    if report != ["ok"]:
        lines = [line for text in report for line in text.splitlines() if "***" not in line]
        yield f"SQLite's check failed: {'; '.join(lines[:3])}."


def _row_problems(sql: apsw.Connection) -> Iterator[str]:
    with closing(apsw.Connection("")) as pattern:
        for script in MIGRATIONS[: schema_version(sql)]:
            pattern.execute(script.read_text(encoding="utf-8")).fetchall()
        if lacking := set(pattern.execute(_COLUMNS)) - set(sql.execute(_COLUMNS)):
            yield f"Columns that are missing from its tables: {len(lacking):,}."
    for table in ("items", "texts", "sightings", "words"):
        for _ in sql.execute(f"SELECT * FROM {table}"):  # Fails on bytes that are not UTF-8.
            pass
    for what, rows in _MUST_BE_NONE.items():
        if count := sql.execute(f"SELECT count(*) FROM {rows}").get:
            yield f"{what}: {count:,}."
    strays = "SELECT count(*) FROM vectors WHERE passage NOT IN (SELECT id FROM passages)"
    # An older format, which doctor does not upgrade, has no such table.
    if sql.table_exists("main", "vectors") and (count := sql.execute(strays).get):
        yield f"Vectors without a passage: {count:,}."
    if not isinstance(meta.get(sql, "hash_key"), bytes):
        yield "The key that recognises forgotten items is missing."


def _lacking_pictures(database: Readable) -> set[int]:
    with database.read() as sql:
        return {
            key
            for key, count in sql.execute("SELECT key, pictures FROM items WHERE pictures")
            for number in range(min(count, MAX_PICTURES))
            for thumbnail in (False, True)
            if not database.assets.read_picture(key, number, thumbnail=thumbnail)
        }


def _picture_problems(database: Readable) -> Iterator[str]:
    if lacking := _lacking_pictures(database):
        time.sleep(_COMMIT_SECONDS)  # The item may have been forgotten just now.
        if lacking := lacking & _lacking_pictures(database):
            yield f"Items whose picture is missing: {len(lacking):,}."


def _damage(database: Readable) -> Iterator[str]:
    """SQLite keeps no checksums, so a changed byte in a value shows only against other rows."""
    try:
        with database.read() as sql:
            found = list(_file_problems(sql))
        yield from found
        # After those, nothing that the file says can be trusted. Each check has a view of its own,
        # since an open reader delays erasure.
        for check in () if found else (_row_problems, index.problems):
            with database.read() as sql:
                found = list(check(sql))
            yield from found
    except VaultDamaged as error:
        yield str(error)
    except UNEXPLAINED as error:
        yield f"A table or a value is not what it should be ({type(error).__name__})."


def is_damaged(database: Readable) -> bool:
    try:
        return any(_damage(database))
    except VaultError:
        return False


def problems(database: Readable) -> list[str]:
    """What is wrong with the vault; nothing if it is sound."""
    try:
        return list(_damage(database)) or list(_picture_problems(database))
    except VaultError as error:
        return [str(error)]
