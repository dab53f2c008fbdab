"""Turns SQLite's and the system's errors into messages that name the cause."""

from pathlib import Path

import apsw

from memex.errors import VaultError

_DAMAGED = "is damaged. It was left as it is; `memex doctor --salvage` copies what is readable"
_CAUSES: dict[type[Exception], str] = {
    apsw.FullError: "cannot grow: the disk is full",
    apsw.ReadOnlyError: "cannot be written: the file or its folder is read-only",
    apsw.CantOpenError: "cannot be opened: its folder is missing, read-only or not yours",
    apsw.BusyError: "is locked by another program that has not let go",
    apsw.CorruptError: _DAMAGED,
    apsw.NotADBError: _DAMAGED,
    apsw.IOError: "cannot be read or written: the disk reported an error, or is full",
}
STORAGE_ERRORS: tuple[type[Exception], ...] = (*_CAUSES, OSError)


def explain(error: BaseException, path: Path) -> VaultError:
    if isinstance(error, OSError):
        return VaultError(f"The data folder {path.parent} cannot be used: {error.strerror}.")
    cause = next(text for kind, text in _CAUSES.items() if isinstance(error, kind))
    return VaultError(f"The vault {path} {cause}.")
