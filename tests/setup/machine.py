"""A machine with stand-in service managers and no assistant, and `memex` run in this process."""

import io
import json
import os
import shlex
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from memex import presence
from memex.cli.app import run
from memex.desktop import folders
from memex.desktop.assistants import CLIENTS
from tests.support.needs import eventually


class Managers:
    def __init__(self, folder):
        self.file = folder / "state.json"
        state = {"session": True, "desktop": True, "crash": False, "enabled": False}
        self.file.write_text(json.dumps(state | {"jobs": {}, "unit": None, "refuse": None}))
        script = shlex.join(
            [sys.executable, "-I", "-S", str(Path(__file__).with_name("stand_in.py"))]
        )
        for name in ("launchctl", "systemctl"):
            (folder / name).write_text(f'#!/bin/sh\nexec {script} {name} "$@"\n')
            (folder / name).chmod(0o755)

    @property
    def state(self):
        return json.loads(self.file.read_text())

    def set(self, **changes):
        self.file.write_text(json.dumps(self.state | changes))


@pytest.fixture(autouse=True)
def managers(tmp_path_factory, monkeypatch, memex):
    """No test may reach the real managers, or the settings of a real assistant."""
    stand_ins = Managers(tmp_path_factory.mktemp("managers"))
    monkeypatch.setenv("STAND_IN_STATE", str(stand_ins.file))
    monkeypatch.setenv("PATH", f"{stand_ins.file.parent}{os.pathsep}{os.environ['PATH']}")
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "LMSTUDIO_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name, client in CLIENTS.items():
        monkeypatch.setitem(CLIENTS, name, replace(client, program=None, app=None, processes=()))
    yield stand_ins
    for pid in stand_ins.state["jobs"].values():
        if (presence.find_daemon(memex.data_dir) or {}).get("pid") == pid:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
            eventually(lambda: not presence.find_daemon(memex.data_dir))


@pytest.fixture
def on_macos(monkeypatch):
    monkeypatch.setattr(folders, "on_macos", lambda: True)


@pytest.fixture
def on_linux(monkeypatch):
    monkeypatch.setattr(folders, "on_macos", lambda: False)


@pytest.fixture
def cli(memex, monkeypatch, capsys):
    """Gives what was printed, or with `--json` the reply."""
    for name, value in memex.env.items():
        monkeypatch.setenv(name, value)

    def call(*arguments, input="", status=0):
        monkeypatch.setattr(sys, "stdin", io.StringIO(input))
        with pytest.raises(SystemExit) as stopped:
            run(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert stopped.value.code == status, printed.out + printed.err
        return json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    return call
