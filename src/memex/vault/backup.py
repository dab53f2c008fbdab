"""A copy of the vault that is itself a data folder."""

import json
import os
import shutil
from contextlib import closing, suppress
from pathlib import Path

from memex.encryption.unlocking import copy_header
from memex.errors import InvalidInput, MemexError, VaultError
from memex.private_files import sync_folder, write_private
from memex.store import listing, meta
from memex.store.assets import Assets
from memex.store.database import Database
from memex.store.opening import FILE_NAME

_PLAIN_COPIES, _MAX_NOTED = "plain_copies", 100


def plain_copies(database: Database) -> list[Path]:
    """The backups and exports that were made unencrypted, and are still there."""
    with database.read() as sql:
        noted = json.loads(meta.get(sql, _PLAIN_COPIES) or "[]")
    return [Path(name) for name in noted if os.path.exists(name)]  # noqa: PTH110 - never raises


def note_plain_copy(database: Database, path: Path) -> None:
    """So that `memex encrypt` can point it out. A copy is worth having even if this fails."""
    with suppress(VaultError), database.write() as tx:
        noted = dict.fromkeys([*json.loads(meta.get(tx.sql, _PLAIN_COPIES) or "[]"), str(path)])
        meta.put(tx.sql, _PLAIN_COPIES, json.dumps(list(noted)[-_MAX_NOTED:]))


def _stamp(path: Path) -> tuple[int, int, int]:
    return (status := path.stat()).st_ino, status.st_mtime_ns, status.st_size


class _Mirror:
    """Brings the copies of the pictures and uploads up to date. A second time takes a moment."""

    def __init__(self, assets: Assets, folder: Path) -> None:
        self._assets = assets
        self._folder = folder
        self._copied: dict[Path, tuple[int, int, int]] = {}

    def update(self) -> None:
        before, self._copied = self._copied, {}
        for path in self._assets.files():
            copy = self._folder / path.parent.name / path.name
            with suppress(FileNotFoundError):  # Its item was forgotten just now.
                if (stamp := _stamp(path)) != before.get(copy):
                    write_private(copy, path.read_bytes())
                self._copied[copy] = stamp
        for copy in before.keys() - self._copied.keys():
            copy.unlink()


def back_up(database: Database, folder: Path) -> int:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InvalidInput(f"{folder} is not an empty folder. A backup never overwrites anything.")
    if folder.resolve().is_relative_to(database.path.parent.resolve()):
        raise InvalidInput("Back up outside the data folder: forgetting does not reach a backup.")
    partial = folder / f"{FILE_NAME}.part"
    mirror = _Mirror(database.assets, folder)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        copy_header(database.path.parent, folder)
        mirror.update()
        partial.touch(mode=0o600)
        database.snapshot_to(partial, mirror.update)
        partial.rename(folder / FILE_NAME)
        sync_folder(folder)
        if not database.key:
            note_plain_copy(database, folder)
        with closing(Database(folder, key=database.key)) as copy, copy.read() as sql:
            return listing.count(sql)
    except (OSError, VaultError) as error:
        for path in folder.glob("*"):  # Half a backup must not pass for one.
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        # The system's own errors are about the backup's disk, not about the data folder.
        system = error if isinstance(error, OSError) else error.__cause__
        cause = system.strerror if isinstance(system, OSError) else error
        raise MemexError(f"No backup was made in {folder}: {cause}") from None
