"""The vault of the TypeScript Memex: `db.sqlite`, or the older `db.json`."""

import json
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from memex.errors import InvalidInput
from memex.ingest.offers import Offer
from memex.model import CARRIED_OVER, Json
from memex.sources.snapshot import Snapshot, as_text
from memex.store.assets import MAX_PICTURES
from memex.store.jobs import BACKLOG
from memex.text.urls import link_subtype

VAULT_FILES = ("db.json", "db.sqlite")
_LEFTOVERS = (
    *("db.sqlite", "db.sqlite-wal", "db.sqlite-shm", "db.sqlite-journal"),
    *("db.json", "db.json.migrated", "media"),
)
_MAX_PICTURE_BYTES = 32 << 20
_COLUMNS = ("id", "type", "filePath", "content", "summary", "title", "sourceUrl", "createdAt")


def leftovers(data_dir: Path) -> list[Path]:
    """Its files, which still hold everything that it ever captured."""
    logs = [path for path in sorted(data_dir.glob("*.log*")) if is_original_log(path)]
    return [path for name in _LEFTOVERS if (path := data_dir / name).exists()] + logs


def is_original_log(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        head = file.read(40)
        return bool(head) and LOG_MARK.encode() not in head
    return False


# Every line of this program's log has it. The TypeScript Memex's log may have the same name.
LOG_MARK = " memex "


def reading_order(item: Json) -> tuple[bool, str]:
    """Saved pages first, then the newest: of records that merge, the first keeps its id."""
    metadata = item.get("metadata")
    created = metadata.get("createdAt") if isinstance(metadata, dict) else None
    return item.get("type") == "download", str(created)


def read_rows(path: Path) -> tuple[int, Iterator[Json]]:
    """How many rows its `assets` table has, and each as an item's JSON. The file is not changed."""
    snapshot = Snapshot(path, path.name)
    with snapshot:
        if not (present := snapshot.columns("assets")) >= {"id", "type", "content", "createdAt"}:
            raise InvalidInput(
                f"{path.name} is not a vault of the TypeScript Memex. To merge a backup, import "
                "what `OMNICONTEXT_DATA_DIR=FOLDER memex export FILE` writes."
            )
        order = "SELECT rowid FROM assets ORDER BY type = 'download' DESC, createdAt DESC"
        rowids = [rowid for (rowid,) in snapshot.query(order)]
    return len(rowids), _rows(snapshot, rowids, present)


def _rows(snapshot: Snapshot, rowids: list[int], present: Container[str]) -> Iterator[Json]:
    columns = ", ".join(
        f"CAST(a.{name} AS BLOB)" if name in present else "NULL" for name in (*_COLUMNS, "metadata")
    )
    query = f"SELECT {columns} FROM json_each(?) j CROSS JOIN assets a ON a.rowid = j.value"
    with snapshot:
        for start in range(0, len(rowids), 200):
            for *values, extra in snapshot.query(query, [json.dumps(rowids[start : start + 200])]):
                item: Json = dict(zip(_COLUMNS, map(as_text, values), strict=True))
                metadata = {}
                with suppress(ValueError, TypeError, RecursionError):
                    metadata = dict(json.loads(as_text(extra)))
                own = {name: item.pop(name) for name in ("title", "sourceUrl", "createdAt")}
                item["metadata"] = metadata | {name: text for name, text in own.items() if text}
                yield item


def _pictures(paths: object, media: Path) -> list[bytes]:
    """Only a file's name is believed, so an import cannot make Memex read some other path."""
    pictures = []
    for name in paths if isinstance(paths, list) else ():
        path = media / PureWindowsPath(str(name)).name
        with suppress(OSError, ValueError):
            if (
                path.is_file()
                and not path.is_symlink()
                and path.stat().st_size < _MAX_PICTURE_BYTES
            ):
                pictures.append(path.read_bytes())
    return pictures[:MAX_PICTURES]


def translate(offer: Offer, media: Path | None) -> Offer:
    """Say in today's terms what the TypeScript Memex said with the shape of an id."""
    record = offer.record
    record_id = record.id or ""
    if record.type == "note" and record_id.startswith("note-") and "noteId" not in record.metadata:
        # It kept every version of a note. They share a title, and the newest wins.
        record.metadata[CARRIED_OVER] = True
    is_page = record.type == "download" and record.url and not record.file_path
    if is_page or record_id.startswith("phone-"):
        record.seen = [sighting._replace(via="shared") for sighting in record.seen]
    if is_page and (subtype := link_subtype(record.url or "")) != "link":
        record.subtype = subtype
    if media and (pictures := _pictures(record.metadata.get("localMediaPaths"), media)):
        offer.job, offer.priority, offer.spool = "pictures", BACKLOG, pictures
        del record.metadata["localMediaPaths"]
    return offer
