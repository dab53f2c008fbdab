"""Reading stored files again, once their readers have improved."""

import json
from dataclasses import replace
from pathlib import Path

import apsw

from memex import __version__, presence
from memex.desktop.attributes import is_cloud_placeholder
from memex.errors import TryLater
from memex.ingest.file_offers import hash_of
from memex.model import Extracted, Item
from memex.privacy.scan import marker
from memex.privacy.secrets import CUSTOM_KIND
from memex.store import jobs, meta
from memex.store.database import Database

# When readers improve, append a GLOB pattern for the `mimeType`s that they used to misread.
# Files that were not read whole are always tried again.
IMPROVEMENTS = ("*",)
_DONE = "readers_done"


def mark_up_to_date(sql: apsw.Connection) -> None:
    meta.put(sql, _DONE, len(IMPROVEMENTS))


def queue_outdated(database: Database) -> None:
    """Once for each improvement. A file that has a job already gets today's readers anyway."""
    with database.read() as sql:
        if not (patterns := IMPROVEMENTS[meta.get(sql, _DONE) or 0 :]):
            return
    # A daemon from before the upgrade goes on misreading files, or cannot start a reader at all.
    if presence.daemon_fact(database.path.parent, "version") not in (None, __version__):
        return
    with database.write() as tx:
        tx.sql.execute(
            """INSERT OR IGNORE INTO jobs(item, kind, priority, due)
               SELECT key, 'reread', ?, 0 FROM items
               WHERE file_path NOT NULL AND metadata ->> 'sha256' NOT NULL
                 AND (status != 'ready' OR EXISTS (
                     SELECT 1 FROM json_each(?)
                     WHERE coalesce(metadata ->> 'mimeType', '') GLOB value))
               ORDER BY key""",
            (jobs.SPARE_TIME, json.dumps(patterns)),
        )
        mark_up_to_date(tx.sql)


def hurry(database: Database, key: int) -> bool:
    """Put this item first, if it is to be read again."""
    queue_outdated(database)
    with database.read() as sql:
        if not jobs.count_due(sql, jobs.REREAD_KINDS, [key]):
            return False
    with database.write() as tx:
        query = "UPDATE jobs SET priority = ? WHERE item = ? AND kind = 'reread'"
        tx.sql.execute(query, (jobs.FRESH, key))
    return True


def is_same_file(item: Item, path: Path) -> bool:
    """What stands at its path now may be something that was never let in."""
    try:
        if not path.is_file() or is_cloud_placeholder(path.stat()):
            return False
        with path.open("rb") as file:
            return hash_of(file) == item.sha256
    except OSError as error:
        raise TryLater("the file cannot be opened") from error


def losing_nothing(item: Item, read: Extracted) -> Extracted:
    return read if read.text else replace(read, text=item.content, marks=item.marks)


def undoes_redaction(before: Item, after: Item) -> bool:
    """What a secret pattern took out stays out, even once that pattern has been removed."""

    def redactions(item: Item) -> int:
        return f"{item.content}{item.summary}".count(marker(CUSTOM_KIND))

    return redactions(after) < redactions(before)
