"""Where this desktop keeps downloads and screenshots, read from its own settings files."""

import gettext
import os
import plistlib
import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urlsplit

from memex.desktop.permissions import permission_advice

Place = Literal["Desktop", "Documents", "Downloads", "Pictures"]

_XDG_KEYS: dict[Place, str] = {
    "Desktop": "XDG_DESKTOP_DIR",
    "Documents": "XDG_DOCUMENTS_DIR",
    "Downloads": "XDG_DOWNLOAD_DIR",
    "Pictures": "XDG_PICTURES_DIR",
}
_ASSIGNMENT = re.compile(r"^[ \t]*(\w+)(?:\[\$e\])?[ \t]*=[ \t]*(.*?)\s*$", re.MULTILINE)


def on_macos() -> bool:
    return sys.platform == "darwin"


def user_folder(place: Place) -> Path:
    """A standard folder, under its translated name where it has one. It need not exist."""
    chosen = None if on_macos() else _xdg_folder(_XDG_KEYS[place])
    return chosen or Path.home() / place


def shared_folders() -> set[Path]:
    """The places where all sorts of files lie."""
    return {Path.home(), *map(user_folder, _XDG_KEYS)}


def screenshot_folders() -> list[Path]:
    """Where the system's screenshot tools save, or will once they are first used."""
    if on_macos():
        return [_macos_location() or user_folder("Desktop")]
    pictures = user_folder("Pictures")
    spectacle = _read_assignments(config_home() / "spectaclerc")
    names = ("Screenshots", _gnome_folder_name(), spectacle.get("translatedScreenshotsFolder"))
    chosen = (
        _xdg_folder("XDG_SCREENSHOTS_DIR"),
        _to_path(spectacle.get("imageSaveLocation") or spectacle.get("defaultSaveLocation")),
    )
    return [*filter(None, chosen), *(pictures / name for name in names if name)]


def access_fix() -> str:
    """What the user can do about a folder that may not be read."""
    if on_macos():
        return permission_advice("Files & Folders")
    return "Check its owner and permissions."


def config_home() -> Path:
    return _to_path(os.environ.get("XDG_CONFIG_HOME")) or Path.home() / ".config"


def _read_assignments(path: Path) -> dict[str, str]:
    try:
        return dict(_ASSIGNMENT.findall(path.read_text("utf-8-sig", errors="surrogateescape")))
    except OSError:
        return {}


def _to_path(value: object) -> Path | None:
    if not isinstance(value, str):
        return None
    if value.startswith("file:"):
        value = unquote(urlsplit(value).path)
    path = Path(re.sub(r"^(~|\$HOME|\$\{HOME\})(?=/|$)", lambda _: str(Path.home()), value))
    return path if path.is_absolute() else None


def _xdg_folder(key: str) -> Path | None:
    quoted = _read_assignments(config_home() / "user-dirs.dirs").get(key, "")
    try:
        words = shlex.split(quoted, comments=True)
    except ValueError:
        words = []
    path = _to_path(words[0].replace("\\$", "$") if words else os.environ.get(key))
    # Pointing a folder at the home folder is how XDG switches it off.
    return None if path == Path.home() else path


def _macos_location() -> Path | None:
    file = Path.home() / "Library/Preferences/com.apple.screencapture.plist"
    try:
        defaults = plistlib.loads(file.read_bytes())
        return _to_path(defaults.get("location-screenshot") or defaults.get("location"))
    except Exception:  # plistlib has no one error for damaged data
        return None


def _gnome_folder_name() -> str | None:
    """GNOME names the folder in the user's language, so ask GNOME's own translations."""
    for share in (os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":"):
        for locales in ("locale", "locale-langpack"):
            with suppress(OSError):
                catalog = gettext.translation("gnome-shell", Path(share, locales))
                return catalog.gettext("Screenshots")
    return None
