import shutil
import threading
from dataclasses import replace
from itertools import count

from memex.store import integrity
from memex.vault import Vault, backup
from tests.reliability.support import PNG, add_picture, files_beside
from tests.support.program import files_holding
from tests.support.vaults import ago, copy, everything, note, visit, with_settings

PAGE = "https://birds.example/heron"


def test_a_backup_taken_beside_a_busy_daemon_is_restored(memex, vault, tmp_path):
    add_picture(vault, "shot", "herons")
    forgotten = note(vault, "n1", "bitterns", at=ago(days=1))
    vault.forget([forgotten.id])
    saved, stop = [], threading.Event()

    def keep_saving():
        for number in count():
            saved.append(daemon.request("/ingest", {"content": f"Egret {number}"})[1]["id"])
            if stop.wait(0.01):
                return

    with memex.daemon() as daemon:
        before = daemon.request("/ingest", {"content": "Before the backup"})[1]["id"]
        (writer := threading.Thread(target=keep_saving)).start()
        try:
            items = memex.json("backup", tmp_path / "copy")["items"]
        finally:
            stop.set()
            writer.join()
    memex.data_dir.rename(tmp_path / "set aside")
    shutil.copytree(tmp_path / "copy", memex.data_dir)
    assert [item["id"] for item in memex.found("backup")] == [before]
    with Vault.open(vault.settings) as restored:
        assert not integrity.problems(restored.database)
        assert restored.picture("shot") == PNG + b"herons"
        assert all(restored.get(item_id) for item_id in saved[: items - 2])
        assert note(restored, "n1", "bitterns", at=ago(days=1)).verdict == "forgotten"


def test_the_files_in_a_backup_are_those_of_its_items(vault, tmp_path, monkeypatch):
    add_picture(vault, "gone", "bitterns")
    snapshot_to, uploads = vault.database.snapshot_to, []

    def meanwhile(path, copy_files):
        vault.forget(["gone"])
        add_picture(vault, "new", "herons")
        uploads.append(vault.save_upload(b"egrets wade", "birds.txt"))
        snapshot_to(path, copy_files)
        vault.owner.purge()

    monkeypatch.setattr(vault.database, "snapshot_to", meanwhile)
    assert backup.back_up(vault.database, tmp_path / "copy") == 2
    assert not files_holding(tmp_path / "copy", "bitterns")
    with with_settings(vault, data_dir=tmp_path / "copy") as restored:
        restored.await_reading(uploads[0])
        assert restored.get(uploads[0].id).content == "egrets wade"
        assert not integrity.problems(restored.database)
        assert len(files_beside(restored)) == 2


def test_two_machines_merge_without_twins_or_what_one_forgot(vault, tmp_path):
    def carry(source, target):
        (file := tmp_path / "export.jsonl").write_text("\n".join(source.owner.export()))
        return target.owner.import_file(file)

    with Vault.open(replace(vault.settings, data_dir=tmp_path / "laptop")) as laptop:
        for days, machine in enumerate((vault, laptop), 1):
            visit(machine, PAGE, at=ago(days=days))
            copy(machine, "herons", at=ago(days=days))
            note(machine, "n1", f"Shopping\nversion {days}", at=ago(days=days))
            private = copy(machine, "bitterns", at=ago(days=days))
        laptop.forget([private.id])
        add_picture(vault, "shot", "egrets")
        assert carry(vault, laptop).counts.added == 1
        assert carry(laptop, vault).counts.added == carry(vault, laptop).counts.added == 0
        held = {item.content: len(item.seen) for item in everything(laptop)}
        assert held == {f"A page\n{PAGE}": 2, "herons": 2, "Shopping\nversion 1": 2, "egrets": 1}
        assert laptop.picture("shot") == PNG + b"egrets"
    assert not files_holding(tmp_path / "laptop", "bitterns")
