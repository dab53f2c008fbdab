import json
import os
import sys
from datetime import datetime

import apsw
import pytest

from memex import clock, presence
from memex.desktop.permissions import permission_holder
from memex.doctor.findings import anonymous
from memex.settings import load_settings
from memex.store import progress
from memex.store.migrations import APPLICATION_ID, MIGRATIONS
from memex.vault import Vault
from tests.support import displays
from tests.support.history import ChromiumHistory
from tests.support.needs import eventually
from tests.support.notes import NotesDatabase
from tests.support.program import files_holding


def checks(report):
    return {check["name"]: check for check in report["checks"]}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_fresh_machine_has_no_fault_and_gets_no_vault(cli, memex, home):
    found = checks(cli("doctor", "--json"))
    assert (found["Vault"]["state"], found["Daemon"]["state"]) == ("skipped", "warning")
    assert not memex.data_dir.exists() and not contents(home)


def test_a_vault_is_checked_without_a_byte_changing(cli, memex):
    cli("add", "private musings")
    cli("pause")
    before = contents(memex.data_dir)
    said = cli("doctor")
    assert "sound. Items: 1." in said and "memex resume" in said and "musings" not in said
    assert contents(memex.data_dir) == before


def test_a_pause_is_told_with_its_end(cli, vault):
    cli("pause", "1h")
    until = vault.status()["paused"]["until"]
    end = clock.describe(clock.from_datetime(datetime.fromisoformat(until)))
    said = cli("doctor")
    assert f", until {end}." in said
    assert "see the warnings above" in (last := said.splitlines()[-1]) and "Capture" in last


@pytest.mark.parametrize("offset", [0, 44, 100, 5 * 4096])
def test_a_damaged_vault_is_a_fault_and_is_left_alone(cli, memex, offset):
    cli("add", "private musings")
    with (memex.data_dir / "memex.db").open("r+b") as file:
        file.seek(offset)
        file.write(b"\xfe" * 500)
    before = contents(memex.data_dir)
    found = checks(cli("doctor", "--json", status=1))
    assert "--salvage" in found["Vault"]["fix"] and "OCR" in found
    assert contents(memex.data_dir) == before


def test_an_older_vault_is_sound_and_is_not_upgraded(cli, memex):
    memex.data_dir.mkdir(0o700)
    sql = apsw.Connection(str(memex.data_dir / "memex.db"))
    sql.execute(MIGRATIONS[0].read_text()).fetchall()
    sql.execute(f"PRAGMA application_id={APPLICATION_ID}; PRAGMA user_version=1")
    sql.close()
    before = contents(memex.data_dir)
    assert "Sound, in format 1" in cli("doctor")
    assert contents(memex.data_dir) == before


def test_a_newer_vault_is_not_called_damaged(cli, memex):
    cli("status")
    sql = apsw.Connection(str(memex.data_dir / "memex.db"))
    sql.pragma("user_version", 999)
    sql.close()
    said = cli("doctor", status=1)
    assert "upgrade Memex" in said and "salvage" not in said
    assert "upgrade Memex" in cli("doctor", "--salvage", status=1)


def test_broken_settings_are_named_but_not_quoted(cli, memex, monkeypatch):
    monkeypatch.delenv("OMNICONTEXT_API_KEY")
    memex.data_dir.mkdir()
    (memex.data_dir / ".env").write_text("OMNICONTEXT_API_KEY=hunter2\nOMNICONTEXT_PROT=1")
    said = cli("doctor", status=1)
    assert "memex config unset OMNICONTEXT_API_KEY" in said and "hunter2" not in said
    cli("config", "unset", "OMNICONTEXT_API_KEY")
    assert "do nothing: OMNICONTEXT_PROT" in cli("doctor")


def test_a_data_folder_that_is_a_file_is_a_fault(cli, memex):
    memex.data_dir.touch()
    assert "is not a folder" in cli("doctor", status=1)


def test_sources_are_tried_and_nobody_is_named(cli, home, monkeypatch):
    monkeypatch.setenv("LOGNAME", "jdoe")
    browser = home / ("Library/Application Support" if sys.platform == "darwin" else ".config")
    browser /= "BraveSoftware/Brave-Browser"
    for profile in ("Default", "Janes-Divorce"):
        (browser / profile).mkdir(parents=True)
    ChromiumHistory(browser / "Default/History").close()
    (browser / "Janes-Divorce/History").write_text("not a database" * 99)
    names = {"profile": {"info_cache": {"Default": {"name": "Jane at work"}}}}
    (browser / "Local State").write_text(json.dumps(names))
    monkeypatch.setenv("OMNICONTEXT_HISTORY_FILES", str(home / "janes.db"))
    monkeypatch.setenv("OMNICONTEXT_DOWNLOAD_DIRS", "/media/jdoe/stick")
    report = cli("doctor", "--json", status=1)
    states = {name: check["state"] for name, check in checks(report).items()}
    assert (states["Brave (profile 1)"], states["Brave (profile 2)"]) == ("ok", "fault")
    assert states["Browser (profile 1)"] == states["Downloads (/media/USER/stick)"] == "fault"
    assert all(check["fix"] for check in report["checks"] if check["state"] == "fault")
    for private in ("jane", "jdoe", str(home).lower()):
        assert private not in json.dumps(report).lower()


