"""Reading a damaged vault, through a private copy that may be patched and replayed."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import apsw

from memex.store.database import Database
from memex.store.migrations import schema_version

Row = tuple[Any, ...]

_PAGE_BYTES = 4096
_HEADER_BYTES = 100
_PAGE_COUNT = slice(28, 32)
_UNREADABLE = (apsw.Error, UnicodeError, MemoryError)
# More items than this were never stored, so a higher key is a garbled one.
_MAX_KEY = 50_000_000
_PREFIXES = 1 << 16


def _copy_readable(source: Path, target: Path) -> None:
    """What the disk cannot read becomes zeros."""
    with source.open("rb", 0) as file, target.open("wb") as copy:
        for offset in range(0, source.stat().st_size, _PAGE_BYTES):
            try:
                copy.write(os.pread(file.fileno(), _PAGE_BYTES, offset))
            except OSError:
                copy.write(bytes(_PAGE_BYTES))


def _first_pages(work: Path) -> Iterator[bytes]:
    """The first page says where the tables begin: as in a new vault, or in a compacted one."""
    with closing(Database(work / "pattern")) as pattern:
        pattern.copy_to(compacted := work / "compacted.db")
    for path in (pattern.path, compacted):
        page = bytearray(path.read_bytes()[:_PAGE_BYTES])
        page[_PAGE_COUNT] = bytes(4)  # Zero makes SQLite go by the file's size.
        yield bytes(page)


class Wreck:
    """No method fails on damage: each gives what it could read."""

    def __init__(self, path: Path, work: Path) -> None:
        self._path = work / "wreck.db"
        _copy_readable(path, self._path)
        with suppress(FileNotFoundError):
            _copy_readable(Path(f"{path}-wal"), work / "wreck.db-wal")
        self._sql = self._connect()
        if self._has_tables():
            with suppress(*_UNREADABLE):
                if self._sql.pragma("application_id"):
                    schema_version(self._sql)  # A newer format would be misread.
            return
        new, compacted = _first_pages(work)
        for patch in (new[:_HEADER_BYTES], new, compacted):
            self._sql.close()
            with self._path.open("r+b") as file:
                file.write(patch)
            self._sql = self._connect()
            if self._has_tables():
                return

    def _connect(self) -> apsw.Connection:
        sql = apsw.Connection(str(self._path))
        sql.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        # With this, SQLite puts up with a file that is cut short and with a partly garbled schema.
        sql.config(apsw.SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1)
        return sql

    def _has_tables(self) -> bool:
        return self.rows("SELECT 1 FROM items, texts LIMIT 0")[1]

    def close(self) -> None:
        self._sql.close()

    def rows(self, query: str, *values: int | bytes) -> tuple[list[Row], bool]:
        """The rows up to the first damage, and whether that was all of them."""
        found: list[Row] = []
        try:
            for row in self._sql.execute(query, values):
                found.append(row)
        except _UNREADABLE:
            return found, False
        return found, True

    def hash_key(self) -> bytes | None:
        found, _ = self.rows("SELECT value FROM meta WHERE name = 'hash_key'")
        return found[0][0] if found and isinstance(found[0][0], bytes) else None

    def last_key(self) -> int:
        """The highest key that any table knows of."""
        queries = (
            "SELECT seq FROM sqlite_sequence WHERE name = 'items'",
            "SELECT max(key) FROM items",
            "SELECT max(item) FROM texts",
            "SELECT max(item) FROM sightings",
        )
        keys = [key for query in queries for (key,) in self.rows(query)[0]]
        known = [key for key in keys if isinstance(key, int) and key < _MAX_KEY]
        # A file that is cut short loses the end of every table. No row is under 16 bytes.
        return max(known, default=self._path.stat().st_size // 16)

    def names(self, low: int = 0, high: int = _PREFIXES) -> Iterator[tuple[list[Row], bool]]:
        """By their first two bytes, halving each stretch until only the damaged ones are left."""
        if high - low <= _PREFIXES // 64:
            query = "SELECT digest, item, forgotten_at FROM names WHERE digest >= ? AND digest < ?"
            end = high.to_bytes(2) if high < _PREFIXES else b"\xff" * 13
            found, is_whole = self.rows(query, low.to_bytes(2), end)
            if is_whole or high - low == 1:
                yield found, is_whole
                return
        yield from self.names(low, middle := (low + high) // 2)
        yield from self.names(middle, high)
