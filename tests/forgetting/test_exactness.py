"""Forgetting takes all that it should, and nothing else."""

import os
import pty
import shutil
import subprocess
from contextlib import closing

import pytest

from memex import clock
from memex.doctor.salvage import salvage
from memex.errors import VaultError
from memex.ingest.offers import Arrival
from memex.model import Record, Sighting
from memex.store import integrity
from tests.support.history import ChromiumHistory, FirefoxHistory
from tests.support.mcp import over_stdio
from tests.support.program import COMMAND, files_holding
from tests.support.vaults import (
    admit,
    ago,
    copy,
    everything,
    found,
    traces,
    visit,
    with_settings,
)

PAGE = "https://mail.example/inbox"
BIOPSY = "Your biopsy result"
LATELY = {"when": "the last 15 minutes"}
MANY = " ".join(f"word{number}x" for number in range(400))
QUOTES = " ".join(f'"heron {number}"' for number in range(9))


def forget(vault, **choice):
    return vault.owner.forget(vault.owner.preview(**choice))


def titles(vault):
    return sorted(item.title or "" for item in everything(vault))


def share(vault, text, at, title=None, type="note"):
    return admit(vault, Record(type, text, [Sighting(at, "shared")], title=title), Arrival.ASKED)


@pytest.mark.parametrize(
    ("query", "goes", "stays"),
    [
        ("not guilty", "found not guilty", "he pleaded guilty"),
        ("no es culpable", "ella no es culpable", "ella es culpable"),
        ("the note from yesterday", "the note from yesterday", "note yesterday"),
        ("無罪ではない", "彼は無罪ではない", "彼は無罪です"),
        ('price "$$$"', "price $$$ here", "price $ here"),
        (f"{MANY} last", f"{MANY} last", MANY),
        (QUOTES, QUOTES, QUOTES.replace("heron 8", "8 egret")),
        ("ab" * 40, f"see the word {'ab' * 40}", f"see the word {'ab' * 39}"),
    ],
    ids=lambda text: text[:12],
)
def test_every_typed_word_counts(vault, query, goes, stays):
    assert vault.save_text(goes).ok
    assert vault.save_text(stays).ok
    forget(vault, query=query)
    assert [item.content for item in everything(vault)] == [stays]


class TestMovedNotes:
    @pytest.fixture
    def folder(self, tmp_path):
        (folder := tmp_path / "notes" / "private").mkdir(parents=True)
        (folder.parent / "Soup.md").write_text("Leeks")
        (folder / "Diary.md").write_text("Zanzibarite")
        os.utime(folder / "Diary.md", (ago(days=1) / 1000,) * 2)
        return folder

    @pytest.fixture
    def vault(self, vault, folder):
        with with_settings(vault, notes_dirs=(folder.parent,)) as opened:
            opened.sync("note")
            yield opened

    def synced(self, vault, **options):
        vault.sync("note", **options)
        return titles(vault)

    def test_a_forgotten_note_stays_out_wherever_it_is_moved(self, vault, folder):
        forget(vault, query="zanzibarite")
        path = (folder / "Diary.md").rename(folder / "Journal.md")
        assert self.synced(vault) == ["Soup"]
        path.write_text("Zanzibarite, continued")
        assert self.synced(vault) == ["Soup"]
        folder = folder.rename(folder.with_name("archive"))
        assert self.synced(vault) == ["Soup"]
        shutil.copytree(folder, folder.with_name("another disk"))
        shutil.rmtree(folder)
        assert self.synced(vault) == ["Soup"]
        assert not traces(vault, "zanzibarite")
        assert self.synced(vault, restore=True) == ["Journal", "Soup"]
        folder.with_name("another disk").rename(folder)
        assert self.synced(vault) == ["Journal", "Soup"]

    def test_nor_does_a_move_and_then_an_edit_undo_a_purge(self, vault, folder):
        vault.owner.purge()
        path = (folder / "Diary.md").rename(folder / "Journal.md")
        assert self.synced(vault) == []
        path.write_text("Zanzibarite, continued")
        assert self.synced(vault) == []

    def test_other_notes_with_the_same_text_come_in(self, vault, folder):
        shutil.copy2(folder / "Diary.md", folder / "Twin.md")
        vault.sync("note")
        forget(vault, query="diary")
        (folder / "New.md").write_text("Zanzibarite")
        folder.rename(folder.with_name("archive"))
        assert self.synced(vault) == ["New", "Soup", "Twin"]


