"""Items and their sightings: reading and writing single ones."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import apsw

from memex import clock
from memex.filters import facets_of, site_of
from memex.model import Item, Mark, Picture, Record, Sighting, classified
from memex.store import assets, jobs, names, vectors
from memex.store.assets import MAX_PICTURES
from memex.store.database import Write
from memex.text.holdings import holds_column

_FIELDS = (
    "type, subtype, status, created_at, forced, length, reason, title, summary, url, file_path, "
    "metadata, marks, form, text_from, host, holds"
)
_PLACES = ", ".join("?" * len(_FIELDS.split(",")))
_INSERT = f"INSERT INTO items(id, {_FIELDS}) VALUES (?, {_PLACES})"
_ADD_SIGHTING = "INSERT OR IGNORE INTO sightings VALUES (?, ?, ?, ?)"
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def _values(record: Record) -> tuple[Any, ...]:
    return (
        record.type,
        record.subtype,
        record.status,
        record.created_at,
        record.forced,
        len(record.content),
        record.reason,
        record.title,
        record.summary,
        record.url,
        record.file_path,
        _to_json(record.metadata) if record.metadata else None,
        _to_json(record.marks) if record.marks else None,
        *classified(record),
        site_of(record.url),
        holds_column(record),
    )


def insert(tx: Write, record: Record) -> int:
    cursor = tx.sql.execute(_INSERT, (record.id, *_values(record)))
    key = tx.sql.last_insert_rowid()
    cursor.execute("INSERT INTO texts VALUES (?, ?)", (key, record.content))
    cursor.executemany(_ADD_SIGHTING, [(key, *sighting) for sighting in record.seen])
    tx.index.add(key, record, facets_of(record.type, record.subtype, record.seen))
    return key


def update(tx: Write, item: Item) -> None:
    """Store a whole item's fields and text, and erase what they replace."""
    query = "SELECT title, marks, content FROM items JOIN texts ON item = key WHERE key = ?"
    title, marks, text = tx.sql.execute(query, (item.key,)).get
    if text != item.content:
        tx.sql.execute("UPDATE texts SET content = ? WHERE item = ?", (item.content, item.key))
        if item.text_from == "none":  # Whoever gave it a text may not have said where from.
            item = replace(item, text_from=None)
    tx.sql.execute(
        f"UPDATE items SET (id, {_FIELDS}) = (?, {_PLACES}), revision = revision + 1 WHERE key = ?",
        (item.id, *_values(item), item.key),
    )
    # Pages decide where passages end, and each passage's vector holds the title.
    has_same_pages = marks == (_to_json(item.marks) if item.marks else None)
    is_recut = not has_same_pages or (marks and text != item.content)
    if is_recut or (title != item.title and vectors.is_on(tx.sql)):
        reindex(tx, item)
    else:
        tx.index.edit(item.key, item, _facets(tx, item), text)
    tx.erased = True


def _facets(tx: Write, item: Item) -> set[str]:
    return facets_of(item.type, item.subtype, sightings(tx.sql, item.key))


def reindex(tx: Write, item: Item) -> None:
    tx.index.remove(item.key)
    tx.index.add(item.key, item, _facets(tx, item))


def update_state(tx: Write, item: Item) -> None:
    """Store the fields that are not indexed, which is much cheaper than `update`."""
    tx.sql.execute(
        "UPDATE items SET (status, reason, created_at, forced, metadata) = (?, ?, ?, ?, ?) "
        "WHERE key = ?",
        (
            *(item.status, item.reason, item.created_at, item.forced),
            _to_json(item.metadata) if item.metadata else None,
            item.key,
        ),
    )


def _release_files(tx: Write, keys: Sequence[int] | None) -> None:
    assets.release(tx.sql, keys)
    tx.erased = True


def set_pictures(tx: Write, key: int, pictures: Sequence[Picture]) -> None:
    count = min(len(pictures), MAX_PICTURES)
    if count < tx.sql.execute("SELECT pictures FROM items WHERE key = ?", (key,)).get:
        _release_files(tx, [key])
    tx.given_files.add(key)
    tx.assets.put_pictures(key, pictures)
    tx.sql.execute("UPDATE items SET pictures = ? WHERE key = ?", (count, key))


def set_spooled(tx: Write, key: int, files: Sequence[bytes]) -> None:
    """The bytes that the item's job is to read."""
    tx.given_files.add(key)
    tx.assets.put_spooled(key, files)


def end_job(tx: Write, key: int) -> None:
    jobs.cancel(tx.sql, key)
    if tx.assets.spooled(key).exists():
        _release_files(tx, [key])


