"""Where browsers keep their profiles, on macOS and Linux (with snap and Flatpak)."""

import configparser
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

CHROMIUM_FILE = "History"
FIREFOX_FILE = "places.sqlite"
SAFARI_FILE = "History.db"


@dataclass(frozen=True)
class Profile:
    """`path` is its history database, or the browser's folder if that may not be listed."""

    browser: str
    name: str
    path: Path

    @property
    def label(self) -> str:
        return f"{self.browser} ({self.name})"


class _Browser(NamedTuple):
    name: str
    file: str
    macos: tuple[str, ...] = ()  # Under ~/Library/Application Support
    config: tuple[str, ...] = ()  # Under ~/.config
    home: tuple[str, ...] = ()
    flatpak: str | None = None
    snap: str | None = None

    def folders(self, home: Path) -> Iterator[Path]:
        configs = [home / ".config"]
        homes = [home]
        if own_config := os.environ.get("XDG_CONFIG_HOME"):
            configs.append(Path(own_config))
        if self.flatpak:
            sandbox = home / ".var/app" / self.flatpak
            configs.append(sandbox / "config")
            homes.append(sandbox)
        if self.snap:
            snap = home / "snap" / self.snap
            configs += [snap / "common", snap / "common/.config", snap / "current/.config"]
            homes.append(snap / "common")
        yield from (home / "Library/Application Support" / folder for folder in self.macos)
        yield from (base / folder for base in configs for folder in self.config)
        yield from (base / folder for base in homes for folder in self.home)


_BRAVE = tuple(f"BraveSoftware/Brave-Browser{channel}" for channel in ("", "-Beta", "-Nightly"))
_SAFARI_PROFILES = "Library/Containers/com.apple.Safari/Data/Library/Safari/Profiles"

_BROWSERS = (
    _Browser("Safari", SAFARI_FILE, home=("Library/Safari", _SAFARI_PROFILES)),
    _Browser(
        "Chrome",
        CHROMIUM_FILE,
        macos=tuple(f"Google/Chrome{channel}" for channel in ("", " Beta", " Dev", " Canary")),
        config=tuple(f"google-chrome{channel}" for channel in ("", "-beta", "-unstable")),
        flatpak="com.google.Chrome",
    ),
    _Browser(
        "Chromium",
        CHROMIUM_FILE,
        macos=("Chromium",),
        config=("chromium",),
        flatpak="org.chromium.Chromium",
        snap="chromium",
    ),
    _Browser("Arc", CHROMIUM_FILE, macos=("Arc/User Data",)),
    _Browser("Brave", CHROMIUM_FILE, _BRAVE, _BRAVE, flatpak="com.brave.Browser", snap="brave"),
    _Browser(
        "Edge",
        CHROMIUM_FILE,
        macos=tuple(f"Microsoft Edge{channel}" for channel in ("", " Beta", " Dev", " Canary")),
        config=tuple(f"microsoft-edge{channel}" for channel in ("", "-beta", "-dev")),
        flatpak="com.microsoft.Edge",
    ),
    _Browser(
        "Vivaldi",
        CHROMIUM_FILE,
        macos=("Vivaldi",),
        config=("vivaldi", "vivaldi-snapshot"),
        flatpak="com.vivaldi.Vivaldi",
        snap="vivaldi",
    ),
    _Browser(
        "Opera",
        CHROMIUM_FILE,
        macos=("com.operasoftware.Opera", "com.operasoftware.OperaGX"),
        config=("opera",),
        flatpak="com.opera.Opera",
        snap="opera",
    ),
    _Browser(
        "Firefox",
        FIREFOX_FILE,
        macos=("Firefox",),
        config=("mozilla/firefox",),
        home=(".mozilla/firefox", ".mozilla/firefox-esr"),
        flatpak="org.mozilla.firefox",
        snap="firefox",
    ),
    _Browser("Zen", FIREFOX_FILE, ("zen",), ("zen",), (".zen",), "app.zen_browser.zen"),
    _Browser(
        "LibreWolf",
        FIREFOX_FILE,
        macos=("librewolf",),
        config=("librewolf/librewolf",),
        home=(".librewolf",),
        flatpak="io.gitlab.librewolf-community",
    ),
    _Browser("Floorp", FIREFOX_FILE, ("Floorp",), (), (".floorp",), "one.ablaze.floorp"),
    _Browser("Waterfox", FIREFOX_FILE, ("Waterfox",), (), (".waterfox",), "net.waterfox.waterfox"),
)
_NOT_A_PERSON = ("System Profile", "Guest Profile")


def detect_profiles() -> Iterator[Profile]:
    """Every profile with a history, and one stand-in for each browser that may not be listed."""
    home = Path.home()
    for browser in _BROWSERS:
        refused = []
        for folder in browser.folders(home):
            try:
                yield from _profiles_in(folder, browser)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                refused.append(folder)
        if refused:
            yield Profile(browser.name, "all profiles", refused[0])


def _profiles_in(folder: Path, browser: _Browser) -> Iterator[Profile]:
    candidates = [folder, *sorted(folder.iterdir())]
    if folder / "Profiles" in candidates:
        candidates += sorted((folder / "Profiles").iterdir())
    names = {folder: "Default"} | _chromium_names(folder) | _firefox_names(folder)
    for candidate in dict.fromkeys([*candidates, *names]):
        database = candidate / browser.file
        if candidate.name not in _NOT_A_PERSON and not _is_missing(database):
            yield Profile(browser.name, names.get(candidate) or candidate.name, database)


def _is_missing(path: Path) -> bool:
    """Only when it surely is: a path that may not be looked at has to be reported."""
    try:
        path.stat()
    except OSError as error:
        return not isinstance(error, PermissionError)
    return False


def _chromium_names(folder: Path) -> dict[Path, str]:
    try:
        profiles = json.loads((folder / "Local State").read_bytes())["profile"]["info_cache"]
        return {folder / key: str(profile["name"]) for key, profile in profiles.items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def _firefox_names(folder: Path) -> dict[Path, str]:
    """From profiles.ini, which also knows the profiles that are kept elsewhere."""
    ini = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        ini.read(folder / "profiles.ini", encoding="utf-8-sig")
    except (configparser.Error, UnicodeError):
        return {}
    return {folder / part["Path"]: part.get("Name", "") for part in ini.values() if "Path" in part}
