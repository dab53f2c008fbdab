"""Read another app's SQLite database while the app runs, without locking, changing or copying it.

Opening it read-only fails under Chromium's exclusive lock, and `immutable=1` misses the WAL. A copy
would write hundreds of megabytes of private data for each new visit. So SQLite reads the real files
through a layer that takes no locks and keeps all writes in memory, which lets it replay a WAL or
roll back a half-done commit as usual. A query during which the app wrote is asked again.
"""

import errno
import os
import stat
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import apsw

from memex.desktop.permissions import permission_advice
from memex.errors import SourceError

Row = tuple[Any, ...]

_ATTEMPTS = 40
_PAUSE_SECONDS = 0.05
_BLOCK_BYTES = 4096
_WAL_HEADER_BYTES = 32
_VFS_NAME = "memex-snapshot"


def database_stamp(path: Path) -> str:
    """Changes whenever the database, its WAL or its journal does. Opens nothing."""
    real = os.path.realpath(path) if os.path.islink(path) else path  # noqa: PTH114
    return " ".join(_file_stamp(f"{real}{suffix}") for suffix in ("", "-wal", "-journal"))


def as_text(value: bytes | None) -> str:
    """A column selected with `CAST(... AS BLOB)`, so that bad UTF-8 cannot fail its query."""
    return (value or b"").decode(errors="replace").replace("\0", "")


def cannot_read(what: str, path: Path, error: OSError) -> SourceError:
    """The cause and the fix of a failure to open another app's file or folder."""
    if isinstance(error, FileNotFoundError):
        cause = f"{path} does not exist. Correct the path, or connect its disk."
    elif not isinstance(error, PermissionError):
        cause = f"{error.strerror} ({path})."
    elif sys.platform == "darwin" and error.errno == errno.EPERM:  # A file's mode gives EACCES.
        cause = f"macOS denied access. {permission_advice('Full Disk Access')}"
        return SourceError(f"Cannot read {what}: {cause}", permission="Full Disk Access")
    else:
        cause = f"permission denied. Give your user read access to {path}."
    return SourceError(f"Cannot read {what}: {cause}")


class Snapshot:
    """Each query sees one committed state of the database; a later query may see a newer one."""

    def __init__(self, path: Path, what: str) -> None:
        self._path = Path(os.path.realpath(path))
        self._what = what
        self._connection: apsw.Connection | None = None
        self._opened_state: object = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._connection:
            self._connection.close(force=True)
            self._connection = None

    def columns(self, table: str) -> set[str]:
        """The names of a table's columns; none if there is no such table."""
        return {name for (name,) in self.query("SELECT name FROM pragma_table_info(?)", [table])}

    def query(self, sql: str, values: Sequence[int | str] = ()) -> list[Row]:
        try:
            for _ in range(_ATTEMPTS):
                rows = self._query_undisturbed(sql, values)
                if rows is not None:
                    return rows
                time.sleep(_PAUSE_SECONDS)
        except OSError as error:
            raise cannot_read(self._what, self._path, error) from None
        except (apsw.Error, UnicodeError) as error:
            # SQLite's own message can quote the file's content.
            raise SourceError(
                f"Cannot read {self._what}: {self._path} is damaged or is not the expected "
                f"database ({type(error).__name__}). Check the path, or let its app repair it."
            ) from None
        raise SourceError(f"Cannot read {self._what}: it keeps changing. Try again in a moment.")

    def _query_undisturbed(self, sql: str, values: Sequence[int | str]) -> list[Row] | None:
        state = self._state()
        if state != self._opened_state:
            self.close()
        try:
            if not self._connection:
                self._connection, self._opened_state = self._connect(), state
            rows = self._connection.execute(sql, values).fetchall()
        except (apsw.Error, UnicodeError):
            self.close()
            if self._state() == state:
                raise
            return None
        return rows if self._state() == state else None

    def _state(self) -> object:
        # Appending to a WAL leaves what was read valid; restarting it changes its header.
        wal_header = b""
        with suppress(FileNotFoundError), Path(f"{self._path}-wal").open("rb", 0) as wal:
            wal_header = wal.read(_WAL_HEADER_BYTES)
        return _file_stamp(str(self._path)), _file_stamp(f"{self._path}-journal"), wal_header

    def _connect(self) -> apsw.Connection:
        # SQLite would only say "unable to open"; the system says why.
        descriptor = os.open(self._path, os.O_RDONLY | os.O_NONBLOCK)
        is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
        os.close(descriptor)
        if not is_file:
            raise SourceError(f"Cannot read {self._what}: {self._path} is not a database file.")
        connection = apsw.Connection(str(self._path), apsw.SQLITE_OPEN_READWRITE, _VFS_NAME)
        connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        connection.config(apsw.SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0)
        # In exclusive mode the WAL's index lives in our memory, not in the app's -shm file.
        connection.execute("PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY").fetchall()
        return connection


def _file_stamp(path: str) -> str:
    try:
        info = os.stat(path)  # noqa: PTH116
    except OSError:
        return "-"
    return f"{info.st_ino}:{info.st_size}:{info.st_mtime_ns}:{info.st_ctime_ns}"


class _OverlaidFile:
    """A file as SQLite sees it: the real bytes, under whatever SQLite has written since."""

    def __init__(self, path: str | None) -> None:
        self._descriptor: int | None = None
        self._written: dict[int, bytearray] = {}
        self._size = 0
        if path:
            with suppress(FileNotFoundError):
                self._descriptor = os.open(path, os.O_RDONLY)
                self._size = os.fstat(self._descriptor).st_size

    def _read_real(self, amount: int, offset: int) -> bytes:
        return b"" if self._descriptor is None else os.pread(self._descriptor, amount, offset)

    def _block(self, number: int) -> bytearray:
        return self._written.get(number) or bytearray(
            self._read_real(_BLOCK_BYTES, number * _BLOCK_BYTES).ljust(_BLOCK_BYTES, b"\0")
        )

    def xRead(self, amount: int, offset: int) -> bytes:
        amount = max(0, min(amount, self._size - offset))
        if not self._written:
            return self._read_real(amount, offset)
        first, start = divmod(offset, _BLOCK_BYTES)
        numbers = range(first, (offset + amount - 1) // _BLOCK_BYTES + 1)
        return b"".join(map(self._block, numbers))[start : start + amount]

    def xWrite(self, data: bytes, offset: int) -> None:
        self._size = max(self._size, offset + len(data))
        while data:
            number, start = divmod(offset, _BLOCK_BYTES)
            part = data[: _BLOCK_BYTES - start]
            block = self._written[number] = self._block(number)
            block[start : start + len(part)] = part
            data, offset = data[len(part) :], offset + len(part)

    def xTruncate(self, size: int) -> None:
        self._size = size

    def xFileSize(self) -> int:
        return self._size

    def xClose(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _decline(self, *_: int) -> bool:
        return False

    xLock = xUnlock = xCheckReservedLock = xSync = xFileControl = _decline

    def xSectorSize(self) -> int:
        return _BLOCK_BYTES

    def xDeviceCharacteristics(self) -> int:
        return 0


class _OverlayVfs(apsw.VFS):
    def xOpen(self, name: str | apsw.URIFilename | None, flags: list[int]) -> Any:
        return _OverlaidFile(name.filename() if isinstance(name, apsw.URIFilename) else name)

    def xDelete(self, filename: str, syncdir: bool) -> None:
        """The files belong to the app."""


# SQLite knows it by name for as long as this reference lives.
_VFS = _OverlayVfs(_VFS_NAME, base="")
