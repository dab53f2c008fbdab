import json
import shutil

import pytest

from memex.clock import DAY, to_iso
from memex.errors import SourceError
from memex.model import Record, Sighting
from memex.sources.history import Profile, read_visits, stamp
from tests.support.history import FAMILIES, MORNING, ChromiumHistory, FirefoxHistory, SafariHistory
from tests.support.needs import shared

PAGE = "https://example.com/tides"


@pytest.fixture(params=FAMILIES)
def history(request, tmp_path):
    return request.param(tmp_path / "history")


def sync(history, cursor=None):
    batches = list(read_visits(history.profile, cursor))
    titles = {record.url: record.title for batch in batches for record in batch.records}
    return titles, batches[-1].cursor if batches else cursor


def browse(history, count, site="example.com"):
    with history.db:
        for n in range(count):
            history.visit(f"https://{site}/{n}", f"Page {n}", MORNING + n * 1000)


def test_visits_to_a_page_are_one_record(history):
    history.visit(PAGE, "Old", MORNING)
    history.visit(PAGE, "潮汐\n tables", MORNING + DAY)
    history.visit("http://localhost:3000/", "Dev")
    [batch] = read_visits(history.profile, None)
    seen = [Sighting(at, "visited", history.browser) for at in (MORNING, MORNING + DAY)]
    title = "潮汐 tables"
    assert batch.records == [Record("history", f"{title}\n{PAGE}", seen, "link", title, url=PAGE)]
    assert batch.skipped == 1
    assert set(batch.cursor) <= set("[],0123456789")


def test_an_import_resumes_after_any_batch_and_then_takes_only_what_is_new(history):
    browse(history, 2500)
    first = next(read_visits(history.profile, None))
    rest, cursor = sync(history, first.cursor)
    assert (len(first.records), len(rest)) == (1000, 1500)
    assert len(cursor) < 5000
    assert list(read_visits(history.profile, cursor)) == []
    before = stamp(history.profile)
    history.visit(PAGE, "Synced from a phone", MORNING - 90 * DAY)
    assert stamp(history.profile) != before
    assert sync(history, cursor)[0] == {PAGE: "Synced from a phone"}


@pytest.mark.parametrize(("first_title", "visits_since"), [("Loading", 50), ("", 1500)])
def test_a_late_title_is_offered_once(history, first_title, visits_since):
    history.visit(PAGE, first_title)
    browse(history, visits_since)
    _, cursor = sync(history)
    history.set_title(PAGE, "Tide tables")
    titles, cursor = sync(history, cursor)
    assert titles == {PAGE: "Tide tables"}
    assert sync(history, cursor)[0] == {}


@pytest.mark.parametrize("kept", [0, 2700, 2995])
def test_visits_after_a_clearing_are_found_though_their_ids_are_reused(history, kept):
    browse(history, 3000)
    _, cursor = sync(history)
    history.clear(after_id=kept)
    browse(history, 400, "example.org")
    titles, _ = sync(history, cursor)
    assert sum("example.org" in url for url in titles) == 400
    assert len(titles) < 2000


def test_a_replaced_database_or_a_bad_cursor_is_read_afresh(history, tmp_path):
    browse(history, 5)
    _, cursor = sync(history)
    other = type(history)(tmp_path / "other")
    browse(other, 7, "example.org")
    for stale in (cursor, "not a cursor", "[[1]]", "7"):
        assert len(sync(other, stale)[0]) == 7


def test_one_bad_row_costs_one_row(tmp_path):
    history = ChromiumHistory(tmp_path / "History")
    for time in ("soon", 0, -5, 2**63 - 1, b"\xff"):
        history.visit("https://example.com/bad-time", visit_time=time)
    history.visit("https://[broken/")
    history.visit("https://example.com/" + "x" * 20_000)
    history.db.execute("INSERT INTO visits (url, visit_time) VALUES (999, 13300000000000000)")
    history.visit(PAGE)
    history.db.execute("UPDATE urls SET title = CAST(x'4f4bff' AS TEXT)")
    [batch] = read_visits(history.profile, None)
    assert ([record.title for record in batch.records], batch.skipped) == (["OK\ufffd"], 8)


@pytest.mark.parametrize(
    ("family", "columns"),
    [
        (ChromiumHistory, {"transition": 0x30000003}),
        (ChromiumHistory, {"transition": 0x10000001}),
        (ChromiumHistory, {"transition": -0x80000000}),
        (FirefoxHistory, {"visit_type": 8}),
        (SafariHistory, {"load_successful": 0}),
        (SafariHistory, {"redirect_destination": 2}),
    ],
)
def test_frames_hops_and_failed_loads_are_noise(tmp_path, family, columns):
    history = family(tmp_path / "history")
    history.visit("https://example.com/step", **columns)
    history.visit(PAGE, "Tides")
    assert sync(history)[0] == {PAGE: "Tides"}


def test_a_firefox_page_that_redirected_is_a_hop(tmp_path):
    history = FirefoxHistory(tmp_path / "places.sqlite")
    history.visit(PAGE, "Tides", from_visit=history.visit("https://example.com/t"), visit_type=5)
    assert sync(history)[0] == {PAGE: "Tides"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "does not exist"), (b"", "not a history database"), (b"text" * 500, "damaged")],
)
def test_a_wrong_file_is_explained(tmp_path, content, cause):
    path = tmp_path / "History"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(SourceError, match=cause):
        list(read_visits(Profile("Chrome", "Default", path), None))


def test_real_databases(tmp_path):
    samples = shared("samples/history")
    for name, expected in json.loads((samples / "expected.json").read_text())["files"].items():
        copy = shutil.copyfile(samples / name, tmp_path / "history")
        [batch] = read_visits(Profile("Any", "Default", copy), None)
        found = {(r.url, to_iso(s.at)[:19] + "Z") for r in batch.records for s in r.seen}
        assert found
        assert found <= {(visit["url"], visit["utc"]) for visit in expected["visits"]}
        assert sum(len(r.seen) for r in batch.records) + batch.skipped == expected["visit_count"]
