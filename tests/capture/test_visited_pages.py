"""Fetching visited pages, through the real worker and a server on loopback."""

import threading

import pytest

from memex import clock
from memex.advance import unwatched
from memex.errors import Forbidden, InvalidInput, NotFound
from memex.filters import Where
from memex.ingest import visit_jobs
from memex.ingest.runner import Runner
from memex.settings import load_settings
from memex.store import integrity
from memex.store.jobs import FETCH_KINDS
from memex.vault import Grant, Vault, fetching
from tests.capture.test_links import ARTICLE
from tests.support.history import ChromiumHistory
from tests.support.mcp import over_stdio
from tests.support.needs import eventually
from tests.support.records import item, put
from tests.support.vaults import TOKEN, ago, copy, found, traces, visit, with_settings
from tests.support.webserver import LOOPBACK, Answer, WebServer

# History leaves out this machine's addresses. These spellings of 127.0.0.1 pass for other hosts.
HOST, OTHER_HOST = "127.1", "127.0.1"


@pytest.fixture
def vault(memex):
    hosts = f"{LOOPBACK},{HOST},{OTHER_HOST}"
    memex.env |= {"OMNICONTEXT_FETCH_LINKS": "1", "OMNICONTEXT_FETCH_ALLOW_HOSTS": hosts}
    with Vault.open(load_settings(memex.environment())) as opened:
        yield opened


@pytest.fixture
def web():
    with WebServer() as server:
        yield server


@pytest.fixture
def serve(web):
    def serving(path, body=ARTICLE, host=HOST, **answer):
        web.add(path, body, **answer)
        return web.url(path, host)

    return serving


@pytest.fixture
def eager(vault):
    """The vault with OMNICONTEXT_FETCH_VISITED, and the daemon's lane for it."""
    with with_settings(vault, fetch_visited=True) as fetching:
        lane = Runner(fetching.gate, FETCH_KINDS)
        yield fetching, lane
        lane.worker.stop()


def test_a_visited_page_is_read_on_request_and_stays_a_visit(memex, vault, web, serve):
    url = serve("/herons", headers={"Set-Cookie": "who=me"})
    page = visit(vault, url, "Herons - Birds").id
    with over_stdio(memex) as assistant:
        assert "nest in colonies" in assistant.ask("read_page", id=page)
        assert "title only" not in assistant.ask("search_vault", query="colonies")
    assert memex.json("read", page) == {"ok": True, "id": page, "message": "Read."}
    with memex.daemon() as daemon:
        assert daemon.request(f"/read?id={page}", method="POST")[1]["ok"]
    assert [request.headers["Cookie"] for request in web.requests] == [None] * 3
    visit(vault, url, "Herons - Birds")
    for kind in ("history", "link", "article"):
        (read,) = found(vault, "colonies", type=kind)
        assert (read.id, read.type, read.title) == (page, "history", "Herons - Birds")
    assert integrity.problems(vault.database) == []


def test_fetched_text_goes_with_its_visit(memex, vault, serve):
    visit(vault, url := serve("/herons"), at=ago(days=9))
    assert vault.read_page(visit(vault, url).id).ok
    memex.run("forget", "--when", "past 2 days", "--yes")
    assert [page.has_text for page in vault.recent().items] == [False]
    assert not traces(vault, "colonies")


def test_an_imported_link_is_read_on_request(vault, serve):
    put(vault, item("old", url := serve("/herons"), "download", sourceUrl=url))
    assert vault.read_page("old").ok
    assert [(hit.id, hit.type) for hit in found(vault, "colonies")] == [("old", "download")]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"status": 404}, "dead"),
        ({"status": 503}, "Try again later"),
        ({"body": "<title>Just a moment...</title>Verify you are human"}, "captcha"),
        ({"body": ""}, "no text"),
    ],
)
def test_a_page_that_was_not_read_says_so_and_keeps_what_it_had(
    vault, runner, serve, answer, cause
):
    page = visit(vault, serve("/herons", **answer)).id
    failed = vault.read_page(page)
    assert (failed.ok, vault.get(page).has_text) == (False, False)
    assert cause in failed.message
    assert not vault.search("herons").gaps
    serve("/herons")
    assert vault.read_page(page).ok
    serve("/herons", **answer)
    assert "earlier text stays" in vault.read_page(page).message
    assert [hit.status for hit in found(vault, "colonies")] == ["ready"]


def test_a_much_shorter_version_is_not_taken(vault, serve):
    assert vault.read_page(page := visit(vault, serve("/herons")).id).ok
    serve("/herons", "<p>This story has moved to our app.")
    assert vault.read_page(page).code == "kept"
    assert found(vault, "colonies")


def test_what_is_never_fetched_even_on_request(vault, web):
    urls = [web.url("/unsubscribe?list=7"), web.url(f"/report?access_token={TOKEN}")]
    urls.append(web.url("/files", f"ana:{TOKEN}@{LOOPBACK}"))
    for url in urls:
        assert "held a secret, or acts" in vault.read_page(visit(vault, url).id).message
    page = visit(vault, web.url("/herons")).id
    with with_settings(vault, fetch_allow_hosts=()) as guarded:
        assert "OMNICONTEXT_FETCH_ALLOW_HOSTS" in guarded.read_page(page).message
    with with_settings(vault, fetch_links=False) as off, pytest.raises(InvalidInput, match="off"):
        off.read_page(page)
    with pytest.raises(InvalidInput, match="not a visited page"):
        vault.read_page(vault.save_text("A note").id)
    vault.owner.add_rule("domain", LOOPBACK)
    assert "excluded" in vault.read_page(page).message
    assert web.connections == 0


