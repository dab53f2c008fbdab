"""The settings that may be changed without a terminal. None is a command, key, port or address."""

import os
import threading
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from memex import presence
from memex.errors import InvalidInput, NotFound, SettingsError, unusable_folder
from memex.ingest import forgetting, pages
from memex.model import Json
from memex.settings import DATA_DIR, Settings, load_settings, save_setting
from memex.sources import SOURCES
from memex.sources.snapshot import cannot_read
from memex.store import items
from memex.text.display import counted, label
from memex.vault.vault import Vault

NOTES_DIRS = "OMNICONTEXT_NOTES_DIRS"
# Each with the value that means "on".
SWITCHES = {source.switch.setting: source.switch.on for source in SOURCES} | {
    "OMNICONTEXT_FETCH_LINKS": True,
    "OMNICONTEXT_FETCH_VISITED": True,
}
# Each with its field. 0 is no limit.
LIMITS = {
    "OMNICONTEXT_CLIPBOARD_MAX_AGE_DAYS": "clipboard_max_age_days",
    "OMNICONTEXT_CLIPBOARD_MAX_COUNT": "clipboard_max_count",
    "OMNICONTEXT_HISTORY_MAX_AGE_DAYS": "history_max_age_days",
    "OMNICONTEXT_PAGE_TEXT_MAX_AGE_DAYS": "page_text_max_age_days",
}
_EXAMPLES = 5
# `.env` is read, changed and written back.
_changing = threading.RLock()


class Loss(NamedTuple):
    """What a limit would erase at once."""

    items: int
    what: str
    examples: list[str]


def is_overridden(name: str) -> bool:
    """The environment wins over `.env`."""
    return bool(os.environ.get(name, "").strip())


def _saved(data_dir: Path) -> Settings:
    return load_settings({**os.environ, DATA_DIR: str(data_dir)}, sealed=False)


def shown(vault: Vault, *, as_running: bool = False) -> Json:
    """As they are saved, which the daemon follows within a moment."""
    try:
        settings = vault.settings if as_running else _saved(vault.settings.data_dir)
    except SettingsError:  # The daemon tells of it, and keeps what it has.
        settings = vault.settings
    given = settings.shown()
    values = {name: given[name] == on for name, on in SWITCHES.items()}
    return {
        name: {"value": value, "overridden": is_overridden(name) and not as_running}
        for name, value in (values | {name: given[name] for name in (*LIMITS, NOTES_DIRS)}).items()
    }


def _require_changeable(data_dir: Path, name: str, allowed: Collection[str]) -> None:
    if name not in allowed:
        raise InvalidInput(f"Only these can be changed this way: {', '.join(allowed)}.")
    if is_overridden(name):
        raise InvalidInput(f"{name} is set in Memex's environment, which wins. Change it there.")
    _saved(data_dir)  # While another line of `.env` is wrong, no change takes effect.


def _save(data_dir: Path, name: str, text: str) -> None:
    try:
        with _changing:
            save_setting(data_dir, name, text)
    except OSError as error:
        raise unusable_folder(data_dir, error) from None
    presence.wake_daemon(data_dir)


def switch(vault: Vault, name: str, on: bool) -> None:
    vault.grant.require_owner()
    _require_changeable(vault.settings.data_dir, name, SWITCHES)
    _save(vault.settings.data_dir, name, str(int(on == SWITCHES[name])))


def loss_from(vault: Vault, name: str, limit: int) -> Loss:
    vault.grant.require_owner()
    _require_changeable(vault.settings.data_dir, name, LIMITS)
    only_this: dict[str, Any] = dict.fromkeys(LIMITS.values(), 0) | {LIMITS[name]: limit}
    settings = replace(vault.settings, **only_this)
    doomed = forgetting.expiring(vault.database, settings).items
    keys, what = list(doomed), counted(len(doomed), "clip")
    if settings.history_max_age_days:
        visits = sum(len(seen or ()) for seen in doomed.values())
        what = f"{counted(visits, 'visit')} to {counted(len(keys), 'page')}"
    if settings.page_text_max_age_days:
        keys = pages.with_old_text(vault.database, pages.text_cutoff(settings))
        what = f"the text of {counted(len(keys), 'page')}"
    with vault.database.read() as sql:
        examples = [items.load(sql, key, chars=400, seen=1) for key in keys[:_EXAMPLES]]
    return Loss(len(keys), what, [label(item) for item in examples if item])


def set_limit(vault: Vault, name: str, limit: int) -> None:
    vault.grant.require_owner()
    _require_changeable(vault.settings.data_dir, name, LIMITS)
    _save(vault.settings.data_dir, name, str(limit))


def notes_folder(text: str) -> Path:
    """The folder that someone typed, if the setting can hold it."""
    if os.pathsep in text or any(unicodedata.category(c) in ("Cc", "Cs") for c in text):
        raise InvalidInput(f'The path cannot hold "{os.pathsep}" or a control character.')
    folder = Path(os.path.abspath(os.path.expanduser(text)))  # noqa: PTH100, PTH111
    try:
        os.scandir(folder).close()
    except FileNotFoundError:
        raise InvalidInput(f"There is no folder {folder}.") from None
    except NotADirectoryError:
        raise InvalidInput(f"{folder} is a file. Give the folder that holds your notes.") from None
    except OSError as error:
        raise InvalidInput(str(cannot_read("that folder", folder, error))) from None
    return folder


def _save_folders(data_dir: Path, folders: Iterable[Path]) -> None:
    _save(data_dir, NOTES_DIRS, os.pathsep.join(map(str, folders)))


def add_notes_folder(data_dir: Path, folder: Path) -> bool:
    """False if it was read already."""
    with _changing:
        _require_changeable(data_dir, NOTES_DIRS, [NOTES_DIRS])
        folders = _saved(data_dir).notes_dirs
        if is_new := os.path.realpath(folder) not in map(os.path.realpath, folders):
            _save_folders(data_dir, [*folders, folder])
    return is_new


def remove_notes_folder(data_dir: Path, folder: Path) -> None:
    """Its notes stay in the vault."""
    with _changing:
        _require_changeable(data_dir, NOTES_DIRS, [NOTES_DIRS])
        if folder not in (folders := _saved(data_dir).notes_dirs):
            raise NotFound(f"{folder} is not one of the folders of notes.")
        _save_folders(data_dir, (each for each in folders if each != folder))
