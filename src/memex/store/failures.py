"""Turns SQLite's and the system's errors into messages that name the cause."""

import json
import os
from contextlib import closing, suppress
from pathlib import Path

import apsw

from memex.errors import VaultError, unusable_folder

_DAMAGED = "is damaged. It was left as it is; `memex doctor --salvage` copies what is readable"
_FULL = "cannot grow: the disk is full"
_READ_ONLY = "cannot be written: the file or its folder is read-only"
_GARBLED_SCHEMA = ("no such column", "no such table", "has no column named", "values were supplied")
_NEXT_TO_NO_BYTES = 64 << 10
_CAUSES: dict[type[Exception], str] = {
    apsw.FullError: _FULL,
    apsw.ReadOnlyError: _READ_ONLY,
    apsw.CantOpenError: "cannot be opened: its folder is missing, read-only or not yours",
    apsw.BusyError: "is locked by another program that has not let go",
    apsw.CorruptError: _DAMAGED,
    apsw.NotADBError: _DAMAGED,
    # SQLite does not look inside the values that it stores.
    UnicodeDecodeError: _DAMAGED,
    json.JSONDecodeError: _DAMAGED,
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


def comes_from_damage(error: Exception, path: Path) -> bool:
    """A garbled schema or row fails the way that a bug does, so the file is asked."""
    if isinstance(error, apsw.SQLError) and any(sign in str(error) for sign in _GARBLED_SCHEMA):
        return True
    try:
        with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as sql:
            return bool(sql.execute("PRAGMA quick_check(1)").get != "ok")
    except (apsw.CorruptError, apsw.SQLError, UnicodeDecodeError):
        return True
    except apsw.Error:
        return False


def explain(error: BaseException, path: Path) -> VaultError:
    if isinstance(error, OSError):
        return unusable_folder(path.parent, error)
    cause = next(text for kind, text in _CAUSES.items() if isinstance(error, kind))
    if isinstance(error, apsw.IOError | apsw.CantOpenError):  # These two say little themselves.
        cause = _cause_in_disk(path.parent) or cause
    return VaultError(f"The vault {path} {cause}.", path=path)
