"""Each trouble is named, is never called a success, and passes once its cause has."""

import json
import os
import random
import shutil
import subprocess
import threading
from contextlib import closing, contextmanager, suppress

import apsw
import pytest

from memex import clock
from memex.daemon import housekeeping
from memex.daemon.supervisor import Supervisor
from memex.errors import MemexError, VaultError
from memex.ingest.sync import clipboard
from memex.ingest.sync import clipboard as following
from memex.settings import load_settings
from memex.sources.clipboard import Clip
from memex.store import database, integrity
from memex.vault import Vault
from tests.reliability.support import add_picture, files_beside, move_clock
from tests.support import displays
from tests.support.needs import eventually, program
from tests.support.records import item, put
from tests.support.vaults import ago, copy, everything, found, traces, visit


class Disk:
    """A real file system of 4 MB."""

    def __init__(self, folder):
        self.folder = folder

    @contextmanager
    def full(self):
        with suppress(OSError), (self.folder / "filler").open("wb", buffering=0) as file:
            while True:
                file.write(bytes(4096))
        yield
        (self.folder / "filler").unlink()

    @contextmanager
    def read_only(self):
        subprocess.run(["mount", "-o", "remount,ro", self.folder], check=True)
        yield
        subprocess.run(["mount", "-o", "remount,rw", self.folder], check=True)


@pytest.fixture
def disk(memex, tmp_path):
    (folder := tmp_path / "disk").mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", folder]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    memex.data_dir = memex.env["OMNICONTEXT_DATA_DIR"] = folder / "data"
    yield Disk(folder)
    subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def locked(vault):
    with closing(apsw.Connection(str(vault.database.path))) as other:
        other.set_busy_timeout(5000)
        other.execute("BEGIN IMMEDIATE")
        yield


def clipboard_state(vault):
    return next((s["state"] for s in vault.status()["sources"] if s["type"] == "clipboard"), None)


def test_the_daemon_on_a_full_disk_says_so_keeps_copies_and_recovers(disk, memex, vault):
    with displays.xvfb() as display:
        memex.env |= display.env
        with memex.daemon() as daemon:
            eventually(lambda: clipboard_state(vault) == "ok")
            assert daemon.request("/ingest", {"content": "Heron count"})[1]["ok"]
            with disk.full():
                status, reply = daemon.request("/ingest", {"content": "Egret count"})
                assert (status, "disk is full" in reply["error"]) == (503, True)
                display.copy_text("a bittern booms")
                eventually(
                    lambda: "disk is full" in daemon.info["trouble"].get("Saving copies", "")
                )
                assert daemon.request("/search?q=heron")[1]["results"]
            eventually(lambda: found(vault, "bittern") and not daemon.info["trouble"])
            assert daemon.request("/ingest", {"content": "Egret count"})[1]["message"] == "Saved."
    assert not integrity.problems(vault.database)


@pytest.mark.parametrize(
    ("trouble", "cause"), [("full", "disk is full"), ("read_only", "read-only")]
)
def test_commands_name_the_disks_trouble_and_lose_nothing(disk, memex, trouble, cause):
    memex.run("add", "Heron count")
    with getattr(disk, trouble)():
        for command in (["add", "Egret count"], ["run"]):
            assert cause in " ".join(memex.run(*command, status=1).stderr.lower().split())
    assert [hit["content"] for hit in memex.found("count")] == ["Heron count"]


def test_a_write_that_fails_neither_leaves_a_file_nor_takes_one(disk, vault):
    add_picture(vault, "shot", "herons")
    before = files_beside(vault)
    (room := disk.folder / "room").write_bytes(bytes(4096))
    with disk.full():
        with pytest.raises(VaultError, match="disk is full"):
            vault.forget(["shot"])
        assert files_beside(vault) == before
        room.unlink()  # Enough for the upload's bytes, not for its row.
        with pytest.raises(VaultError, match="disk is full"):
            vault.save_upload(b"egrets", "birds.txt")
        assert files_beside(vault) == before
    assert vault.forget(["shot"]).erased
    assert not traces(vault, "herons")


def test_a_backup_that_does_not_fit_leaves_nothing(disk, tmp_path):
    with Vault.open(load_settings({"OMNICONTEXT_DATA_DIR": str(tmp_path / "data")})) as vault:
        vault.save_text("Heron count")
        with disk.full(), pytest.raises(MemexError, match=r"No backup.*disk/copy.*disk is full"):
            vault.owner.backup(disk.folder / "copy")
    assert not list((disk.folder / "copy").iterdir())


@pytest.fixture
def impatient(vault, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.05)
    monkeypatch.setattr(clipboard, "_RETRY_SECONDS", 0.05)
    with Vault.open(vault.settings) as opened:
        yield opened


