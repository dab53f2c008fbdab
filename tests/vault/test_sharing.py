"""One vault among several processes, clients and copies."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import apsw
import pytest

from memex.errors import Forbidden, InvalidInput, NotFound, VaultError
from memex.store import database
from memex.vault import Grant, Vault
from tests.support.program import COMMAND
from tests.support.vaults import ago, copy, everything, found, note, with_settings


def test_processes_that_start_on_a_new_vault_together_all_get_in(memex):
    adds = [
        subprocess.Popen([*COMMAND, "add", f"heron {n}"], env=memex.environment()) for n in range(3)
    ]
    assert [add.wait() for add in adds] == [0, 0, 0]
    assert len(memex.found("heron")) == 3


def test_saving_forgetting_and_searching_at_once_keeps_the_index_true(vault):
    def work(worker):
        with Vault.open(vault.settings) as own:
            for number in range(10):
                saved = own.save_text(f"shared word, and w{worker}n{number}")
                assert found(own, f"w{worker}n{number}")[0].id == saved.id
                if number % 2:
                    own.forget([saved.id])

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(3)))
    assert len(found(vault, "shared", limit=100)) == 15
    with vault.database.read() as sql:
        assert sql.pragma("integrity_check") == "ok"


def test_a_save_that_did_not_commit_is_an_error(vault, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.05)
    with Vault.open(vault.settings) as impatient:
        other = apsw.Connection(str(vault.database.path))
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(VaultError, match="locked"):
            impatient.save_text("Heron count")
        other.close()
        assert impatient.save_text("Heron count").message == "Saved."


def test_a_full_disk_loses_nothing_that_was_saved(vault):
    kept = vault.save_text("Heron count")
    with vault.database.write() as tx:
        tx.sql.pragma("max_page_count", tx.sql.pragma("page_count"))
    with pytest.raises(VaultError, match="disk is full"):
        vault.save_text("long text " * 50_000)
    assert [item.id for item in everything(vault)] == [kept.id]


def test_a_grant_limits_scopes_types_and_days(vault):
    clip = copy(vault, "heron clip")
    old = note(vault, "n1", "heron long ago", at=ago(days=30))
    new = note(vault, "n2", "heron today")
    guest = vault.as_client(Grant("guest", frozenset({"read"}), ("note",), days=7))
    assert [item.id for item in found(guest, "heron") + everything(guest)] == [new.id, new.id]
    assert guest.stats()["total"] == 1
    assert "dataDir" not in guest.status()
    for hidden in (clip, old):
        with pytest.raises(NotFound):
            guest.get(hidden.id)
    for denied in (lambda: guest.save_text("x"), lambda: guest.forget([new.id])):
        with pytest.raises(Forbidden):
            denied()


def test_the_access_log_says_who_saw_what_until_it_is_forgotten(vault):
    clip = copy(vault, "heron clip")
    vault.as_client(Grant("Desktop app"), "search_vault").search("heron")
    (entry,) = vault.owner.accesses()
    assert (entry["client"], entry["action"]) == ("Desktop app", "search_vault")
    assert entry["ids"] == [clip.id]
    vault.forget([clip.id])
    assert [(e["ids"], e["forgotten"]) for e in vault.owner.accesses()] == [([], 1)]


def test_a_backup_is_a_data_folder_and_overwrites_nothing(vault, tmp_path):
    vault.save_text("Heron count")
    assert vault.owner.backup(tmp_path / "copy") == 1
    with pytest.raises(InvalidInput, match="never overwrites"):
        vault.owner.backup(tmp_path / "copy")
    with with_settings(vault, data_dir=tmp_path / "copy") as restored:
        assert found(restored, "heron")


def test_a_backup_inside_the_data_folder_is_refused(vault):
    with pytest.raises(InvalidInput, match="data folder"):
        vault.owner.backup(vault.settings.data_dir / "backup")
