"""Nothing that a key may not read shapes what it is told."""

import json

import pytest

from memex import clock
from memex.auth import keys
from memex.errors import Forbidden
from memex.ingest.sync.report import Report, record_health
from memex.model import TimeRange
from memex.settings import Settings
from memex.store import controls
from memex.vault import Grant, Vault, shapes
from memex.vault.grants import SCOPES
from tests.support.records import item, put

NOW = clock.now()
QUERIES = (
    "heron",
    "heron marsh",
    "the heron page from 20 days ago",
    "the heron link that I copied",
    "marsb",
    "egret",
    "grey herons",
)


def ago(days):
    return clock.to_iso(NOW - int(days * clock.DAY))


def page(name, text, seen, type="history"):
    shape = item(name, text, type, seen=seen, sourceUrl=f"https://example.org/{name}", title=text)
    shape["metadata"]["createdAt"] = seen[-1][0]
    return shape


def fill(vault, *, hidden):
    lately = [(ago(1 + n / 10), "visited") for n in range(8)]
    long_ago = [(ago(20), "visited"), (ago(21), "copied")] * hidden
    put(vault, page("a", "Grey heron of the marsh", lately + long_ago))
    put(vault, page("b", "Heron and egrets", lately[:1]), page("c", "Marsh walk", lately[:1]))
    if hidden:
        put(vault, *(page(f"old{n}", "heron marsb egret " * n, long_ago) for n in range(1, 9)))
        put(vault, item("note", "heron heron", days_ago=1))
        vault.save_upload(b"not read yet", "later.txt")
        with vault.database.write() as tx:
            paused = TimeRange(NOW - 30 * clock.DAY, NOW - 29 * clock.DAY)
            controls.add_gap(tx.sql, controls.Gap("paused", None, paused))


def answers(folder, *, hidden):
    with Vault.open(Settings(folder)) as whole:
        fill(whole, hidden=hidden)
        vault = whole.as_client(Grant("limited", types=("history",), days=7))
        told = {q: shapes.search(vault.search(q), vault.assets) for q in QUERIES}
        told["recent"] = shapes.listing(vault.recent(when="past year"), vault.assets)
        told["timeline"] = shapes.timeline(vault.timeline(when="past year"), vault.assets)
        told["digest"] = shapes.digest(vault.digest(when="past year"), vault.assets)
        return told | {"status": vault.status()}


def test_a_limited_key_is_told_the_same_whatever_is_hidden_from_it(tmp_path, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: NOW)
    bare = answers(tmp_path / "bare", hidden=False)
    assert all(bare[query]["results"] for query in QUERIES)
    assert answers(tmp_path / "full", hidden=True) == bare


def test_all_three_scopes_do_not_make_a_key_the_owner(vault):
    vault.owner.add_rule("domain", "clinic.example")
    full = vault.as_client(keys.authenticate(vault, keys.create_key(vault, "full", SCOPES)))
    told = json.dumps(full.status())
    assert "clinic" not in told and str(vault.settings.data_dir) not in told
    for forbidden in (
        lambda: full.owner,
        lambda: keys.create_key(full, "another"),
        lambda: full.save_text("anything", force=True),
    ):
        with pytest.raises(Forbidden):
            forbidden()
    assert "clinic" in json.dumps(vault.as_client(keys.MAIN).status())


def test_a_key_learns_that_a_source_fails_but_not_its_name_or_path(vault):
    failing = Report("Chrome (Divorce)", "history", "failing", "Cannot read /home/u/Divorce.")
    for report in (failing, Report("Firefox (Work)", "history")):
        record_health(vault.database, report)
    reader = vault.as_client(Grant("reader", frozenset({"read"})))
    told = json.dumps([reader.status(), reader.search("heron").gaps, reader.recent().gaps])
    assert told.count("Browser history unreadable") == 3
    assert "Divorce" not in told and "Work" not in told
    assert "Divorce" in vault.search("heron").gaps[0]


def test_a_sync_needs_read_and_names_no_folder(tmp_path):
    (notes := tmp_path / "Diary").mkdir()
    with Vault.open(Settings(tmp_path / "data", notes_dirs=(notes, tmp_path / "Gone"))) as vault:
        with pytest.raises(Forbidden, match="read scope"):
            vault.as_client(Grant("phone", frozenset({"write"}))).sync("note")
        for number, (grant, added) in enumerate([(Grant("key"), 1), (Grant("week", days=7), 0)]):
            (notes / f"{number}.md").write_text(f"Entry {number}")
            told = shapes.synced(vault.as_client(grant).sync("note"))
            assert [(s["source"], s["added"]) for s in told["sources"]] == [("Notes", added)]
            assert not any(name in json.dumps(told) for name in ("Diary", "Gone", str(tmp_path)))


def test_a_key_that_only_saves_is_not_told_what_the_vault_had(vault):
    phone = vault.as_client(Grant("phone", frozenset({"write"})))
    vault.save_text("An old remark")
    assert phone.save_text("An old remark").message == phone.save_text("A new one").message