def copy_while_locked(vault, monkeypatch, texts, meanwhile=lambda: None):
    """Returns the troubles that were told, once no copy waits any more."""
    monkeypatch.setattr(following, "watch_clipboard", lambda *_: map(Clip, texts))
    troubles = []
    with locked(vault):
        following.follow_clipboard(vault.gate, threading.Event(), troubles.append)
        assert not everything(vault)  # Reading goes on.
        meanwhile()
    eventually(lambda: "wait in memory" not in (troubles[-1] or ""))
    return troubles


def test_copies_wait_for_a_writer_that_holds_the_lock(impatient, monkeypatch):
    troubles = copy_while_locked(impatient, monkeypatch, ["herons", "egrets"])
    assert ("locked by another program" in troubles[0], troubles[-1]) == (True, None)
    assert {clip.content for clip in everything(impatient)} == {"herons", "egrets"}


def test_copies_that_cannot_wait_are_told_of(impatient, monkeypatch):
    monkeypatch.setattr(clipboard, "MAX_BYTES", 2500)
    troubles = copy_while_locked(impatient, monkeypatch, [f"heron {n}" for n in range(5)])
    assert (len(everything(impatient)), troubles[-1][:18]) == (2, "3 copies were lost")


def test_a_copy_from_a_pause_stays_out_though_it_waited_beyond_it(impatient, monkeypatch):
    impatient.owner.pause("10m")
    copy_while_locked(
        impatient, monkeypatch, ["herons"], lambda: move_clock(monkeypatch, clock.HOUR)
    )
    assert not traces(impatient, "herons")


def test_a_vault_that_is_deleted_while_open_takes_no_save(vault):
    shutil.rmtree(vault.settings.data_dir)
    with pytest.raises(VaultError, match="moved or deleted"):
        vault.save_text("Heron count")


def test_a_clock_that_leaps_ahead_expires_nothing_until_it_has_stayed_there(vault, monkeypatch):
    monkeypatch.setattr(housekeeping, "_ROUND_SECONDS", 0.01)
    monkeypatch.setattr(housekeeping, "_EXPIRY_SECONDS", 0)
    supervisor, rounds, watch = (
        Supervisor(vault.settings.data_dir, {}),
        [],
        housekeeping.ClockWatch(),
    )
    monkeypatch.setattr(housekeeping, "ClockWatch", lambda: watch)
    monkeypatch.setattr(supervisor, "advance", lambda *_: rounds.append(None))
    copy(vault, "herons")
    move_clock(monkeypatch, 400 * clock.DAY)
    supervisor.start("Housekeeping", lambda: housekeeping.keep_house(vault, supervisor))
    try:
        eventually(lambda: len(rounds) > 2)
        assert found(vault, "herons")
        watch._doubted_until -= watch.DOUBT_SECONDS
        eventually(lambda: not found(vault, "herons"))
    finally:
        supervisor.shut_down()


@pytest.mark.parametrize("purge", [False, True])
def test_a_clock_set_back_revives_nothing(vault, monkeypatch, purge):
    url, at = "https://birds.example/heron", ago(minutes=5)
    vault.forget([visit(vault, url, at=at).id])
    move_clock(monkeypatch, -30 * clock.DAY)
    saved = vault.save_text(url)
    vault.owner.purge() if purge else vault.forget([saved.id])
    assert visit(vault, url, at=at).verdict == "forgotten"


def test_after_a_sleep_a_timed_pause_is_over_and_the_night_is_no_gap(vault, monkeypatch):
    vault.owner.pause("10m")
    assert copy(vault, "herons").verdict == "paused"
    move_clock(monkeypatch, 9 * clock.HOUR)
    assert copy(vault, "egrets").verdict == "added"
    assert visit(vault, "https://birds.example/", at=ago(minutes=60)).verdict == "added"
    assert not vault.search("egrets").gaps


def test_a_file_is_read_once_its_folder_has_returned(vault, tmp_path, monkeypatch):
    (drive := tmp_path / "drive").mkdir()
    (drive / "birds.txt").write_text("herons wade")
    saved = vault.owner.save_file(drive / "birds.txt")
    drive.rename(tmp_path / "unplugged")
    assert "tried again: the file's folder is missing" in vault.await_reading(saved).message
    (tmp_path / "unplugged").rename(drive)
    move_clock(monkeypatch, clock.HOUR)
    vault.await_reading(saved)
    assert vault.get(saved.id).content == "herons wade"


