"""What a database file's first bytes say about its encryption, without the key."""

from contextlib import suppress
from pathlib import Path

import apsw

from memex.encryption import staging, unlocking

_MAGIC = b"SQLite format 3\0"
# The part of the header that stays readable: the room in each page for its nonce and tag, and
# three constants.
_ENCRYPTED_LAYOUT = bytes([64, 64, 32, 32])


def _header(path: Path) -> bytes:
    """Read through SQLite, since closing the file otherwise would drop this process's locks."""
    flags = [apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_MAIN_DB, 0]
    with suppress(apsw.Error):
        file = apsw.VFSFile("unix", str(path), flags)
        try:
            return file.xRead(100, 0)
        finally:
            file.xClose()
    return b""


def key_id_of(path: Path) -> str | None:
    """The id of the key that the file is encrypted with; None if it does not look encrypted."""
    header = _header(path)
    # Bytes 72 to 92 are zero in a plain file, even in one whose start is garbled.
    if header[20:24] == _ENCRYPTED_LAYOUT and any(header[72:92]) and header[:16] != _MAGIC:
        return header[:16].hex()
    return None


def needs_key(data_dir: Path) -> bool:
    """Also if the folder has lost the file that marks it as encrypted."""
    return unlocking.is_encrypted(data_dir) or bool(key_id_of(data_dir / staging.DATABASE))


def is_plain(path: Path) -> bool:
    return _header(path).startswith(_MAGIC)
