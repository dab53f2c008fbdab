"""Apple Notes, read from NoteStore.sqlite."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from zlib import crc32

from memex.errors import SourceError
from memex.sources.notes.body import render
from memex.sources.notes.changes import NoteChange, count_notes
from memex.sources.notes.listing import NAME, ListedNote, departures
from memex.sources.notes.protobuf import Malformed, unpack
from memex.sources.notes.table import table_rows
from memex.sources.snapshot import Snapshot, as_text

# Notes, folders and attachments are all rows of this one table.
_OBJECTS = "ZICCLOUDSYNCINGOBJECT"
# Without these, a locked or trashed note could not be told from another.
_REQUIRED = {"ZISPASSWORDPROTECTED", "ZMARKEDFORDELETION", "ZFOLDERTYPE", "ZFOLDER", "ZTITLE1"}
_ENTITY = "/ICNote/"
_TRASH_FOLDER = 1
_TABLE = "com.apple.notes.table"
_NOTES_PER_QUERY = 50
_APPLE_EPOCH = 978_307_200
_YEAR_2200 = 7_258_118_400


class NoteStore:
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
    if isinstance(seconds, int | float) and 0 < seconds + _APPLE_EPOCH < _YEAR_2200:
        return int((seconds + _APPLE_EPOCH) * 1000)
    return None
