"""Where each assistant keeps its MCP servers. A new one is a row here."""

import os
import shutil
import subprocess
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memex.desktop import folders
from memex.desktop.folders import config_home


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    find_file: Callable[[], Path]
    servers_key: str = "mcpServers"
    # Its command and its macOS app: either shows that it is installed, though never yet run.
    program: str | None = None
    app: str | None = None
    # It wants to be told that the server speaks over stdio.
    typed: bool = False
    # The names of its process, if it rewrites its file from memory while it runs.
    processes: tuple[str, ...] = ()

    def is_installed(self) -> bool:
        file = self.find_file()
        signs = [file] if file.parent == Path.home() else [file.parent]
        if self.app and folders.on_macos():
            signs += [Path("/Applications", self.app), Path.home() / "Applications" / self.app]
        return any(map(os.path.exists, signs)) or bool(self.program and shutil.which(self.program))

    def may_undo_edits(self) -> bool:
        return bool(self.processes) and not _running_programs().isdisjoint(self.processes)


def _running_programs() -> set[str]:
    """This user's. macOS lists them by their whole paths."""
    with suppress(OSError):
        listed = subprocess.run(["ps", "-U", str(os.getuid()), "-o", "comm="], capture_output=True)
        return {Path(line.strip()).name for line in os.fsdecode(listed.stdout).splitlines()}
    return set()


def _in_home(relative: str, variable: str | None = None) -> Callable[[], Path]:
    """`variable` is how the client lets the user move the file's folder."""

    def find() -> Path:
        file = Path.home() / relative
        moved = os.environ.get(variable or "")
        return Path(moved).expanduser().absolute() / file.name if moved else file

    return find


def _in_app_data(relative: str) -> Callable[[], Path]:
    def find() -> Path:
        on_macos = folders.on_macos()
        return (
            Path.home() / "Library/Application Support" if on_macos else config_home()
        ) / relative

    return find


def _lm_studio_file() -> Path:
    """Its home is sought in the order that LM Studio itself uses."""
    named = os.environ.get("LMSTUDIO_HOME")
    with suppress(OSError):
        named = named or os.fsdecode((Path.home() / ".lmstudio-home-pointer").read_bytes()).strip()
    older = Path.home() / ".cache/lm-studio"
    usual = older if os.path.exists(older) else Path.home() / ".lmstudio"  # noqa: PTH110
    return Path(named or usual).absolute() / "mcp.json"


CLIENTS = {
    client.name: client
    for client in (
        Client(
            "claude-desktop",
            "Claude Desktop",
            _in_app_data("Claude/claude_desktop_config.json"),
            app="Claude.app",
            processes=("Claude", "claude-desktop"),
        ),
        Client(
            "claude-code",
            "Claude Code",
            _in_home(".claude.json", "CLAUDE_CONFIG_DIR"),
            program="claude",
            typed=True,
        ),
        Client(
            "cursor", "Cursor", _in_home(".cursor/mcp.json"), program="cursor", app="Cursor.app"
        ),
        Client(
            "vscode",
            "VS Code",
            _in_app_data("Code/User/mcp.json"),
            "servers",
            app="Visual Studio Code.app",
            typed=True,
        ),
        Client(
            "codex", "Codex", _in_home(".codex/config.toml", "CODEX_HOME"), "mcp_servers", "codex"
        ),
        Client("gemini", "Gemini CLI", _in_home(".gemini/settings.json"), program="gemini"),
        Client("lm-studio", "LM Studio", _lm_studio_file, app="LM Studio.app"),
    )
}
