"""The list, its filters, the week and importing, in real Chromium."""

import io
import json
import re
import tempfile
import zipfile
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import httpx2
from playwright.sync_api import expect

from memex import clock
from memex.auth import sign_in
from memex.daemon.demo_vault import fill
from memex.model import MAX_IMPORT_BYTES, Record, Sighting
from memex.vault import browsing
from tests.support.program import files_holding
from tests.web.test_page import keep, note, press


def visited(url, title, *times, app="Firefox"):
    seen = [Sighting(at, "visited", app) for at in times]
    return Record("history", f"{title}\n{url}", seen, "link", title, url=url)


def shown_ids(page):
    return page.locator(".row").evaluate_all("rows => rows.map(row => row.dataset.id)")


def scroll_to_the_end(page, count):
    page.wait_for_function(
        """count => {
            scrollTo(0, document.body.scrollHeight);
            return document.querySelectorAll(".row").length >= count;
        }""",
        arg=count,
    )
    expect(page.locator(".more")).to_be_hidden()
    expect(page.locator(".row")).to_have_count(count)


def test_paging_skips_nothing_whatever_changes_meanwhile(visit, vault, monkeypatch):
    keep(vault, *(note(f"Heron number {n}", 1 + n // 7) for n in range(100)), note("Egret", 30))
    page = visit()
    rows = page.locator(".row")
    expect(rows).to_have_count(40)
    first = shown_ids(page)
    vault.forget(first[:5])
    late = vault.save_text("Saved elsewhere, just now")
    scroll_to_the_end(page, 101)
    listed = [item.id for item in vault.recent(limit=100).items if item.id != late.id]
    assert shown_ids(page) == first[:5] + listed

    # A new search starts at its top, and Enter waits for it.
    page.get_by_role("searchbox").focus()
    page.keyboard.type("egret")
    page.keyboard.press("Enter")
    expect(page.locator(".opener:focus")).to_contain_text("Egret")
    page.get_by_role("searchbox").fill("heron")
    expect(rows).to_have_count(40)
    page.evaluate("scrollTo(0, 900)")
    page.get_by_role("radio", name="Notes").dispatch_event("click")
    page.wait_for_function("() => scrollY === 0")

    # One of the chosen rows has gone already.
    first = shown_ids(page)
    vault.forget([first[1], *first[10:15]])
    for box in page.locator(".pick input").all()[:3]:
        box.check()
    page.keyboard.press("Delete")
    press(page.get_by_role("dialog"), "Forget")
    expect(page.locator(".toast")).to_contain_text("Forgot 2 items. 1 row is out of date")

    page.route("**/api/items", lambda route: route.abort(), times=1)
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.get_by_role("button", name="Try again").click()
    scroll_to_the_end(page, 92)
    assert set(shown_ids(page)) >= {hit.item.id for hit in vault.search("heron", limit=100).hits}

    # The deepest that a search goes is told where the user is: at its end.
    monkeypatch.setattr(browsing, "MAX_RESULTS", 80)
    page.get_by_role("searchbox").fill("number")
    expect(rows).to_have_count(40)
    scroll_to_the_end(page, 80)
    expect(page.locator(".more + div")).to_contain_text("A search ends here")
    assert not vault.search("heron", offset=5040).hits


def test_filters_have_counts_and_the_chart_follows_them_in_the_browsers_zone(browser, site, vault):
    # Five minutes on either side of a midnight there, which is no other zone's midnight.
    zone = "Asia/Kathmandu"
    day = datetime.now(ZoneInfo(zone)).replace(hour=0, minute=0) - timedelta(days=2)
    early, late = (clock.from_datetime(day) + n * clock.MINUTE for n in (-5, 5))
    keep(
        vault,
        visited("https://birds.example/heron", "Heron facts", early, late),
        visited("https://maps.birds.example/", "Marsh map", early - clock.DAY, app="Safari"),
        visited("https://www.trains.example/", "Heron line", late + 1),
        Record("clipboard", "Write to heron@example.com", [Sighting(late + 2, "copied", "Mail")]),
    )
    with browser.new_context(locale="en-GB", timezone_id=zone) as context:
        page = context.new_page()
        page.goto(sign_in.new_link(vault, site), wait_until="commit")
        titles, choices = page.locator(".row .title"), page.locator(".tally")
        bar = page.locator(f'.bar[data-day="{day.date()}"]')
        expect(page.locator(".count")).to_have_text(["1", "0", "0", "0", "3"])
        expect(bar).to_have_attribute("title", re.compile(": 3 sightings"))
        press(page, "Site")
        expect(choices).to_have_text(["birds.example2", "maps.birds.example1", "trains.example1"])
        page.keyboard.type("bir")
        page.keyboard.press("Enter")
        expect(titles).to_have_text(["Heron facts", "Marsh map"])
        expect(bar).to_have_attribute("title", re.compile(": 1 sighting"))
        page.get_by_label("Order").select_option("Oldest first")
        expect(titles).to_have_text(["Marsh map", "Heron facts"])
        expect(page.locator(f'section[data-day="{day.date()}"]')).to_have_count(0)
        press(page, "Remove the filter birds.example")
        page.get_by_role("searchbox").fill("heron")
        press(page, "App")
        expect(choices).to_have_text(["Firefox2", "Mail1"])
        page.keyboard.press("Escape")
        press(page, "Kind")
        press(page, "Holds an email address, 1 item")
        expect(page.locator(".row")).to_have_count(1)
        press(page, "Remove the filter Holds an email address")
        page.get_by_role("searchbox").fill("")
        page.get_by_role("radio", name="History").check()
        expect(bar).to_have_attribute("title", re.compile(": 2 sightings"))

        # Under one day, the other day's visit stays unless the whole item is chosen.
        bar.click()
        expect(titles).to_have_text(["Heron facts", "Heron line"])
        page.get_by_label("Select Heron facts").check()
        page.keyboard.press("Delete")
        expect(page.get_by_role("radio", name="Only the 1 sighting within")).to_be_checked()
        press(page.get_by_role("dialog"), "Forget")
        expect(titles).to_have_text(["Heron line"])
        assert [s.at for s in vault.recent(site="birds.example").items[0].seen] == [early]
        keep(vault, visited("https://www.trains.example/", "Heron line", early))
        page.get_by_label("Select Heron line").check()
        page.keyboard.press("Delete")
        page.get_by_role("radio", name="The whole item With 1 sighting outside").check()
        press(page.get_by_role("dialog"), "Forget")
        expect(page.get_by_text("Nothing with these filters")).to_be_visible()
        assert not vault.search("line").hits


def test_every_count_is_the_length_of_the_list_that_it_leads_to(vault):
    fill(vault)
    facets = ["type", "subtype", "via", "has", "site", "app"]
    for query, filters in (
        ("", {"when": "past week"}),
        ("lisbon flat", {}),
        ("", {"via": "copied"}),
    ):
        for facet, counts in browsing.counts(vault, facets, query, filters).items():
            for value, count in counts.items():
                asked = filters | {"type" if facet == "subtype" else facet: value, "limit": 100}
                found = vault.search(query, **asked).hits if query else vault.recent(**asked).items
                assert len(found) == min(count, 100), (query, asked)


def test_the_week_leads_into_the_list(visit, vault):
    now = clock.now()
    keep(
        vault,
        visited("https://birds.example/a", "Heron nesting season", now, now - 1),
        visited("https://birds.example/b", "Heron nesting sites", now - 2),
        visited("https://trains.example/", "Timetable", now - 3, app="Safari"),
        visited("https://birds.example/old", "Egret", now - 10 * clock.DAY),
    )
    page = visit()
    for name, count in (
        ("birds.example, 3 visits", 2),
        ("Safari, 1 sighting", 1),
        (re.compile("heron.* 2 items"), 2),
        (re.compile(": 4 sightings"), 3),
    ):
        page.get_by_role("link", name="Week").click()
        page.locator(".week").get_by_role("button", name=name).click()
        expect(page.locator(".row")).to_have_count(count)
    page.get_by_role("link", name="Week").click()
    expect(page.get_by_role("button", name="Next week")).to_be_disabled()
    press(page, "Previous week")
    expect(page.locator(".tally")).to_have_text(["birds.example1", "Firefox1"])
    press(page, "Previous week")
    expect(page.get_by_text("Nothing from these days")).to_be_visible()
    press(page, "Next week")
    press(page, "1 History")
    expect(page.locator(".row .title")).to_have_text(["Egret"])


_DROP = """([name, text, size]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    // The page is only told the size, so that the test need not hold a gigabyte.
    if (size) Object.defineProperty(File.prototype, "size", { value: size });
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_importing_by_dropping_and_by_the_button(visit, vault, site, tmp_path, monkeypatch):
    archive, password = io.BytesIO(), "correct" + "-horse-stable"
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("Passwords.csv", f"Title,URL,Password\nBank,https://b.example,{password}")
        zipped.writestr("picture.png", bytes(3 << 20))
        zipped.writestr("part.csv", "title,url,time_added\nEgrets,https://e.example/,1700000000")
    page = visit()
    # With no temporary folder to write to, any spooling would fail.
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    item = {"id": "n1", "type": "note", "content": "Herons nest early"}
    lines = json.dumps(item | {"metadata": {"createdAt": "2024-05-01T10:00:00Z"}}) + "\n{broken"
    page.evaluate(_DROP, ["mine.jsonl", lines, 0])
    dialog = page.get_by_role("dialog", name="Import")
    expect(dialog).to_contain_text("Imported 1 new, 1 unreadable.")
    expect(dialog).to_contain_text("line 2: not valid JSON")
    press(dialog, "Close")
    expect(page.locator(".row")).to_contain_text("Herons nest early")

    vault.forget(["n1"])
    press(page, "Import")
    with page.expect_file_chooser() as chooser:
        press(dialog, "Choose files…")
    files = {"a.zip": archive.getvalue(), "cut.zip": archive.getvalue()[:99], "b": lines.encode()}
    chooser.value.set_files([{"name": n, "mimeType": "a/b", "buffer": b} for n, b in files.items()])
    expect(dialog.get_by_role("status")).to_contain_text(
        ["Imported 1 new.", "damaged or cut short", "1 forgotten"]
    )
    press(dialog, "Bring back the forgotten ones too")
    expect(page.locator(".row")).to_have_count(2)
    assert not files_holding(vault.settings.data_dir, password)

    page.evaluate(_DROP, ["diary.txt", "Dear diary\n" * 50, 0])
    expect(dialog).to_contain_text("To keep it as a document")
    expect(dialog.get_by_role("list", name="Errors").last.locator("li")).to_have_text(
        [re.compile("line")] * 3 + ["and 47 more"]
    )

    page.evaluate(_DROP, ["huge.zip", "", MAX_IMPORT_BYTES + 1])
    expect(dialog).to_contain_text("up to 1 GB. For a larger one, use memex import")
    assert httpx2.post(f"{site}/app/api/import", content=lines, trust_env=False).status_code == 401
