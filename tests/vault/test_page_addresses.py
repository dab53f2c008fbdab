"""Which addresses are one page, also in a vault that release 0.1 wrote."""

import pytest

from memex.ingest import forms, scrub
from memex.text import urls
from tests.support.vaults import everything, visit

SITE = "https://notes.test/"
STORY = "https://news.test/2031/ferry-strike"


def pages(vault):
    return sorted((page.title, page.url) for page in everything(vault))


@pytest.mark.parametrize(
    "fragments",
    [("Rye%20bread", "Plum%20jam"), ("Rye", "Plum"), ("gid=0", "gid=71"), ("@rye", "@plum")],
)
def test_a_fragment_that_names_a_page_is_kept(vault, fragments):
    expected = [
        ("Rye | Kitchen", f"{SITE}#{fragments[0]}"),
        ("Plum | Kitchen", f"{SITE}#{fragments[1]}"),
    ]
    for at, (title, url) in enumerate(expected * 2, 1):
        visit(vault, url, title, at=at)
    assert pages(vault) == sorted(expected)


def test_titles_tell_apart_what_the_fragments_do_not(vault):
    for at, (anchor, title) in enumerate([("a1", "Rye"), ("b2", "Plum"), ("a1", "Oats")] * 2, 1):
        visit(vault, f"{SITE}view#{anchor}", title, at=at)
    assert pages(vault) == [("Oats", f"{SITE}view"), ("Plum", f"{SITE}view#b2")]


def test_such_a_page_is_forgotten_alone_and_for_good(vault):
    visit(vault, f"{SITE}view#a1", "Rye", at=1)
    vault.forget([visit(vault, f"{SITE}view#b2", "Plum", at=2).id])
    assert visit(vault, f"{SITE}view#b2", "Plum", at=2).verdict == "forgotten"
    visit(vault, f"{SITE}view#a1", "Rye", at=3)
    assert pages(vault) == [("Rye", f"{SITE}view")]


def test_jumps_within_a_page_are_that_page(vault):
    for at, anchor in enumerate(["#install", "", "#usage", "#page=2", "#t=30", "#xtor=RSS-1"], 1):
        visit(vault, f"{SITE}install{anchor}", f"({at}) Install", at=at)
    assert [url for _, url in pages(vault)] == [f"{SITE}install"]


def test_a_key_in_a_fragment_is_not_kept(vault):
    key = "Qx7" * 8
    for at, fragment in enumerate(["", key, f"doc=7,{key}"], 1):
        visit(vault, f"{SITE}#{fragment}", f"Board {at}", at=at)
    assert key not in repr(everything(vault))


@pytest.mark.parametrize(
    "amp",
    [
        "https://www.google.co.uk/amp/s/news.test/2031/ferry-strike%3famp",
        "https://news-test.cdn.ampproject.org/v/s/news.test/2031/ferry-strike/amp/?amp_js_v=0.1",
        "https://www.bing.com/amp/s/amp.news.test/2031/ferry-strike",
        "https://news.test/amp/2031/ferry-strike",
        *(STORY + mark for mark in ("/amp", ".amp", "?amp=1", "?outputType=amp")),
    ],
)
def test_an_amp_address_is_its_article(vault, amp):
    for at, url in enumerate([amp, STORY, amp], 1):
        visit(vault, url, "Ferry strike", at=at)
    assert pages(vault) == [("Ferry strike", STORY)]


@pytest.mark.parametrize(
    ("url", "other"),
    [
        ("https://shop.test/guitars/amp", "https://shop.test/guitars"),
        ("https://github.com/some-one/amp", "https://github.com/some-one"),
        ("https://amp.dev/about", "https://dev/about"),
        ("https://shop.test/fuses?amp=13", "https://shop.test/fuses"),
    ],
)
def test_not_every_amp_is_one(url, other):
    assert urls.url_identity(url) != urls.url_identity(other)


@pytest.fixture
def visit_formerly(vault, monkeypatch):
    def visit_formerly(url, title, at):
        with monkeypatch.context() as patch:
            patch.setattr(scrub, "canonical_url", lambda url: urls._canonical(url, True).text())
            patch.setattr(scrub, "is_named_by_anchor", lambda url, title: False)
            patch.setattr(forms, "url_identity", urls.former_identity)
            return visit(vault, url, title, at=at)

    return visit_formerly


RENAMED = [
    f"{SITE}#Rye%20bread",
    f"{SITE}#Rye",
    f"{STORY}/amp",
    f"https://google.com/amp/s/{STORY[8:]}",
]


@pytest.mark.parametrize("url", RENAMED)
def test_what_was_forgotten_under_its_former_name_stays_out(vault, visit_formerly, url):
    vault.forget([visit_formerly(url, "Rye", 1).id])
    assert visit(vault, url, "Rye", at=1).verdict == "forgotten"


@pytest.mark.parametrize("url", RENAMED[2:])
def test_a_stored_amp_page_is_still_that_item(vault, visit_formerly, url):
    stored = visit_formerly(url, "Ferry strike", 1).id
    assert visit(vault, url, "Ferry strike", at=2).id == stored
