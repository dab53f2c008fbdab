"""Creating the vault's file, and connecting to it."""

import os
import time
from contextlib import suppress
from pathlib import Path

import apsw

FILE_NAME = "memex.db"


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


def connect(path: Path, lock_wait_seconds: float) -> apsw.Connection:
    sql = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)
    sql.set_busy_handler(BusyHandler(lock_wait_seconds))
    sql.execute("PRAGMA temp_store=MEMORY")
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
