"""macOS's refusals, simulated: `stat` works, and listing or opening gives EPERM."""

import errno
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from memex import presence
from memex.desktop import folders, permissions
from memex.desktop.permissions import permission_advice
from memex.errors import SourceError
from memex.ingest.sync.report import Report, record_health
from memex.sources import snapshot
from tests.support.history import ChromiumHistory, SafariHistory
from tests.support.vaults import with_settings

BROWSERS = {
    "Safari": (SafariHistory, "Library/Safari", "History.db"),
    "Chrome": (ChromiumHistory, "Library/Application Support/Google/Chrome", "Default/History"),
}


@pytest.fixture(params=BROWSERS)
def browser(request, home, memex, monkeypatch, on_macos):
    monkeypatch.setenv("OMNICONTEXT_NO_CLIPBOARD", "1")
    family, folder, file = BROWSERS[request.param]
    state = SimpleNamespace(name=request.param, path=home / folder / file, is_allowed=False)
    state.path.parent.mkdir(parents=True)
    history = family(state.path)
    history.visit("https://example.com/herons", "Herons")
    history.close()

    def guarded(real):
        def call(path, *rest, **options):
            if not state.is_allowed and Path(path).is_relative_to(home / folder):
                raise PermissionError(errno.EPERM, "Operation not permitted")
            return real(path, *rest, **options)

        return call

    monkeypatch.setattr(Path, "iterdir", guarded(Path.iterdir))
    monkeypatch.setattr(os, "open", guarded(os.open))
    monkeypatch.setattr(snapshot, "sys", SimpleNamespace(platform="darwin"))
    return state


def states(vault):
    return [report.state for report in vault.sync("history")]


def test_a_browser_that_was_never_allowed_is_a_note_and_no_gap(cli, vault, browser, home):
    ChromiumHistory(other := home / "History").close()
    cli("config", "set", "OMNICONTEXT_HISTORY_FILES", other)
    for command in ("doctor", "setup --yes --without service", "status", "doctor"):
        said = cli(*command.split())
        assert said.count(f"Left out until you allow it. Cannot read {browser.name}") == 1
    assert vault.search("herons").gaps == []
    browser.is_allowed = True
    assert states(vault) == ["ok"] and vault.search("herons").hits


def test_a_browser_that_was_readable_is_a_fault_until_it_is_again(cli, vault, browser):
    browser.is_allowed = True
    assert states(vault) == ["ok"]
    browser.is_allowed = False
    assert cli("doctor", status=1).count("Cmd-Shift-G") == 1
    assert states(vault) == states(vault) == ["failing"]
    assert f"Faults: {browser.name}" in cli("doctor", status=1)
    [gap] = vault.search("herons").gaps
    assert browser.name in gap
    browser.is_allowed = True
    assert states(vault) == ["ok"] and vault.search("herons").gaps == []


def test_a_file_that_the_user_named_is_a_fault_from_the_start(vault, browser):
    with with_settings(vault, history_files=(browser.path,)) as naming:
        assert states(naming) == ["unavailable", "failing"]


def test_a_files_own_mode_is_not_blamed_on_macos(browser):
    error = PermissionError(errno.EACCES, "Permission denied")
    assert "read access" in str(snapshot.cannot_read("it", browser.path, error))


@pytest.mark.parametrize(
    ("holder", "name"), [("bin/python3.13", "python3.13"), ("Resources/Python.app", "Python")]
)
def test_advice_names_what_macos_names(cli, tmp_path, monkeypatch, on_macos, holder, name):
    real = tmp_path.resolve() / "bin/python3.13"
    real.parent.mkdir()
    real.touch()
    if name == "Python":
        (tmp_path / holder).mkdir(parents=True)
    (tmp_path / "python").symlink_to(real)
    monkeypatch.setattr(permissions, "sys", SimpleNamespace(executable=tmp_path / "python"))
    monkeypatch.setattr(snapshot, "sys", SimpleNamespace(platform="darwin"))
    refusal = snapshot.cannot_read("it", real, PermissionError(errno.EPERM, ""))
    assert f"Cmd-Shift-G and enter {tmp_path.resolve() / holder}," in str(refusal)
    assert f'Files & Folders, allow "{name}"' in folders.access_fix()
    assert f'allow "{name}"' in permission_advice("Automation")
    said = cli("setup", "--yes", "--without", "service")
    assert said.index(f'macOS will now ask whether "{name}"') < said.index("First sync")


def test_the_permission_that_the_daemon_lacks_picks_the_pane(cli, memex, vault, on_macos):
    report = Report("Apple Notes", "note")
    report.fail(SourceError("No entry.", permission="Full Disk Access"))
    record_health(vault.database, report)
    with presence.claim(memex.data_dir):
        presence.announce(memex.data_dir, {"pid": os.getpid(), "version": "0.0"})
        said = cli("doctor", status=1)
    assert "Privacy_AllFiles" in said and "Privacy_Automation" not in said
