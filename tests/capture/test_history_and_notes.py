import pytest

from memex import clock
from memex.settings import load_settings
from memex.sources.history import visits
from memex.vault import Vault, shapes
from tests.support.history import MORNING, ChromiumHistory, FirefoxHistory
from tests.support.notes import NOTES_FOLDER, NotesDatabase
from tests.support.vaults import TOKEN, everything, found, traces, with_settings, write_lines

PAGE = "https://example.com/herons"


@pytest.fixture
def chrome(tmp_path):
    yield (history := ChromiumHistory(tmp_path / "History"))
    history.close()


@pytest.fixture
def notes(tmp_path):
    yield (database := NotesDatabase(tmp_path / "NoteStore.sqlite"))
    database.close()


@pytest.fixture
def vault(memex, chrome, notes):
    memex.env |= {
        "OMNICONTEXT_HISTORY_FILES": str(chrome.path),
        "OMNICONTEXT_NOTES_DB": str(notes.path),
    }
    with Vault.open(load_settings(memex.environment())) as opened:
        yield opened


def counts(vault, source, **options):
    (report,) = vault.sync(source, **options)
    assert report.state == "ok", report.message
    return report.added, report.updated, report.removed, report.skipped


def test_a_history_sync_says_what_it_did(vault, chrome):
    chrome.visit(PAGE)
    chrome.visit("https://www.google.com/search?q=herons", "herons - Search")
    chrome.visit("https://example.com/report", f"Report on {TOKEN}")
    assert counts(vault, "history") == (2, 0, 0, 1)
    assert counts(vault, "history") == (0, 0, 0, 0)
    chrome.set_title(PAGE, "A late title")
    assert counts(vault, "history") == (0, 1, 0, 0)
    assert found(vault, "late title")[0].times_seen == 1
    assert not traces(vault, TOKEN[4:])


def test_the_vault_outlives_a_cleared_history(vault, chrome):
    chrome.visit(PAGE, "Herons")
    vault.sync("history")
    chrome.clear()
    chrome.visit("https://example.com/egrets", "Egrets", MORNING + 1000)
    vault.sync("history")
    assert [item.title for item in everything(vault)] == ["Egrets", "Herons"]


def test_purged_history_returns_only_when_restored(vault, chrome):
    chrome.visit(PAGE, "Herons")
    vault.sync("history")
    vault.owner.purge()
    chrome.visit(PAGE, "Herons", MORNING + 1000)
    chrome.visit("https://example.com/egrets", "Egrets", clock.now() + 1000)
    assert counts(vault, "history") == (1, 0, 0, 1)
    vault.sync("history", restore=True)
    assert found(vault, "herons")[0].times_seen == 2


def test_one_broken_browser_is_a_failure_and_a_gap_and_stops_no_other(vault, tmp_path):
    firefox = FirefoxHistory(tmp_path / "places.sqlite")
    firefox.visit(PAGE, "Herons")
    (broken := tmp_path / "Broken").write_text("not a database" * 100)
    with with_settings(vault, history_files=(broken, firefox.path)) as both:
        assert not shapes.synced(both.sync("history"))["ok"]
    firefox.close()
    result = vault.search("herons")
    assert len(result.hits) == len(result.gaps) == 1
    assert vault.search("herons", type="note").gaps == []


def test_a_source_that_is_off_or_absent_is_no_success(vault):
    for change in ({"no_browser_history": True}, {"history_files": ()}):
        with with_settings(vault, **change) as changed:
            assert "OMNICONTEXT_" in shapes.synced(changed.sync("history"))["error"]


def test_a_note_is_one_item_and_an_edit_replaces_its_text(vault, notes):
    key = notes.add("Plans\nZanzibarite")
    notes.add("Plans\nA namesake")
    assert counts(vault, "note") == (2, 0, 0, 0)
    (before,) = found(vault, "zanzibarite")
    notes.edit(key, "New title\nHerons")
    assert counts(vault, "note") == (0, 1, 0, 0)
    assert [item.id for item in found(vault, "herons")] == [before.id]
    assert not traces(vault, "zanzibarite")


