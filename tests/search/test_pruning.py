"""With words so common that their lists are never read whole, the right items still come first."""

import random

import pytest

from bench.corpus import Corpus
from memex.model import Filter
from memex.search import engine
from memex.settings import Settings
from memex.store.index.candidates import Effort
from memex.vault import Vault
from tests.support.records import ids, item, put

LONG = "filler words that make a passage long enough to matter. " * 15


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    rng = random.Random(3)
    pairs = ("amber basalt", "basalt cobalt", "cobalt amber")
    with Vault.open(Settings(tmp_path_factory.mktemp("crowded"))) as vault:
        put(
            vault,
            item("all three", "cobalt amber basalt x", "history", days_ago=700),
            item("old screenshot", f"{LONG} amber", "screenshot", days_ago=900.5),
            item("clip", "amber basalt y", "clipboard", days_ago=5),
            item("picture", "amber basalt z", "screenshot", days_ago=700),
            item("titled", LONG, title="Amber"),
            item("phrase", f"{LONG} amber amber cobalt cobalt"),
            item("book", f"{LONG} basalt basalt\n\n" * 400, "download"),
        )
        put(
            vault,
            *(
                item(f"h{n}", f"{pairs[n % 3]} w{n}", "history", days_ago=rng.uniform(40, 600))
                for n in range(7500)
            ),
        )
        yield vault


def test_an_old_item_with_all_the_common_words_comes_first(crowded):
    assert ids(crowded, "amber basalt cobalt")[0] == "all three"


def test_filters_apply_before_the_cut(crowded):
    assert ids(crowded, "amber", type="screenshot") == ["picture", "old screenshot"]
    assert ids(crowded, "amber", before="800 days ago") == ["old screenshot"]
    assert set(ids(crowded, "amber", type="note")) == {"titled", "phrase"}
    assert len(ids(crowded, "amber", when="100 days ago", limit=3)) == 3


def test_a_hint_finds_its_item_among_thousands(crowded):
    assert ids(crowded, "that screenshot with amber")[0] == "picture"


def test_what_was_seen_lately_is_found_however_long_ago_it_was_stored(crowded):
    assert "clip" in ids(crowded, "amber")


def test_a_phrase_of_common_words_is_found(crowded):
    assert ids(crowded, '"amber amber cobalt"')[0] == "phrase"


def test_one_long_document_does_not_crowd_out_the_rest(crowded):
    assert len(set(ids(crowded, "basalt", limit=100))) == 100


def test_pruning_finds_the_named_item_as_often_as_reading_everything(vault, tmp_path):
    _, questions = Corpus(seed=5).write(tmp_path / "items.jsonl", 3000, questions=60)
    vault.owner.import_file(tmp_path / "items.jsonl")

    def found(effort):
        with vault.database.read() as sql:
            results = [engine.search(sql, q, Filter(), 5, effort=effort) for q, _ in questions]
        return [
            named["id"] in [hit.item.id for hit in result.hits]
            for result, (_, named) in zip(results, questions, strict=True)
        ]

    assert found(Effort(common=60)) == found(Effort(common=10**9, items=10**6))
