"""The vault's file: opening it, transactions, and making sure that erased bytes are gone."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

import apsw

from memex.errors import VaultError
from memex.store import meta
from memex.store.assets import Assets
from memex.store.failures import STORAGE_ERRORS, explain
from memex.store.index import IndexWriter
from memex.store.migrations import MIGRATIONS, migrate, schema_version
from memex.store.vocabulary import Encoder

FILE_NAME = "memex.db"
LOCK_WAIT_SECONDS = 15.0
# Waiting for readers holds up every writer, so it is brief and tried again later.
_READER_WAIT_SECONDS = 0.3
_MAX_WAL_BYTES = 32 << 20
_SPARE_READERS = 4
_ERASURE_OWED = "erasure_owed"


@dataclass
class Write:
    """An open write transaction."""

    sql: apsw.Connection
    index: IndexWriter
    assets: Assets
    # Set by whatever deletes or replaces the user's text, so that the WAL is emptied afterwards.
    erased: bool = False


class _Patience:
    """A busy handler that polls often, so that a save slips in between an import's batches."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._deadline = 0.0

    def __call__(self, earlier_calls: int) -> bool:
        if not earlier_calls:
            self._deadline = time.monotonic() + self._seconds
        time.sleep(0.002)
        return time.monotonic() < self._deadline