def test_a_keys_limits_hold_for_reading_a_page(vault, web, serve):
    page = visit(vault, serve("/herons"), at=ago(days=9)).id
    for grant, error in [
        (Grant.limited(["read"], [], None), Forbidden),
        (Grant.limited(["read", "write"], ["download"], None), NotFound),
        (Grant.limited(["read", "write"], [], 3), NotFound),
    ]:
        with pytest.raises(error):
            vault.as_client(grant).read_page(page)
    assert web.connections == 0


def test_a_slow_page_and_too_many_at_once_meet_a_stated_limit(vault, serve, monkeypatch):
    monkeypatch.setattr(fetching, "_workers", threading.BoundedSemaphore(1))
    released, others = threading.Event(), []

    def slow(request):
        others.append(vault.read_page(page))
        released.wait(30)
        return Answer(ARTICLE)

    page = visit(vault, serve("/slow", slow)).id
    assert "limit of 0.01 seconds" in vault.read_page(page, seconds=0.01).message
    released.set()
    assert vault.read_page(page).ok
    assert "being read already" in others[-1].message


def test_a_page_forgotten_while_it_is_fetched_stays_forgotten(vault, serve):
    page = visit(vault, serve("/herons", lambda _: vault.forget([page]) and Answer(ARTICLE))).id
    assert not vault.read_page(page).ok
    assert not traces(vault, "colonies")


def test_only_new_and_public_visits_are_fetched_unasked(eager, web, serve):
    vault, lane = eager
    visit(vault, serve("/old"), at=ago(days=30))
    visit(vault, serve("/account/billing"), "Your account")
    visit(vault, serve("/unsubscribe"))
    visit(vault, f"{serve('/report')}?access_token={TOKEN}")
    visit(vault, url := serve("/herons"))
    visit(vault, dead := serve("/dead", status=404, host=OTHER_HOST))
    copy(vault, serve("/copied", host=LOOPBACK))
    visit(vault, serve("/excluded-since", host="0x7f.1"))
    vault.owner.add_rule("domain", "0x7f.1")
    while lane.run_one():
        pass
    assert web.paths == ["/copied", "/dead", "/herons"]
    visit(vault, url)
    visit(vault, dead)
    assert not lane.run_one()


def test_a_host_rests_between_visits_while_others_go_on(eager, web, serve, monkeypatch):
    vault, lane = eager
    now = clock.now()
    monkeypatch.setattr(clock, "now", lambda: now)
    for path, host in [("/other", OTHER_HOST), ("/second", HOST), ("/first", HOST)]:
        visit(vault, serve(path, host=host))
    while lane.run_one():
        pass
    assert web.paths == ["/first", "/other"]
    now += visit_jobs.REST
    assert lane.run_one()
    assert web.paths[2:] == ["/second"]


def test_the_daemon_fetches_a_visit_that_it_syncs(memex, vault, serve, tmp_path):
    chrome = ChromiumHistory(tmp_path / "History")
    chrome.visit(serve("/herons"), "Herons", ago(minutes=1))
    chrome.close()
    memex.env |= {"OMNICONTEXT_HISTORY_FILES": chrome.path, "OMNICONTEXT_FETCH_VISITED": 1}
    with memex.daemon():
        eventually(lambda: found(vault, "colonies"))
    assert [hit.type for hit in found(vault, "colonies")] == ["history"]


def test_catching_up_counts_what_became_of_each_page(memex, vault, web, serve):
    visit(vault, serve("/old"), at=ago(days=90))
    visit(vault, serve("/account/billing"), "Your account")
    visit(vault, serve("/herons"))
    visit(vault, serve("/dead", status=404, host=OTHER_HOST))
    visit(vault, serve("/busy", status=503))
    report = memex.json("read", "--when", "past month")
    assert [report[count] for count in ("ok", "read", "unreadable", "later")] == [True, 1, 1, 1]
    assert report["skipped"] == {"private": 1}
    assert sorted(web.paths) == ["/busy", "/dead", "/herons"]
    again = memex.run("read", "--when", "past month", status=1)
    assert "Read 0 pages. 1 did not answer" in again.stderr
    assert web.paths[3:] == ["/busy"]
    memex.run("read", status=2)


def test_imported_bookmarks_are_fetched_only_on_request(memex, vault, web, serve):
    rows = [f"Saved,{serve(path)},{ago(days=3)},wetland" for path in ("/one", "/two", "/three")]
    table = "\n".join(["title,url,time_added,tags", *rows])
    memex.run("import", "-", input=table)
    assert not web.paths
    memex.run("read", memex.found("wetland")[0]["id"])
    assert len(web.paths) == 1
    assert memex.json("read", "--when", "past week")["read"] == 2
    assert memex.json("import", "-", input=table)["known"] == 3
    assert [page["status"] for page in memex.found("wetland")] == ["ready"] * 3


def test_catching_up_leaves_a_busy_host_alone_and_heeds_a_pause(vault, web, serve, monkeypatch):
    monkeypatch.setattr(visit_jobs, "REST", 0)
    for number in range(5):
        visit(vault, serve(f"/busy{number}", status=429))
    fetching.catch_up(vault.gate, backlog := fetching.backlog_of(vault.gate, Where()), unwatched)
    assert (len(web.paths), backlog.later) == (3, 5)
    backlog = fetching.backlog_of(vault.gate, Where())
    vault.owner.pause()
    fetching.catch_up(vault.gate, backlog, unwatched)
    assert (len(web.paths), backlog.skipped) == (3, {"paused": 5})
