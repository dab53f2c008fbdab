"""Watched notes, and the gaps that tell of what a working source has not read."""

import os
import threading

import pytest

from memex import clock
from memex.ingest.sync.sources import SyncRequest
from memex.sources.notes import watching
from memex.sources.notes.markdown import MarkdownFolder
from memex.vault import Grant
from memex.vault.status_text import status_lines
from tests.support.needs import eventually
from tests.support.vaults import TOKEN, everything, found, traces, with_settings


@pytest.fixture
def notes(home):
    (folder := home / "Diary").mkdir()
    (folder / "birds.md").write_text("A heron")
    return folder


def sync(vault, kind):
    vault.sources.sync(SyncRequest(kind), lambda count: None)


def gaps(vault, **filters):
    return vault.search("anything", **filters).gaps


def test_the_daemon_follows_a_folder_of_notes(memex, vault, notes):
    def state():
        return [s["state"] for s in vault.status()["sources"] if s["type"] == "note"]

    memex.env["OMNICONTEXT_NOTES_DIRS"] = notes
    with memex.daemon():
        (first,) = eventually(lambda: found(vault, "heron"))
        (notes / "birds.md").rename(notes / "birds.md~")
        (notes / "birds.md").write_text("An egret")
        assert eventually(lambda: found(vault, "egret"))[0].id == first.id

        (deep := notes / "a/b/c/d").mkdir(parents=True)
        for word in ("bittern", "spoonbill"):
            (deep / "more.md").write_text(word)
            eventually(lambda word=word: found(vault, word))

        away = notes.rename(notes.with_name("away"))
        eventually(lambda: state() == ["failing"])
        away.rename(notes)
        eventually(lambda: state() == ["ok"])
        (deep / "more.md").unlink()
        eventually(lambda: not found(vault, "spoonbill"))


def test_one_watch_for_the_whole_tree_as_on_macos(notes, monkeypatch):
    monkeypatch.setattr(watching, "on_macos", lambda: True)
    (deep := notes / "a/b").mkdir(parents=True)
    (note := deep / "deep.md").write_text("first")
    stop, texts = threading.Event(), []

    def run():
        for _ in watching.watch_notes([MarkdownFolder(notes)], stop):
            texts.append(note.read_text())

    (thread := threading.Thread(target=run)).start()
    try:
        for text in ("second", "third"):
            eventually(lambda: texts)
            note.write_text(text)
            eventually(lambda text=text: text in texts)
    finally:
        stop.set()
        thread.join()


def test_a_run_of_saves_keeps_its_first_and_last(vault, notes):
    began = clock.now() // 1000 - 7200
    with with_settings(vault, notes_dirs=(notes,)) as vault:
        for second in (0, 5, 10, 15, 3600):
            os.utime(notes / "birds.md", (began + second,) * 2)
            sync(vault, "note")
        assert [s.at // 1000 - began for s in everything(vault)[0].seen] == [3600, 15, 0]


def test_notes_that_changed_unread_are_a_gap(vault, notes):
    with with_settings(vault, notes_dirs=(notes,)) as vault:
        assert "Markdown notes (Diary): Not read yet" in gaps(vault)[0]
        sync(vault, "note")
        assert not gaps(vault)

        (notes / "birds.md").write_text("An egret")
        assert "(Diary): Changed since it was last read" in gaps(vault)[0]
        assert "Changed since" in "\n".join(status_lines(vault.status()))
        assert not gaps(vault, type="history") and not gaps(vault, when="2020")
        key = vault.as_client(Grant("phone"), "search")
        assert list(gaps(key)) == ["Notes: Some changes have not been read yet."]
        assert "Diary" not in str(key.status())
        sync(vault, "note")
        assert not gaps(vault)

        notes.rename(notes.with_name("away"))
        assert "Missing or unreadable" in gaps(vault)[0]


def test_a_missing_folder_is_not_hidden_by_its_namesake(vault, home, notes):
    with with_settings(vault, notes_dirs=(home / "disk/Diary", notes)) as vault:
        sync(vault, "note")
        assert sorted(s["state"] for s in vault.status()["sources"]) == ["failing", "ok"]


def test_a_skipped_subfolder_is_a_gap(vault, downloads):
    for name in ("holiday", TOKEN):
        (downloads / name).mkdir()
        (downloads / name / "Makefile").touch()
    sync(vault, "download")
    (gap,) = gaps(vault)
    assert "2 subfolders are skipped" in gap and '"holiday" (source tree)' in gap
    assert "holiday" in "\n".join(status_lines(vault.status()))
    assert not traces(vault, TOKEN) and not gaps(vault, type="note")

    key = vault.as_client(Grant("phone"), "search")
    assert list(gaps(key)) == ["Downloads: Some subfolders are skipped."]
    assert "holiday" not in str(key.status())

    (downloads / TOKEN / "Makefile").unlink()
    sync(vault, "download")
    with with_settings(vault, download_dirs=(downloads, downloads / "holiday")) as both:
        sync(both, "download")
        assert not [gap for gap in gaps(both) if "skipped" in gap]
    sync(vault, "download")
    vault.owner.add_rule("path", str(downloads / "holiday"))
    assert not [gap for gap in gaps(vault) if "skipped" in gap]
