"""Tells a file that has moved from a second copy, by what is now at its item's path.

A path alone cannot tell: another file may have taken the name.
"""

from contextlib import suppress
from pathlib import Path

from memex.ingest.file_offers import hash_of
from memex.ingest.identity import file_name
from memex.store import items, names
from memex.store.database import Database


def _hash(path: Path) -> str | None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                return hash_of(stream)
    return None


def has_left_its_item(database: Database, path: Path, sha256: str | None = None) -> bool:
    """Whether these bytes are those of an item whose own file is now gone, edited or replaced."""
    if not (sha256 := sha256 or _hash(path)):
        return False
    with database.read() as sql:
        key = names.look_up(sql, database.digest(file_name(sha256))).item
        item = items.load(sql, key, chars=0, seen=0) if key else None
    if not (item and item.file_path) or item.file_path == str(path):
        return False
    return _hash(Path(item.file_path)) != sha256