def add_sightings(tx: Write, item: Item, seen: Sequence[Sighting]) -> int:
    """Returns how many were new."""
    before = tx.sql.total_changes()
    tx.sql.executemany(_ADD_SIGHTING, [(item.key, *sighting) for sighting in seen])
    if added := tx.sql.total_changes() - before:
        tx.index.add_facets(item.key, facets_of(item.type, item.subtype, seen))
    return added


def remove_sightings(tx: Write, item: Item, seen: Sequence[Sighting]) -> None:
    tx.sql.executemany(
        "DELETE FROM sightings WHERE item = ? AND at = ? AND via = ?",
        [(item.key, sighting.at, sighting.via) for sighting in seen],
    )
    tx.index.set_facets(item.key, _facets(tx, item))
    tx.erased = True


def delete(tx: Write, keys: Sequence[int]) -> None:
    """Erase these items with all that belongs to them. Their names are released, not buried."""
    rows = [(key,) for key in keys]
    for table in ("texts", "sightings", "jobs"):
        tx.sql.executemany(f"DELETE FROM {table} WHERE item = ?", rows)
    tx.sql.executemany("DELETE FROM items WHERE key = ?", rows)
    for key in keys:
        names.release_all(tx.sql, key)
        tx.index.remove(key)
    _release_files(tx, keys)


def delete_all(tx: Write) -> None:
    names.bury_all(tx.sql, clock.now())
    for table in ("texts", "sightings", "jobs", "items", "access"):
        tx.sql.execute(f"DELETE FROM {table}")
    tx.index.clear()
    _release_files(tx, None)


def sightings(sql: apsw.Connection, key: int, limit: int = -1) -> list[Sighting]:
    """Newest first."""
    query = "SELECT at, via, origin FROM sightings WHERE item = ? ORDER BY at DESC LIMIT ?"
    return list(map(Sighting._make, sql.execute(query, (key, limit))))


def has_sighting(sql: apsw.Connection, key: int, at: int, via: str) -> bool:
    query = "SELECT 1 FROM sightings WHERE item = ? AND at = ? AND via = ?"
    return bool(sql.execute(query, (key, at, via)).get)


def sighting_near(sql: apsw.Connection, key: int, other: Sighting, slack: int) -> Sighting | None:
    """The nearest in time that came the same way, less than `slack` from it."""
    query = """SELECT at, via, origin FROM sightings
               WHERE item = ?1 AND at > ?2 - ?4 AND at < ?2 + ?4 AND via = ?3
               ORDER BY abs(at - ?2) LIMIT 1"""
    row = sql.execute(query, (key, other.at, other.via, slack)).get
    return row and Sighting(*row)


def key_of(sql: apsw.Connection, item_id: str) -> int | None:
    key: int | None = sql.execute("SELECT key FROM items WHERE id = ?", (item_id,)).get
    return key


def load(
    sql: apsw.Connection, key: int, *, chars: int | None = None, seen: int = -1
) -> Item | None:
    """An item, with only the first `chars` of its text and its newest `seen` sightings if given."""
    row = sql.execute(
        f"""SELECT id, pictures, (SELECT count(*) FROM sightings WHERE item = key), {_FIELDS}
            FROM items WHERE key = ?""",
        (key,),
    ).get
    if row is None:
        return None
    item_id, pictures, times_seen, item_type, subtype, status, created_at, forced, length = row[:9]
    reason, title, summary, url, file_path, metadata, marks, form, text_from, _, holds = row[9:]
    if chars is None or length <= chars:
        content = sql.execute("SELECT content FROM texts WHERE item = ?", (key,)).get
    else:
        content = read_text(sql, key, 0, chars * 4)[:chars] if chars else ""
    return Item(
        type=item_type,
        content=content,
        seen=sightings(sql, key, seen),
        subtype=subtype,
        title=title,
        summary=summary,
        url=url,
        file_path=file_path,
        metadata=json.loads(metadata) if metadata else {},
        marks=[Mark(*mark) for mark in json.loads(marks)] if marks else [],
        status=status,
        reason=reason,
        id=item_id,
        created_at=created_at,
        forced=bool(forced),
        form=form,
        text_from=text_from,
        key=key,
        length=length,
        times_seen=times_seen,
        pictures=pictures,
        holds=frozenset((holds or "").split()),
    )


def read_text(sql: apsw.Connection, key: int, byte_start: int, byte_length: int) -> str:
    """A stretch of an item's text, without loading the rest."""
    with sql.blob_open("main", "texts", "content", key, False) as blob:
        blob.seek(byte_start)
        data = blob.read(byte_length)
    return data.decode(errors="ignore")
