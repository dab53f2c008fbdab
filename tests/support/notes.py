"""Stand-ins for Apple Notes: a database in its layout, and a strict fake of the app to script."""

import gzip
import json
import os
import shlex
from pathlib import Path

import apsw

from tests.support.needs import program

STORE_ID = "0A1B2C3D-0000-4000-8000-000000000001"
# 2026-08-10T09:00:00Z
MORNING = 1_786_352_400_000
NOTES_FOLDER, TRASH_FOLDER = 1, 2


def note_id(key):
    return f"x-coredata://{STORE_ID}/ICNote/p{key}"


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def field(number, value):
    """One protobuf field, from an integer, a text or bytes."""
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def pack(document):
    return gzip.compress(field(2, field(3, document)), mtime=0)


def run(text, link=None, checked=None, attachment=None):
    attributes = field(1, len(text.encode("utf-16-le")) // 2)
    if link:
        attributes += field(9, link)
    if checked is not None:
        attributes += field(2, field(1, 103) + field(5, field(2, int(checked))))
    if attachment:
        attributes += field(12, field(1, attachment))
    return text, attributes


def body(*runs):
    """A ZDATA value, from texts and results of `run`."""
    runs = [run(part) if isinstance(part, str) else part for part in runs]
    text = "".join(text for text, _ in runs)
    return pack(field(2, text) + b"".join(field(5, attributes) for _, attributes in runs))


class NotesDatabase:
    """Stays open with a WAL, as Notes does. Group many notes in `with notes.db:`."""

    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.db = apsw.Connection(str(path))
        self.db.execute(f"""
            PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;
            CREATE TABLE Z_METADATA (Z_UUID); INSERT INTO Z_METADATA VALUES ('{STORE_ID}');
            CREATE TABLE ZICNOTEDATA (Z_PK INTEGER PRIMARY KEY, ZNOTE INTEGER, ZDATA BLOB);
            CREATE TABLE ZICCLOUDSYNCINGOBJECT (Z_PK INTEGER PRIMARY KEY AUTOINCREMENT, Z_OPT,
                ZIDENTIFIER, ZTITLE, ZTITLE1, ZTITLE2, ZFOLDER INTEGER, ZFOLDERTYPE,
                ZISPASSWORDPROTECTED, ZMARKEDFORDELETION, ZCREATIONDATE3, ZMODIFICATIONDATE1,
                ZNOTE, ZTYPEUTI, ZALTTEXT, ZURLSTRING, ZSUMMARY, ZOCRSUMMARY, ZMERGEABLEDATA1);
            INSERT INTO ZICCLOUDSYNCINGOBJECT (ZTITLE2, ZFOLDERTYPE)
                VALUES ('Notes', 0), ('Recently Deleted', 1)""").fetchall()

    def add(self, text, data=None, at=MORNING):
        """Add a note whose first line is its title, and return its key."""
        with self.db:
            key = self.insert(ZFOLDER=NOTES_FOLDER, ZCREATIONDATE3=at / 1000 - 978_307_200)
            self.edit(key, text, data, at)
        return key

    def edit(self, key, text, data=None, at=MORNING + 60_000):
        with self.db:
            title = text.partition("\n")[0]
            self.update(key, ZTITLE1=title, ZMODIFICATIONDATE1=at / 1000 - 978_307_200)
            self.db.execute(
                "REPLACE INTO ZICNOTEDATA VALUES (?1, ?1, ?2)", [key, data or body(text)]
            )

    def lock(self, key):
        self.update(key, ZISPASSWORDPROTECTED=1)

    def trash(self, key):
        self.update(key, ZFOLDER=TRASH_FOLDER)

    def delete(self, key):
        for table in ("ZICNOTEDATA", "ZICCLOUDSYNCINGOBJECT"):
            self.db.execute(f"DELETE FROM {table} WHERE Z_PK = ?", [key])

    def insert(self, **columns):
        """Add a row of any kind, such as an attachment."""
        self.db.execute("INSERT INTO ZICCLOUDSYNCINGOBJECT (Z_OPT) VALUES (0)")
        key = self.db.last_insert_rowid()
        self.update(key, **columns)
        return key

    def update(self, key, **columns):
        changes = "".join(f"{name} = ?, " for name in columns)
        self.db.execute(
            f"UPDATE ZICCLOUDSYNCINGOBJECT SET {changes} Z_OPT = Z_OPT + 1 WHERE Z_PK = ?",
            [*columns.values(), key],
        )

    def close(self):
        self.db.close()


class FakeNotesApp:
    """Puts an `osascript` on PATH that runs the real script under Node, against fake_notes.js."""

    def __init__(self, folder, monkeypatch):
        folder.mkdir(parents=True, exist_ok=True)
        self._state, self._log = folder / "state.json", folder / "events.log"
        self.notes = {}
        fake = Path(__file__).with_name("fake_notes.js")
        command = shlex.join([program("node"), str(fake), str(self._state), str(self._log)])
        (folder / "osascript").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (folder / "osascript").chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        self.save()

    def put(self, key, text, at=MORNING, folder="Notes", locked=False):
        """Add or replace a note. The app shows it after `save`."""
        self.notes[key] = {
            "id": note_id(key),
            "name": text.partition("\n")[0],
            "plaintext": text,
            "creationDate": MORNING,
            "modificationDate": at,
            "passwordProtected": locked,
            "folder": folder,
        }

    def save(self, running=True, failures=None, reorder_after=None):
        """`failures` maps an event to its error number; `reorder_after` names an event."""
        state = {"running": running, "failures": failures or {}, "reorderAfter": reorder_after}
        self._state.write_text(json.dumps(state | {"notes": [*self.notes.values()]}))
        self._log.write_text("")

    @property
    def events(self):
        """The Apple events since `save`, such as `notes.name` and `note.plaintext`."""
        return self._log.read_text().split()
