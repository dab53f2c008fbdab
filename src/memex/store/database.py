"""The vault's file: opening it, transactions, and making sure that erased bytes are gone."""

import fcntl
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from pathlib import Path

import apsw

from memex.advance import Advance, Progress, _no_progress, unwatched
from memex.encryption import staging
from memex.encryption.key import Key
from memex.errors import VaultError
from memex.private_files import try_lock
from memex.settings import vault_key
from memex.store import index, meta, opening, zeroing
from memex.store.assets import Assets, has_released
from memex.store.index import Encoder, IndexWriter
from memex.store.integrity import UNEXPLAINED, is_damaged
from memex.store.migrations import (
    MIGRATIONS,
    classify,
    has_unclassified,
    migrate,
    require_current,
    schema_version,
)
from memex.store.opening import FILE_NAME, STORAGE_ERRORS, BusyHandler, UntouchedDatabase, explain

LOCK_WAIT_SECONDS = 15.0
# Waiting for readers holds up every writer, so it is brief and tried again later.
_READER_WAIT_SECONDS = 0.3
_READER_RETRY_SECONDS = 1.5
_MAX_WAL_BYTES = 32 << 20
# The writer keeps few pages, so that memory does not grow with the vault. A large transaction may
# hold more, or it would write the same page again and again.
_KEPT_PAGES, _UNWRITTEN_PAGES = 1000, 6000
# A burst of saves changes the same pages, and each checkpoint writes a page only once.
_CHECKPOINT_PAGES = 3500
_SPARE_READERS = 4
# After a long write, those who wait get their turn.
_LONG_WRITE_SECONDS, _TURN_SECONDS = 0.05, 0.005
_ERASURE_OWED = "erasure_owed"


@dataclass
class Write:
    """An open write transaction."""

    sql: apsw.Connection
    index: IndexWriter
    assets: Assets
    # Set by whatever deletes or replaces the user's text, so that the WAL is emptied afterwards.
    erased: bool = False
    # The items that were given files, which must go again if this is rolled back.
    given_files: set[int] = field(default_factory=set)