@pytest.mark.parametrize("how", ["time", "type", "id", "purge"])
def test_a_copy_that_still_waited_is_forgotten_too(vault, how):
    first = copy(vault, "Gate B12", at=ago(minutes=30))
    made = ago(minutes=1)
    {
        "time": lambda: forget(vault, **LATELY),
        "type": lambda: vault.owner.purge("clipboard"),
        "id": lambda: vault.forget([first.id]),
        "purge": vault.owner.purge,
    }[how]()
    assert copy(vault, "Gate B12", at=made).verdict == "forgotten"
    assert copy(vault, "Gate B12").verdict in ("added", "seen")


def test_a_forgetting_keeps_out_no_other_copy(vault, monkeypatch):
    forget(vault, type="history", **LATELY)
    assert copy(vault, "Gate B12", at=ago(minutes=1)).verdict == "added"
    vault.owner.purge()
    set_back = ago(minutes=10)
    monkeypatch.setattr(clock, "now", lambda: set_back)
    assert copy(vault, "Gate B12").verdict == "added"


def test_what_lands_in_the_time_while_the_question_is_open_goes_too(vault):
    preview = vault.owner.preview(**LATELY)
    copy(vault, "Zanzibarite", at=ago(minutes=1))
    visit(vault, PAGE, BIOPSY, ago(minutes=1))
    copy(vault, "Afterwards")
    assert vault.owner.forget(preview).items == 2
    assert [item.content for item in everything(vault)] == ["Afterwards"]


def retitle(vault):
    visit(vault, PAGE, "Inbox", ago(days=1))
    return visit(vault, PAGE, BIOPSY, ago(minutes=1))


def test_a_title_goes_with_the_visit_that_brought_it(vault):
    retitle(vault)
    forget(vault, **LATELY)
    assert [item.content for item in found(vault, "inbox")] == [f"Inbox\n{PAGE}"]
    assert not traces(vault, "biopsy")


@pytest.mark.parametrize("browser", [ChromiumHistory, FirefoxHistory])
@pytest.mark.parametrize("syncs_between", [True, False])
def test_a_browser_that_keeps_one_title_for_all_visits_does_not_bring_it_back(
    vault, tmp_path, browser, syncs_between
):
    with (
        closing(browser(tmp_path / "History")) as history,
        with_settings(vault, history_files=(history.path,)) as vault,
    ):
        history.visit(PAGE, "Inbox", ago(days=1))
        vault.sync("history")
        history.visit(PAGE, BIOPSY, ago(minutes=1))
        history.set_title(PAGE, BIOPSY)
        if syncs_between:
            vault.sync("history")
            assert titles(vault) == [BIOPSY]
        forget(vault, **LATELY)
        vault.sync("history")
        assert titles(vault) == ["Inbox"]
        assert not traces(vault, "biopsy")


@pytest.mark.parametrize(
    "choice", [{"before": "3 days ago"}, {"query": "biopsy"}, {"query": "biopsy", "type": "link"}]
)
def test_a_superseded_title_goes_with_its_own_visits(vault, choice):
    visit(vault, PAGE, "Inbox", ago(days=1))
    visit(vault, PAGE, BIOPSY, ago(days=9))
    assert forget(vault, **choice)[:2] == (0, 1)
    assert titles(vault) == ["Inbox"]
    assert not traces(vault, "biopsy")


def test_a_title_stays_while_a_visit_that_brought_it_does(vault):
    for days in (9, 5, 0):
        visit(vault, PAGE, "Inbox", ago(days=days, minutes=1))
    forget(vault, **LATELY)
    forget(vault, before="7 days ago")
    assert titles(vault) == ["Inbox"]


@pytest.mark.parametrize("how", ["id", "purge", "pattern", "salvage"])
def test_a_superseded_title_outlives_nothing(vault, tmp_path, how):
    page = retitle(vault)
    visit(vault, PAGE, "Inbox")
    assert traces(vault, "biopsy")
    {
        "id": lambda: vault.forget([page.id]),
        "purge": vault.owner.purge,
        "pattern": lambda: vault.owner.add_rule("pattern", "biops."),
        "salvage": lambda: salvage(vault.settings.data_dir, tmp_path / "new", lambda count: None),
    }[how]()
    folder = tmp_path / "new" if how == "salvage" else vault.settings.data_dir
    assert not files_holding(folder, "biopsy")


