"""The real child process that uses the pasteboard, and the self-test's steps for a Mac."""

import os
import signal
from contextlib import closing
from pathlib import Path

import pytest

from memex.desktop import inspection
from memex.desktop.clipboard import macos, open_clipboard
from memex.desktop.permissions import holder_name, permission_holder
from memex.desktop.services.launchd import LaunchAgent
from memex.doctor import run_self_test, self_test
from memex.errors import SourceError
from memex.sources.clipboard import Skipped
from tests.support.needs import eventually

TEXT = "public.utf8-plain-text"


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def test_one_child_reads_every_copy_shows_no_icon_and_ends_with_the_watch(fake_mac, watch):
    watcher = watch()
    for text in ("one", "two"):
        fake_mac.copy_text(text)
        assert watcher.next().text == text
    [child] = set(fake_mac.readers)
    assert child != os.getpid() and not fake_mac.in_dock
    watcher.stop.set()
    eventually(lambda: is_gone(child))


def test_a_child_that_hangs_is_killed_and_replaced(fake_mac, watch, monkeypatch):
    monkeypatch.setattr(macos, "OWNER_TIMEOUT", 1)
    watcher = watch()
    fake_mac.offer({TEXT: None})
    assert watcher.next() == Skipped("no answer")
    assert is_gone(fake_mac.readers[0])
    fake_mac.copy_text("next")
    assert watcher.next().text == "next"


def test_a_crash_costs_only_the_copy_that_causes_it(fake_mac, watch):
    watcher = watch()
    fake_mac.on_read = lambda: os.kill(fake_mac.readers[-1], signal.SIGSEGV)
    fake_mac.copy_text("poison")
    assert watcher.next() == Skipped("no answer")
    fake_mac.on_read = lambda: None
    fake_mac.copy_text("one")
    assert watcher.next().text == "one"
    os.kill(fake_mac.readers[-1], signal.SIGSEGV)
    fake_mac.copy_text("made while no child ran")
    assert watcher.next().text == "made while no child ran"


def test_a_child_that_cannot_start_is_a_fault(fake_mac, monkeypatch):
    monkeypatch.setattr(macos, "_START", "raise SystemExit(1)")
    with pytest.raises(SourceError, match="keeps hanging or crashing"):
        open_clipboard()


@pytest.mark.parametrize("answer", [None, False], ids=["hangs", "nil"])
def test_reads_that_keep_failing_name_the_setting(fake_mac, watch, monkeypatch, answer):
    monkeypatch.setattr(macos, "OWNER_TIMEOUT", 0.05)
    watcher = watch()
    for _ in range(4):
        fake_mac.offer({TEXT: answer})
        assert watcher.next() == Skipped("no answer")
    fake_mac.offer({TEXT: answer})
    with pytest.raises(SourceError, match="Paste from Other Apps"):
        watcher.next()


def test_a_refusal_is_a_fault_and_being_asked_is_a_limit(fake_mac, watch):
    fake_mac.access = 2
    watcher = watch()
    assert watcher.note is None
    fake_mac.access = 3
    fake_mac.copy_text("hi")
    for attempt in (watcher.next, open_clipboard):
        with pytest.raises(SourceError, match=f"refuses.*Other Apps.*{holder_name()}") as caught:
            attempt()
        assert caught.value.permission == "Paste from Other Apps"
    fake_mac.access = 1
    with closing(open_clipboard()) as clipboard:
        assert "asks before each read" in clipboard.note


def test_the_self_test_has_more_steps_on_a_mac(fake_mac, monkeypatch, tmp_path):
    monkeypatch.setenv("OMNICONTEXT_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(self_test, "_try_notes", lambda scratch: [])
    draw = self_test._picture_of
    monkeypatch.setattr(self_test, "_picture_of", lambda *_: draw(self_test._PHRASE))
    assert {check["name"]: check["state"] for check in run_self_test()["checks"]} == {
        **dict.fromkeys(["Clipboard", "OCR", "Vision", "Dock"], "ok"),
        **dict.fromkeys(["Permission holder", "Priority"], "skipped"),
    }


def test_the_self_test_sees_an_icon_in_the_dock(fake_mac):
    fake_mac.in_dock.add(77)
    [finding] = self_test.try_dock(type("Worker", (), {"pid": 77}))
    assert finding.state == "warning"


@pytest.mark.parametrize(
    ("service", "holder", "priority", "states"),
    [
        (77, permission_holder(), 31, ["ok", "ok"]),
        (77, Path("/opt/homebrew/bin/uv"), 20, ["fault", "warning"]),
        (None, Path("/Applications/iTerm.app/Contents/MacOS/iTerm2"), 31, ["ok", "skipped"]),
    ],
)
def test_the_self_test_judges_the_daemon(monkeypatch, service, holder, priority, states):
    monkeypatch.setattr(LaunchAgent, "pid", lambda self: service)
    monkeypatch.setattr(inspection, "responsible_program", {77: holder}.get)
    monkeypatch.setattr(inspection, "priority", {77: priority}.get)
    findings = [*self_test.try_permissions(77), *self_test.try_priority(77)]
    assert [finding.state for finding in findings] == states
    assert str(holder) in findings[0].message


@pytest.mark.macos
def test_a_real_process_can_be_inspected():
    assert inspection.responsible_program(os.getpid()).is_file()
    assert inspection.priority(os.getpid()) > 0
