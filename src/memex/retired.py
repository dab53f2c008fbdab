"""Released names that Memex itself no longer uses. Only `compat` loads this."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import apsw

from memex.advance import Advance
from memex.desktop.permissions import PANES
from memex.doctor.sources import fix
from memex.filters import Clause, Where
from memex.http.calls import Call
from memex.http.handlers import ingest
from memex.ingest.gate import Gate
from memex.ingest.sync.files import FolderFeed, is_moved
from memex.ingest.sync.report import NAMES, Report, keep_health_of, reporting
from memex.ingest.sync.sources import Sources, SyncRequest, item_named
from memex.model import TYPES, Filter, ItemType, Json, Record, form_of
from memex.privacy.wordlists import is_everyday_english
from memex.settings import Settings
from memex.sources import source_of
from memex.sources.feed import Known
from memex.sources.files import Folder
from memex.sources.history import Profile
from memex.sources.history.profiles import ProfileFeed
from memex.sources.notes import NoteSource
from memex.sources.notes.find import NoteFeed
from memex.store.access import Access, calls
from memex.store.database import Database
from memex.store.integrity import is_damaged
from memex.store.opening import UntouchedDatabase
from memex.store.progress import State


def is_page(record: Record) -> bool:
    return form_of(replace(record, form=None)) == "page"


def has_been_read(page: Record) -> bool:
    return replace(page, form=None, text_from=None).has_text


def condition(where: Filter) -> Clause:
    return Where.of(where).sql()


def places(sql: apsw.Connection) -> Iterator[tuple[int, str | None, str | None]]:
    query = "SELECT key, url, file_path FROM items WHERE url NOT NULL OR file_path NOT NULL"
    return iter(sql.execute(query))


def comes_from_damage(error: Exception, path: Path) -> bool:
    return is_damaged(UntouchedDatabase(path.parent))


class SharingGate(Gate):
    def __init__(self, gate: Gate) -> None:
        super().__init__(gate.database, gate.settings)


async def ingest_short_text(call: Call, name: str | None, title: str | None) -> Json | None:
    return await asyncio.to_thread(ingest, call, name, title)


SOURCE_SWITCHES = {kind: source_of(kind).switch.setting for kind in TYPES}
HISTORY_NAME, NOTES_NAME = NAMES["history"], NAMES["note"]


def is_on(settings: Settings, item_type: ItemType) -> bool:
    return source_of(item_type).is_on(settings)


def fix_for(kind: ItemType, cause: str) -> str:
    return fix(source_of(kind), next((name for name in PANES if name in cause), None))


def has_left_its_item(database: Database, path: Path, sha256: str | None = None) -> bool:
    return is_moved(Known(item_named=partial(item_named, database)), path, sha256)


def sync_history(
    gate: Gate, profiles: Sequence[Profile], advance: Advance, *, restore: bool = False
) -> list[Report]:
    feeds, request = (
        [ProfileFeed(p, profiles) for p in profiles],
        SyncRequest("history", 0, restore),
    )
    return Sources(gate).sync_feeds(source_of("history"), feeds, request, advance)


def sync_notes(
    gate: Gate, sources: Sequence[NoteSource], advance: Advance, *, restore: bool = False
) -> list[Report]:
    feeds, request = list(map(NoteFeed, sources)), SyncRequest("note", 0, restore)
    return Sources(gate).sync_feeds(source_of("note"), feeds, request, advance)


def sync_folder(
    gate: Gate,
    folder: Folder,
    advance: Advance,
    *,
    more: int | None = 0,
    patient: bool = False,
    restore: bool = False,
) -> Report:
    feed, request = FolderFeed(folder, patient), SyncRequest(folder.kind, more, restore)
    return Sources(gate).sync_feed(source_of(folder.kind), feed, request, advance)


def absent(database: Database, source: str, item_type: ItemType, state: State, why: str) -> Report:
    with reporting(database, source, item_type) as report:
        report.state, report.message = state, why
        keep_health_of(database, item_type, [report])
    return report


def of_all(
    database: Database, item_type: ItemType, reports: list[Report], if_none: str
) -> list[Report]:
    reports = reports or [absent(database, NAMES[item_type], item_type, "unavailable", if_none)]
    keep_health_of(database, item_type, reports)
    return reports


def is_everyday(folded: str) -> bool:
    return is_everyday_english(folded)


def newest_accesses(
    sql: apsw.Connection, limit: int, client: str | None
) -> list[tuple[Access, list[str]]]:
    return [(entry, ids) for entry, ids, _ in calls(sql, limit, client)]
