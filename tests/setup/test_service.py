import os
import plistlib
import shutil
import subprocess
import sys

import pytest

from memex import presence
from memex.desktop.services import Definition, control, find_service
from memex.desktop.services.systemd import UserUnit, unit_text
from tests.support.needs import eventually


@pytest.fixture(params=["on_linux", "on_macos"])
def service(request):
    request.getfixturevalue(request.param)
    return find_service()


def test_install_restart_and_uninstall(cli, memex, managers, service, monkeypatch):
    monkeypatch.setenv("OMNICONTEXT_NO_CLIPBOARD", "1")
    assert not cli("service", "status", "--json")["installed"]
    first = cli("service", "install", "--json")
    assert first["pid"] == presence.find_daemon(memex.data_dir)["pid"]
    assert managers.state["enabled"] and first["dataDir"] == str(memex.data_dir)
    assert "OMNICONTEXT_NO_CLIPBOARD=1" in (memex.data_dir / ".env").read_text()
    assert memex.env["OMNICONTEXT_API_KEY"] not in service.file.read_text()
    assert cli("service", "install", "--json")["pid"] not in (None, first["pid"])
    cli("add", "a note that outlives the service")
    assert "removed" in cli("service", "uninstall")
    assert not service.file.exists() and not presence.find_daemon(memex.data_dir)
    assert "outlives" in cli("recent")
    assert "not installed" in cli("service", "uninstall")


def test_a_daemon_that_dies_is_not_called_started(cli, managers, service, monkeypatch):
    monkeypatch.setattr(control, "START_SECONDS", 0.3)
    managers.set(crash=True)
    assert "did not start" in cli("service", "install", status=1)
    assert "not running" in cli("service", "status")
    assert "FAULT   Service" in cli("doctor", status=1)
    managers.set(refuse="bootout" if service.manager == "launchd" else "disable")
    assert "Input/output error" in cli("service", "uninstall", status=1)
    assert service.file.exists()


def test_without_a_manager_nothing_is_written(cli, managers, service):
    managers.set(session=False)
    assert "memex run" in cli("service", "install", status=1)
    assert not service.file.exists()
    cli("config", "set", "OMNICONTEXT_NO_CLIPBOARD", "1")
    for said in (cli("service", "status"), cli("doctor")):
        assert "session" in said and "memex run" in said and "service install" not in said


def test_a_daemon_started_by_hand_is_not_taken_for_the_service(cli, memex, service):
    with presence.claim(memex.data_dir):
        presence.announce(memex.data_dir, {"pid": os.getpid()})
        assert "already running" in cli("service", "install", status=1)
    assert not service.file.exists()


def test_the_agent_starts_at_login_and_after_a_crash(managers, on_macos):
    managers.set(crash=True)
    find_service().install(Definition(["/a & b/memex", "run"], {}))
    agent = plistlib.loads(find_service().file.read_bytes())
    assert agent["RunAtLoad"] and agent["KeepAlive"] == {"SuccessfulExit": False}


def test_a_throttled_agent_of_an_earlier_install_is_told_and_replaced(cli, managers, on_macos):
    cli("service", "install")
    assert not managers.state["throttled"] and "slows" not in cli("service", "status")
    agent = find_service().properties()
    del agent["ProcessType"]
    find_service().file.write_bytes(plistlib.dumps(agent))
    assert "slows it down" in cli("service", "status")
    assert "warning Service: launchd slows it down" in cli("doctor")
    assert not cli("service", "install", "--json")["throttled"]


def test_what_the_agent_prints_as_it_fails_to_start_is_kept(cli, home, on_macos):
    find_service().install(Definition([sys.executable, "-c", "import no_such_module"], {}))
    [log] = (home / "Library/Logs").iterdir()
    eventually(lambda: "no_such_module" in log.read_text())
    assert log.stat().st_mode & 0o777 == 0o600
    cli("service", "uninstall")
    assert not log.exists()


@pytest.mark.macos
def test_the_real_plutil_accepts_the_agent(managers):
    managers.set(crash=True)
    find_service().install(Definition([sys.executable, "run"], {"A": "<é>"}))
    assert subprocess.run(["plutil", "-lint", find_service().file]).returncode == 0


@pytest.mark.parametrize("with_desktop", [True, False])
def test_systemd_accepts_the_unit_with_awkward_paths(tmp_path, monkeypatch, with_desktop):
    monkeypatch.setenv("DISPLAY", ":7")
    program = tmp_path / "100% $mine é" / "memex"
    program.parent.mkdir()
    program.touch(0o755)
    definition = Definition([str(program), "run"], {"OMNICONTEXT_DATA_DIR": '/a "b" \\ %h $c'})
    unit = UserUnit()
    unit.file.parent.mkdir(parents=True)
    unit.file.write_text(text := unit_text(definition, with_desktop=with_desktop))
    display = {} if with_desktop else {"DISPLAY": ":7"}
    assert unit.definition() == (definition.command, definition.environment | display)
    assert "Restart=on-failure" in text and ("WantedBy=graphical" in text) == with_desktop
    if shutil.which("systemd-analyze"):
        done = subprocess.run(["systemd-analyze", "verify", unit.file], capture_output=True)
        assert (done.returncode, b"memex" in done.stderr) == (0, False), done.stderr
