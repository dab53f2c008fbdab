"""Apple Notes: from its database where that is readable, otherwise by scripting the app."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from memex.clock import SECOND, YEAR_2200
from memex.desktop.osascript import DATABASE_FIX, ask_notes
from memex.errors import SourceError, SourceUnavailable
from memex.model import Record, Sighting
from memex.sources.notes.body import ATTACHMENT, render, table_rows, unpack
from memex.sources.notes.changes import NoteChange, count_notes, removals, without_inline_data
from memex.sources.snapshot import Snapshot, as_text, database_stamp
from memex.text.protobuf import Malformed
from memex.text.words import comparable

NAME = "Apple Notes"
_LINE_BREAK = re.compile("\r\n?|[\u2028\u2029]")

# Notes, folders and attachments are all rows of this one table.
_OBJECTS = "ZICCLOUDSYNCINGOBJECT"
# Without these, a locked or trashed note could not be told from another.
_REQUIRED = {"ZISPASSWORDPROTECTED", "ZMARKEDFORDELETION", "ZFOLDERTYPE", "ZFOLDER", "ZTITLE1"}
_ENTITY = "/ICNote/"
_TRASH_FOLDER = 1
_TABLE = "com.apple.notes.table"
_NOTES_PER_QUERY = 50
_APPLE_EPOCH = 978_307_200

NOTES_PER_CALL = 50

# A script can tell the trash only by its name, which follows the system's language.
_TRASH_NAMES = """
    Recently Deleted; Eliminado recientemente; Eliminados recientemente; Eliminadas recientemente;
    Recién eliminado; Suppressions récentes; Supprimés récemment; Supprimées récemment;
    Zuletzt gelöscht; Eliminati di recente; Eliminate di recente; Apagadas; Apagados recentemente;
    Apagadas recentemente; Recent verwijderd; Nylig slettet; Nyligt slettet; Senest slettet;
    Slettet for nylig; Senast raderade; Nyligen raderade; Äskettäin poistetut; Ostatnio usunięte;
    Nedávno smazané; Nedávno vymazané; Nemrég töröltek; Șterse recent; Nedavno obrisano;
    Eliminades fa poc; Недавно удаленные; Нещодавно видалені; Πρόσφατες διαγραφές;
    Πρόσφατα διαγραμμένα; Son Silinenler; נמחקו לאחרונה; المحذوفة مؤخرا; हाल ही में डिलीट किए गए;
    เพิ่งลบ; ที่ลบล่าสุด; Đã xóa gần đây; Baru Dihapus; Terbaru Dipadam; 最近删除; 最近刪除;
    最近削除した項目; 최근 삭제된 항목
