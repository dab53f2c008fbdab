"""Copy what is readable from a damaged vault into a new data folder, and index it afresh."""

import json
import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple, get_args

import apsw

from memex import clock
from memex.advance import Advance
from memex.encryption.key import Key
from memex.encryption.unlocking import copy_header
from memex.errors import InvalidInput, MemexError, NotFound, Unreadable
from memex.model import (
    STATUSES,
    SUBTYPES,
    TYPES,
    VIAS,
    ItemType,
    Mark,
    Record,
    Sighting,
    Via,
)
from memex.private_files import write_private
from memex.settings import SEALED_FILE, vault_key
from memex.store import items, jobs, meta
from memex.store.assets import Assets
from memex.store.database import Database, Write
from memex.store.migrations import schema_version
from memex.store.opening import FILE_NAME, connect, require_own_key
from memex.text.times.periods import EARLIEST, LATEST

Row = tuple[Any, ...]

_PAGE_BYTES = 4096
_HEADER_BYTES = 100
_PAGE_COUNT = slice(28, 32)
_UNREADABLE = (apsw.Error, UnicodeError, MemoryError)
# More items than this were never stored, so a higher key is a garbled one.
_MAX_KEY = 50_000_000
_PREFIXES = 1 << 16
_FILLER_BYTES = 1 << 20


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


