"""A few rounds of `bench.crashes`, and a crash on either side of the commits that touch files."""

import os
import signal
import subprocess
import sys

import pytest

from bench import crashes
from memex.ingest.runner import Runner
from memex.store import integrity, jobs
from memex.store.jobs import FILE_KINDS
from memex.vault import Vault
from tests.reliability.support import add_picture, files_beside
from tests.support.vaults import traces

# Dies just before, or just after, the first commit that holds a change to the items.
DYING = """
import os, signal, sys, apsw
from memex.cli import main

side, changed = sys.argv.pop(1), []
def trace(cursor, statement, bindings):
    if changed and (statement == "COMMIT" if side == "before" else changed[-1] == "COMMIT"):
        os.kill(os.getpid(), signal.SIGKILL)
    if changed or statement.startswith(("UPDATE items", "DELETE FROM items")):
        changed.append(statement)
    return True
apsw.connection_hooks.append(lambda connection: connection.set_exec_trace(trace))
main()
"""


def die(memex, side, *arguments):
    command = [sys.executable, "-c", DYING, side, *arguments]
    done = subprocess.run(command, env=memex.environment(), capture_output=True)
    assert done.returncode == -signal.SIGKILL, done.stderr


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    return crashes.Material(tmp_path_factory.mktemp("material"))


@pytest.mark.skipif(sys.platform != "linux", reason="finds a process's children through /proc")
@pytest.mark.parametrize("trial", crashes.TRIALS)
def test_a_kill_at_a_random_moment_loses_nothing(material, trial):
    crashes.run_round(material, trial, seed=1)


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("command", [("forget", "shot", "--yes"), ("purge", "--yes")])
def test_an_item_and_its_picture_go_together(memex, vault, side, command):
    add_picture(vault, "shot", "herons")
    die(memex, side, *command)
    with Vault.open(vault.settings) as next_start:
        assert not integrity.problems(next_start.database)
        held = (next_start.stats()["total"], len(files_beside(vault)), traces(vault, "herons"))
    assert tuple(map(bool, held)) == (side == "before",) * 3


@pytest.mark.parametrize("side", ["before", "after"])
def test_an_upload_outlives_a_crash_while_its_text_is_stored(memex, vault, side):
    saved = vault.save_upload(b"herons wade", "birds.txt")
    die(memex, side, "sync", "files")
    with Vault.open(vault.settings) as next_start:
        next_start.await_reading(saved)
        assert next_start.get(saved.id).content == "herons wade"
    assert not files_beside(vault)


def test_an_upload_that_never_committed_is_not_taken_for_the_next_file(vault, tmp_path):
    vault.assets.put_spooled(1, [b"never acknowledged"])
    (path := tmp_path / "birds.txt").write_text("herons wade")
    saved = vault.await_reading(vault.owner.save_file(path))
    assert vault.get(saved.id).content == "herons wade"


def test_a_worker_that_is_killed_costs_no_upload(vault, monkeypatch):
    saved = vault.save_upload(b"herons wade", "birds.txt")
    runner = Runner(vault.gate, FILE_KINDS)
    start = runner.worker._start

    def start_and_end():
        process, pipe = start()
        os.kill(process.pid, signal.SIGTERM)
        return process, pipe

    with monkeypatch.context() as patch:
        patch.setattr(runner.worker, "_start", start_and_end)
        runner.run_one()
    item = vault.get(saved.id)
    assert item.status == "pending"
    with vault.database.write() as tx:
        jobs.queue(tx.sql, item.key, "upload", jobs.FRESH)
    vault.await_reading(saved)
    assert vault.get(saved.id).content == "herons wade"
