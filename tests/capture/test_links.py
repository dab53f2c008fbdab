"""From a save to its text, through the real worker and a server on loopback."""

import pytest

from memex import clock
from memex.ingest.runner import Runner
from memex.settings import load_settings
from memex.store.jobs import LINK_KINDS
from memex.vault import Vault
from memex.vault.status_text import status_lines
from tests.support.documents import pdf_bytes
from tests.support.vaults import (
    TOKEN,
    copy,
    everything,
    found,
    traces,
    visit,
    with_settings,
    write_lines,
)
from tests.support.webserver import LOOPBACK, WebServer

PARAGRAPH = "<p>Grey herons nest in colonies, high in the trees beside slow rivers. " * 12
ARTICLE = f"<title>Herons</title><nav>Pricing</nav><article>{PARAGRAPH}</article>"


@pytest.fixture
def vault(memex):
    memex.env |= {"OMNICONTEXT_FETCH_LINKS": "1", "OMNICONTEXT_FETCH_ALLOW_HOSTS": LOOPBACK}
    with Vault.open(load_settings(memex.environment())) as opened:
        yield opened


@pytest.fixture
def web():
    with WebServer() as server:
        yield server


def test_a_link_is_saved_at_once_then_read_and_never_loses_its_text(vault, runner, web):
    url = web.add("/herons", ARTICLE)
    saved = vault.save_text(f"Ana's tip {url}?utm_source=chat", title="Birthday idea")
    assert vault.get(saved.id).status == "pending"
    runner.run_one()
    item = vault.get(saved.id)
    assert (item.status, item.subtype, item.title, item.url) == ("ready", "article", "Herons", url)
    for words in ("colonies", "tip", "birthday"):
        assert [hit.id for hit in found(vault, words)] == [saved.id]

    copy(vault, url)
    assert not runner.run_one()
    for status, page in ((404, "Gone"), (200, "<title>Just a moment...</title>Enable JavaScript")):
        web.add("/herons", page, status=status)
        assert vault.save_text(url).id == saved.id
        assert runner.run_one()
        after = vault.get(saved.id)
        assert (after.status, after.title, after.content) == ("ready", "Herons", item.content)


def test_a_pdf_is_read_and_a_dead_link_is_kept_with_its_reason(vault, runner, web):
    paper = copy(vault, web.add("/paper", pdf_bytes(["Egrets"]), content_type="application/pdf"))
    dead = copy(vault, web.url("/nowhere"))
    while runner.run_one():
        pass
    assert (vault.get(paper.id).subtype, vault.get(paper.id).content.strip()) == ("pdf", "Egrets")
    item = vault.get(dead.id)
    assert (item.status, item.url) == ("failed", web.url("/nowhere"))
    assert "404" in item.reason


def test_a_busy_server_is_tried_again_after_a_restart(vault, web, monkeypatch):
    saved = vault.await_reading(vault.save_text(web.add("/herons", status=503)))
    assert "tried again" in saved.message
    web.add("/herons", ARTICLE)
    later = clock.now() + clock.HOUR
    monkeypatch.setattr(clock, "now", lambda: later)
    with Vault.open(vault.settings) as restarted:
        restarted.await_reading(saved)
    assert found(vault, "colonies")


def test_what_must_not_be_fetched_is_not_even_queued(vault, runner, web, tmp_path):
    visit(vault, web.url("/visited"))
    copy(vault, web.url("/unsubscribe?list=7"))
    vault.save_text(web.url(f"/report?access_token={TOKEN}"))
    line = {
        "type": "clipboard",
        "content": web.url("/old"),
        "metadata": {"createdAt": "2026-01-01"},
    }
    vault.owner.import_file(write_lines(tmp_path / "in.jsonl", [line]))
    with with_settings(vault, fetch_links=False) as offline:
        copy(offline, web.url("/switched-off"))
    assert not runner.run_one()
    assert [item.status for item in everything(vault)].count("partial") == 4
    assert web.connections == 0
    assert not traces(vault, TOKEN[4:])


def test_a_link_excluded_after_it_was_queued_is_not_fetched(vault, runner, web):
    copy(vault, web.add("/herons", ARTICLE))
    vault.owner.add_rule("domain", LOOPBACK)
    assert runner.run_one()
    assert web.connections == 0


def test_a_private_address_is_fetched_only_if_the_settings_allow_it(vault, web):
    saved = copy(vault, web.add("/herons", ARTICLE))
    with with_settings(vault, fetch_allow_hosts=()) as guarded:
        runner = Runner(guarded.gate, LINK_KINDS)
        runner.run_one()
        runner.worker.stop()
    assert "OMNICONTEXT_FETCH_ALLOW_HOSTS" in vault.get(saved.id).reason
    assert web.connections == 0


def test_a_linked_file_without_a_title_goes_by_its_name(vault, runner, web):
    saved = vault.save_text(web.add("/files/tides.pdf", pdf_bytes(["high water"])))
    runner.run_one()
    assert vault.get(saved.id).title == "tides.pdf"


def test_the_status_says_why_a_link_still_waits(vault, runner, web):
    saved = vault.save_text(web.add("/busy", "", status=503))
    runner.run_one()
    assert f"  {saved.id} is tried again later: The site is busy" in "\n".join(
        status_lines(vault.status())
    )


def test_a_site_that_stays_down_stops_being_a_gap_in_every_search(vault, runner, web, monkeypatch):
    vault.save_text(web.add("/busy", "", status=503))
    runner.run_one()
    assert vault.search("herons").gaps == ["1 item is still waiting to be read."]
    later = clock.now() + 2 * clock.HOUR
    monkeypatch.setattr(clock, "now", lambda: later)
    assert not vault.search("herons").gaps
    assert vault.search("herons", when="past week").gaps