def _encrypted_first_pages(work: Path, key: Key, size: int) -> Iterator[bytes]:
    """An encrypted page cannot be patched, so the pattern is grown to at least the vault's size."""
    with closing(Database(work / "pattern", key=key)) as pattern:
        pattern.copy_to(compacted := work / "compacted.db")
    for path in (compacted, pattern.path):
        with closing(connect(path, 0, key=key)) as sql:
            sql.execute("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF").fetchall()
            for number in range(size // _FILLER_BYTES + 1):
                sql.execute("INSERT INTO meta VALUES (?, zeroblob(?))", (number, _FILLER_BYTES))
        with path.open("rb") as file:
            page = file.read(_PAGE_BYTES)
        path.unlink()
        yield page


class DamagedVault:
    """No method fails on damage: each gives what it could read."""

    def __init__(self, path: Path, work: Path, *, key: Key | None = None) -> None:
        self._key = key
        self._path = work / "damaged.db"
        _copy_readable(path, self._path)
        with suppress(FileNotFoundError):
            _copy_readable(Path(f"{path}-wal"), work / "damaged.db-wal")
        self._sql = self._connect()
        if self._has_tables():
            with suppress(*_UNREADABLE):
                if self._sql.pragma("application_id"):
                    schema_version(self._sql)  # A newer format would be misread.
            return
        if key:
            patches = _encrypted_first_pages(work, key, path.stat().st_size)
        else:
            new, compacted = _first_pages(work)
            patches = iter((new[:_HEADER_BYTES], new, compacted))
        for patch in patches:
            self._sql.close()
            with self._path.open("r+b") as file:
                file.write(patch)
            self._sql = self._connect()
            if self._has_tables():
                return

    def _connect(self) -> apsw.Connection:
        sql = connect(self._path, 0, key=self._key)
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


_BATCH_KEYS = 200
_BATCH_CHARS = 2_000_000
_ITEM = """SELECT id, type, subtype, status, created_at, forced, reason, title, summary, url,
                  file_path, metadata, marks FROM items WHERE key = ?"""
_TYPE_BY_VIA: dict[Via, ItemType] = {
    "copied": "clipboard",
    "visited": "history",
    "captured": "screenshot",
    "downloaded": "download",
}
_TEXT_LOST = "its text was lost when the vault was damaged"


class Salvaged(NamedTuple):
    items: int
    # What could not be saved, each as a sentence.
    losses: list[str]


def _is_instant(value: object) -> bool:
    return isinstance(value, int) and EARLIEST <= value <= LATEST


def _from_row(row: Row) -> Record | None:
    """None if the row is garbled, which SQLite cannot always tell."""
    item_id, item_type, subtype, status, created_at, forced, *texts = row
    if not (
        isinstance(item_id, str)
        and (item_type in TYPES and subtype in SUBTYPES and status in STATUSES)
        and _is_instant(created_at)
        and all(isinstance(text, str | None) for text in texts)
    ):
        return None
    record = Record(item_type, "", [], subtype, status=status, id=item_id, created_at=created_at)
    record.reason, record.title, record.summary, record.url, record.file_path = texts[:5]
    record.forced = forced == 1
    with suppress(ValueError, TypeError):
        record.metadata = dict(json.loads(texts[5] or "{}"))
        record.marks = [Mark(int(mark[0]), *mark[1:]) for mark in json.loads(texts[6] or "[]")]
    return record


class _Salvage:
    def __init__(self, old: DamagedVault, old_assets: Assets, new: Database) -> None:
        self._old = old
        self._old_assets = old_assets
        self._new = new
        self.count = 0
        self.losses: Counter[str] = Counter()

    def _record(self, key: int) -> Record | None:
        """An item is three tables' rows. Its text or its details alone are still worth having."""
        rows, has_details = self._old.rows(_ITEM, key)
        texts, has_text = self._old.rows(
            "SELECT CAST(content AS BLOB) FROM texts WHERE item = ?", key
        )
        record = _from_row(rows[0]) if rows else None
        content = texts[0][0] if texts else None
        if record is None and content is None:
            self.losses["Items that may have been lost whole"] += not (has_details or has_text)
            return None
        found, _ = self._old.rows("SELECT at, via, origin FROM sightings WHERE item = ?", key)
        seen = [
            Sighting(at, via, origin if isinstance(origin, str) else None)
            for at, via, origin in found
            if _is_instant(at) and via in VIAS
        ]
        if record is None:
            self.losses["Items kept without their title and details"] += 1
            first = seen[0] if seen else Sighting(clock.now(), "shared")
            record = Record(_TYPE_BY_VIA.get(first.via, "note"), "", [], created_at=first.at)
        elif not seen:
            self.losses["Items kept with only their first date"] += 1
        record.seen = seen or [Sighting(record.created_at or 0, "shared")]
        if content is None:
            self.losses["Items kept without their text"] += 1
            record.content = "\n".join(filter(None, [record.title, record.url]))
            record.status, record.reason, record.marks = "partial", _TEXT_LOST, []
        else:
            record.content = content.decode(errors="replace").replace("\0", "")
        return record

    def _copy_files(self, tx: Write, key: int) -> None:
        old = self._old_assets
        if pictures := old.read_pictures(key):
            items.set_pictures(tx, key, pictures)
        waiting, _ = self._old.rows("SELECT kind FROM jobs WHERE item = ?", key)
        if waiting and waiting[0][0] in get_args(jobs.JobKind):
            jobs.queue(tx.sql, key, waiting[0][0], jobs.BACKLOG)
            with suppress(OSError, Unreadable):
                tx.assets.put_spooled(key, old.read_spooled(key))

    def _insert(self, tx: Write, key: int, record: Record) -> None:
        """Under its old key, which its names, its files and its forgotten sightings go by."""
        if record.id is None or items.key_of(tx.sql, record.id):
            record.id = f"salvaged{key}-{os.urandom(3).hex()}"
        _set_last_key(tx, key - 1)
        self._copy_files(tx, items.insert(tx, record))
        self.count += 1

    def copy_items(self, advance: Advance) -> None:
        key, last = 0, self._old.last_key()
        while key < last:
            before, chars = self.count, 0
            with self._new.write() as tx:
                while key < last and self.count - before < _BATCH_KEYS and chars < _BATCH_CHARS:
                    if record := self._record(key := key + 1):
                        self._insert(tx, key, record)
                        chars += len(record.content)
                _set_last_key(tx, key)
            advance(self.count - before)

    def _copy_table(self, tx: Write, table: str) -> bool:
        rows, is_whole = self._old.rows(f"SELECT * FROM {table}")
        for row in rows:
            tx.sql.execute(
                f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row
            )
        return is_whole

    def _copy_names(self, tx: Write) -> bool:
        """A name whose item was lost is let go, so that its source can bring it again."""
        is_whole = True
        for rows, is_complete in self._old.names():
            tx.sql.executemany("INSERT OR IGNORE INTO names VALUES (?, ?, ?)", rows)
            is_whole &= is_complete
        tx.sql.execute(
            """UPDATE names SET item = NULL WHERE item NOT IN (SELECT key FROM items);
               DELETE FROM names WHERE item IS NULL AND forgotten_at IS NULL"""
        )
        return is_whole

    def copy_controls(self) -> list[str]:
        """What keeps forgotten and excluded things out. Returns warnings."""
        warnings = []
        hash_key = self._old.hash_key()
        with self._new.write() as tx:
            if hash_key:
                meta.put(tx.sql, "hash_key", hash_key)
            query = """SELECT name, value FROM meta
                       WHERE name IN ('rules_done', 'analyser_done', 'readers_done')"""
            for name, value in self._old.rows(query)[0]:
                meta.put(tx.sql, name, value)
            if not (hash_key and self._copy_names(tx)):
                # Sources then go on from where they were, and do not offer everything again.
                self._copy_table(tx, "cursors")
                self._copy_table(tx, "versions")
                warnings.append(
                    "The record of what is known and what was forgotten is damaged: a sync may "
                    "bring back forgotten items, or add some twice."
                )
            if not self._copy_table(tx, "rules"):
                warnings.append("Exclusion rules were lost: check `memex exclude` before a sync.")
            if not self._copy_table(tx, "blanks"):
                warnings.append("Pauses were lost: a sync may bring in what happened during one.")
        return warnings


def _set_last_key(tx: Write, key: int) -> None:
    tx.sql.execute(
        "DELETE FROM sqlite_sequence WHERE name = 'items';"
        "INSERT INTO sqlite_sequence VALUES ('items', ?)",
        (key,),
    )


def _copy(damaged: Path, work: Path, advance: Advance) -> Salvaged:
    key = vault_key(damaged)
    require_own_key(damaged / FILE_NAME, key)
    copy_header(damaged, work / "new")
    with (
        closing(DamagedVault(damaged / FILE_NAME, work, key=key)) as old,
        closing(Database(work / "new", key=key)) as new,
    ):
        salvage = _Salvage(old, Assets(damaged, key=key), new)
        salvage.copy_items(advance)
        if not (salvage.count or old.hash_key()):
            raise MemexError("Nothing in the vault is readable. Restore a backup, if you have one.")
        counted = [f"{what}: {count:,}." for what, count in salvage.losses.items() if count]
        losses = counted + salvage.copy_controls()
    for name in (".env", SEALED_FILE):
        with suppress(FileNotFoundError):
            write_private(work / "new" / name, (damaged / name).read_bytes())
    return Salvaged(salvage.count, losses)


def salvage(damaged: Path, target: Path, advance: Advance) -> Salvaged:
    """`damaged` is only read. `target` appears whole, or not at all."""
    if not (damaged / FILE_NAME).is_file():
        raise NotFound(f"There is no vault in {damaged}.")
    if target.resolve().is_relative_to(damaged.resolve()):
        raise InvalidInput("Choose a folder outside the damaged one.")
    try:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise InvalidInput(f"{target} is not an empty folder. Nothing is ever overwritten.")
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".memex-salvage-", dir=target.parent) as work:
            saved = _copy(damaged, Path(work), advance)
            Path(work, "new").replace(target)
    except OSError as error:
        raise MemexError(f"Nothing was salvaged into {target}: {error.strerror}.") from None
    return saved
