"""A whole data folder that release c6cae01 wrote, in today's code."""

import json
import tarfile

import pytest

from memex import clock
from memex.auth import keys, tokens
from memex.auth.connections import list_connections
from memex.errors import NotFound
from memex.ingest.offers import Arrival
from memex.settings import Settings
from memex.store import integrity, jobs
from memex.vault import Grant, Vault, meaning
from memex.vault.results import Saved
from tests.meaning.conftest import lend_model, model_folder  # noqa: F401
from tests.support.program import files_holding
from tests.support.records import ids, item, put
from tests.upgrades import make_data_folder as sample
from tests.upgrades.make_data_folder import CLIENT, ISSUER, MORNING, clip, note, token
from tests.upgrades.make_sample import SAMPLES

NOW = sample.WRITTEN_AT + 10 * clock.MINUTE
WORDS = {
    "clip": "ferry",
    "copied image": "platform",
    "shared text": "sourdough",
    "redacted text": "locker",
    "note": "tulips",
    "carried-over note": "compass",
    "file": "moraine",
    "screenshot": "greenhouse",
    "upload": "pruning",
    "waiting upload": "bees",
    "visited page": "herons",
    "visited page with text": "chimneys",
    "unread link": "volcanoes",
    "read link": "paraffin",
}


@pytest.fixture
def exported(tmp_path):
    with tarfile.open(SAMPLES / "c6cae01.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    return json.loads((tmp_path / "export.json").read_text())


@pytest.fixture
def id_of(exported):
    return {sort: shape["id"] for sort, shape in exported.items()}


@pytest.fixture
def vault(tmp_path, exported, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: NOW)
    settings = Settings(tmp_path / "data", history_files=(tmp_path / "History",), fetch_links=False)
    with Vault.open(settings) as opened:
        assert integrity.problems(opened.database) == []
        yield opened
        assert integrity.problems(opened.database) == []


def admit(vault, offer, arrival=Arrival.SYNCED):
    return vault.gate.admit([offer], arrival)[0]


def visit(vault, *visits):
    sample.history(vault.settings.history_files[0], *visits)
    assert [report.state for report in vault.sync("history")] == ["ok"]


def test_every_item_keeps_all_that_the_release_exported(vault, exported):
    today = {shape["id"]: shape for shape in map(json.loads, vault.owner.export())}
    assert len(today) == len(exported)
    for sort, old in exported.items():
        new = today[old["id"]]
        new["metadata"] = {name: new["metadata"].get(name) for name in old["metadata"]}
        assert {name: new.get(name) for name in old} == old, sort


def test_every_item_is_found(vault, id_of):
    assert {sort: ids(vault, word)[0] for sort, word in WORDS.items()} == id_of
    assert vault.search("moraine").hits[0].passages[0].page == 2


def test_every_item_can_be_erased(vault, id_of):
    vault.forget(list(id_of.values()))
    data_dir = vault.settings.data_dir
    assert [word for word in (*WORDS.values(), "IHDR") if files_holding(data_dir, word)] == []


def test_what_is_offered_again_is_the_same_item(vault, id_of, tmp_path):
    vault.owner.resume()
    later = NOW + clock.HOUR
    (pdf := tmp_path / "copy.pdf").write_bytes(sample.PDF)
    again = {
        "clip": admit(vault, clip(sample.CLIP, later), Arrival.LIVE),
        "shared text": vault.save_text("Feed the sourdough on Sundays"),
        "note": admit(vault, note("n1", "Beds", "Plant the dahlias", later)),
        "carried-over note": admit(vault, note("n2", "Packing list", "A sextant", later)),
        "file": vault.owner.save_file(pdf),
        "upload": vault.save_upload(b"The orchard needs pruning in February.", "orchard.txt"),
        "read link": vault.save_text(vault.get(id_of["read link"]).url),
        "unread link": vault.save_text("https://rocks.example/basalt"),
    }
    assert {sort: saved.id for sort, saved in again.items()} == {s: id_of[s] for s in again}
    assert "dahlias" in vault.get(id_of["note"]).content
    assert "sextant" in vault.get(id_of["carried-over note"]).content
    assert "paraffin" in vault.get(id_of["read link"]).content


def test_a_visit_leaves_a_page_its_text(vault, id_of):
    visit(vault, (sample.PAGE_WITH_TEXT, "Storks", MORNING))
    page = vault.get(id_of["visited page with text"])
    assert (page.times_seen, page.content) == (2, "They nest on chimneys.")


@pytest.mark.parametrize("sort", ["screenshot", "copied image"])
@pytest.mark.parametrize("thumbnail", [False, True])
def test_pictures_are_there(vault, id_of, sort, thumbnail):
    assert vault.picture(id_of[sort], thumbnail=thumbnail).startswith(b"\x89PNG")


def test_what_waited_is_still_to_be_read(vault, id_of):
    with vault.database.read() as sql:
        links = jobs.waiting(sql, jobs.LINK_KINDS)
    assert links == [vault.get(id_of["unread link"]).key]
    upload = id_of["waiting upload"]
    assert vault.get(upload).status == "pending"
    vault.await_reading(Saved(True, "Saved.", upload))
    assert vault.get(upload).content == "The beehives move to the heather."


def test_keys_keep_their_rights(vault, id_of):
    assert keys.authenticate(vault, token("laptop")) == Grant("laptop", {"read", "write"})
    reader = keys.authenticate(vault, token("reader"))
    assert reader == Grant("reader", {"read"}, ("note",), 90)
    assert vault.as_client(reader).get(id_of["note"]).title == "Garden"
    with pytest.raises(NotFound):
        vault.as_client(reader).get(id_of["clip"])


def test_an_assistant_stays_connected(vault):
    access, refresh = (f"{token('id')}.{token(name)}" for name in ("access", "renew"))
    assert [connection["name"] for connection in list_connections(vault)] == ["Assistant"]
    _, grant = tokens.holder(vault, access, ISSUER)
    assert (grant.scopes, grant.types) == ({"read"}, ("note",))
    renewed = tokens.redeem(vault, refresh, CLIENT, ISSUER, ["read"])
    assert tokens.holder(vault, renewed.access, ISSUER)[1] == grant


def test_rules_still_keep_things_out(vault):
    assert {rule.kind: rule.value for rule in vault.owner.rules()} == sample.RULES
    outcomes = put(
        vault,
        item("site", "Balance", "history", sourceUrl="https://bank.example/"),
        item("will", "My will", "download", filePath="/private-papers/will.txt"),
    )
    outcomes.append(admit(vault, clip("a phrase", MORNING, "Keeper"), Arrival.IMPORTED))
    assert [outcome.cause for outcome in outcomes] == ["domain", "path", "app"]
    assert "ZQ-9" not in vault.get(vault.save_text("The other locker has ZQ-9 on it").id).content


def test_pauses_still_hold(vault):
    assert admit(vault, clip("copied just now", NOW), Arrival.LIVE).verdict == "paused"
    assert vault.owner.resume()
    edited = note("n3", "Diary", "Written in a pause", sample.PAST_PAUSE + clock.MINUTE)
    assert admit(vault, edited).verdict == "paused"


def test_what_was_forgotten_stays_forgotten(vault, id_of):
    assert admit(vault, clip(sample.FORGOTTEN, MORNING), Arrival.IMPORTED).verdict == "forgotten"
    new_visit = MORNING + clock.DAY
    visit(vault, *((sample.PAGE, "Herons", at) for at in (new_visit, sample.FORGOTTEN_VISIT)))
    assert sorted(s.at for s in vault.get(id_of["visited page"]).seen) == [MORNING, new_visit]


def test_vectors_answer_without_being_made_again(vault, id_of, lend_model):  # noqa: F811
    status = meaning.status(vault)
    passages = len(id_of) + 1  # The PDF has two pages.
    assert (status["on"], status["indexed"], status["waiting"]) == (True, passages, 0)
    lend_model(vault.settings.data_dir)
    assert ids(vault, "boat departure time")[0] == id_of["clip"]
