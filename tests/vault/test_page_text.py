"""The text of visited pages: when it is kept, what may replace it, and when it goes."""

import pytest

from memex import clock
from memex.ingest.pages import expire_texts
from memex.model import Extracted
from memex.privacy.pages import private_kind
from memex.store import integrity
from tests.support.records import ids
from tests.support.vaults import TOKEN, ago, copy, traces, visit, with_settings

URL = "https://birds.example/herons"
TEXT = "Herons stand in the shallows for hours. " * 20


def keep(vault, text=TEXT, at=None, url=URL, status="ready", **options):
    read = text and Extracted(text, "article", status=status)
    return vault.pages.keep(url, "Herons", read, browser="Chrome", at=at or clock.now(), **options)


def forget(vault, **what):
    return vault.owner.forget(vault.owner.preview(**what))


@pytest.mark.parametrize("history_first", [True, False])
def test_a_read_page_and_its_visit_are_one_item_seen_once(vault, history_first):
    at = ago(minutes=1)
    steps = [lambda: visit(vault, URL, "Herons", at + 700), lambda: keep(vault, at=at)]
    first, second = (step() for step in steps[:: 1 if history_first else -1])
    page = vault.get(first.id)
    assert (second.id, page.type, page.times_seen, page.content) == (first.id, "history", 1, TEXT)


def test_nothing_worse_replaces_good_text(vault):
    page = keep(vault, at=ago(days=3)).id
    keep(vault, "Subscribe to read on. " * 99, ago(days=2), status="partial")
    keep(vault, TEXT[:200], ago(days=1))
    keep(vault, None, ago(minutes=5))
    visit(vault, URL)
    assert (vault.get(page).content, vault.get(page).times_seen) == (TEXT, 5)
    keep(vault, TEXT + "Egrets too.")
    assert ids(vault, "egrets") == [page]


def test_forgetting_a_visit_takes_the_text_that_came_with_it(vault):
    page = visit(vault, URL, "Herons", ago(days=1)).id
    keep(vault)
    forget(vault, when="the last 15 minutes")
    assert (vault.get(page).has_text, traces(vault, "shallows")) == (False, [])
    assert integrity.problems(vault.database) == []


def test_text_that_an_earlier_visit_brought_too_stays(vault):
    page = keep(vault, at=ago(days=3)).id
    keep(vault)
    forget(vault, when="the last 15 minutes")
    assert ids(vault, "shallows") == [page]


@pytest.mark.parametrize(("kind", "left"), [("clipboard", ["history"]), ("history", [])])
def test_a_saved_link_and_its_visit_each_take_only_their_own(vault, kind, left):
    copy(vault, URL, ago(days=1))
    keep(vault, at=ago(minutes=1))
    forget(vault, type=kind)
    assert [hit.item.type for hit in vault.search("shallows").hits] == left
    assert vault.stats()["total"] == 1


def test_page_text_passes_the_gate(vault):
    keep(vault, f"{TEXT} {TOKEN}")
    assert not traces(vault, TOKEN)
    vault.owner.add_rule("domain", "other.example")
    assert keep(vault, url="https://other.example/", anyway=True).verdict == "excluded"
    opened = ago(minutes=1)
    vault.owner.pause()
    assert keep(vault, url=f"{URL}/2", at=opened, anyway=True).verdict == "paused"
    assert vault.stats()["total"] == 1


def test_a_private_page_keeps_only_its_address_and_title(vault):
    page = keep(vault, url="https://mail.example.org/").id
    assert (vault.get(page).title, traces(vault, "shallows")) == ("Herons", [])
    keep(vault, url="https://mail.example.org/", anyway=True)
    assert ids(vault, "shallows") == [page]


def test_the_user_can_change_the_list_or_allow_only_some_sites(vault):
    with with_settings(vault, private_sites=("birds.example", "-mail.python.org")) as changed:
        assert changed.pages.why_not(URL).code == "private"
        assert changed.pages.why_not("https://mail.python.org/archives/") is None
    with with_settings(vault, page_text_sites=("birds.example",)) as changed:
        assert changed.pages.why_not("https://www.birds.example/") is None
        assert changed.pages.why_not("https://fish.example/").code == "not listed"


def test_old_page_text_goes_and_its_visit_stays(vault):
    old = keep(vault, at=ago(days=40)).id
    new = keep(vault, "Egrets wade. " * 20, ago(days=20), f"{URL}/2").id
    with with_settings(vault, page_text_max_age_days=30) as aging:
        assert expire_texts(aging.database, aging.settings) == 1
    assert (traces(vault, "shallows"), ids(vault, "egrets")) == ([], [new])
    assert vault.get(old).title == "Herons"


@pytest.mark.parametrize(
    ("url", "title", "kind"),
    [
        ("https://mail.google.com/mail/u/0/#inbox", None, "webmail"),
        ("https://post.example.edu/", "Inbox (3) - ana@example.edu - Post", "webmail"),
        ("https://www.lloydsbank.com/", None, "banking"),
        ("https://www.hsbc.co.uk/", None, "banking"),
        ("https://ebanking.example.ch/overview", None, "banking"),
        ("https://mychart.hospital.example/results", None, "health"),
        ("https://www.linkedin.com/messaging/thread/1/", None, "messaging"),
        ("https://example.com/#/messages/4", None, "messaging"),
        ("https://shop.example/en-gb/account/addresses", None, "account"),
        ("https://en.wikipedia.org/wiki/Bank", "Bank - Wikipedia", None),
        ("https://docs.example.org/guide/settings#account", None, None),
        ("https://www.worldbank.org/en/news", None, None),
        ("https://www.dailymail.co.uk/news/1", "Inbox zero is a myth", None),
        ("https://www.reading.com/", None, None),
        ("https://www.nhs.uk/conditions/flu/", None, None),
    ],
)
def test_private_pages_are_told_by_general_signs(url, title, kind):
    assert private_kind(url, title) == kind
