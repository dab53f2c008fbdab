"""Tells a file that has moved from a second copy, by what is now at its item's path.

A path alone cannot tell: another file may have taken the name.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memex.ingest.file_offers import hash_of
from memex.ingest.identity import file_name, path_name
from memex.ingest.offers import Offer
from memex.store import items, names
from memex.store.database import Database


def _hash(path: Path) -> str | None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                return hash_of(stream)
    return None


def _stored_path(database: Database, sha256: str | None) -> str | None:
    """That of the item with these bytes; empty if it has none, and None if there is no item."""
    with database.read() as sql:
        key = sha256 and names.look_up(sql, database.digest(file_name(sha256))).item
        item = items.load(sql, key, chars=0, seen=0) if key else None
    return (item.file_path or "") if item else None


def outlives_its_original(database: Database, copy: Path) -> bool:
    """Whether the file that this is one item with has been edited, replaced or deleted."""
    stored = _stored_path(database, sha256 := _hash(copy))
    return bool(stored and stored != str(copy) and _hash(Path(stored)) != sha256)


def mark_moves(database: Database, offers: Iterable[Offer]) -> None:
    """Afterwards no path leads to an item that the file there is no edit of."""
    released = []
    for offer in offers:
        path, sha256 = offer.record.file_path or "", offer.record.metadata["sha256"]
        if (stored := _stored_path(database, sha256)) in (None, path):
            continue
        released.append(path)
        if stored and _hash(Path(stored)) != sha256:
            offer.moved = True
            released.append(stored)
    with database.read() as sql:
        digests = [database.digest(path_name(path)) for path in released]
        named = [digest for digest in digests if names.look_up(sql, digest).item]
    if named:
        with database.write() as tx:
            names.drop(tx.sql, named)
