import json
import re
import shutil

import pytest

from memex.clock import to_iso
from memex.errors import SourceError
from memex.model import Record, Sighting
from memex.settings import load_settings
from memex.sources.notes import NoteChange, find_note_sources
from tests.support.needs import shared
from tests.support.notes import MORNING, NotesDatabase, body, note_id, run


def source_of(path):
    [source] = find_note_sources(load_settings({"OMNICONTEXT_NOTES_DB": str(path)}))
    return source


@pytest.fixture
def notes(tmp_path):
    return NotesDatabase(tmp_path / "NoteStore.sqlite")


@pytest.fixture
def source(notes):
    return source_of(notes.path)


def test_an_edit_replaces_the_text_of_that_note_alone(notes, source, mirror):
    key = notes.add("Lisbon\nTram")
    for n in range(120):
        notes.add(f"Note {n}")
    assert len(mirror.sync(source)) == 121
    before = source.stamp()
    assert (mirror.sync(source), source.stamp()) == ([], before)
    notes.edit(key, "Porto\nTrain", at=MORNING + 5000)
    assert source.stamp() != before
    [change] = mirror.sync(source)
    assert change.record == Record(
        "note",
        "Porto\nTrain",
        [Sighting(MORNING + 5000, "edited", "Apple Notes")],
        title="Porto",
        created_at=MORNING,
        metadata={"noteId": note_id(key), "folder": "Notes"},
    )


@pytest.mark.parametrize("action", ["lock", "trash", "delete"])
def test_a_note_leaves(notes, source, mirror, action):
    notes.add("Stays")
    key = notes.add("Diary\nPrivate")
    mirror.sync(source)
    getattr(notes, action)(key)
    title = None if action == "delete" else "Diary"
    assert mirror.sync(source) == [NoteChange(note_id(key), title=title)]
    assert mirror.texts == ["Stays"]


def test_a_damaged_or_undelivered_note_keeps_its_text(notes, source, mirror):
    damaged, undelivered = notes.add("One"), notes.add("Two")
    mirror.sync(source)
    notes.edit(damaged, "One", body("Changed")[:-9])
    notes.db.execute("UPDATE ZICNOTEDATA SET ZDATA = NULL WHERE ZNOTE = ?", [undelivered])
    notes.add("Three")
    with pytest.raises(SourceError, match="1 note could not be decoded"):
        mirror.sync(source)
    assert mirror.texts == ["One", "Three", "Two"]


def test_an_empty_or_missing_database_removes_nothing(notes, source, mirror):
    key = notes.add("Kept")
    mirror.sync(source)
    notes.delete(key)
    with pytest.raises(SourceError, match="listed no notes"):
        mirror.sync(source)
    notes.close()
    notes.path.unlink()
    with pytest.raises(SourceError, match="does not exist"):
        mirror.sync(source)
    assert (mirror.texts, source.stamp()) == (["Kept"], None)


def test_attachments_give_their_text_even_when_it_comes_later(notes, source, mirror):
    key = notes.add("Trip", body("Trip\n", *(run("\ufffc\n", attachment=name) for name in "abcd")))
    notes.insert(ZIDENTIFIER="a", ZNOTE=key, ZTYPEUTI="public.url", ZURLSTRING="https://a.example")
    table = {"ZTYPEUTI": "com.apple.notes.table", "ZMERGEABLEDATA1": b"?", "ZSUMMARY": "Cell"}
    notes.insert(ZIDENTIFIER="b", ZNOTE=key, **table)
    picture = notes.insert(ZIDENTIFIER="c", ZNOTE=key, ZTYPEUTI="public.png")
    mirror.sync(source)
    notes.update(picture, ZOCRSUMMARY="Gate 12")
    mirror.sync(source)
    assert mirror.texts == ["Trip\nhttps://a.example\nCell\nGate 12"]


@pytest.mark.parametrize("release", ["macos-13", "macos-15", "macos-26"])
def test_real_databases(tmp_path, mirror, release):
    samples, name = shared("samples/notes"), f"{release}/NoteStore.sqlite"
    expected = json.loads((samples / "expected.json").read_text())["files"][name]
    mirror.sync(source_of(shutil.copyfile(samples / name, tmp_path / "notes")))
    assert len(mirror.records) == expected["readable_notes"]
    by_title = {record.title: record for record in mirror.records.values()}
    scripted_ids = re.findall(
        "x-coredata.*", (samples / release / "notes-app-dump.txt").read_text()
    )
    for note in expected["notes"]:
        if note["locked"] or note["recently_deleted"]:
            assert note["title"] not in by_title
            continue
        record = by_title[note["title"]]
        assert record.content.startswith(note["title"])
        assert record.metadata["folder"] == note["folder"]
        assert record.metadata["noteId"] in scripted_ids or not note["in_notes_app_dump"]
        assert to_iso(record.seen[0].at)[:19] + "Z" == note["modified_utc"]
        table = "\n".join(map(" | ".join, note.get("table_rows", [])))
        checklist = [f"] {item}" for item in note.get("checklist", [])]
        for phrase in (*note["phrases"], *note.get("tags", []), *checklist, table):
            assert phrase in record.content
