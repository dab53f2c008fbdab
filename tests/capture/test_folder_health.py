"""What status and doctor say of a folder that is mistyped, gone, back, or partly unreadable."""

import logging
import os
from pathlib import Path

import pytest

from memex.doctor.sources import check_sources
from memex.vault import Grant
from tests.support.vaults import TOKEN, traces, with_settings

FIELDS = {"note": "notes_dirs", "download": "download_dirs", "screenshot": "screenshot_dirs"}


def told(vault, kind):
    (feed,) = (source for source in vault.status()["sources"] if source["type"] == kind)
    return feed["state"], feed["message"]


def faults(vault):
    return [each.message for each in check_sources(vault.settings, False) if each.state == "fault"]


@pytest.mark.parametrize("kind", FIELDS)
def test_a_named_folder_is_told_as_it_is_with_no_daemon(vault, home, kind):
    folder = home / "Mine"
    with with_settings(vault, no_clipboard=True, **{FIELDS[kind]: (folder,)}) as vault:
        assert [report.state for report in vault.sync(kind)] == ["failing"]
        missing = told(vault, kind)
        assert missing[0] == "failing" and str(folder) in missing[1]
        assert faults(vault) == [missing[1]]

        folder.mkdir()
        assert told(vault, kind) == ("ok", "It is there now. `memex sync` reads it.")
        assert not faults(vault)
        vault.sync(kind)
        assert told(vault, kind) == ("ok", None)

        folder.rmdir()
        assert told(vault, kind) == missing and faults(vault) == [missing[1]]


def test_a_guessed_folder_need_not_exist(vault):
    assert {report.state for report in vault.sync("screenshot")} == {"unavailable"}


@pytest.mark.parametrize("kind", ["note", "download"])
def test_files_that_cannot_be_opened_are_named_to_the_owner(vault, home, kind, monkeypatch, caplog):
    (folder := home / "Mine").mkdir()
    for name in ("fine", "shut heron", f"shut {TOKEN}", "shut taxes"):
        (folder / f"{name}.md").write_text(name[:4])
    vault.owner.add_rule("path", "*taxes*")
    real_open = Path.open

    def refusing(path, *arguments, **options):  # A file's mode does not stop root.
        if path.name.startswith("shut"):
            raise PermissionError(13, "Permission denied")
        return real_open(path, *arguments, **options)

    caplog.set_level(logging.INFO)
    with with_settings(vault, no_clipboard=True, **{FIELDS[kind]: (folder,)}) as vault:
        with monkeypatch.context() as patch:
            patch.setattr(Path, "open", refusing)
            patch.setattr(os, "access", lambda path, mode: not Path(path).name.startswith("shut"))
            vault.sync(kind, seconds=0)
            state, message = told(vault, kind)
            assert state == "failing" and '"Mine/shut heron.md"' in message
            unnamed = message.partition(" Not read")[0]
            assert faults(vault) == [f"{unnamed} `memex status` names them."]
        assert "taxes" not in message and not traces(vault, TOKEN[4:])
        assert "failing" in caplog.text and "heron" not in caplog.text
        assert "heron" not in str(vault.as_client(Grant("phone"), "search").status())
        vault.sync(kind, seconds=0)
        assert told(vault, kind) == ("ok", None)
