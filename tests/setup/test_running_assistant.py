"""Claude Desktop is played by a process that writes its file back from memory as it quits."""

import io
import os
import subprocess
from dataclasses import replace

import pytest

from memex.cli import connect
from memex.desktop.assistants import CLIENTS

PROGRAM = f"Claude{os.getpid()}"  # The real one may be running too.


@pytest.fixture
def claude(managers, tmp_path, monkeypatch):
    client = replace(CLIENTS["claude-desktop"], processes=(PROGRAM,))
    monkeypatch.setitem(CLIENTS, client.name, client)
    file = client.find_file()
    file.parent.mkdir(parents=True)
    file.write_text("{}")
    (tmp_path / PROGRAM).symlink_to("/bin/bash")
    command = [tmp_path / PROGRAM, "-c", 'read line; echo {} > "$0"', file]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        yield process


def is_connected():
    return "memex" in CLIENTS["claude-desktop"].find_file().read_text()


@pytest.mark.parametrize("command", ["connect claude-desktop", "setup --without service"])
def test_the_user_is_asked_to_quit_it_before_the_entry_is_written(
    cli, claude, monkeypatch, command
):
    def quit_when_asked(question):
        assert "Quit it" in question
        claude.communicate()

    monkeypatch.setattr(connect, "ask", quit_when_asked)
    monkeypatch.setattr(io, "StringIO", type("Typed", (io.StringIO,), {"isatty": lambda _: True}))
    said = cli(*command.split(), input="\n" * 7)
    assert claude.returncode == 0 and is_connected()
    assert "may undo" not in said


def test_with_nobody_to_ask_it_says_to_connect_again(cli, claude):
    assert "run `memex connect claude-desktop` again" in cli("connect", "claude-desktop")
    assert "--remove` again" in cli("connect", "claude-desktop", "--remove")
    assert "may undo" in cli("setup", "--yes", "--without", "service")
    claude.communicate()
    assert not is_connected()
    assert "may undo" not in cli("connect", "claude-desktop") and is_connected()
