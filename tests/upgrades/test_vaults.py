import gzip
from contextlib import closing

import apsw
import pytest

from memex.errors import VaultError
from memex.settings import Settings
from memex.store import integrity, migrations
from memex.store.migrations import MIGRATIONS
from memex.vault import Vault
from tests.support.program import files_holding
from tests.support.records import ids, item, put
from tests.upgrades.make_sample import FORGOTTEN, ITEMS, SAMPLES


def unpack(version, folder):
    path = folder / "memex.db"
    path.write_bytes(gzip.decompress((SAMPLES / f"format-{version}.db.gz").read_bytes()))
    return path


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_vault_of_every_format_opens_whole(tmp_path, version):
    unpack(version, tmp_path)
    with Vault.open(Settings(tmp_path)) as vault:
        assert [vault.get(i["id"]).content for i in ITEMS] == [i["content"] for i in ITEMS]
        assert (ids(vault, "canción"), ids(vault, "東京")) == (["note"], ["clip"])
        assert ids(vault, "heron", type="history", when="March 2026") == ["page"]
        assert vault.search("moraine").hits[0].passages[0].page == 2
        excluded = item("new", "Balance", "history", sourceUrl="https://bank.example/")
        assert [o.verdict for o in put(vault, FORGOTTEN, excluded)] == ["forgotten", "excluded"]
        vault.forget(["pdf"])
        assert files_holding(tmp_path, "moraine") == []
        assert integrity.problems(vault.database) == []


def test_an_upgrade_that_fails_changes_nothing(tmp_path, monkeypatch):
    path = unpack(1, tmp_path)
    broken = tmp_path / "broken.sql"
    broken.write_text("DELETE FROM items; INSERT INTO nowhere VALUES (1);")
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "MIGRATIONS", [*MIGRATIONS, broken])
        with pytest.raises(VaultError):
            Vault.open(Settings(tmp_path))
    with closing(apsw.Connection(str(path))) as sql:
        assert sql.pragma("user_version") == 1
        assert sql.execute("SELECT count(*) FROM items").get == len(ITEMS)
    with Vault.open(Settings(tmp_path)) as vault:
        assert ids(vault, "heron") == ["page"]


@pytest.mark.parametrize(
    ("change", "message"),
    [("user_version = 999", "newer Memex"), ("application_id = 7", "not a Memex vault")],
)
def test_a_file_that_this_version_does_not_know_is_left_untouched(tmp_path, change, message):
    path = unpack(1, tmp_path)
    with closing(apsw.Connection(str(path))) as sql:
        sql.execute(f"PRAGMA {change}")
    before = path.read_bytes()
    with pytest.raises(VaultError, match=message):
        Vault.open(Settings(tmp_path))
    assert path.read_bytes() == before


def test_a_new_analyser_reindexes_while_search_keeps_answering(vault, monkeypatch):
    from memex.ingest import upkeep
    from memex.store.index import vocabulary

    put(vault, **{f"n{number}": f"colour chart {number}" for number in range(700)})
    split_words = vocabulary.split_words
    monkeypatch.setattr(upkeep, "ANALYSER_VERSION", upkeep.ANALYSER_VERSION + 1)
    monkeypatch.setattr(vocabulary, "split_words", lambda text: [*split_words(text), "numeral"])
    vault.database.release_memory()
    answers = []
    upkeep.run_backfills(vault.gate, lambda _: answers.append(vault.search("chart")))
    assert len(answers) > 1
    assert all(len(a.hits) == 5 and "reindexed" in " ".join(a.gaps) for a in answers)
    result = vault.search("numeral")
    assert (len(result.hits), result.gaps) == (5, [])
    assert integrity.problems(vault.database) == []
