"""Replacing a data folder's files all at once, whenever the process may die.

The new files are written into `converting.part`, which becomes `converting` when they have been
checked. Moving the database out of that folder is the commit. So whoever finds the folder knows:
with the database in it, nothing has happened; without, the other files are still to be moved.
"""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memex.errors import VaultLocked, unusable_folder
from memex.private_files import sync_folder, try_lock

DATABASE = "memex.db"
# A staged file with this suffix stands for the removal of its namesake.
REMOVED = ".removed"
_PARTIAL, _READY, _LOCK = "converting.part", "converting", "converting.lock"
_WAIT_SECONDS = 10


def is_under_way(data_dir: Path) -> bool:
    with suppress(OSError), (data_dir / _LOCK).open("rb") as lock:
        return not try_lock(lock.fileno(), fcntl.LOCK_SH)
    return False


def busy(data_dir: Path) -> VaultLocked:
    return VaultLocked(
        f"The vault in {data_dir} is being encrypted or decrypted.",
        fix="Try again when that is done.",
    )


@contextmanager
def _locked(data_dir: Path) -> Iterator[None]:
    descriptor = os.open(data_dir / _LOCK, os.O_CREAT | os.O_RDWR, 0o600)
    try:
        deadline = time.monotonic() + _WAIT_SECONDS
        while not try_lock(descriptor, fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                raise busy(data_dir)
            time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)


def _move_in(staged: Path, folder: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    for path in list(staged.iterdir()):
        if path.is_dir():
            _move_in(path, folder / path.name)
        elif path.suffix == REMOVED:
            (folder / path.stem).unlink(missing_ok=True)
            path.unlink()
        else:
            path.replace(folder / path.name)
    sync_folder(folder)
    staged.rmdir()


def _settle(data_dir: Path) -> None:
    ready, partial = data_dir / _READY, data_dir / _PARTIAL
    if (ready / DATABASE).exists():
        ready.rename(partial)  # Half removed under its own name, it could pass for committed.
        sync_folder(data_dir)
    elif ready.exists():
        _move_in(ready, data_dir)
    if partial.exists():
        shutil.rmtree(partial)
    sync_folder(data_dir)


def settle(data_dir: Path) -> None:
    """Before the folder is read: wait for a conversion, or finish or undo one that was killed."""
    if any(os.path.exists(data_dir / name) for name in (_PARTIAL, _READY)):  # noqa: PTH110
        try:
            with _locked(data_dir):
                _settle(data_dir)
        except OSError as error:
            raise unusable_folder(data_dir, error) from None


@contextmanager
def staging(data_dir: Path) -> Iterator[Path]:
    """An empty folder for the new files. They are thrown away unless `commit` is called."""
    with _locked(data_dir):
        _settle(data_dir)
        (data_dir / _PARTIAL).mkdir(mode=0o700)
        try:
            yield data_dir / _PARTIAL
        finally:
            _settle(data_dir)


def commit(data_dir: Path) -> None:
    """The old database must be locked against writers, and its WAL empty."""
    for suffix in ("-wal", "-shm"):
        (data_dir / _PARTIAL / f"{DATABASE}{suffix}{REMOVED}").touch(mode=0o600)
    sync_folder(data_dir / _PARTIAL)
    (data_dir / _PARTIAL).rename(data_dir / _READY)
    sync_folder(data_dir)
    (data_dir / _READY / DATABASE).replace(data_dir / DATABASE)
    sync_folder(data_dir)
    _settle(data_dir)
