"""What a key's limits hide must not show through some other door."""

import pytest

from memex import clock
from memex.errors import Forbidden
from memex.vault import Grant
from tests.support.records import item, put

OLD = "2026-01-05T10:00:00Z"
URL = "https://example.org/herons"


@pytest.fixture
def recent(vault):
    seen = [(OLD, "visited"), (clock.to_iso(clock.now() - clock.HOUR), "visited")]
    again = item("again", "Egrets", "history", seen=seen, sourceUrl="https://example.org/egrets")
    again["metadata"]["createdAt"] = OLD
    put(vault, again, item("old", "How herons fish", "download", sourceUrl=URL))
    return vault.as_client(Grant("limited", days=3))


def test_an_old_sighting_shows_nowhere(recent):
    earliest = clock.now() - 3 * clock.DAY
    shown = recent.get("again")
    assert (shown.times_seen, len(shown.seen)) == (1, 1)
    assert shown.created_at > earliest
    assert recent.timeline(around="again", when="2026-01").range.after > earliest


def test_saving_a_hidden_item_again_does_not_reveal_it(recent):
    with pytest.raises(Forbidden, match="outside this key's limits"):
        recent.save_text(URL + "?utm_source=x")
    assert recent.search("herons").hits == []
    assert recent.save_text("https://example.org/new").ok


def test_the_counters_are_for_unlimited_keys(vault, recent):
    vault.gate.count_skipped("clipboard", "concealed")
    assert (vault.stats()["skipped"], recent.stats()["skipped"]) == ({"concealed": 1}, {})
