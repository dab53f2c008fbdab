"""A download's address from the lists of Chromium, Firefox and Safari, written as they do."""

import json
import plistlib
from datetime import UTC, datetime

import pytest

from memex import clock
from memex.ingest.sync.sources import SyncRequest
from tests.support.history import ChromiumHistory, FirefoxHistory, SafariHistory
from tests.support.needs import eventually
from tests.support.vaults import TOKEN, everything, traces, with_settings

URL = "https://files.example.org/plan.txt"


def chromium(home):
    db = ChromiumHistory(home / ".config/google-chrome/Default/History").db
    db.execute(
        """CREATE TABLE downloads (id INTEGER PRIMARY KEY, target_path, received_bytes, start_time,
            end_time, state, referrer, tab_url);
        CREATE TABLE downloads_url_chains (id, chain_index, url)"""
    )

    def note(path, size, *urls, page="", at=None):
        time = ((at or clock.now()) + 11_644_473_600_000) * 1000
        with db:
            row = (str(path), size, time, time, page, page)
            db.execute("INSERT INTO downloads VALUES (NULL, ?, ?, ?, ?, 1, ?, ?)", row)
            chain = [(db.last_insert_rowid(), *link) for link in enumerate(urls)]
            db.executemany("INSERT INTO downloads_url_chains VALUES (?, ?, ?)", chain)

    return note


def firefox(home):
    db = FirefoxHistory(home / ".mozilla/firefox/a.default/places.sqlite").db
    db.execute(
        """CREATE TABLE moz_anno_attributes (id INTEGER PRIMARY KEY, name);
        CREATE TABLE moz_annos (place_id, anno_attribute_id, content, lastModified);
        INSERT INTO moz_anno_attributes
        VALUES (1, 'downloads/destinationFileURI'), (2, 'downloads/metaData')"""
    )

    def note(path, size, url):
        db.execute("INSERT INTO moz_places (url) VALUES (?)", [url])
        place, now = db.last_insert_rowid(), clock.now()
        ending = json.dumps({"state": 1, "endTime": now, "fileSize": size})
        rows = [(place, 1, path.as_uri(), now * 1000), (place, 2, ending, now * 1000)]
        db.executemany("INSERT INTO moz_annos VALUES (?, ?, ?, ?)", rows)

    return note


def safari(home):
    history = SafariHistory(home / "Library/Safari/History.db")

    def note(path, size, url):
        now = datetime.now(UTC).replace(tzinfo=None)
        entry = {
            "DownloadEntryURL": url,
            "DownloadEntryPath": f"~/Downloads/{path.name}.download/{path.name}",
            "DownloadEntryProgressBytesSoFar": size,
            "DownloadEntryDateAddedKey": now,
            "DownloadEntryDateFinishedKey": now,
        }
        listed = plistlib.dumps({"DownloadHistory": ["damaged", {}, entry]})
        history.path.with_name("Downloads.plist").write_bytes(listed)

    return note


@pytest.fixture
def file(downloads):
    (path := downloads / "plan de año.txt").write_text("Zanzibarite")
    return path


def addresses(vault):
    (report,) = vault.sources.sync(SyncRequest("download"), lambda count: None)
    assert report.state == "ok", report.message
    return [item.url for item in everything(vault)]


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("browser", [chromium, firefox, safari])
def test_the_address_comes_from_the_list(vault, home, file, browser, late):
    note = browser(home)
    if late:
        assert addresses(vault) == [None]
    note(file, 11, URL)
    assert addresses(vault) == addresses(vault) == [URL]
    assert everything(vault)[0].times_seen == 1


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("domain", ["example.org", "cdn.example", "bank.example"])
def test_a_download_from_an_excluded_site_stays_out(vault, home, file, runner, domain, late):
    vault.owner.add_rule("domain", domain)
    note = chromium(home)
    if late:
        assert addresses(vault) == [None]
        assert runner.run_one()
    note(file, 11, URL, "https://cdn.example/1", page="https://bank.example/statements")
    assert addresses(vault) == []
    assert not traces(vault, "zanzibarite")
    file.rename(renamed := file.with_name("renamed.txt"))
    assert addresses(vault) == []
    renamed.rename(file)
    assert addresses(vault) == []
    file.write_text("Zanzibarite, edited")
    assert addresses(vault) == []


@pytest.mark.parametrize("late", [False, True])
def test_the_address_passes_the_secret_filter(vault, home, file, late):
    note = chromium(home)
    if late:
        addresses(vault)
    note(file, 11, f"{URL}?token={TOKEN}")
    assert addresses(vault)[0].startswith(URL)
    assert not traces(vault, TOKEN)


def test_another_file_does_not_lend_its_address(vault, home, file):
    note, earlier = chromium(home), clock.now() - clock.DAY
    note(file, 500, URL, at=earlier)
    note(home / "elsewhere" / file.name, 11, URL, at=earlier)
    assert addresses(vault) == [None]


def test_the_files_own_address_wins(vault, home, file):
    file.with_name(f"{file.name}:Zone.Identifier").write_text("HostUrl=https://own.example/a")
    chromium(home)(file, 11, URL)
    assert addresses(vault) == ["https://own.example/a"]


def test_a_history_that_is_off_or_excluded_is_not_read(vault, home, file):
    chromium(home)(file, 11, URL)
    with with_settings(vault, no_browser_history=True) as without:
        assert addresses(without) == [None]
    vault.owner.add_rule("app", "chrome")
    assert addresses(vault) == [None]


def test_the_daemon_waits_for_a_late_entry(memex, vault, home, file):
    note = chromium(home)
    with memex.daemon():
        eventually(lambda: [item for item in everything(vault) if item.status == "ready"])
        note(file, 11, URL)
        eventually(lambda: everything(vault)[0].url == URL, 60)
