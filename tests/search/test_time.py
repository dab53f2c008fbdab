import time

import pytest

from memex import clock
from memex.errors import InvalidInput
from memex.model import Sighting
from memex.text.times import parse_when
from memex.vault import shapes
from tests.support.records import ids, item, put


@pytest.fixture
def zone(monkeypatch):
    def set_zone(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield set_zone
    monkeypatch.undo()
    time.tzset()


def during(phrase, minutes=600):
    return clock.to_iso(parse_when(phrase).after + minutes * clock.MINUTE)


def page(id, title, *times):
    seen = [(at, "visited") for at in times]
    return item(id, title, "history", seen=seen, title=title, sourceUrl=f"https://example.org/{id}")


def test_time_and_kind_words_raise_items_and_hide_none(vault):
    put(
        vault,
        page("read", "Attention explained", during("last week")),
        page("older", "Attention explained", during("2020-01-05")),
        item("note", "attention attention", days_ago=0),
        item("noise", "an article that I read last week", days_ago=0),
    )
    found = ids(vault, "what was that article about attention I read last week?")
    assert found[0] == "read"
    assert {"older", "note"} <= set(found)


def test_a_whole_question_in_spanish(vault):
    put(
        vault,
        item("pdf", "Preguntas para una entrevista de Python", "download", subtype="pdf"),
        item("note", "Entrevistas de Python", days_ago=0),
    )
    assert ids(vault, "Encuentra el PDF que descargué sobre entrevistas de Python") == [
        "pdf",
        "note",
    ]


def test_a_question_that_is_only_hints_lists_what_they_describe(vault):
    put(
        vault,
        item("copied", "anything", "clipboard", seen=[(during("yesterday"), "copied")]),
        item("older", "something", "clipboard", days_ago=9),
        page("visited", "A page", during("yesterday")),
    )
    assert ids(vault, "what did I copy yesterday?") == ["copied"]


def test_last_week_finds_a_page_that_was_opened_again_today(vault):
    put(vault, page("p", "Sourdough", during("last week")))
    put(vault, page("p", "Sourdough", clock.to_iso(clock.now())))
    for when in ("last week", "today"):
        assert ids(vault, "sourdough", when=when) == ["p"]
    assert ids(vault, "sourdough", when="2020") == []


def test_type_and_time_must_hold_for_the_same_sighting(vault):
    seen = [(during("2025-03-01"), "copied"), (during("2025-04-01"), "visited")]
    put(vault, item("a", "Owls at night", "download", seen=seen, sourceUrl="https://example.org/"))
    assert [ids(vault, "owls", type=t) for t in ("clipboard", "history", "download", "note")] == [
        ["a"],
        ["a"],
        ["a"],
        [],
    ]
    assert ids(vault, "owls", type="clipboard", when="2025-04-01") == []


def test_a_day_is_the_users_own_even_when_the_clocks_change(vault, zone):
    zone("America/New_York")
    times = {
        "before": "2026-03-08T04:59:59Z",
        "first": "2026-03-08T05:00:00Z",
        "last": "2026-03-09T03:59:59Z",
        "after": "2026-03-09T04:00:00Z",
    }
    put(vault, *(page(name, "Ferry times", at) for name, at in times.items()))
    result = vault.search("ferry", when="2026-03-08")
    assert {hit.item.id for hit in result.hits} == {"first", "last"}
    assert shapes.search(result, vault.assets)["range"] == {
        "after": "2026-03-08T05:00:00.000Z",
        "before": "2026-03-09T03:59:59.999Z",
    }


def test_a_time_that_cannot_be_read_is_an_error_with_examples(vault):
    with pytest.raises(InvalidInput, match="last week"):
        vault.search("x", when="the day the music died")


def test_the_timeline_groups_a_day_into_sessions(vault):
    put(
        vault,
        page("morning", "News", during("2026-02-03", 9 * 60)),
        page("a", "Trains", during("2026-02-03", 15 * 60)),
        page("b", "Hotels", during("2026-02-03", 15 * 60 + 10)),
        page("next", "Weather", during("2026-02-04")),
    )

    def sessions(**options):
        found = vault.timeline(**options).timeline.sessions
        return [[entry.item.id for entry in session.entries] for session in found]

    assert sessions(when="2026-02-03") == [["morning"], ["a", "b"]]
    assert sessions(around="a") == [["a", "b"]]


def test_a_crowded_timeline_keeps_what_was_deliberate_and_counts_the_rest(vault):
    put(vault, *(page(f"p{n}", "Page", during("2026-02-03", 600 + n)) for n in range(200)))
    copied = during("2026-02-03", 777)
    put(vault, item("clip", "an address", "clipboard", seen=[(copied, "copied")]))
    timeline = vault.timeline(when="2026-02-03", limit=10).timeline
    (session,) = timeline.sessions
    assert (timeline.omitted, session.counts) == (191, {"visited": 200, "copied": 1})
    assert Sighting(parse_when(copied).after, "copied") in [e.sighting for e in session.entries]
