"""`memex open` and `memex demo`, as real programs."""

import json
import signal
import socket
import subprocess
from pathlib import Path

import anyio
import httpx2
from mcp import Client, StdioServerParameters

from tests.support.program import COMMAND, files_holding


def status_of(address):
    return httpx2.get(address, trust_env=False, timeout=60).status_code


def test_open_needs_the_daemon_and_hands_the_browser_a_link(memex, tmp_path):
    assert "memex run" in memex.run("open", status=1).stderr
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\nprintf %s "$1" > "{opened}"\n')
    browser.chmod(0o700)
    memex.env["BROWSER"] = browser
    with memex.daemon() as daemon:
        link = memex.run("open", "--print").stdout.strip()
        assert link.startswith(daemon.url) and not opened.exists()
        assert [status_of(link), status_of(link)] == [200, 401]
        memex.run("open")
        assert status_of(opened.read_text()) == 200


async def ask_assistant(entry):
    async with Client(StdioServerParameters(**entry)) as client:
        found = await client.call_tool("search_vault", {"query": "rent increase"})
        synced = await client.call_tool("sync_recent_files", {"type": "download"})
    return found.content[0].text, synced.content[0].text


def test_the_demo_serves_its_own_vault_and_leaves_nothing(memex, home, tmp_path):
    (home / "Downloads").mkdir()
    (home / "Downloads" / "private.txt").write_text("Xylophone lessons")
    with socket.create_server(("127.0.0.1", 0)) as real_port:
        memex.env |= {"OMNICONTEXT_PORT": real_port.getsockname()[1], "TMPDIR": tmp_path}
        command = [*COMMAND, "demo", "--json"]
        with subprocess.Popen(command, env=memex.environment(), stdout=subprocess.PIPE) as demo:
            try:
                ready = json.loads(demo.stdout.readline())
                folder = Path(ready["dataDir"])
                assert status_of(ready["url"]) == 200
                found, synced = anyio.run(ask_assistant, ready["mcp"]["mcpServers"]["memex-demo"])
                assert "Tenancy agreement" in found and "Switched off" in synced
                assert not files_holding(folder, "xylophone") + files_holding(folder, "ghp_")
            finally:
                demo.send_signal(signal.SIGTERM)
    assert demo.returncode == 0
    assert not folder.exists() and not memex.data_dir.exists()
    assert [path.name for path in home.iterdir()] == ["Downloads"]
