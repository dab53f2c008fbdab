import subprocess
import sys
import tempfile

import pytest

from memex.sources.snapshot import Snapshot
from tests.support.history import FAMILIES, ChromiumHistory

# Each commit keeps the sum at zero while it changes rows on many pages.
WRITER = """
import apsw, sys, time
db = apsw.Connection(sys.argv[1])
db.execute(f'''PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = {sys.argv[2]};
    PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 150; CREATE TABLE t (n, padding)''').get
db.executemany("INSERT INTO t VALUES (0, zeroblob(1000))", [()] * 200)
print(flush=True)
while True:
    db.execute("UPDATE t SET n = n + CASE WHEN rowid <= 100 THEN 1 ELSE -1 END")
    time.sleep(0.02)
"""


def files(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


@pytest.mark.parametrize("family", FAMILIES)
def test_reading_changes_no_file_and_makes_no_copy(family, tmp_path, monkeypatch):
    history = family(tmp_path / "profile/history")
    history.visit("https://example.com/")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    before = files(history.path.parent)
    with Snapshot(history.path, "history") as snapshot:
        assert snapshot.query(f"SELECT url FROM {history.pages}") == [("https://example.com/",)]
        assert list(tmp_path.iterdir()) == [history.path.parent]
    assert files(history.path.parent) == before


def test_a_half_written_transaction_is_rolled_back_in_memory(tmp_path):
    history = ChromiumHistory(tmp_path / "History")
    with history.db:
        for n in range(500):
            history.visit(f"https://example.com/{n}", "committed " * 50)
    history.db.execute("BEGIN; UPDATE urls SET title = 'unfinished'")
    history.db.cache_flush()
    assert b"unfinished" in history.path.read_bytes()
    before = files(tmp_path)
    with Snapshot(history.path, "history") as snapshot:
        assert snapshot.query("SELECT count(*) FROM urls WHERE title LIKE 'comm%'") == [(500,)]
    assert files(tmp_path) == before


@pytest.mark.parametrize("journal", ["WAL", "TRUNCATE", "DELETE"])
def test_every_query_sees_a_whole_commit_of_a_busy_app(tmp_path, journal):
    command = [sys.executable, "-c", WRITER, tmp_path / "db", journal]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            commits = set()
            with Snapshot(tmp_path / "db", "history") as snapshot:
                while len(commits) < 25:
                    [(total, count, commit)] = snapshot.query(
                        "SELECT sum(n), count(), max(n) FROM t"
                    )
                    assert (total, count) == (0, 200)
                    commits.add(commit)
        finally:
            writer.kill()
