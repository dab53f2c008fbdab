"""Searches with the real model, on one vault that these tests share."""

import os
import signal

import pytest

from memex.mcp import replies
from memex.settings import Settings
from memex.vault import Vault, meaning
from memex.vault.grants import Grant

TEXTS = {
    "tap": "How to fix a leaking kitchen tap: shut off the water and replace the worn washer.",
    "lease": "Der Mietvertrag kann mit einer Frist von drei Monaten gekündigt werden.",
    "back": "Ten stretches for lower back pain after sitting all day",
    "code": "The build log ends with pipe_leak.fix and nothing else.",
    "name": "Kowalczyk",
    "minutes": "The roof, the drains and the lift were discussed at length. " * 8
    + "Kowalski left.",
    "filler": "ok",
    "hash": "a3f9c2e81b7d4f60",
}
LONG = "\n\n".join(
    sentence * 14
    for sentence in (
        "The committee approved the annual budget after a long debate on local taxes. ",
        "The telescope photographed a distant galaxy whose stars formed very early on. ",
        "The striker scored twice in the second half, and the home team won the final. ",
    )
)


@pytest.fixture(scope="module")
def shelf(tmp_path_factory, lend_model):
    data_dir = tmp_path_factory.mktemp("meaning")
    lend_model(data_dir)
    with Vault.open(Settings(data_dir)) as vault:
        ids = {name: vault.save_text(text).id for name, text in (TEXTS | {"long": LONG}).items()}
        clip = vault.save_text("Flight to Lisbon departs at 07:45 from gate 12", type="clipboard")
        meaning.turn_on(vault)
        yield vault, ids | {"flight": clip.id}


def found(shelf, query, grant=None, **options):
    vault, ids = shelf
    result = vault.as_client(grant or Grant()).search(query, **options)
    assert not result.gaps
    names = {item_id: name for name, item_id in ids.items()}
    return [names.get(hit.item.id, hit.item.content) for hit in result.hits]


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("dripping faucet repair", "tap"),
        ("cómo arreglar un grifo que gotea", "tap"),
        ("水龙头漏水", "tap"),
        ("notice period for ending a rental contract", "lease"),
        ("упражнения от боли в пояснице", "back"),
    ],
)
def test_other_words_and_languages_find_it(shelf, query, name):
    assert found(shelf, query)[0] == name


@pytest.mark.parametrize(
    "query", ["xqzjv", "flurbnax grommitz", "b7e1d09c55aa", "?!", "volcano eruption", "\ud800"]
)
def test_nonsense_and_absent_subjects_find_nothing(shelf, query):
    assert found(shelf, query) == []


def test_an_exact_string_ranks_first(shelf):
    assert found(shelf, "dripping kitchen faucet pipe_leak.fix")[:2] == ["code", "tap"]


def test_a_word_as_typed_beats_one_that_is_like_it(shelf):
    assert found(shelf, "Kowalski")[0] == "minutes"


def test_filters_and_keys_hold(shelf):
    query = "vuelo a Lisboa, hora de salida"
    assert found(shelf, query, type="clipboard") == ["flight"]
    assert "flight" not in found(shelf, query, type="note")
    assert "flight" not in found(shelf, query, Grant(types=("note",)))
    assert found(shelf, query, before="2001-01-01") == []


def test_the_passage_that_answers_is_shown(shelf):
    vault, ids = shelf
    query = "望远镜拍到了遥远的星系"
    assert "telescope" in vault.search(query).hits[0].item.content
    assert "telescope" in vault.find_in(ids["long"], query)[1][0].text


def test_with_no_daemon_a_new_item_is_found_until_it_is_forgotten(shelf):
    vault, _ = shelf
    saved = vault.save_text(text := "Tips for getting a baby to sleep through the night")
    assert found(shelf, "consejos para que el bebé duerma")[0] == text
    vault.forget([saved.id])
    assert text not in found(shelf, "consejos para que el bebé duerma")


def test_a_backlog_is_a_gap_and_is_found_by_words(shelf):
    vault, _ = shelf
    saved = vault.save_text("A kitchen tap catalogue. " * 3000)
    result = vault.search("kitchen tap catalogue")
    vault.forget([saved.id])
    assert result.hits[0].item.id == saved.id
    assert "not yet indexed by meaning" in result.gaps[0]


def test_a_model_that_was_killed_starts_again(shelf):
    vault, _ = shelf
    vault.model.warm_up()
    os.kill(vault.model.pid, signal.SIGKILL)
    assert found(shelf, "dripping faucet repair")[0] == "tap"


@pytest.mark.parametrize(("query", "is_told"), [("dripping faucet", True), ("kitchen tap", False)])
def test_an_assistant_is_told_what_was_found_by_meaning_alone(shelf, query, is_told):
    vault, ids = shelf
    reply = replies.search(vault.search(query, limit=1), 0, 1)
    assert (f"judge whether they fit: {ids['tap']}." in reply) == is_told
