"""What the Sources and Settings views ask for and change."""

from pathlib import Path

from memex.errors import Forbidden, InvalidInput
from memex.extension import packages
from memex.model import Json
from memex.sources import SOURCES
from memex.vault import Vault, meaning, preferences
from memex.vault.syncing import worth_telling
from memex.web.arguments import Arguments

# A file of this name in the data folder makes the page say that its items are invented.
DEMO_MARKER = "DEMO"
# How long a sync is waited for. The daemon goes on afterwards.
_SYNC_SECONDS = 15


def is_demo(vault: Vault) -> bool:
    return (vault.settings.data_dir / DEMO_MARKER).exists()


def _refuse_in_demo(vault: Vault) -> None:
    if is_demo(vault):
        raise Forbidden("The demo captures nothing, and its settings cannot be changed.")


def state(vault: Vault) -> Json:
    return {
        "settings": preferences.shown(vault, as_running=is_demo(vault)),
        "kinds": [
            {
                "type": source.type,
                "name": source.name,
                "does": source.switch.question,
                "switch": source.switch.setting,
                "syncs": source.schedule != "pushed",
                "guessesFolders": bool(source.folders_setting),
            }
            for source in SOURCES
            if source.id == source.type
        ],
        "meaning": meaning.overview(vault),
        "waysToLoad": [way._asdict() for way in packages.ways_to_load(vault.settings.data_dir)],
    }


def switch(vault: Vault, given: Arguments) -> Json:
    _refuse_in_demo(vault)
    preferences.switch(vault, given.text("name"), given.flag("on"))
    return {}


def limit(vault: Vault, given: Arguments) -> Json:
    """One that erases something is saved only once that has been agreed to."""
    _refuse_in_demo(vault)
    name, value = given.text("name"), given.number("value")
    loss = preferences.loss_from(vault, name, value)
    if loss.items and not given.flag("agreed", default=False):
        return {"loss": loss._asdict()}
    preferences.set_limit(vault, name, value)
    return {}


def add_folder(vault: Vault, given: Arguments) -> Json:
    _refuse_in_demo(vault)
    # The daemon's current folder means nothing to someone typing in a browser.
    if not (text := given.text("path").strip()).startswith(("/", "~/")):
        raise InvalidInput("Give the folder's whole path, such as ~/Documents/Notes.")
    if not preferences.add_notes_folder(vault.settings.data_dir, preferences.notes_folder(text)):
        raise InvalidInput("That folder is in the list already.")
    return {}


def remove_folder(vault: Vault, given: Arguments) -> Json:
    _refuse_in_demo(vault)
    preferences.remove_notes_folder(vault.settings.data_dir, Path(given.text("path")))
    return {}


def switch_meaning(vault: Vault, given: Arguments) -> Json:
    _refuse_in_demo(vault)
    if given.flag("on"):
        meaning.ask_for(vault)
    else:
        meaning.turn_off(vault, remove_model=given.flag("removeModel", default=False))
    return {}


def sync(vault: Vault, given: Arguments) -> Json:
    for source in SOURCES:
        if source.type == given.text("type") and source.schedule != "pushed":
            reports = worth_telling(vault.sync(source.type, seconds=_SYNC_SECONDS))
            return {"reports": [{"state": r.state, "message": r.describe()} for r in reports]}
    raise InvalidInput("type must be that of a source which can be synced.")


def write_extension(vault: Vault, given: Arguments) -> Json:
    _refuse_in_demo(vault)
    packages.write_for(vault.settings)
    return {}
