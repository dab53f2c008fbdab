"""Files that only their owner may read, and locks on them."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path


def owner_only(name: str, flags: int) -> int:
    """An `opener` for `open`: the file is private from the moment that it exists."""
    return os.open(name, flags, 0o600)


def sync_folder(folder: Path) -> None:
    """Make the names in it outlast a power cut, on a file system that can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_private(path: Path, data: bytes) -> None:
    """Write an owner-only file, all or nothing."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    partial = path.with_name(path.name + ".part")
    try:
        with open(partial, "wb", opener=owner_only) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
        sync_folder(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