@pytest.mark.parametrize("change", ["lock", "trash", "delete"])
def test_a_locked_trashed_or_deleted_note_is_erased(vault, notes, change):
    notes.add("Stays")
    key = notes.add("Diary\nZanzibarite")
    vault.sync("note")
    getattr(notes, change)(key)
    assert counts(vault, "note") == (0, 0, 1, 0)
    assert not traces(vault, "zanzibarite")
    if change != "delete":
        notes.update(key, ZISPASSWORDPROTECTED=0, ZFOLDER=NOTES_FOLDER)
        assert counts(vault, "note") == (1, 0, 0, 0)


def test_a_failed_notes_sync_removes_nothing(vault, notes):
    notes.add("Plans\nHerons")
    vault.sync("note")
    notes.db.execute("DROP TABLE ZICNOTEDATA")
    assert vault.sync("note")[0].state == "failing"
    assert found(vault, "herons")


def carry_over(vault, tmp_path, title, text):
    old = {
        "id": "note-Old-2026-08-01T09:00:00.000Z",
        "type": "note",
        "content": f"{title}\n{text}",
        "metadata": {"title": title, "createdAt": "2026-08-01T09:00:00.000Z"},
    }
    vault.owner.import_file(write_lines(tmp_path / "db.json", [[old]]))
    return old["id"]


@pytest.mark.parametrize("title", ["Lisbon trip", f"Key {TOKEN}"], ids=["plain", "secret"])
@pytest.mark.parametrize("live_first", [False, True])
def test_a_carried_over_note_merges_with_its_live_twin(vault, notes, tmp_path, live_first, title):
    notes.add(f"{title}\nThe present text")
    if live_first:
        vault.sync("note")
    old_id = carry_over(vault, tmp_path, title, "Zanzibarite")
    vault.sync("note")
    assert len(everything(vault)) == 1
    assert vault.get(old_id).content.endswith("The present text")
    assert not traces(vault, "zanzibarite")


@pytest.mark.parametrize("live_first", [False, True])
def test_a_carried_over_note_that_is_locked_now_leaves(vault, notes, tmp_path, live_first):
    notes.lock(notes.add("Diary"))
    if live_first:
        vault.sync("note")
    carry_over(vault, tmp_path, "Diary", "Zanzibarite")
    vault.sync("note")
    assert not traces(vault, "zanzibarite")


def test_a_markdown_folder_is_notes_too(vault, tmp_path):
    (folder := tmp_path / "Obsidian").mkdir()
    (folder / "Stays.md").write_text("Egrets")
    (path := folder / "Birds.md").write_text("Zanzibarite")
    with with_settings(vault, notes_db=None, notes_dirs=(folder,)) as markdown:
        assert counts(markdown, "note") == (2, 0, 0, 0)
        path.unlink()
        assert counts(markdown, "note") == (0, 0, 1, 0)
    assert not traces(vault, "zanzibarite")


def test_a_source_with_no_news_still_shows_a_recent_success(vault, monkeypatch):
    vault.sync("history")
    stamp = vault.database.change_stamp()
    vault.sync("history")
    assert vault.database.change_stamp() == stamp
    later = clock.now() + 2 * clock.HOUR
    monkeypatch.setattr(clock, "now", lambda: later)
    vault.sync("history")
    assert vault.status()["sources"][0]["lastSuccess"] == clock.to_iso(later)


def test_a_page_counts_once_however_many_batches_have_it(vault, chrome, monkeypatch):
    monkeypatch.setattr(visits, "BATCH_VISITS", 2)
    for number in range(5):
        chrome.visit(PAGE, "Herons", MORNING + number)
    assert counts(vault, "history") == (1, 0, 0, 0)
    assert everything(vault)[0].times_seen == 5


def test_a_sync_that_was_asked_for_is_the_last_success(vault, monkeypatch, tmp_path):
    later = clock.now() + 5 * clock.MINUTE
    with with_settings(vault, notes_dirs=(tmp_path,)) as reading:
        reading.sync("note")
        monkeypatch.setattr(clock, "now", lambda: later)
        reading.sync("note")
        assert {s["lastSuccess"] for s in reading.status()["sources"]} == {clock.to_iso(later)}
