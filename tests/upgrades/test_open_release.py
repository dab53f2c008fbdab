"""Release c6cae01's own `memex mcp`, still open while today's code upgrades its vault."""

import io
import subprocess
import tarfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from memex.errors import VaultError
from memex.settings import load_settings
from memex.store import integrity
from memex.store.migrations import MIGRATIONS
from memex.vault import Vault
from tests.support import needs
from tests.support.history import ChromiumHistory
from tests.support.mcp import over_stdio
from tests.support.program import Memex
from tests.support.records import ids, item, put

URL = "https://example.org/herons"


@pytest.fixture
def released(memex, tmp_path):
    command = ["git", "-C", Path(__file__).parents[2], "archive", "c6cae01", "src"]
    if (archive := subprocess.run(command, capture_output=True)).returncode:
        needs.missing("this clone lacks the release's commit")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path / "release", filter="data")
    browser = ChromiumHistory(tmp_path / "History")
    browser.visit(URL, "Herons", at=2_000_000_000_000)
    browser.db.close()
    source = tmp_path / "release/src"
    return Memex(memex.data_dir, PYTHONPATH=source, OMNICONTEXT_HISTORY_FILES=browser.path)


def test_it_is_told_to_restart_and_harms_nothing(memex, released):
    with over_stdio(released) as old:
        old.ask("save_to_vault", content="Oars before the upgrade")
        assert "Upgrading the vault (1 items)" in memex.run("status").stderr
        with Vault.open(load_settings(memex.environment())) as vault:
            put(vault, item("page", "They stand in the shallows.", "history", sourceUrl=URL))
        found = old.ask("search_vault", query="oars")
        assert "Oars before" in found and "Memex was upgraded while this program was open" in found
        saved = old.ask("save_to_vault", content="https://example.org/after")
        old.call("sync_browser_history")
    assert "newer Memex" in released.run("status", status=1).stderr
    with Vault.open(load_settings(memex.environment())) as vault:
        link = vault.get(saved.partition("[ID: ")[2].rstrip("]"))
        assert (link.form, link.text_from) == ("page", "none")
        assert ids(vault, "shallows") == ["page"]
        assert "upgraded" not in str(vault.status())
        assert integrity.problems(vault.database) == []


def test_an_upgrade_that_is_stopped_halfway_leaves_the_old_format(memex, released):
    @contextmanager
    def stopping(step, total):
        def advance(count):
            raise KeyboardInterrupt

        yield advance

    released.run("add", "Oars before the upgrade")
    with pytest.raises(KeyboardInterrupt):
        Vault.open(load_settings(memex.environment()), progress=stopping)
    assert released.found("oars")
    assert memex.found("oars")


def test_an_open_vault_that_a_later_release_upgrades_says_so(vault):
    with vault.database.write() as tx:
        tx.sql.execute(f"PRAGMA user_version={len(MIGRATIONS) + 1}")
    for call in (lambda: vault.search("oars"), vault.owner.pause):
        with pytest.raises(VaultError, match="newer Memex"):
            call()