class Database:
    """Safe to share between threads; any number of processes may have the same file open."""

    def __init__(
        self, data_dir: Path, *, progress: Progress = _no_progress, key: Key | None = None
    ) -> None:
        self.path = data_dir / FILE_NAME
        self.key = key or vault_key(data_dir)
        opening.require_own_key(self.path, self.key)
        self.assets = Assets(data_dir, key=self.key)
        self._wal = f"{self.path}-wal"
        self._readers: list[apsw.Connection] = []
        self._write_lock = threading.Lock()
        self._encoder = Encoder()
        self._closed = threading.Event()
        self._eraser: threading.Thread | None = None
        self._eraser_lock = threading.Lock()
        self._trim_wal_after, self._wal_pages = 0.0, 0
        self._file: os.stat_result | None = None
        with self._explained():
            opening.create_file(self.path)
            self._file = self.path.stat()
            self._writer = self._connect()
            try:
                self._prepare(progress)
            except BaseException:
                self._writer.close()  # With no checkpoint: the file is damaged, or not ours.
                raise
        self.finish_what_was_left()

    def finish_what_was_left(self) -> None:
        with self.read() as sql:
            is_behind = index.is_behind(sql)
        if is_behind or self.erasure_owed():
            self.finish_erasure()

    def _connect(self) -> apsw.Connection:
        return opening.connect(self.path, LOCK_WAIT_SECONDS, key=self.key, checkpoints=False)

    def _note_wal_pages(self, sql: apsw.Connection, schema: str, pages: int) -> int:
        self._wal_pages = pages
        return apsw.SQLITE_OK

    def _prepare(self, progress: Progress) -> None:
        sql = self._writer
        outdated = schema_version(sql) < len(MIGRATIONS)
        opening.enter_wal_mode(sql, LOCK_WAIT_SECONDS)
        sql.execute(
            f"""PRAGMA synchronous=FULL; PRAGMA secure_delete=ON;
                PRAGMA cache_size={_KEPT_PAGES}; PRAGMA cache_spill={_UNWRITTEN_PAGES};
                PRAGMA max_page_count={zeroing.MAX_PAGES};
                PRAGMA checkpoint_fullfsync=ON; PRAGMA journal_size_limit={_MAX_WAL_BYTES // 2}"""
        ).fetchall()
        sql.set_wal_hook(self._note_wal_pages)
        if outdated:
            with self.write() as tx:
                migrate(tx.sql, progress)
        self.classify_old_writes()
        self._hasher = blake2b(key=meta.get(sql, "hash_key"), digest_size=12)

    def classify_old_writes(self) -> None:
        """An older Memex that is still open writes items without their form."""
        with self.read() as sql:
            is_due = has_unclassified(sql)
        if is_due:
            with self.write() as tx:
                classify(tx.sql, unwatched)

    def digest(self, name: str) -> bytes:
        """A keyed hash: it recognises a name again without holding it."""
        hasher = self._hasher.copy()
        hasher.update(name.encode("utf-8", "surrogatepass"))
        return hasher.digest()

    @cached_property
    def _is_damaged(self) -> bool:
        """It reads the whole vault, so it is asked once."""
        return is_damaged(UntouchedDatabase(self.path.parent, key=self.key))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except STORAGE_ERRORS as error:
            if self.is_replaced():
                self._require_in_place()
            if isinstance(error, apsw.BusyError) and staging.is_under_way(self.path.parent):
                raise staging.busy(self.path.parent) from None
            raise explain(error, self.path) from error
        except UNEXPLAINED as error:
            self._require_in_place()
            if self._is_damaged:
                raise explain(apsw.CorruptError(), self.path) from error
            raise

    def is_replaced(self) -> bool:
        """Whether the data folder has another vault by now, as after a restore."""
        with suppress(OSError):
            found = self.path.stat()
            return bool(self._file and found.st_size and not os.path.samestat(self._file, found))
        return False

    def _require_in_place(self) -> None:
        """SQLite would go on using a file that no save and no forgetting can reach any more."""
        with suppress(FileNotFoundError):
            if self._file and os.path.samestat(self._file, self.path.stat()):
                return
        cause = (
            f"The vault {self.path} was moved or deleted, or replaced by another. Restart Memex."
        )
        raise VaultError(cause, path=self.path)

    @contextmanager
    def read(self) -> Iterator[apsw.Connection]:
        """One consistent view. Keep it short: an open reader delays erasure."""
        with self._explained():
            self._require_in_place()
            try:
                sql = self._readers.pop()
            except IndexError:
                sql = self._connect()
                sql.execute("PRAGMA query_only=ON; PRAGMA cache_size=-24000")
            try:
                sql.execute("BEGIN")
                require_current(sql)
                yield sql
                sql.execute("ROLLBACK")
            except BaseException:
                # A traceback keeps half-read cursors, and so the view, alive.
                sql.close(force=True)
                raise
            # A half-read cursor outlives ROLLBACK, and would hold the next user to this view.
            is_free = sql.txn_state() == apsw.SQLITE_TXN_NONE
            if is_free and len(self._readers) < _SPARE_READERS and not self._closed.is_set():
                self._readers.append(sql)
            else:
                sql.close(force=True)

    @contextmanager
    def _exclusive(self) -> Iterator[apsw.Connection]:
        with self._explained():
            if not self._write_lock.acquire(timeout=LOCK_WAIT_SECONDS):
                raise apsw.BusyError
            try:
                if self._closed.is_set():
                    raise VaultError("The vault is closed: Memex is stopping.")
                self._require_in_place()
                yield self._writer
            finally:
                self._write_lock.release()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._writer.execute("BEGIN IMMEDIATE")
        try:
            self._require_in_place()  # What it waited for may have been a conversion.
            yield
            self._writer.execute("COMMIT")
        finally:
            if self._writer.in_transaction:
                self._writer.execute("ROLLBACK")

    @contextmanager
    def write(self, *, settle: bool = True) -> Iterator[Write]:
        """All or nothing, and on disk by the time the block is left.

        What it leaves for the index or to erase follows in short transactions of their own. Without
        `settle`, that is left to the end of `in_steps`.
        """
        with self._exclusive() as sql:
            began = time.monotonic()
            tx = Write(sql, IndexWriter(sql, self._encoder), self.assets)
            try:
                with self._transaction():
                    require_current(sql)
                    yield tx
                    tx.index.flush()
                    if tx.erased or tx.index.has_work:
                        meta.put(sql, _ERASURE_OWED, 1)
            except BaseException:
                self._encoder.clear()
                if tx.given_files:
                    with suppress(*STORAGE_ERRORS), self._transaction():
                        self.assets.tidy(sql, tx.given_files)
                raise
            self._trim_wal()
        if time.monotonic() - began > _LONG_WRITE_SECONDS:
            time.sleep(_TURN_SECONDS)
        if settle and tx.index.has_work:
            with self.in_steps():
                pass
        elif settle and tx.erased:
            self._drop_old_pages()

    @contextmanager
    def _folder_locked(self, kind: int) -> Iterator[bool]:
        with self._explained():
            descriptor = os.open(self.path.parent, os.O_RDONLY)
        try:
            yield try_lock(descriptor, kind)
        finally:
            os.close(descriptor)

    @contextmanager
    def in_steps(self, advance: Advance = unwatched) -> Iterator[None]:
        """Ends once the index has caught up. Meanwhile, other programs leave that work alone."""
        with self._folder_locked(fcntl.LOCK_SH):
            yield
            # What was committed stands. The gaps, or `erasure_owed`, tell of what is left.
            with suppress(VaultError):
                while self._step():
                    advance(0)
        self._drop_old_pages()

    def _step(self) -> bool:
        with self.write(settle=False) as tx:
            tx.erased = has_worked = tx.index.step()
        return has_worked

    def _trim_wal(self) -> None:
        """Overlapping readers can starve for ever the checkpoints that do not wait."""
        with suppress(*STORAGE_ERRORS):
            if self._wal_pages >= _CHECKPOINT_PAGES:
                self._wal_pages = 0
                zeroing.checkpoint(self._writer, apsw.SQLITE_CHECKPOINT_PASSIVE)
        try:
            is_large = opening.wal_size(self.path) > _MAX_WAL_BYTES
            if is_large and time.monotonic() > self._trim_wal_after:
                self._empty_wal()
        except STORAGE_ERRORS:  # One long reader, such as a backup, must not slow every save.
            self._trim_wal_after = time.monotonic() + _READER_RETRY_SECONDS

    def _empty_wal(self) -> None:
        self._writer.set_busy_handler(BusyHandler(_READER_WAIT_SECONDS))
        try:
            zeroing.checkpoint(self._writer)
        finally:
            self._writer.set_busy_handler(BusyHandler(LOCK_WAIT_SECONDS))

    def erasure_owed(self) -> bool:
        """Whether what was deleted may still lie in the file, in its WAL or beside it."""
        with self.read() as sql:
            is_owed = meta.get(sql, _ERASURE_OWED) or has_released(sql)
            return bool(is_owed) or index.is_erasure_owed(sql)

    def _try_erasure(self) -> bool:
        try:
            with self._exclusive() as sql:
                if has_released(sql):
                    with self._transaction():
                        self.assets.remove_released(sql)
                before = sql.pragma("data_version")
                self._empty_wal()
                with self._transaction():
                    # Another process may have erased more since, and then it is owed still.
                    is_alone = sql.pragma("data_version") == before
                    if settled := is_alone or not opening.wal_size(self.path):
                        meta.put(sql, _ERASURE_OWED, 0)
                return bool(settled)
        except VaultError:
            return False

    def finish_erasure(self) -> None:
        """Also the index's work that a crash has left, unless a living program is at it."""
        with self._folder_locked(fcntl.LOCK_EX) as is_left, self.read() as sql:
            is_due = is_left and (index.is_behind(sql) or index.is_erasure_owed(sql))
        if is_due:
            with self.in_steps():
                pass
        elif is_left:
            self._drop_old_pages()

    def _drop_old_pages(self) -> None:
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

    def snapshot_to(self, path: Path, copy_files: Callable[[], None]) -> None:
        """A checked copy of the state that `copy_files` saw. Writers wait only for that call."""
        with self._explained(), closing(self._connect()) as sql:
            with self.write():
                sql.execute("BEGIN; SELECT count(*) FROM meta").fetchall()
                copy_files()
            try:
                with closing(opening.connect(path, 0, key=self.key)) as copy:

                    def copy_pages() -> None:
                        with copy.backup("main", sql, "main") as pages:
                            pages.step()

                    zeroing.run(copy, copy_pages)
                    sql.execute("ROLLBACK")
                    is_sound = copy.execute("PRAGMA quick_check(1)").get == "ok"
            except (apsw.FullError, apsw.IOError, apsw.CantOpenError) as error:
                raise explain(error, path) from error
            if not is_sound:
                raise apsw.CorruptError

    def shrink(self) -> None:
        """Give the space of deleted rows back to the disk, if it has room to rewrite the file."""
        with self._exclusive() as sql, suppress(apsw.FullError, apsw.IOError):
            sql.execute("VACUUM")
        self._drop_old_pages()

    def release_memory(self) -> None:
        """Give back the caches; they refill on use."""
        with self._exclusive() as sql:
            self._encoder.clear()
            sql.release_memory()
        index.release_dictionaries()
        self._close_readers()

    def _close_readers(self) -> None:
        with suppress(IndexError):
            while True:
                self._readers.pop().close()

    def close(self) -> None:
        self._closed.set()
        with self._write_lock, suppress(apsw.ConnectionClosedError):
            self._close_readers()
            # The last connection to close empties the WAL, and removes it.
            self._writer.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0)
            zeroing.run(self._writer, self._writer.close, closes=True)
