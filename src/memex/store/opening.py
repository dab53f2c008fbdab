"""Connecting to the vault's file, and naming the cause when that or a statement fails."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import apsw

from memex import sqlite_package
from memex.encryption import staging, unlocking
from memex.encryption.file_header import is_plain, key_id_of
from memex.encryption.key import Key
from memex.errors import VaultDamaged, VaultError, VaultLocked, unusable_folder
from memex.filters import SQL_FUNCTIONS
from memex.settings import vault_key
from memex.store.assets import Assets
from memex.store.migrations import schema_version

FILE_NAME = staging.DATABASE
# AEGIS-256. With the processor's AES it reads a page three times as fast as ChaCha20 does.
CIPHER = "aegis"

_DAMAGED = "is damaged. It was left as it is; `memex doctor --salvage` copies what is readable"
_FULL = "cannot grow: the disk is full"
_READ_ONLY = "cannot be written: the file or its folder is read-only"
_NEXT_TO_NO_BYTES = 64 << 10
_CAUSES: dict[type[Exception], str] = {
    apsw.FullError: _FULL,
    apsw.ReadOnlyError: _READ_ONLY,
    apsw.CantOpenError: "cannot be opened: its folder is missing, read-only or not yours",
    apsw.BusyError: "is locked by another program that has not let go",
    apsw.CorruptError: _DAMAGED,
    apsw.NotADBError: _DAMAGED,
    apsw.IOError: "cannot be read or written: the disk reported an error, or is full",
}
STORAGE_ERRORS: tuple[type[Exception], ...] = (*_CAUSES, OSError)


def _cause_in_disk(folder: Path) -> str | None:
    with suppress(OSError):
        disk = os.statvfs(folder)
        if not os.access(folder, os.W_OK):
            return _READ_ONLY
        if disk.f_blocks and disk.f_bavail * disk.f_frsize < _NEXT_TO_NO_BYTES:
            return _FULL
    return None


def require_own_key(path: Path, key: Key | None) -> None:
    """SQLite cannot tell a wrong key from damage, so this is asked before it."""
    if (found := key_id_of(path)) and not (key and _is_alike(found, key.id)):
        raise unlocking.unusable_header(path.parent)
    if key and is_plain(path):
        raise VaultLocked(
            f"{path} is not encrypted, but the {unlocking.HEADER} beside it says so.",
            fix="They are from different copies: restore the whole data folder from one.",
        )


def _is_alike(found: str, key_id: str) -> bool:
    """The id is not authenticated, and a few changed bits in it do no harm."""
    return sum(map(str.__eq__, found, key_id)) > len(key_id) // 2


def require_ciphers() -> None:
    if not hasattr(apsw, "mc_version"):
        raise VaultError(
            "Memex's SQLite package has been replaced by one that cannot encrypt. "
            f"The vault is unharmed. {sqlite_package.repair_advice()}"
        )


def explain(error: BaseException, path: Path) -> VaultError:
    if isinstance(error, OSError):
        return unusable_folder(path.parent, error)
    cause = next(text for kind, text in _CAUSES.items() if isinstance(error, kind))
    if isinstance(error, apsw.IOError | apsw.CantOpenError):  # These two say little themselves.
        cause = _cause_in_disk(path.parent) or cause
    return (VaultDamaged if cause is _DAMAGED else VaultError)(
        f"The vault {path} {cause}.", path=path
    )


class BusyHandler:
    """A busy handler that polls often, so that a save slips in between an import's batches."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._deadline = 0.0

    def __call__(self, earlier_calls: int) -> bool:
        if not earlier_calls:
            self._deadline = time.monotonic() + self._seconds
        time.sleep(0.002)
        return time.monotonic() < self._deadline


def wal_size(path: Path) -> int:
    try:
        return Path(f"{path}-wal").stat().st_size
    except FileNotFoundError:
        return 0


def create_file(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # SQLite would take an emptied file for a new vault, and delete the WAL with all that is left.
    if wal_size(path) and path.exists() and not path.stat().st_size:
        raise apsw.CorruptError
    # Never open an existing vault outside SQLite: closing it would drop this process's locks.
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    for each in (path.parent, path):
        if (mode := each.stat().st_mode) & 0o077:
            each.chmod(mode & 0o700)


def connect(
    path: Path,
    lock_wait_seconds: float,
    *,
    untouched: bool = False,
    key: Key | None = None,
    checkpoints: bool = True,
) -> apsw.Connection:
    """The only way to a vault's file. With `untouched`, nothing in its folder changes.

    Without `checkpoints`, SQLite makes none by itself: a vault's must go through `zeroing`.
    """
    if key:
        require_ciphers()
    name, flags = str(path), apsw.SQLITE_OPEN_READWRITE
    # With no WAL, only a connection that may write removes the empty one that reading creates.
    if untouched and Path(f"{path}-wal").exists():
        flags = apsw.SQLITE_OPEN_READONLY
    elif untouched and not os.access(path.parent, os.W_OK):
        name, flags = f"{path.as_uri()}?immutable=1", apsw.SQLITE_OPEN_READONLY
    sql = apsw.Connection(name, flags=flags | apsw.SQLITE_OPEN_URI)
    if not checkpoints:
        sql.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        sql.wal_autocheckpoint(0)
    sql.set_busy_handler(BusyHandler(lock_wait_seconds))
    if key:
        sql.pragma("cipher", CIPHER)
        sql.pragma("key", key.for_pages)
    sql.execute("PRAGMA temp_store=MEMORY")  # A temporary file would not be encrypted.
    for function_name, function in SQL_FUNCTIONS.items():
        sql.create_scalar_function(function_name, function, deterministic=True)
    return sql


def enter_wal_mode(sql: apsw.Connection, lock_wait_seconds: float) -> None:
    patience, tries = BusyHandler(lock_wait_seconds), 0
    while True:
        try:
            sql.pragma("journal_mode", "wal")
            return
        except apsw.BusyError:  # SQLite does not wait here when two programs start at once.
            if not patience(tries):
                raise
            tries += 1


class UntouchedDatabase:
    """Reads a vault without creating, upgrading or checkpointing it, as `Database` would."""

    def __init__(self, data_dir: Path, *, key: Key | None = None) -> None:
        self.path = data_dir / FILE_NAME
        self.key = key or vault_key(data_dir)
        self.assets = Assets(data_dir, key=self.key)
        require_own_key(self.path, self.key)

    @contextmanager
    def read(self) -> Iterator[apsw.Connection]:
        try:
            with closing(connect(self.path, 5, untouched=True, key=self.key)) as sql:
                sql.execute("PRAGMA query_only=ON; BEGIN")
                yield sql
        except STORAGE_ERRORS as error:
            raise explain(error, self.path) from error

    def version(self) -> int:
        try:
            with self.read() as sql:
                return schema_version(sql)
        except (apsw.SQLError, UnicodeError) as error:  # SQLite's word for a garbled header.
            raise explain(apsw.CorruptError(), self.path) from error
