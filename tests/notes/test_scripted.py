import sys

import pytest

from memex.desktop import osascript
from memex.desktop.permissions import holder_name
from memex.errors import SourceError, SourceUnavailable
from memex.settings import load_settings
from memex.sources.notes import find_note_sources
from tests.support.notes import MORNING, FakeNotesApp, NotesDatabase, note_id

DATABASE = "Library/Group Containers/group.com.apple.notes/NoteStore.sqlite"


def sources_on(system, **options):
    settings = load_settings()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "platform", system)
        return find_note_sources(settings, **options)


@pytest.fixture
def app(tmp_path, monkeypatch):
    return FakeNotesApp(tmp_path / "bin", monkeypatch)


@pytest.fixture
def source(home, app):
    (home / DATABASE).parent.mkdir(parents=True)
    (home / DATABASE).write_text("This cannot be read as a database.")
    return sources_on("darwin")[0]


def test_no_source_where_notes_was_never_used(home):
    assert sources_on("darwin") == []
    NotesDatabase(home / DATABASE)
    assert sources_on("linux") == []


def test_many_notes_come_in_bulk_and_then_only_the_changed_ones(app, source, mirror):
    for key in range(5000):
        app.put(key, f"Note {key}\n\ufffc", folder="Work/Plans")
    app.save()
    assert len(mirror.sync(source)) == 5000
    assert len(app.events) < 25
    app.put(7, 'Reunión\r"東京" \ud83d', at=MORNING + 1000)
    del app.notes[8]
    app.save()
    edited, deleted = mirror.sync(source)
    assert edited.record.content == 'Reunión\n"東京" \ufffd'
    assert (deleted.note_id, deleted.record) == (note_id(8), None)
    assert [event for event in app.events if "plaintext" in event] == ["note.plaintext"]


def test_locked_and_trashed_notes_are_withdrawn_unread(app, source, mirror):
    app.put(1, "Locked\nPrivate", locked=True)
    app.put(2, "Trashed", folder="Recently Deleted")
    app.put(3, "Удалено", folder="Недавно удалённые")
    app.save()
    changes = mirror.sync(source)
    assert [change.title for change in changes] == ["Locked", "Trashed", "Удалено"]
    assert mirror.texts == []
    assert not any("plaintext" in event for event in app.events)


def test_notes_that_move_between_two_calls_keep_their_own_locks(app, source, mirror):
    app.put(1, "Locked", locked=True)
    app.put(2, "Open")
    app.save(reorder_after="notes.name")
    mirror.sync(source)
    assert mirror.texts == ["Open"]


def test_a_bulk_call_that_times_out_gives_way_to_small_ones(app, source, mirror):
    for key in range(60):
        app.put(key, f"Note {key}")
    app.save(failures={"notes.plaintext": -1712})
    assert len(mirror.sync(source)) == 60


@pytest.mark.parametrize(
    ("failures", "cause"),
    [
        ({"*": -1743}, "Automation"),
        ({"note.plaintext": -1712}, "in time"),
        ({"note.plaintext": -1728}, "did not hand over 1 note"),
        ({"folder.notes.id": -1728}, "did not hand over 1 note"),
    ],
)
def test_a_failure_is_explained_and_removes_nothing(app, source, mirror, failures, cause):
    mirror.known[note_id(1)] = "earlier"
    app.put(2, "New")
    app.save(failures=failures)
    with pytest.raises(SourceError, match=cause) as caught:
        mirror.sync(source)
    assert holder_name() in str(caught.value)
    assert caught.value.permission == ("Automation" if cause == "Automation" else None)
    assert list(mirror.known) == [note_id(1)]


def test_a_script_that_hangs_is_stopped(source, mirror, monkeypatch):
    monkeypatch.setattr(osascript, "TIMEOUT_SECONDS", 0)
    with pytest.raises(SourceError, match="in time"):
        mirror.sync(source)


def test_notes_is_not_launched_unless_allowed(app, source, mirror):
    app.save(running=False)
    with pytest.raises(SourceUnavailable, match="closed"):
        mirror.sync(sources_on("darwin", may_launch=False)[0])
    assert app.events == []


def test_both_routes_give_one_note_and_the_fuller_text_stays(home, app, source, mirror):
    app.put(3, "Trip\n\ufffc", at=MORNING + 250)
    app.save()
    mirror.sync(source)
    (home / DATABASE).unlink()
    notes = NotesDatabase(home / DATABASE)
    assert notes.add("Trip\n#travel", at=MORNING + 250) == 3
    app.save()
    mirror.sync(source)
    assert (mirror.texts, app.events) == (["Trip\n#travel"], [])
    notes.close()
    (home / DATABASE).write_text("Unreadable again.")
    assert mirror.sync(source) == []


def test_the_database_leaves_the_notes_of_mail_accounts_alone(home, app, source, mirror):
    for key, id in enumerate(["MAIL/IMAPNote/p1", "MAIL/EWSNote/p2", "REPLACED/ICNote/p3"]):
        app.put(key, id)
        app.notes[key]["id"] = f"x-coredata://{id}"
    app.save()
    mirror.sync(source)
    (home / DATABASE).unlink()
    NotesDatabase(home / DATABASE).add("Trip")
    mirror.sync(source)
    assert mirror.texts == ["MAIL/EWSNote/p2", "MAIL/IMAPNote/p1", "Trip"]