def test_an_older_export_does_not_bring_back_a_title_or_words(vault, tmp_path):
    retitle(vault)
    share(vault, "For Ana https://birds.example/", ago(days=1))
    share(vault, "Zanzibarite https://birds.example/", ago(minutes=1))
    vault.owner.export_to(tmp_path / "export.jsonl")
    forget(vault, **LATELY)
    vault.owner.import_file(tmp_path / "export.jsonl")
    assert titles(vault) == ["For Ana", "Inbox"]
    assert not traces(vault, "biopsy")
    assert not traces(vault, "zanzibarite")


def test_text_goes_with_the_visit_that_brought_it(vault):
    visit(vault, PAGE, "Inbox", ago(days=1))
    seen = [Sighting(ago(minutes=1), "visited")]
    admit(vault, Record("history", "It is benign.", seen, "article", BIOPSY, url=PAGE))
    assert found(vault, "benign")
    forget(vault, **LATELY)
    assert titles(vault) == ["Inbox"]
    assert not traces(vault, "benign")


@pytest.mark.parametrize("first", [copy, lambda *given: share(*given, type="clipboard")])
def test_a_clip_that_a_forgotten_save_made_a_note_is_a_clip_again(vault, first):
    first(vault, "Gate B12", ago(days=1))
    share(vault, "Gate B12", ago(minutes=1), "Zanzibarite")
    forget(vault, **LATELY)
    assert [(item.type, item.title) for item in everything(vault)] == [("clipboard", None)]
    assert not traces(vault, "zanzibarite")


def test_a_text_and_a_file_go_back_to_their_earlier_titles(vault, monkeypatch):
    for at, title in ((ago(days=1), "Trip"), (ago(minutes=1), "Zanzibarite")):
        with monkeypatch.context() as patch:
            patch.setattr(clock, "now", lambda at=at: at)
            vault.save_text("Gate B12", title=title)
            vault.save_upload(b"Seat 14C", "ticket.txt", title=title)
    forget(vault, **LATELY)
    assert titles(vault) == ["Trip", "Trip"]
    assert not traces(vault, "zanzibarite")
    assert not integrity.problems(vault.database)


def test_an_open_assistant_follows_a_restore_and_a_purge(memex, vault, tmp_path):
    vault.save_text("Zanzibarite")
    vault.owner.backup(tmp_path / "copy")
    with over_stdio(memex) as assistant:
        assert "Zanzibarite" in assistant.ask("get_recent_assets")
        memex.data_dir.rename(tmp_path / "old")
        assert "moved or deleted" in assistant.ask("get_recent_assets", fails=True)
        assert not memex.data_dir.exists()
        shutil.copytree(tmp_path / "copy", memex.data_dir)
        with with_settings(vault) as restored:
            restored.owner.purge()
            restored.save_text("Herons")
            listed = assistant.ask("get_recent_assets")
            assert ("Zanzibarite" in listed, "Herons" in listed) == (False, True)
            assistant.ask("save_to_vault", content="Egrets")
    assert len(memex.json("recent")["assets"]) == 2
    with pytest.raises(VaultError, match="replaced by another"):
        vault.search("zanzibarite")


@pytest.mark.parametrize(
    ("answer", "options", "is_added"), [("n", (), False), ("y", (), True), ("n", ["--yes"], True)]
)
def test_a_pattern_is_previewed_and_asked_about_in_a_terminal(
    memex, vault, answer, options, is_added
):
    vault.save_text("Your booking has the number 77123, as we said on the phone")
    copy(vault, "Room 77124")
    copy(vault, "No number")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    command = [*COMMAND, "exclude", "--app", "Mail", "--pattern", r"\d+", *options]
    done = subprocess.run(
        command, stdin=terminal, env=memex.environment(), capture_output=True, text=True
    )
    os.close(keyboard)
    os.close(terminal)
    assert ("2 stored items for good, erasing 1 clip whole?" in done.stderr) == (not options)
    assert ("number [REDACTED: custom pattern], as" in done.stderr) == (not options)
    assert "7712" not in done.stdout + done.stderr
    assert (done.returncode, len(vault.owner.rules())) == ((0, 2) if is_added else (1, 0))
    assert bool(traces(vault, "77123")) != is_added


def test_a_script_adds_a_pattern_without_a_question(memex, vault):
    vault.save_text("Your booking has the number 77123, as we said on the phone")
    memex.run("exclude", "--pattern", r"\d+")
    assert not traces(vault, "77123")
