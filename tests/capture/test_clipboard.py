"""From a real X11 clipboard to the vault."""

import threading
from contextlib import closing

import pytest
from Xlib import X, Xatom
from Xlib.display import Display

from memex import clock
from memex.ingest.sync import clipboard as following
from memex.ingest.sync.clipboard import follow_clipboard
from memex.ingest.sync.sources import SyncRequest
from tests.support import displays
from tests.support.documents import text_image
from tests.support.needs import eventually
from tests.support.vaults import everything, found, with_settings


@pytest.fixture
def display(vault, monkeypatch):
    with displays.xvfb() as started:
        monkeypatch.setenv("DISPLAY", started.env["DISPLAY"])
        stop = threading.Event()
        follower = threading.Thread(target=follow_clipboard, args=(vault.gate, stop))
        follower.start()
        try:
            eventually(lambda: vault.status()["sources"])
            yield started
        finally:
            stop.set()
            follower.join()


def test_a_huge_copy_is_cut_with_a_reason_and_the_next_is_captured(vault, display):
    display.copy_text("herons wade " * 200_000)
    (huge,) = eventually(lambda: found(vault, "herons"))
    assert (huge.status, "1,000,000 bytes" in huge.reason) == ("partial", True)
    display.copy_text("egrets")
    eventually(lambda: found(vault, "egrets"))


def test_a_screenshot_that_is_both_copied_and_saved_is_one_item(vault, display, downloads):
    image = text_image(["Herons"])
    display.copy_image(image)
    (clip,) = eventually(lambda: everything(vault))
    assert (clip.type, clip.subtype, clip.status) == ("clipboard", "image", "pending")
    (downloads / "shot.png").write_bytes(image)
    with with_settings(vault, screenshot_dirs=(downloads,)) as watching:
        watching.sources.sync(SyncRequest("screenshot"), lambda count: None)
    (item,) = everything(vault)
    assert (item.id, item.type, item.title) == (clip.id, "screenshot", "shot.png")
    assert {seen.via for seen in item.seen} == {"copied", "captured"}


@pytest.mark.parametrize(("minutes_since_boot", "gaps"), [(600, 1), (1, 0)])
def test_time_without_the_daemon_is_a_gap_if_the_machine_was_on(
    vault, monkeypatch, minutes_since_boot, gaps
):
    monkeypatch.setattr(following, "seconds_since_boot", lambda: 60 * minutes_since_boot)
    (stopped := threading.Event()).set()
    began = clock.now()
    with displays.xvfb() as display:
        monkeypatch.setenv("DISPLAY", display.env["DISPLAY"])
        follow_clipboard(vault.gate, stopped)
        monkeypatch.setattr(clock, "now", lambda: began + clock.HOUR)
        follow_clipboard(vault.gate, stopped)
        follow_clipboard(vault.gate, stopped)
    assert len(vault.recent(when="past day").gaps) == gaps


def test_an_excluded_app_counts_when_it_only_has_the_focus(vault, display):
    vault.owner.add_rule("app", "Signal")
    with closing(Display(display.env["DISPLAY"])) as screen:
        root = screen.screen().root
        window = root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)
        window.set_wm_class("signal", "Signal")
        active = screen.get_atom("_NET_ACTIVE_WINDOW")
        root.change_property(active, Xatom.WINDOW, 32, [window.id])
        screen.sync()
        display.copy_text("herons")
        eventually(lambda: vault.stats()["skipped"])
    assert everything(vault) == []
