import shutil
import sys

import pytest

from memex.desktop.clipboard import open_clipboard
from memex.desktop.clipboard.base import Replaced
from memex.errors import SourceError, SourceUnavailable
from memex.sources import clipboard
from memex.sources.clipboard import Skipped, write_text
from tests.support.displays import TEXT
from tests.support.needs import eventually, program

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="needs Linux")


def test_no_display(watch):
    with pytest.raises(SourceUnavailable, match="no display"):
        watch()


def test_a_display_that_goes_away_is_a_passing_error(linux, watch):
    watcher = watch()
    linux.shut_down()
    with pytest.raises(SourceError, match="gone away") as caught:
        watcher.next()
    assert not isinstance(caught.value, SourceUnavailable)


def test_a_display_that_is_not_there(watch, monkeypatch, tmp_path):
    monkeypatch.setenv("WAYLAND_DISPLAY", str(tmp_path / "none"))
    with pytest.raises(SourceError, match="Check WAYLAND_DISPLAY"):
        watch()
    monkeypatch.setenv("DISPLAY", "nonsense")
    with pytest.raises(SourceError, match="Check DISPLAY"):
        watch()


def test_copies_wait_while_the_vault_is_busy_up_to_a_limit(x11, watch, monkeypatch):
    monkeypatch.setattr(clipboard, "MAX_WAITING_BYTES", 100)
    watcher = watch()
    watcher.free.clear()
    texts = [f"copy {number}" for number in range(5)]
    for text in [*texts, "x" * 101]:
        asked = x11.offer({TEXT: text.encode()})
        eventually(lambda asked=asked: TEXT in asked)
    watcher.free.set()
    assert [watcher.next().text for _ in texts] == texts
    assert watcher.next() == Skipped("too much at once")


def test_a_password_is_not_read_under_the_checks_of_the_copy_before_it(linux):
    board = open_clipboard()
    linux.offer({TEXT: b"harmless"})
    offer = eventually(lambda: board.next_offer(1))
    assert TEXT in offer.types()
    linux.copy_concealed("correct horse")
    with pytest.raises(Replaced):
        offer.read(TEXT, 100)
    board.close()


def test_a_cut_copy_can_still_be_pasted_whole(linux, watch):
    watcher = watch()
    linux.copy(b"word " * 2_000_000)
    assert watcher.next().cut
    assert len(linux.paste()) == 10_000_000


def test_writing_names_the_missing_program(linux, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SourceError, match=r"install (xclip|wl-clipboard)"):
        write_text("hello")


def test_an_owner_that_withholds_its_markers_is_not_read(x11, watch, monkeypatch):
    monkeypatch.setattr("memex.desktop.clipboard.x11.OWNER_TIMEOUT", 0.2)
    watcher = watch()
    asked = x11.offer({"TARGETS": None, TEXT: b"correct horse"})
    assert watcher.next() == Skipped("concealment check failed")
    assert TEXT not in asked


def test_a_password_manager_is_known_by_its_window_or_its_process(x11, watch, tmp_path):
    watcher = watch()
    asked = x11.offer({TEXT: b"correct horse"}, app="KeePassXC")
    assert watcher.next() == Skipped("password manager")
    assert TEXT not in asked
    x11.offer({TEXT: b"hello"}, app="Gedit")
    assert watcher.next().app == "Gedit"
    x11.copy(b"correct horse", xclip=shutil.copy(program("xclip"), tmp_path / "bitwarden"))
    assert watcher.next() == Skipped("password manager")


def test_a_compositor_without_data_control(wayland, x11, watch, monkeypatch):
    monkeypatch.setattr("memex.desktop.clipboard.wayland._MANAGERS", ("not_in_this_compositor",))
    watcher = watch()
    assert "XWayland" in watcher.note
    x11.copy_text("through XWayland")
    assert watcher.next().text == "through XWayland"
    monkeypatch.delenv("DISPLAY")
    with pytest.raises(SourceUnavailable, match="GNOME"):
        watch()
