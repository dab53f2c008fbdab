"""Sources and Settings, in real Chromium, most of it against a real daemon."""

import re
import threading

from playwright.sync_api import expect

from memex import clock
from memex.auth import sign_in
from memex.ingest.offers import Arrival, Offer
from memex.meaning import files
from memex.model import Record, Sighting
from memex.settings import SETTING_NAMES, read_env_file
from memex.vault import meaning, preferences
from memex.web.api import DEMO_MARKER
from tests.meaning.conftest import model_folder  # noqa: F401
from tests.support.needs import eventually
from tests.support.vaults import everything, found
from tests.support.webserver import WebServer
from tests.web.test_page import press

POST = """async ([path, body]) => {
    const { post } = await import("/app/static/js/api.js");
    return post(path, body).catch((error) => error.message);
}"""


def switch(page, name):
    return page.get_by_role("switch", name=name, exact=True)


def go(page, view):
    page.get_by_role("link", name=view, exact=True).click()


def open_page(page, vault, daemon, view):
    page.goto(sign_in.new_link(vault, daemon.url), wait_until="commit")
    go(page, view)


def keep(vault, kind, text, *days_ago, **fields):
    via = {"clipboard": "copied", "history": "visited", "note": "edited"}[kind]
    seen = [Sighting(clock.now() - days * clock.DAY, via) for days in days_ago]
    vault.gate.admit([Offer(Record(kind, text, seen, **fields))], Arrival.LIVE)


def test_a_daemon_follows_what_is_chosen_on_the_page(page, memex, vault, home):
    (folder := home / "Ann's <b>#1 ${NOTES}\\").mkdir()
    (folder / "birds.md").write_text("A heron")
    keep(vault, "clipboard", "an old clip", 20)
    keep(vault, "clipboard", "a new clip", 1)
    with memex.daemon() as daemon:
        open_page(page, vault, daemon, "Sources")
        path = page.get_by_label("Path of a folder of notes")
        for typed, answer in (("~/Ntoes", "There is no folder"), (str(folder), "is added")):
            path.fill(typed)
            path.press("Enter")
            expect(page.locator(".toast")).to_contain_text(answer)
        expect(page.locator(".feeds li", has_text=folder.name)).to_contain_text("Working")
        assert found(vault, "heron")

        (folder / "plan.canvas").write_text("{")
        press(page, "Sync now")
        expect(page.get_by_role("log")).to_contain_text('plan.canvas"')
        expect(page.locator(".feeds li", has_text="plan.canvas")).to_contain_text("Failing")

        press(page, f"Stop reading {folder}")
        switch(page, "Downloads").press("Space")
        expect(switch(page, "Downloads")).not_to_be_checked()
        states = {("Downloads", "off"), ("Notes", "unavailable")}
        eventually(lambda: states <= {(s["name"], s["state"]) for s in vault.status()["sources"]})
        expect(switch(page, "Downloads")).to_be_focused()

        press(page, "Write the extension")
        expect(page.get_by_text(str(memex.data_dir / "extension.xpi"))).to_be_visible()
        assert str(daemon.info["port"]) in (memex.data_dir / "extension/pairing.json").read_text()

        go(page, "Settings")
        links = switch(page, "Fetch the links you copy or share")
        expect(links).to_be_disabled()
        expect(links).to_have_accessible_description(re.compile("OMNICONTEXT_FETCH_LINKS is set"))
        asked = {"name": "OMNICONTEXT_FETCH_LINKS", "on": True}
        assert "environment" in page.evaluate(POST, ["settings/switch", asked])

        days = page.get_by_label("Clips, in days")
        for answer, kept in (("Cancel", "30"), ("Erase", "7")):
            assert found(vault, "old")
            days.fill("7")
            days.press("Enter")
            expect(page.get_by_role("dialog")).to_contain_text(
                "erases 1 clip now. Go on?an old clip"
            )
            press(page, answer)
            expect(page.get_by_role("button", name="Save: Clips")).to_be_hidden()
            expect(days).to_have_value(kept)
        eventually(lambda: not found(vault, "old"))
        assert {item.content for item in everything(vault)} == {"a new clip", "birds\n\nA heron"}


