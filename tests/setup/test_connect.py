import json
import subprocess
import tomllib
from pathlib import Path

import pytest

from memex.desktop.assistants import CLIENTS, jsonc

FILES = {
    "claude-desktop": (
        "Library/Application Support/Claude/claude_desktop_config.json",
        "mcpServers",
    ),
    "claude-code": (".claude.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "vscode": ("Library/Application Support/Code/User/mcp.json", "servers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "gemini": (".gemini/settings.json", "mcpServers"),
    "lm-studio": (".lmstudio/mcp.json", "mcpServers"),
}


def config(client, content):
    file = CLIENTS[client].find_file()
    file.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(content, indent=2) if isinstance(content, dict) else content
    file.write_bytes(text.encode() if isinstance(text, str) else text)
    return file


def node(script):
    return {"command": "node", "args": [str(script)]}


@pytest.mark.parametrize("client", FILES)
def test_each_client_gets_an_entry_once(cli, home, memex, on_macos, client):
    relative, key = FILES[client]
    reply = cli("connect", client, "--json")
    assert (reply["file"], reply["backup"]) == (str(home / relative), None)
    text = (home / relative).read_text()
    entry = (tomllib if client == "codex" else json).loads(text)[key]["memex"]
    assert Path(entry["command"]).is_absolute() and entry["args"][-1] == "mcp"
    assert entry["env"] == {"OMNICONTEXT_DATA_DIR": str(memex.data_dir)}
    assert not cli("connect", client, "--json")["changed"]
    states = {row["client"]: row["state"] for row in cli("connect", "--json")["clients"]}
    assert states == dict.fromkeys(FILES, "not installed") | {client: "connected"}
    cli("connect", client, "--remove")
    assert "memex" not in (home / relative).read_text()


def test_the_entry_starts_a_server_without_the_shells_environment(cli, home, memex):
    cli("connect", "cursor")
    entry = json.loads(CLIENTS["cursor"].find_file().read_text())["mcpServers"]["memex"]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    with subprocess.Popen(
        [entry["command"], *entry["args"]],
        env=entry["env"] | {"HOME": str(home)},
        cwd="/",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
        print(json.dumps(request), file=server.stdin, flush=True)
        assert "tools" in json.loads(server.stdout.readline())["result"]["capabilities"]
    assert (memex.data_dir / "memex.db").exists()


def test_lm_studio_is_connected_in_the_home_that_it_uses(cli, home, monkeypatch):
    def folder():
        return Path(cli("connect", "lm-studio", "--json")["file"]).parent

    assert folder() == home / ".lmstudio"
    (home / ".cache/lm-studio").mkdir(parents=True)
    assert folder() == home / ".cache/lm-studio"
    (home / ".lmstudio-home-pointer").write_text(f"{home}/my models\n")
    assert folder() == home / "my models"
    monkeypatch.setenv("LMSTUDIO_HOME", str(home / "named"))
    assert folder() == home / "named"


def test_the_default_data_folder_is_not_named(cli, monkeypatch):
    cli("connect", "cursor")
    monkeypatch.delenv("OMNICONTEXT_DATA_DIR")
    assert "other vault" in cli("connect")
    cli("connect", "cursor")
    assert "env" not in CLIENTS["cursor"].find_file().read_text().replace("venv", "")


def test_comments_encoding_link_and_mode_are_kept(cli, home):
    before = (
        '\ufeff// mine\r\n{\r\n\t"servers": {\r\n'
        '\t\t/* é */ "web": {"url": "http://x//y"} // why\r\n'
        '\t},\r\n\t"inputs": [1.10,],\r\n}\r\n'
    ).encode()
    link, real = config("vscode", before), home / "dotfiles.json"
    link.rename(real)
    link.symlink_to(real)
    real.chmod(0o640)
    backup = Path(cli("connect", "vscode", "--json")["backup"])
    after = real.read_bytes()
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert backup.read_bytes() == before and backup.stat().st_mode & 0o077 == 0
    assert b'y"}, // why\r\n\t\t"memex": {\r\n\t\t\t"type": "stdio",' in after
    assert after.count(b"\n") == after.count(b"\r\n")
    cli("connect", "vscode", "--remove")
    assert real.read_bytes() == before
    assert len(list(link.parent.glob("*.bak"))) == 2


@pytest.mark.parametrize("text", ["", "// nothing yet", "{}", '{"mcpServers": null}', '{"a":1}'])
def test_a_nearly_empty_file_is_filled(cli, text):
    file = config("gemini", text)
    cli("connect", "gemini")
    assert list(jsonc.parse(file.read_text())["mcpServers"]) == ["memex"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_toml_keeps_its_layout_and_comments(cli, newline):
    lines = [
        "# top",
        "model   = 'o4'  # aligned",
        "",
        "[mcp_servers.brain]",
        'command = "node"',
        'args = ["/gone/memex/dist/index.js"]',
        "tool_timeout_sec = 99",
        "",
        "# about docs",
        "[mcp_servers.docs]",
        "args = [ 'a',  'b' ]",
        "",
        "# about the look",
        "[tui]",
        "theme = 'dark'",
    ]
    file = config("codex", newline.join(lines))
    cli("connect", "codex")
    text = file.read_bytes().decode()
    servers = tomllib.loads(text)["mcp_servers"]
    assert set(servers) == {"docs", "memex"} and servers["memex"]["tool_timeout_sec"] == 99
    assert newline.join(lines[:2]) in text and newline.join(lines[8:11]) in text
    assert newline.join(lines[12:]) in text


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { a = { command = "x" } }',
        'mcp_servers.a.command = "x"\n[tui]\nb = 1',
        '[mcp_servers]\na = { command = "x" }\nmemex = { command = "old" }',
        '[mcp_servers.a]\ncommand = "x"\n[tui]\n'
        '[mcp_servers.memex]\n[mcp_servers.memex.env]\nB = "1"',
    ],
)
def test_every_way_to_write_a_toml_table_is_understood(cli, text):
    file = config("codex", text)
    cli("connect", "codex")
    servers = tomllib.loads(file.read_text())["mcp_servers"]
    assert servers["a"] == {"command": "x"} and servers["memex"]["args"][-1] == "mcp"


def test_the_typescript_entry_goes_under_any_name_and_lookalikes_stay(cli, home):
    for folder, package in (("renamed", "omnicontext"), ("memex", "someone-elses")):
        (home / folder).mkdir()
        (home / folder / "package.json").write_text(json.dumps({"name": package}))
    others = {"x": node(home / "memex/dist/index.js"), "y": node("/memex/weather/dist/index.js")}
    old = {
        "my brain": node(home / "renamed/dist/mcp-standalone.js"),
        "omnicontext": node("/gone/dist/index.js"),
    }
    project = {"mcpServers": {"memex": node("/gone/memex/dist/index.js")}, "trusted": True}
    file = config("claude-code", {"mcpServers": old | others, "projects": {"/p": project}})
    assert "original" in cli("connect")
    assert "my brain, omnicontext" in cli("connect", "claude-code")
    after = json.loads(file.read_text())
    assert after["mcpServers"].pop("memex")["type"] == "stdio"
    assert after == {"mcpServers": others, "projects": {"/p": project | {"mcpServers": {}}}}


@pytest.mark.parametrize(
    ("client", "content"),
    [
        ("cursor", b'{"token": hunter2'),
        ("cursor", b"[]"),
        ("cursor", b'{"mcpServers": ["hunter2"]}'),
        ("cursor", "{}".encode("utf-16")),
        ("cursor", b"[" * 100_000),
        ("codex", b"hunter2 = = 1"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_parsed_is_left_alone(cli, client, content):
    file = config(client, content)
    said = cli("connect", client, status=1)
    assert "left as it is" in said and "hunter2" not in said
    assert file.read_bytes() == content and list(file.parent.iterdir()) == [file]


def test_a_moved_settings_folder_is_followed(cli, home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(home / "moved"))
    assert cli("connect", "codex", "--json")["file"] == str(home / "moved/config.toml")


def test_an_unknown_client_is_wrong_usage(cli):
    assert "lm-studio" in cli("connect", "clippy", status=2)


def test_replacing_another_entry_is_said(memex, home):
    (home / ".cursor").mkdir()
    other = {"command": "npx", "env": {"OMNICONTEXT_DATA_DIR": "/elsewhere"}, "disabled": True}
    (home / ".cursor/mcp.json").write_text(json.dumps({"mcpServers": {"memex": other}}))
    told = memex.json("connect", "cursor")["message"]
    assert "replaces another entry" in told and "/elsewhere" in told and "switched off" in told
