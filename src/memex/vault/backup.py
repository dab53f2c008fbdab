"""A copy of the vault that is itself a data folder."""

import shutil
from contextlib import closing, suppress
from pathlib import Path

from memex.errors import InvalidInput, MemexError, VaultError
from memex.model import Filter
from memex.store import listing
from memex.store.database import FILE_NAME, Database


def _copy_files(source: Path, target: Path) -> None:
    for path in source.glob("*-*"):
        # An item may be forgotten meanwhile, and then its picture is not wanted.
        with suppress(FileNotFoundError):
            target.mkdir(mode=0o700, exist_ok=True)
            shutil.copy2(path, target)


def back_up(database: Database, folder: Path) -> int:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InvalidInput(f"{folder} is not an empty folder. A backup never overwrites anything.")
    if folder.resolve().is_relative_to(database.path.parent.resolve()):
        raise InvalidInput("Back up outside the data folder: forgetting does not reach a backup.")
    partial = folder / f"{FILE_NAME}.part"
    assets = database.assets
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Before, for uploads that get read meanwhile; after, for the pictures that they become.
        _copy_files(assets.spool_dir, folder / assets.spool_dir.name)
        partial.touch(mode=0o600)
        database.copy_to(partial)
        for source in (assets.spool_dir, assets.pictures_dir):
            _copy_files(source, folder / source.name)
        partial.rename(folder / FILE_NAME)
        with closing(Database(folder)) as copy, copy.read() as sql:
            return sum(listing.count_by_type(sql, Filter()).values())
    except (OSError, VaultError) as error:
        for path in folder.glob("*"):  # Half a backup must not pass for one.
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        cause = error.strerror if isinstance(error, OSError) else error
        raise MemexError(f"No backup was made in {folder}: {cause}") from None
