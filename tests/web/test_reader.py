"""The reader, in real Chromium. The system's opener is a stand-in that notes its arguments."""

import os
import sys

import pytest
from playwright.sync_api import expect

from memex import clock
from memex.desktop.opener import open_or_reveal
from memex.errors import MemexError
from memex.model import Mark, Record, Sighting
from memex.settings import load_settings
from memex.vault import Vault
from tests.capture.test_links import ARTICLE
from tests.support import vaults
from tests.support.webserver import LOOPBACK, WebServer
from tests.web.test_page import keep, note, press

RAIN = "Rain 🌧 again today, as it did on the day before.\n" * 30


@pytest.fixture
def vault(memex):
    memex.env |= {"OMNICONTEXT_FETCH_LINKS": "1", "OMNICONTEXT_FETCH_ALLOW_HOSTS": LOOPBACK}
    with Vault.open(load_settings(memex.environment())) as opened:
        yield opened


@pytest.fixture
def opener(tmp_path, monkeypatch):
    """Gives the arguments of its last call."""
    (folder := tmp_path / "bin").mkdir()
    program = folder / ("open" if sys.platform == "darwin" else "xdg-open")
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@" > "$0.log"\nexit ${OPENER_STATUS:-0}\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return lambda: program.with_suffix(".log").read_text().splitlines()


def test_landing_stepping_reading_back_and_going_back(visit, vault, site):
    pages = [RAIN] * 70
    pages[1] += "A heron flew over.\n"
    pages[39] += "The heron and a heron stood by the\n"
    pages[40] = f"old weir.\n{RAIN}"
    pages[68] += "One last heron, far down a page that is longer than the others.\n"
    marks = [Mark(len("".join(pages[:number])), number + 1) for number in range(len(pages))]
    keep(vault, note("".join(pages), title="Diary", marks=marks))
    page = visit()
    drawer, current = page.get_by_role("dialog"), page.locator("mark.current")
    position = drawer.get_by_role("group", name="Matches")

    page.get_by_role("searchbox").fill("stood by the old weir")
    page.locator(".opener:has(mark)").click()
    expect(current).to_have_text(["stood by the", "old weir"])
    expect(current.first).to_be_in_viewport()
    expect(drawer.get_by_role("separator", name="page 41")).to_be_in_viewport()
    expect(position).to_have_text("1 of 1 · page 40")
    assert page.url == f"{site}/"

    earlier = drawer.get_by_role("button", name="Show earlier text")
    earlier.focus()
    top = current.first.bounding_box()["y"]
    for first_page in ("page 27", "page 13"):
        page.keyboard.press("Enter")
        expect(drawer.get_by_role("separator", name=first_page)).to_be_attached()
        assert current.first.bounding_box()["y"] == pytest.approx(top, abs=2)
        expect(earlier).to_be_focused()

    page.go_back()
    expect(drawer).to_have_count(0)
    expect(page.locator(".opener")).to_be_focused()
    page.get_by_role("searchbox").fill("heron")
    page.locator(".passage", has_text="page 2").click()
    expect(position).to_have_text("1 of 4 · page 2")
    for step, told in [("p", "4 of 4 · page 69"), ("p", "3 of 4 · page 40")]:
        page.keyboard.press(step)
        expect(position).to_have_text(told)
        expect(current).to_be_in_viewport()
    press(drawer, "Next match")
    expect(position).to_have_text("4 of 4 · page 69")
    expect(current).to_be_in_viewport()
    press(drawer, "Close")
    page.wait_for_function("() => !history.state?.isItem")


def test_text_arrives_in_an_open_item_and_originals_open(visit, vault, opener, tmp_path):
    (path := tmp_path / "a; b.txt").write_text("Kept on disk")
    keep(vault, note("Kept on disk", 3, file_path=str(path)))
    seen = [Sighting(clock.now() - clock.DAY, "created")]
    keep(vault, Record("screenshot", "Gate B12", seen, "image", "Shot", "Colours: white."))
    with WebServer() as web:
        web.add("/visited", ARTICLE)
        web.add("/saved", ARTICLE)
        vaults.visit(vault, web.url("/visited"), "Only a title")
        saved = vault.save_text(web.url("/saved#nests"))
        page = visit()
        drawer = page.get_by_role("dialog")
        expect(page.locator(".opener", has_text="Shot").locator(".passage")).to_have_text(
            "Gate B12"
        )

        page.locator(f'[data-id="{saved.id}"] .opener').click()
        expect(drawer).to_contain_text("Still to be read")
        link = drawer.get_by_role("link", name="Open the original")
        expect(link).to_have_attribute("href", web.url("/saved#nests"))
        vault.await_reading(saved)
        text = vault.get(saved.id).content
        expect(drawer.locator(".text")).to_have_text(text)
        expect(drawer).not_to_contain_text("Still to be read")
        expect(link).to_have_attribute("href", web.url("/saved#nests"))
        page.keyboard.press("Escape")

        page.locator(".opener", has_text="Only a title").click()
        press(drawer, "Read this page")
        expect(drawer.locator(".text")).to_have_text(text)
        expect(drawer.get_by_role("button", name="Read this page")).to_have_count(0)
        expect(page.locator(".row .meta .tag")).to_have_count(0)
        page.keyboard.press("Escape")

    page.locator(".opener", has_text="Kept on disk").click()
    press(drawer, "Open the original")
    expect(page.locator(".toast")).to_have_text("Opened.")
    assert opener() == [str(path.resolve())]
    path.unlink()
    press(drawer, "Open the original")
    expect(page.get_by_role("alert")).to_contain_text("no longer where")


def test_what_might_run_is_only_shown_in_its_folder(opener, tmp_path, monkeypatch):
    folder = tmp_path.resolve()
    files = dict.fromkeys(["a.sh", "a.command", "a.desktop", "a.html", "bare", "marked.txt"], "hi")
    files |= {"script.txt": "#!/bin/sh\n", "launcher.pdf": "# x\n[Desktop Entry]\n"}
    for name, text in files.items():
        (folder / name).write_text(text)
    (folder / "marked.txt").chmod(0o755)
    (folder / "link.pdf").symlink_to(folder / "a.sh")
    (folder / "A.app").mkdir()
    for path in (folder / name for name in [*files, "link.pdf", "A.app"]):
        assert not open_or_reveal(path), path
        assert opener() == (
            ["-R", str(path.resolve())] if sys.platform == "darwin" else [str(folder)]
        )
    monkeypatch.setenv("OPENER_STATUS", "3")
    with pytest.raises(MemexError, match="status 3"):
        open_or_reveal(folder / "a.sh")
