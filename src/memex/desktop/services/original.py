"""Taking over from the TypeScript Memex's launchd agent."""

from collections.abc import Iterator
from pathlib import Path

from memex.desktop.assistants.config_file import back_up
from memex.desktop.services.launchd import LaunchAgent
from memex.errors import MemexError, SettingsError
from memex.settings import DATA_DIR, SETTING_NAMES, find_data_dir, read_env_file, save_setting

LABEL = "com.omnicontext.daemon"


def find_agent() -> LaunchAgent | None:
    agent = LaunchAgent(LABEL)
    return agent if agent.file.exists() else None


def settings_of(agent: LaunchAgent) -> dict[str, str]:
    """Those that mean something here. The agent's own environment wins, as it did there."""
    properties = agent.properties()
    folder = properties.get("WorkingDirectory")
    given = read_env_file(Path(folder, ".env")) if folder else {}
    given |= properties.get("EnvironmentVariables", {})
    return {name: str(given[name]) for name in SETTING_NAMES if given.get(name)}


def take_settings(given: dict[str, str], data_dir: Path) -> Iterator[str]:
    """They replace ours, since the phone knows only the old key. Yields what happened."""
    env_file = data_dir / ".env"
    ours, taken = read_env_file(env_file), []
    if any(ours.get(name, value) != value for name, value in given.items()):
        yield f"The settings as they were are in {back_up(env_file, env_file.read_bytes())}."
    for name, value in given.items():
        if name == DATA_DIR:
            if (theirs := find_data_dir(given)) != data_dir:
                yield f"Its vault is elsewhere. To bring it in: memex import {theirs / 'db.sqlite'}"
            continue
        try:
            save_setting(data_dir, name, value)
            taken.append(name)
        except SettingsError as error:
            yield f"Not taken over: {error}"
    if taken:
        yield f"Taken over: {', '.join(taken)}."


def retire(agent: LaunchAgent) -> str:
    """launchd would load the file again at login, so it is renamed."""
    agent.stop()
    aside = agent.file.with_suffix(".plist.stopped")
    try:
        agent.file.replace(aside)
    except OSError as error:
        raise MemexError(f"It will start again at login: {agent.file}: {error.strerror}.") from None
    return f"The TypeScript Memex is stopped. Its agent is kept as {aside}."