"""
_TRASH = frozenset(map(comparable, _TRASH_NAMES.split(";")))

_DATABASE = "Library/Group Containers/group.com.apple.notes/NoteStore.sqlite"


class ListedNote(NamedTuple):
    """A note as the database and the script both list it."""

    id: str
    title: str
    folder: str
    created: int | None
    modified: int
    withdrawn: bool  # Locked, trashed or deleted

    @property
    def version(self) -> str:
        """The same by either route: a script sees whole seconds only."""
        return f"{self.modified // SECOND}-{crc32(self.folder.encode()):08x}"

    def withdrawal(self) -> NoteChange:
        return NoteChange(self.id, title=self.title or None)

    def change(self, version: str, text: str) -> NoteChange:
        """The note with this text. One that was emptied leaves the vault."""
        text = _LINE_BREAK.sub("\n", text.replace(ATTACHMENT, ""))
        content = without_inline_data(text).strip()
        if not content:
            return NoteChange(self.id)
        record = Record(
            type="note",
            title=without_inline_data(self.title) or content.partition("\n")[0][:100],
            content=content,
            created_at=self.created,
            seen=[Sighting(self.modified, "edited", NAME)],
            metadata={"noteId": self.id, "folder": self.folder},
        )
        return NoteChange(self.id, version, record)


def departures(notes: list[ListedNote], known: Mapping[str, str]) -> Iterator[NoteChange]:
    """The known notes that a whole listing lacks. An empty one proves nothing."""
    if known and not notes:
        raise SourceError(
            f"{NAME} listed no notes, so none was removed. Open Notes and check its accounts; "
            "if the notes are meant to be gone, run `memex forget --type note`."
        )
    yield from removals(known, {note.id for note in notes})


class NoteStore:
    """Reads NoteStore.sqlite."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._columns = snapshot.columns(_OBJECTS)
        if not (self._columns >= _REQUIRED and "ZDATA" in snapshot.columns("ZICNOTEDATA")):
            raise SourceError(
                f"Cannot read {NAME}: the database does not have a layout that Memex knows. "
                "Check that it is NoteStore.sqlite, and update Memex."
            )
        self._store_id = self._read_store_id()
        self._attachment_keys: dict[str, int] = {}
        self._attachment_checksums: defaultdict[int, int] = defaultdict(int)

    def read(self, known: Mapping[str, str]) -> Iterator[NoteChange]:
        self._list_attachments()
        listed = []
        damaged = 0
        for key, note, data in self._notes():
            listed.append(note)
            if note.withdrawn:
                yield note.withdrawal()
            elif data:  # There is none until iCloud has delivered the note.
                checksum = crc32(note.title.encode() + data, self._attachment_checksums[key])
                version = f"{note.version}/{checksum:08x}"
                if known.get(note.id) == version:
                    continue
                try:
                    change = note.change(version, render(unpack(data), self._describe))
                except Malformed:
                    damaged += 1
                    continue
                if change.record or note.id in known:
                    yield change
        if self._read_store_id() != self._store_id:
            raise SourceError(f"The {NAME} database was replaced while it was read. Sync again.")
        # The notes of mail accounts, which a script can read, are kept in another database.
        yield from departures(listed, {key: v for key, v in known.items() if _ENTITY in key})
        if damaged:
            raise SourceError(
                f"{NAME}: {count_notes(damaged)} could not be decoded (damaged, or over 32 MB); "
                "the others were read. Editing a note makes Notes write it anew."
            )

    def _read_store_id(self) -> str:
        rows = self._snapshot.query("SELECT CAST(Z_UUID AS BLOB) FROM Z_METADATA")
        return as_text(rows[0][0]) if rows else ""

    def _first(self, *columns: str) -> str:
        """SQL for the first with a value. Core Data numbers columns anew in each release."""
        present = [name for name in columns if name.rpartition(".")[2] in self._columns]
        return f"coalesce({', '.join([*present, 'NULL', 'NULL'])})"

    def _bytes(self, *columns: str) -> str:
        return f"CAST({self._first(*columns)} AS BLOB)"

    def _notes(self) -> Iterator[tuple[int, ListedNote, bytes | None]]:
        """Each body comes from the same query as its lock, so the two cannot disagree."""
        sql = f"""
            SELECT body.Z_PK, note.Z_PK, {self._bytes("note.ZTITLE1")},
                {self._bytes("folder.ZTITLE2")},
                {self._first(*(f"note.ZCREATIONDATE{n}" for n in (3, 2, 1, "")))},
                {self._first(*(f"note.ZMODIFICATIONDATE{n}" for n in (1, 2, "")))},
                note.ZISPASSWORDPROTECTED OR note.ZMARKEDFORDELETION
                    OR folder.ZMARKEDFORDELETION OR folder.ZFOLDERTYPE = {_TRASH_FOLDER},
                CAST(body.ZDATA AS BLOB)
            FROM ZICNOTEDATA body
            CROSS JOIN {_OBJECTS} note ON note.Z_PK = body.ZNOTE
            LEFT JOIN {_OBJECTS} folder ON folder.Z_PK = note.ZFOLDER
            WHERE body.Z_PK > ? ORDER BY body.Z_PK LIMIT {_NOTES_PER_QUERY}"""
        last = -1
        while rows := self._snapshot.query(sql, [last]):
            last = rows[-1][0]
            for _, key, title, folder, created, modified, withdrawn, data in rows:
                note = ListedNote(
                    id=f"x-coredata://{self._store_id}{_ENTITY}p{key}",
                    title=as_text(title),
                    folder=as_text(folder),
                    created=_instant(created),
                    modified=_instant(modified) or _instant(created) or _APPLE_EPOCH * 1000,
                    withdrawn=bool(withdrawn),
                )
                yield key, note, data

    def _list_attachments(self) -> None:
        """A table can be edited, or a scan recognised, with no change to its note's own row."""
        owner = self._first("ZNOTE", "ZNOTE1")
        sql = f"""
            SELECT Z_PK, {self._bytes("ZIDENTIFIER")}, {owner}, CAST({self._first("Z_OPT")} AS INT)
            FROM {_OBJECTS} WHERE {self._first("ZTYPEUTI", "ZTYPEUTI1")} IS NOT NULL"""
        for key, identifier, note_key, saves in self._snapshot.query(sql):
            self._attachment_keys[as_text(identifier)] = key
            self._attachment_checksums[note_key] ^= crc32(f"{key} {saves}".encode())

    def _describe(self, identifier: str, *, in_table: bool = False) -> str:
        """A tag's name, a table's cells, a link's address, a file's name and recognised text."""
        if identifier not in self._attachment_keys:
            return ""
        texts = (
            self._bytes("it.ZALTTEXT", "it.ZUSERTITLE", "it.ZTITLE", "media.ZFILENAME"),
            self._bytes("it.ZURLSTRING"),
            self._bytes("it.ZSUMMARY"),
            self._bytes("it.ZOCRSUMMARY"),
            self._bytes("it.ZHANDWRITINGSUMMARY"),
            self._bytes("it.ZADDITIONALINDEXABLETEXT"),
        )
        sql = f"""
            SELECT CASE {self._first("it.ZTYPEUTI")} WHEN '{_TABLE}'
                THEN {self._bytes("it.ZMERGEABLEDATA1", "it.ZMERGEABLEDATA")} END,
                {", ".join(texts)}
            FROM {_OBJECTS} it LEFT JOIN {_OBJECTS} media ON media.Z_PK = {self._first("it.ZMEDIA")}
            WHERE it.Z_PK = ?"""
        rows = self._snapshot.query(sql, [self._attachment_keys[identifier]])
        table, *values = rows[0] if rows else [None]
        if table and not in_table:
            # Notes' own summary of the cells stands in for a table that cannot be decoded.
            with suppress(Malformed):
                cells = table_rows(unpack(table), lambda tag: self._describe(tag, in_table=True))
                return "\n".join(" | ".join(row) for row in cells)
        return "\n".join(dict.fromkeys(filter(None, (as_text(text).strip() for text in values))))


