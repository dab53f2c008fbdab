"""The history databases to read: those detected, and those that the settings name."""

import os

from memex.desktop import browsers
from memex.desktop.browsers import Profile
from memex.settings import Settings
from memex.sources.snapshot import database_stamp

UNKNOWN_BROWSER = "Browser"
_BROWSER_BY_FILE_NAME = {
    browsers.CHROMIUM_FILE: "Chromium",
    browsers.FIREFOX_FILE: "Firefox",
    browsers.SAFARI_FILE: "Safari",
}


def find_profiles(settings: Settings) -> list[Profile]:
    named = (
        Profile(_BROWSER_BY_FILE_NAME.get(path.name, UNKNOWN_BROWSER), str(path), path)
        for path in settings.history_files
    )
    by_file: dict[str, Profile] = {}
    for profile in (*browsers.detect_profiles(), *named):
        by_file.setdefault(os.path.realpath(profile.path), profile)
    return list(by_file.values())


def stamp(profile: Profile) -> str:
    """Changes whenever the history does. Take it before reading, and keep it only on success."""
    return database_stamp(profile.path)
