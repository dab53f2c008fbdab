"""The queue and the real worker process. Only its reader is swapped, for one that misbehaves."""

import subprocess
import sys
import threading

import pytest

from memex import clock
from memex.ingest import runner as running
from memex.ingest import upkeep, worker
from memex.ingest.file_offers import offer_bytes
from memex.ingest.offers import Arrival
from memex.model import Sighting
from memex.store import jobs
from tests.support.needs import eventually
from tests.support.vaults import everything, found, traces

OBEDIENT_READER = """
import os, sys, time
from memex.errors import TryLater
from memex.ingest import worker
from memex.model import Extracted

def read(task):
    (source,) = task.paths
    text = source.decode() if isinstance(source, bytes) else source.read_text()
    if text == "hang": time.sleep(600)
    if text == "die": os.abort()
    if text == "grow": worker.MEMORY_LIMIT_MB = 1; time.sleep(600)
    if text == "raise": raise ValueError("zanzibarite")
    if text == "later": raise TryLater("the server is busy")
    return [Extracted(f"read {text}", "text")]

worker._read = read
worker.main(*map(int, sys.argv[1:]))
"""


@pytest.fixture(autouse=True)
def obedient_reader(monkeypatch):
    monkeypatch.setattr(worker, "_START", OBEDIENT_READER)


def upload(vault, text, priority=jobs.FRESH):
    seen = Sighting(clock.now(), "shared")
    offer = offer_bytes(text.encode(), "file.txt", "download", seen, vault.gate.secrets())
    offer.priority = priority
    return vault.gate.admit([offer], Arrival.ASKED)[0]


def meanwhile(runner, monkeypatch, action):
    """Do this once, after the worker has answered and before its result is stored."""
    real = runner.worker.run

    def run(*arguments):
        result = real(*arguments)
        monkeypatch.setattr(runner.worker, "run", real)
        action()
        return result

    monkeypatch.setattr(runner.worker, "run", run)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("hang", "longer than the limit of 1 seconds"),
        ("die", "crashed"),
        ("grow", "limit of 1000 MB"),
        ("raise", "could not be read (ValueError)"),
    ],
)
def test_a_worker_that_fails_costs_that_one_file(vault, runner, monkeypatch, fault, reason):
    if fault == "hang":
        monkeypatch.setitem(running.TIME_LIMITS, "upload", 1)
    bad = upload(vault, fault)
    runner.run_one()
    monkeypatch.setitem(running.TIME_LIMITS, "upload", 120)
    good = upload(vault, "herons")
    runner.run_one()
    assert vault.get(bad.id).status == "failed"
    assert reason in vault.get(bad.id).reason
    assert vault.get(good.id).content == "read herons"
    assert not runner.run_one()
    assert not traces(vault, "zanzibarite")


def test_a_worker_is_not_charged_with_the_memory_of_its_parent():
    child = "from memex.ingest.worker import peak_memory_mb; print(peak_memory_mb())"
    parent = "import subprocess, sys; big = b'x' * 200_000_000; subprocess.run(sys.argv[1:])"
    command = [sys.executable, "-c", parent, sys.executable, "-c", child]
    assert float(subprocess.check_output(command)) < 150


def test_retries_back_off_and_end(vault, runner, monkeypatch):
    monkeypatch.setattr(running, "MAX_ATTEMPTS", 4)
    saved, waits = upload(vault, "later"), []
    now = clock.now()
    monkeypatch.setattr(clock, "now", lambda: now + sum(waits))
    while runner.run_one() and vault.get(saved.id).status == "pending":
        assert not runner.run_one()
        with vault.database.read() as sql:
            waits.append(jobs.next_due(sql, runner.kinds) - clock.now())
    assert waits == [15_000, 30_000, 60_000]
    assert (vault.get(saved.id).status, vault.get(saved.id).reason) == (
        "failed",
        "the server is busy",
    )


def test_a_job_is_left_to_a_living_runner_and_taken_from_a_dead_one(vault, runner):
    upload(vault, "herons")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        with vault.database.write() as tx:
            jobs.assign(tx.sql, jobs.due(tx.sql, runner.kinds)[0], f"{other.pid}:{clock.now()}:1")
        assert not runner.run_one()
    assert runner.run_one()
    assert found(vault, "herons")


def test_a_late_result_does_not_revive_what_was_forgotten(vault, runner, monkeypatch):
    saved = upload(vault, "zanzibarite")
    meanwhile(runner, monkeypatch, lambda: vault.forget([saved.id]))
    runner.run_one()
    assert everything(vault) == []
    assert not traces(vault, "zanzibarite")


def test_a_late_result_does_not_undo_an_edit(vault, runner, monkeypatch, tmp_path):
    def write(text):
        (tmp_path / "plan.txt").write_text(text)
        return vault.owner.save_file(tmp_path / "plan.txt")

    saved = write("zanzibarite")
    meanwhile(runner, monkeypatch, lambda: write("second"))
    runner.run_one()
    assert not traces(vault, "zanzibarite")
    runner.run_one()
    assert vault.get(saved.id).content == "read second"


def test_a_result_from_before_a_new_pattern_is_read_again(vault, runner, monkeypatch):
    saved = upload(vault, "herons")
    meanwhile(runner, monkeypatch, lambda: vault.owner.add_rule("pattern", "heron"))
    runner.run_one()
    assert vault.get(saved.id).status == "pending"
    runner.run_one()
    assert vault.get(saved.id).content == "read [REDACTED: custom pattern]s"


def test_a_backlog_gives_way_to_a_fresh_file_and_loses_nothing(vault, runner):
    upload(vault, "hang", jobs.BACKLOG)
    slow = threading.Thread(target=runner.run_one)
    slow.start()
    eventually(lambda: runner.worker.is_running)
    fresh = upload(vault, "herons")
    upload(vault, "egrets", jobs.BACKLOG)
    slow.join()
    runner.run_one()
    assert vault.get(fresh.id).status == "ready"
    with vault.database.read() as sql:
        assert [(job.attempts, job.runner) for job in jobs.due(sql, runner.kinds)] == [
            (0, None)
        ] * 2


def test_files_that_a_crash_left_behind_are_removed(vault):
    waiting = upload(vault, "herons")
    vault.assets.put_spooled(waiting.key + 1, [b"orphan"])
    upkeep.drop_stray_files(vault.gate)
    assert list(vault.assets.spool_dir.iterdir()) == [vault.assets.spooled(waiting.key)]