def test_a_user_named_like_a_word_leaves_the_advice_readable(monkeypatch):
    monkeypatch.setenv("LOGNAME", "run")
    assert anonymous("`memex run` in /home/run/x") == "`memex run` in /home/USER/x"


def test_the_daemons_refusals_count_and_name_the_program_and_pane(cli, memex, vault, on_macos):
    cause = "macOS denied access. See Full Disk Access."
    with vault.database.write() as tx:
        for row in [
            ("Safari (Jane)", "history", "failing", cause),
            ("Clipboard", "clipboard", "ok", None),
        ]:
            progress.set_health(tx.sql, progress.Health(*row, 0, None))
    with presence.claim(memex.data_dir):
        info = {"pid": os.getpid(), "version": "0.0", "trouble": {"HTTP API": "Port in use."}}
        presence.announce(memex.data_dir, info)
        found = checks(cli("doctor", "--json", status=1))
    fix = found["Safari (profile 1)"]["fix"]
    assert anonymous(str(permission_holder())) in fix and "Privacy_AllFiles" in fix
    assert found["HTTP API"]["state"] == "fault" and "version 0.0" in found["Daemon"]["message"]


def test_a_daemon_without_the_display_of_this_session_is_a_fault(cli, memex, vault, display):
    with vault.database.write() as tx:
        blind = progress.Health("Clipboard", "clipboard", "unavailable", "No display.", 0, None)
        progress.set_health(tx.sql, blind)
    with presence.claim(memex.data_dir):
        presence.announce(memex.data_dir, {"pid": os.getpid(), "version": "0.0"})
        found = checks(cli("doctor", "--json", status=1))["Clipboard"]
    assert found["state"] == "fault" and "import-environment" in found["fix"]


def test_each_assistants_entry_is_checked(cli, home):
    entries = {
        ".cursor/mcp.json": {"memex": {"command": "/gone/memex", "env": {"TOKEN": "hunter2"}}},
        ".lmstudio/mcp.json": {"x": {"command": "node", "args": ["/gone/memex/dist/index.js"]}},
    }
    for name, servers in entries.items():
        (home / name).parent.mkdir()
        (home / name).write_text(json.dumps({"mcpServers": servers}))
    (home / ".claude.json").write_text("{hunter2")
    cli("connect", "codex")
    said = cli("doctor", status=1)
    assert "Faults: Claude Code, Cursor, LM Studio." in said and "Codex: Connected" in said
    assert "memex connect lm-studio" in said and "hunter2" not in said


@pytest.fixture
def display(monkeypatch):
    if sys.platform == "darwin":
        pytest.skip("needs Linux")
    with displays.xvfb() as started:
        monkeypatch.setenv("DISPLAY", started.env["DISPLAY"])
        yield started


def test_the_self_test_leaves_no_trace_beside_a_running_daemon(memex, display, tmp_path):
    notes = NotesDatabase(tmp_path / "NoteStore.sqlite")
    notes.add("Groceries\nquinces")
    notes.close()
    display.copy_text("copied before the daemon started")
    with memex.daemon(), Vault.open(load_settings(memex.environment())) as vault:
        eventually(lambda: "Clipboard" in [source["name"] for source in vault.status()["sources"]])
        memex.env["OMNICONTEXT_NOTES_DB"] = tmp_path / "NoteStore.sqlite"
        report = memex.json("doctor", "--self-test")
        assert [check["state"] for check in report["checks"]] == ["ok"] * 3
        assert (vault.status()["total"], vault.status()["paused"]) == (0, None)
    assert display.paste() == b"copied before the daemon started"
    assert not files_holding(memex.data_dir, "selftest") and "quinces" not in json.dumps(report)


def test_the_self_test_spares_a_password_and_notices_a_blind_ocr(cli, memex, display, monkeypatch):
    monkeypatch.setattr("memex.doctor.self_test._picture_of", lambda _: b"\x89PNG\r\n\x1a\n")
    display.copy_concealed("hunter2")
    found = checks(cli("doctor", "--self-test", "--json", status=1))
    assert (found["Clipboard"]["state"], found["OCR"]["state"]) == ("skipped", "fault")
    assert not memex.data_dir.exists()


@pytest.mark.macos
def test_the_self_test_passes_on_the_real_frameworks(memex):
    assert checks(memex.json("doctor", "--self-test"))["OCR"]["state"] == "ok"