def _instant(seconds: object) -> int | None:
    if isinstance(seconds, int | float) and 0 < seconds + _APPLE_EPOCH < YEAR_2200 / SECOND:
        return int((seconds + _APPLE_EPOCH) * 1000)
    return None


@dataclass(frozen=True)
class ScriptedNotes:
    """Reads by scripting the app, which needs no Full Disk Access."""

    may_launch: bool = True

    def read(self, known: Mapping[str, str]) -> Iterator[NoteChange]:
        notes = self._list()
        yield from (note.withdrawal() for note in notes if note.withdrawn)
        # A note that was read from the database has a fuller text; it stays until it is edited.
        changed = [
            note
            for note in notes
            if not note.withdrawn and known.get(note.id, "").partition("/")[0] != note.version
        ]
        # A note in no folder might be in the trash.
        wanted = {note.id: note for note in changed if note.folder}
        unread = len(changed)
        for answer in self._fetch(list(wanted), len(notes)):
            note = wanted[answer["id"]]
            unread -= 1
            if answer.get("locked"):
                yield note.withdrawal()
            elif (change := note.change(note.version, answer["text"])).record or note.id in known:
                yield change
        if unread:
            raise SourceError(
                f"{NAME} did not hand over {count_notes(unread)}; the others were read. "
                f"Sync again. {DATABASE_FIX}"
            )
        yield from departures(notes, known)

    def _list(self) -> list[ListedNote]:
        answer = ask_notes({"ask": "list", "mayLaunch": self.may_launch})
        if answer is None:
            raise SourceUnavailable(
                f"{NAME} is closed, and is read while it is open. Run `memex sync notes`. "
                + DATABASE_FIX
            )
        return [
            ListedNote(
                id=note["id"],
                title=note["title"],
                folder=next(iter(note["folders"]), ""),
                created=note["created"],
                modified=note["modified"],
                withdrawn=note["locked"]
                or any(comparable(name) in _TRASH for name in note["folders"]),
            )
            for note in answer
        ]

    def _fetch(self, ids: list[str], total: int) -> Iterator[dict[str, str]]:
        # Asking for all texts at once is far quicker for each note, but can time out.
        if len(ids) > max(NOTES_PER_CALL, total // 2):
            with suppress(SourceError):
                yield from ask_notes({"ask": "allTexts", "ids": ids})
                return
        for start in range(0, len(ids), NOTES_PER_CALL):
            yield from ask_notes({"ask": "texts", "ids": ids[start : start + NOTES_PER_CALL]})


@dataclass(frozen=True)
class AppleNotes:
    database: Path
    fallback: ScriptedNotes | None = None
    name = NAME
    key = "apple-notes"

    def stamp(self) -> str | None:
        try:
            self.database.stat()
        except OSError:
            return None
        return database_stamp(self.database)

    def read(self, known: Mapping[str, str]) -> Iterator[NoteChange]:
        known = dict(known)  # The caller may update its own as the changes arrive.
        with Snapshot(self.database, NAME) as snapshot:
            try:
                reader: NoteStore | ScriptedNotes = NoteStore(snapshot)
            except SourceError:
                if not self.fallback:
                    raise
                reader = self.fallback
            yield from reader.read(known)


def find_apple_notes(named_database: Path | None, may_launch: bool) -> AppleNotes | None:
    if named_database:
        # The app would answer for the user's own notes, which may not be the ones named.
        return AppleNotes(named_database)
    if sys.platform == "darwin":
        database = Path.home() / _DATABASE
        if not _never_used(database):
            return AppleNotes(database, ScriptedNotes(may_launch))
    return None


def _never_used(database: Path) -> bool:
    try:
        database.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False