def test_capture_resumes_when_the_display_server_is_back(memex, vault):
    with displays.xvfb() as first:
        memex.env |= first.env
        with memex.daemon():
            eventually(lambda: clipboard_state(vault) == "ok")
            began = clock.to_iso(clock.now())
            first.shut_down()
            eventually(lambda: clipboard_state(vault) == "failing")
            command = [program("Xvfb"), first.env["DISPLAY"], "-nolisten", "tcp", "-noreset"]
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
                try:
                    eventually(lambda: clipboard_state(vault) == "ok")
                    first._start([program("xclip"), "-quiet", "-selection", "c"], b"herons")
                    eventually(lambda: found(vault, "herons"))
                    assert "Clipboard unreadable" in vault.search("herons", after=began).gaps[0]
                finally:
                    server.terminate()


def use(settings):
    with Vault.open(settings) as vault:
        for action in (
            lambda: vault.search("heron number"),
            lambda: vault.recent(limit=100),
            vault.status,
            lambda: list(vault.owner.export()),
        ):
            with suppress(VaultError):
                action()


@pytest.fixture
def closed(memex):
    """The settings of a vault that nobody has open, and its file."""
    with Vault.open(settings := load_settings(memex.environment())) as vault:
        put(vault, *(item(f"n{n}", f"Heron number {n} " * 20, title="Café") for n in range(150)))
    return settings, vault.database.path


def test_a_damaged_vault_is_named_as_such_and_left_as_it_is(closed):
    settings, path = closed
    sound = path.read_bytes()
    for seed in range(40):
        rng, damaged = random.Random(seed), bytearray(sound)
        start = 4096 * rng.randrange(len(sound) // 4096) if seed else 0
        damaged[start : start + 4096] = rng.randbytes(4096) if seed % 2 else bytes(4096)
        path.write_bytes(damaged)
        try:
            use(settings)
        except VaultError as error:
            assert "doctor --salvage" in str(error)
        assert path.read_bytes() == damaged


def test_a_changed_value_that_sqlite_cannot_see_is_damage_too(closed):
    settings, path = closed
    with closing(apsw.Connection(str(path))) as sql:
        sql.execute("UPDATE items SET type = 'nxte'")
    with Vault.open(settings) as vault, pytest.raises(VaultError, match="damaged"):
        vault.search("heron")


@pytest.mark.parametrize(
    ("bug", "error"),
    [
        (lambda sql: {}["key"], KeyError),
        (lambda sql: sql.execute("SELECT titel FROM items"), apsw.SQLError),
        (lambda sql: sql.execute("SELECT * FROM itmes"), apsw.SQLError),
        (lambda sql: json.loads("{"), json.JSONDecodeError),
        (lambda sql: b"\xff".decode(), UnicodeDecodeError),
    ],
)
def test_a_bug_is_not_blamed_on_a_sound_vault(closed, bug, error):
    with Vault.open(closed[0]) as vault:
        with pytest.raises(error), vault.database.read() as sql:
            bug(sql)
        with pytest.raises(error), vault.database.write() as tx:
            bug(tx.sql)


@pytest.mark.parametrize("garbled", ["metadata = '{'", "title = CAST(x'ff' AS TEXT)"])
def test_a_garbled_value_that_doctors_check_finds_is_damage(closed, garbled):
    settings, path = closed
    with closing(apsw.Connection(str(path))) as sql:
        sql.execute(f"UPDATE items SET {garbled}")
    with Vault.open(settings) as vault, pytest.raises(VaultError, match="damaged"):
        vault.search("heron")


def test_a_garbled_schema_is_damage_too(closed):
    settings, path = closed
    path.write_bytes(path.read_bytes().replace(b"file_path TEXT", b"file_pbth TEXT"))
    with Vault.open(settings) as vault, pytest.raises(VaultError, match="damaged"):
        vault.save_text("Heron count")


def test_an_emptied_file_does_not_cost_the_wal(vault, memex, tmp_path):
    vault.save_text("Heron count")
    subprocess.run(["cp", "-R", memex.data_dir, crashed := tmp_path / "crashed"], check=True)
    os.truncate(crashed / "memex.db", 0)
    wal = (crashed / "memex.db-wal").read_bytes()
    with pytest.raises(VaultError, match="damaged"):
        Vault.open(load_settings({"OMNICONTEXT_DATA_DIR": str(crashed)}))
    assert (crashed / "memex.db-wal").read_bytes() == wal


def test_a_damaged_vault_does_not_pass_into_a_backup(closed, tmp_path):
    settings, path = closed
    sound = path.read_bytes()
    start = sound.index(b"Heron number 75") // 4096 * 4096
    path.write_bytes(sound[:start] + bytes(4096) + sound[start + 4096 :])
    with Vault.open(settings) as vault, pytest.raises(MemexError, match=r"No backup.*damaged"):
        vault.owner.backup(tmp_path / "copy")