class Database:
    """Safe to share between threads; any number of processes may have the same file open."""

    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / FILE_NAME
        self.assets = Assets(data_dir)
        self._wal = f"{self.path}-wal"
        self._readers: list[apsw.Connection] = []
        self._write_lock = threading.Lock()
        self._encoder = Encoder()
        self._closed = threading.Event()
        self._eraser: threading.Thread | None = None
        self._eraser_lock = threading.Lock()
        with self._explained():
            self._create_file()
            self._writer = self._connect()
            try:
                self._prepare()
            except BaseException:
                # Closing would otherwise fold the WAL into a file that is damaged or not ours.
                self._writer.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
                self._writer.close()
                raise
        if self.erasure_owed():
            self.finish_erasure()

    def _create_file(self) -> None:
        folder = self.path.parent
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Never open an existing vault outside SQLite: closing it would drop this process's locks.
        with suppress(FileExistsError):
            os.close(os.open(self.path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        for path in (folder, self.path):
            if (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o700)

    def _connect(self) -> apsw.Connection:
        sql = apsw.Connection(str(self.path), flags=apsw.SQLITE_OPEN_READWRITE)
        sql.set_busy_handler(_Patience(LOCK_WAIT_SECONDS))
        sql.execute("PRAGMA temp_store=MEMORY")
        return sql

    def _prepare(self) -> None:
        sql = self._writer
        outdated = schema_version(sql) < len(MIGRATIONS)
        patience, tries = _Patience(LOCK_WAIT_SECONDS), 0
        while True:
            try:
                sql.pragma("journal_mode", "wal")
                break
            except apsw.BusyError:  # SQLite does not wait here when two programs start at once.
                if not patience(tries):
                    raise
                tries += 1
        sql.execute(
            f"""PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; PRAGMA cache_size=-24000;
                PRAGMA journal_size_limit={_MAX_WAL_BYTES // 2}"""
        ).fetchall()
        if outdated:
            with self.write() as tx:
                migrate(tx.sql)
        self._hasher = blake2b(key=meta.get(sql, "hash_key"), digest_size=12)

    def digest(self, name: str) -> bytes:
        """A keyed hash: it recognises a name again without holding it."""
        hasher = self._hasher.copy()
        hasher.update(name.encode("utf-8", "surrogatepass"))
        return hasher.digest()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except STORAGE_ERRORS as error:
            raise explain(error, self.path) from error

    @contextmanager
    def read(self) -> Iterator[apsw.Connection]:
        """One consistent view. Keep it short: an open reader delays erasure."""
        with self._explained():
            try:
                sql = self._readers.pop()
            except IndexError:
                sql = self._connect()
                sql.execute("PRAGMA query_only=ON; PRAGMA cache_size=-8000")
            try:
                sql.execute("BEGIN")
                yield sql
                sql.execute("ROLLBACK")
            except BaseException:
                sql.close(
                    force=True
                )  # A traceback keeps half-read cursors, and so the view, alive.
                raise
            if len(self._readers) < _SPARE_READERS and not self._closed.is_set():
                self._readers.append(sql)
            else:
                sql.close()

    @contextmanager
    def _exclusive(self) -> Iterator[apsw.Connection]:
        with self._explained():
            if not self._write_lock.acquire(timeout=LOCK_WAIT_SECONDS):
                raise apsw.BusyError
            try:
                if self._closed.is_set():
                    raise VaultError("The vault is closed: Memex is stopping.")
                yield self._writer
            finally:
                self._write_lock.release()

    @contextmanager
    def write(self) -> Iterator[Write]:
        """All or nothing, and on disk by the time the block is left."""
        with self._exclusive() as sql:
            sql.execute("BEGIN IMMEDIATE")
            try:
                tx = Write(sql, IndexWriter(sql, self._encoder), self.assets)
                yield tx
                tx.index.flush()
                if tx.erased:
                    meta.put(sql, _ERASURE_OWED, 1)
                sql.execute("COMMIT")
            except BaseException:
                self._encoder.clear()
                if sql.in_transaction:
                    sql.execute("ROLLBACK")
                raise
            # Overlapping readers can starve SQLite's own checkpoints for ever.
            with suppress(*STORAGE_ERRORS):
                if os.stat(self._wal).st_size > _MAX_WAL_BYTES:  # noqa: PTH116
                    self._empty_wal()
        if tx.erased:
            self.finish_erasure()

    def _empty_wal(self) -> None:
        self._writer.set_busy_handler(_Patience(_READER_WAIT_SECONDS))
        try:
            self._writer.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
        finally:
            self._writer.set_busy_handler(_Patience(LOCK_WAIT_SECONDS))

    def erasure_owed(self) -> bool:
        """Whether deleted text may still lie in the file or its WAL."""
        with self.read() as sql:
            return bool(meta.get(sql, _ERASURE_OWED))

    def _try_erasure(self) -> bool:
        try:
            with self._exclusive() as sql:
                before = sql.pragma("data_version")
                self._empty_wal()
                sql.execute("BEGIN IMMEDIATE")
                try:
                    # Another process may have erased more since, and then it is owed still.
                    settled = sql.pragma("data_version") == before or not (
                        os.stat(self._wal).st_size  # noqa: PTH116
                    )
                    if settled:
                        meta.put(sql, _ERASURE_OWED, 0)
                    sql.execute("COMMIT")
                finally:
                    if sql.in_transaction:
                        sql.execute("ROLLBACK")
                return bool(settled)
        except VaultError:
            return False

    def finish_erasure(self) -> None:
        """Drop the old pages now or, if a reader still needs them, as soon as it is done."""
        if self._try_erasure():
            return
        with self._eraser_lock:
            if not (self._eraser and self._eraser.is_alive()):
                self._eraser = threading.Thread(target=self._keep_erasing, daemon=True)
                self._eraser.start()

    def _keep_erasing(self) -> None:
        while not self._closed.wait(0.7) and not self._try_erasure():
            pass

    def change_stamp(self) -> object:
        """Differs after any process has written. It costs one `stat`."""
        with suppress(OSError):
            return (status := os.stat(self._wal)).st_mtime_ns, status.st_size  # noqa: PTH116
        return None

    def copy_to(self, path: Path) -> None:
        """One consistent state, without free pages. Writers carry on meanwhile."""
        with self._explained(), closing(self._connect()) as sql:
            sql.execute("PRAGMA synchronous=FULL; VACUUM INTO ?", (str(path),))

    def shrink(self) -> None:
        """Give the space of deleted rows back to the disk. It rewrites the file."""
        with self._exclusive() as sql:
            sql.execute("VACUUM")
        self.finish_erasure()

    def release_memory(self) -> None:
        """Give back the caches; they refill on use."""
        with self._exclusive() as sql:
            self._encoder.clear()
            sql.release_memory()
        self._close_readers()

    def _close_readers(self) -> None:
        with suppress(IndexError):
            while True:
                self._readers.pop().close()

    def close(self) -> None:
        self._closed.set()
        with self._write_lock:
            self._close_readers()
            self._writer.close()
