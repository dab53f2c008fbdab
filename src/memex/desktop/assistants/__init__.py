"""Adding, checking and removing Memex's entry in the settings of assistants that use stdio."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from memex.desktop.assistants.clients import CLIENTS, Client
from memex.desktop.assistants.config_file import ConfigFile
from memex.desktop.services.program import data_dir_of, memex_command, passed_on
from memex.model import Json
from memex.settings import DATA_DIR

__all__ = ["CLIENTS", "Client", "Standing", "connect", "disconnect", "remarks", "standing"]

NAME = "memex"
Standing = Literal[
    "connected", "not installed", "not connected", "original", "program missing", "other vault"
]

# How a server is reached. Anything else in an entry, such as a time-out, is the user's to keep.
_TRANSPORT = ("type", "command", "args", "cwd", "url", "httpUrl", "headers", "bearer_token_env_var")
_ORIGINAL_SCRIPT = re.compile(r"(?:(.*)/)?(?:dist|src)/(?:index|mcp-standalone)\.[jt]s")
_ORIGINAL_NAME = re.compile(r"(?:memex|omni-?context)(?:-main|-master)?", re.IGNORECASE)


class Change(NamedTuple):
    file: Path
    changed: bool
    backup: Path | None
    # The names of the entries that were taken out.
    removed: list[str]


def _project_names(folder: Path) -> Iterator[str]:
    """Its folder's name only counts once the project has gone, and cannot speak for itself."""
    try:
        yield str(json.loads((folder / "package.json").read_bytes())["name"])
    except (OSError, ValueError, LookupError, TypeError):
        yield folder.parent.name if folder.name == "libexec" else folder.name


def _is_original(name: str, entry: Json) -> bool:
    """Whether this starts the TypeScript Memex, whose package is called omnicontext."""
    arguments = entry.get("args")
    for word in map(
        str, [entry.get("command"), *(arguments if isinstance(arguments, list) else ())]
    ):
        if script := _ORIGINAL_SCRIPT.fullmatch(word):
            project = Path(str(entry.get("cwd", "")), os.path.expanduser(script[1] or ""))  # noqa: PTH111
            return any(map(_ORIGINAL_NAME.fullmatch, [name, *_project_names(project)]))
    return False


def _table(holder: object, key: str) -> Json:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, dict) else {}


def _servers(client: Client, file: ConfigFile) -> Json:
    if not isinstance(file.data.get(client.servers_key), dict | None):
        raise file.refusal(f"its {client.servers_key} is not an object")
    return _table(file.data, client.servers_key)


def _originals(client: Client, file: ConfigFile) -> dict[tuple[str, ...], Json]:
    """Claude Code also keeps servers for each project, and those win over the user's."""
    key = client.servers_key
    tables: dict[tuple[str, ...], Json] = {(key,): _servers(client, file)}
    for project, settings in _table(file.data, "projects").items():
        tables["projects", project, key] = _table(settings, key)
    return {
        (*path, name): entry
        for path, servers in tables.items()
        for name, entry in servers.items()
        if isinstance(entry, dict) and _is_original(name, entry)
    }


def _entry(client: Client, data_dir: Path, old: Json) -> Json:
    command, *arguments = memex_command("mcp")
    entry: Json = {"type": "stdio"} if client.typed else {}
    entry |= {"command": command, "args": arguments}
    entry |= {key: value for key, value in old.items() if key not in (*_TRANSPORT, "env")}
    kept = {name: value for name, value in _table(old, "env").items() if name != DATA_DIR}
    return entry | ({"env": env} if (env := kept | passed_on(data_dir)) else {})


def _saved(file: ConfigFile, removed: list[str]) -> Change:
    return Change(file.path, file.is_changed, file.save() if file.is_changed else None, removed)


def _earlier_entry(client: Client, file: ConfigFile) -> Json:
    return _table(_servers(client, file), NAME) or next(iter(_originals(client, file).values()), {})


def remarks(client: Client, data_dir: Path) -> Iterator[str]:
    """What the user should be told besides, if `connect` is called now."""
    old = _earlier_entry(client, ConfigFile(client.find_file()))
    new = _entry(client, data_dir, old)
    if old and not _is_original(NAME, old) and old.get("command") != new["command"]:
        yield f"It replaces another entry named {NAME}."
    if DATA_DIR in (env := _table(old, "env")) and data_dir_of(env) != data_dir:
        yield f"The earlier entry used the data folder {data_dir_of(env)}; this uses {data_dir}."
    if new.get("disabled") is True or new.get("enabled") is False:
        yield "The entry is switched off there: switch it on in the assistant."


def connect(client: Client, data_dir: Path) -> Change:
    file = ConfigFile(client.find_file())
    ours = (client.servers_key, NAME)
    originals = _originals(client, file)
    file.put(ours, _entry(client, data_dir, _earlier_entry(client, file)))
    for path in originals.keys() - {ours}:
        file.remove(path)
    return _saved(file, sorted({path[-1] for path in originals}))


def disconnect(client: Client) -> Change:
    file = ConfigFile(client.find_file())
    if NAME not in _servers(client, file):
        return _saved(file, [])
    file.remove((client.servers_key, NAME))
    return _saved(file, [NAME])


def standing(client: Client, data_dir: Path) -> Standing:
    """Raises MemexError if its settings cannot be read."""
    if not client.is_installed():
        return "not installed"
    file = ConfigFile(client.find_file())
    if _originals(client, file):
        return "original"
    if not (entry := _table(_servers(client, file), NAME)):
        return "not connected"
    if "command" not in entry:
        return "connected"  # Over HTTP.
    if not shutil.which(str(entry["command"])):
        return "program missing"
    return "connected" if data_dir_of(_table(entry, "env")) == data_dir else "other vault"