def test_the_download_of_the_model_outlasts_a_restart(page, memex, vault, model_folder):  # noqa: F811
    keep(vault, "note", "The heron stood in the river", 0)
    go_on = threading.Event()

    def pieces(file, *, stall=False):
        with (model_folder / file.name).open("rb") as stream:
            yield stream.read(20 * 10**6)
            while stall and not go_on.wait(0.05):
                yield stream.read(1000)
            yield from iter(lambda: stream.read(2**20), b"")

    def serve(file, **how):
        hub.add(f"/{files.NAME}/resolve/{files.REVISION}/{file.name}", pieces(file, **how))

    with WebServer() as hub:
        memex.env["HF_ENDPOINT"] = hub.url("/")
        with memex.daemon() as daemon:
            open_page(page, vault, daemon, "Settings")
            expect(page.get_by_text("(220 MB, Apache-2.0) from 127.0.0.1")).to_be_visible()
            switch(page, "Search by meaning").click()
            expect(page.get_by_text("could not be downloaded")).to_be_visible()
            expect(switch(page, "Search by meaning")).not_to_be_checked()

            serve(files.WEIGHTS, stall=True)
            switch(page, "Search by meaning").click()
            expect(page.get_by_text(re.compile(r"model: \d\d MB of 220 MB"))).to_be_visible()
            for file in files.FILES:
                serve(file)
            started = daemon.info["startedAt"]
            switch(page, "Also fetch the pages you visit").click()
            eventually(lambda: daemon.info["startedAt"] != started)
            go_on.set()
            expect(page.get_by_text("Working, with 1 passage indexed.")).to_be_visible()

            switch(page, "Search by meaning").click()
            press(page, "Switch off")
            press(page, "Delete the model")
            expect(page.get_by_text("Switching it on downloads")).to_be_visible()
    assert not meaning.status(vault)["on"] and not files.folder_in(memex.data_dir).exists()


def test_only_listed_settings_change_and_none_in_the_demo(visit, vault, home, monkeypatch):
    monkeypatch.setattr(files, "_LIBRARIES", ("an_absent_library",))
    page = visit("Settings")
    expect(page.get_by_text("memex-vault[semantic]")).to_be_visible()
    expect(switch(page, "Search by meaning")).to_be_disabled()
    assert "memex-vault[semantic]" in page.evaluate(POST, ["settings/meaning", {"on": True}])
    state = "On. A copy" if vault.database.key else "Off. memex encrypt"
    expect(page.get_by_text(state)).to_be_visible()

    for name in set(SETTING_NAMES) - {*preferences.SWITCHES, *preferences.LIMITS}:
        for path in ("settings/switch", "settings/limit"):
            assert "Only these" in page.evaluate(POST, [path, {"name": name, "on": True}])
    (home / "file").touch()
    for typed, cause in (
        ("Notes", "whole path"),
        ("~/file", "is a file"),
        (f"{home}:/", "cannot hold"),
        (f"{home}\nOMNICONTEXT_PORT=1", "cannot hold"),
    ):
        assert cause in page.evaluate(POST, ["settings/folders/add", {"path": typed}])

    (vault.settings.data_dir / DEMO_MARKER).touch()
    go(page, "Sources")
    expect(switch(page, "Clipboard")).to_be_disabled()
    asked = {"name": "OMNICONTEXT_NO_CLIPBOARD", "on": True, "path": str(home)}
    for path in ("switch", "limit", "folders/add", "folders/remove", "meaning", "extension"):
        assert "The demo" in page.evaluate(POST, [f"settings/{path}", asked])
    assert not read_env_file(vault.settings.env_file)


def test_what_each_limit_would_erase(vault):
    keep(vault, "clipboard", "first", 2)
    keep(vault, "clipboard", "second", 1)
    keep(vault, "history", "All about herons", 9, 8, url="https://example.org/herons", title="A")
    keep(vault, "history", "All about egrets", 9, 1, url="https://example.org/egrets", title="B")
    for name, limit, what in (
        ("CLIPBOARD_MAX_COUNT", 1, "1 clip"),
        ("HISTORY_MAX_AGE_DAYS", 5, "3 visits to 2 pages"),
        ("PAGE_TEXT_MAX_AGE_DAYS", 5, "the text of 1 page"),
    ):
        assert preferences.loss_from(vault, f"OMNICONTEXT_{name}", limit).what == what
    for name in preferences.LIMITS:
        assert not any(preferences.loss_from(vault, name, n).items for n in (0, 999_999_999))
    assert len(everything(vault)) == 4
