"""What an item is, and what each new or forgotten sighting does to it."""

import pytest

from memex import clock
from memex.filters import App, During, InPath, Kind, Site, Types, Where
from memex.model import Record, Sighting, TimeRange
from memex.store import listing
from tests.support.records import ids, item, put
from tests.support.vaults import admit, copy, everything, note, visit

URL = "https://example.org/herons"


def test_each_item_has_its_form_and_the_origin_of_its_text(vault):
    expected = {
        copy(vault, "Oars").id: ("text", "source"),
        note(vault, "n1", "Sails").id: ("note", "source"),
        visit(vault, URL).id: ("page", "none"),
        vault.save_text("Look https://example.org/egrets").id: ("page", "none"),
        vault.save_upload(b"Not read yet", "a.txt").id: ("file", "none"),
        vault.await_reading(vault.save_upload(b"Read", "b.txt")).id: ("file", "file"),
    }
    assert {i.id: (i.form, i.text_from) for i in everything(vault)} == expected


@pytest.mark.parametrize("kind", ["history", "download"])
def test_no_sighting_without_text_takes_a_pages_text(vault, kind):
    put(vault, item("page", "They stand in the shallows.", kind, title="Herons", sourceUrl=URL))
    visit(vault, URL, "Herons, revised")
    assert (ids(vault, "shallows"), vault.get("page").type) == (["page"], kind)
    copy(vault, URL)
    visit(vault, URL, at=clock.now() + 1)
    assert (ids(vault, "shallows"), vault.get("page").type) == (["page"], "download")


def test_a_page_with_no_text_follows_its_newest_title(vault):
    page = visit(vault, URL, "Inbox", at=1000).id
    visit(vault, URL, "Inbox (2)", at=2000)
    assert vault.get(page).content == f"Inbox (2)\n{URL}"


def test_each_predicate_means_the_same_in_sql_and_in_python(vault):
    for number, url in enumerate((URL, "https://a.example.org/", "https://bücher.example/")):
        visit(vault, url, at=1000 * number + 1)
    visit(vault, "https://badexample.org/", at=5000)
    copy(vault, URL, app="Slack")
    copy(vault, "Oars", app="com.google.Chrome")
    seen = [Sighting(1500, "downloaded")]
    admit(vault, Record("download", "Sums", seen, "table", url=URL, file_path="/tax/a.csv"))
    for where, count in (
        (Where.of(Kind("clipboard")), 2),
        (Where.of(Kind("table")), 1),
        (Where.of(Types(("download", "note"))), 3),
        (Where.of(During(TimeRange(1001, 2001))), 3),
        (Where.of(Site("example.org")), 4),
        (Where.of(Site("xn--bcher-kva.example")), 1),
        (Where.of(App("chrome")), 5),
        (Where.of(InPath("*.csv")), 1),
        (Where.of(InPath("/ta")), 0),
        (Where.of(App("slack"), Kind("history")), 0),
    ):
        in_python = {(i.key, s) for i in everything(vault) for s in i.seen if where.holds(i, s)}
        with vault.database.read() as sql:
            assert set(listing.sightings(sql, where)) == in_python, where
        assert len(in_python) == count, where
