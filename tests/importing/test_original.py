"""Coming from the TypeScript Memex."""

import json
import shutil

import apsw
import pytest

from memex.ingest.forgetting import expire
from tests.support.documents import text_image
from tests.support.needs import shared
from tests.support.vaults import OTHER_TOKEN, TOKEN, everything, found, traces, write_lines

LONG_AGO = "2020-08-10T09:00:00.123Z"


class OriginalVault:
    """Its `db.sqlite`, held open so that the rows are only in the WAL."""

    def __init__(self, path):
        self.path = path
        self.db = apsw.Connection(str(path))
        self.db.execute("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE assets (id TEXT PRIMARY KEY, type TEXT, filePath TEXT, content TEXT,
                summary TEXT, title TEXT, sourceUrl TEXT, createdAt TEXT, metadata TEXT);
            CREATE TABLE other (text); INSERT INTO other VALUES ('zanzibarite')""").fetchall()

    def add(self, item_id, kind, content, at=LONG_AGO, title=None, url=None, **metadata):
        row = (item_id, kind, None, content, None, title, url, at, json.dumps(metadata))
        self.db.execute("INSERT INTO assets VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def add_note(self, title, text, at=LONG_AGO):
        slug = "".join(letter if letter.isalnum() else "_" for letter in title)
        self.add(item_id := f"note-{slug}-{at}", "note", f"{title}\n\n{text}", at, title)
        return item_id


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").mkdir()
    yield (original := OriginalVault(tmp_path / "old" / "db.sqlite"))
    original.db.close()


@pytest.mark.parametrize("name", ["db.sqlite", "db.json"])
def test_the_sample_vault_keeps_its_ids_and_dates(vault, tmp_path, name):
    report = vault.owner.import_file(
        tmp_path / shutil.copy(shared(f"original-vault/{name}"), tmp_path)
    )
    assert not report.failed
    for item in json.loads(shared("original-vault/db.json").read_text()):
        exported = [json.loads(line) for line in vault.owner.export()]
        (twin,) = [it for it in exported if it["id"] == vault.get(item["id"]).id]
        assert item["metadata"]["createdAt"] in [seen["at"] for seen in twin["seen"]]
        assert item["content"] in twin["content"]


def test_it_is_imported_at_first_start_and_when_changed_and_left_as_it_was(vault):
    old = OriginalVault(vault.settings.data_dir / "db.sqlite")
    old.add("clipboard-1", "clipboard", "Herons")
    old.add("clipboard-2", "clipboard", "Egrets")
    old.add("clipboard-3", "memo", "Of no known type")
    files = [old.path, old.path.with_name("db.sqlite-wal")]
    before = [(path.stat().st_mtime_ns, path.stat().st_size) for path in files]
    summary, error = vault.owner.import_original()
    assert "2 new, 1 unreadable" in summary
    assert "type must be one of" in error
    assert [(path.stat().st_mtime_ns, path.stat().st_size) for path in files] == before
    assert not found(vault, "zanzibarite")
    assert not vault.owner.has_new_original()

    vault.forget(["clipboard-2"])
    old.add("clipboard-4", "clipboard", "Storks")
    list(vault.owner.import_original())
    assert {item.id for item in everything(vault)} == {"clipboard-1", "clipboard-4"}
    old.db.close()


def test_secrets_in_ids_and_titles_stay_behind(vault, old):
    old.add("clipboard-1", "clipboard", TOKEN)
    old.add_note(TOKEN, "For the heron server")
    old.add_note(OTHER_TOKEN, "For the egret server")
    old.add_note("Wifi password: Tr0ub4dor-x91Kq", "At the stork cabin")
    assert [vault.owner.import_file(old.path).counts.added for _ in range(2)] == [3, 0]
    assert all(found(vault, bird) for bird in ("heron", "egret", "stork"))
    assert not traces(vault, TOKEN[4:20]) + traces(vault, "Tr0ub4dor")


def test_only_the_newest_version_of_a_note_is_kept(vault, old):
    first = old.add_note("Trip", "Quarrelsome", "2020-01-01T00:00:00.000Z")
    newest = old.add_note("Trip", "Porto", "2020-03-01T00:00:00.000Z")
    old.add_note("Trip", "Wombatry", "2020-02-01T00:00:00.000Z")
    vault.owner.import_file(old.path)
    assert [(item.id, item.content) for item in everything(vault)] == [(newest, "Trip\n\nPorto")]
    assert vault.get(first).id == newest
    assert not traces(vault, "quarrelsome") + traces(vault, "wombatry")
    vault.forget([newest])
    assert vault.owner.import_file(old.path).counts.added == 0


def test_phone_shares_do_not_expire(vault, old, tmp_path):
    old.add("phone-1", "clipboard", "From the phone")
    old.add("clipboard-1", "clipboard", "From the desk")
    vault.owner.import_file(old.path)
    line = {
        "id": "phone-2",
        "type": "clipboard",
        "content": "x",
        "metadata": {"createdAt": LONG_AGO},
    }
    vault.owner.import_file(write_lines(tmp_path / "converted.jsonl", [line]))
    expire(vault.database, vault.settings)
    assert {item.id for item in everything(vault)} == {"phone-1", "phone-2"}


def test_pictures_come_from_media_and_from_nowhere_else(vault, old, tmp_path):
    (media := old.path.with_name("media")).mkdir()
    (media / "chart.png").write_bytes(text_image(["Herons"]))
    (tmp_path / "private.png").write_bytes(text_image(["Private"]))
    paths = ["/Users/example/.omnicontext/media/chart.png", str(tmp_path / "private.png")]
    url = "https://x.com/example/status/1"
    old.add("twitter-1", "download", "A chart of herons", url=url, localMediaPaths=paths)
    vault.owner.import_file(old.path)
    item = vault.get("twitter-1")
    assert (item.pictures, item.subtype, item.content) == (1, "post", "A chart of herons")
    assert vault.picture(item.id).startswith(b"\x89PNG")
    assert list(vault.assets.spool_dir.iterdir()) == []


def test_a_damaged_vault_is_reported_and_stops_nothing(vault):
    (vault.settings.data_dir / "db.json").write_text('[{"id": "cut')
    (message,) = vault.owner.import_original()
    assert "could not be imported" in message


def test_status_points_out_leftovers_and_only_a_full_purge_removes_them(vault):
    folder = vault.settings.data_dir
    (folder / "media").mkdir()
    for name in ("db.sqlite", "db.json", "db.json.migrated", "media/a.png", "daemon.log"):
        (folder / name).write_text("zanzibarite")
    (folder / "service.log").write_text("2026-08-10 09:00:00,000 memex INFO Memex started\n")
    leftovers = ["db.sqlite", "db.json", "db.json.migrated", "media", "daemon.log"]
    vault.owner.purge("note")
    assert vault.status()["leftovers"] == leftovers
    vault.owner.purge()
    assert vault.status()["leftovers"] == []
    assert not traces(vault, "zanzibarite")


def test_a_table_without_the_optional_columns_is_read(vault, old):
    old.add("clipboard-1", "clipboard", "Herons")
    old.db.execute("ALTER TABLE assets DROP summary; ALTER TABLE assets DROP metadata")
    assert vault.owner.import_file(old.path).counts.added == 1
