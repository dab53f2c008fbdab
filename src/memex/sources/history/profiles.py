"""Each history database as a feed: those detected, and those that the settings name."""

import os
from collections.abc import Iterator, Sequence

from memex.desktop import browsers
from memex.desktop.browsers import Profile
from memex.errors import SourceError, SourceUnavailable
from memex.settings import Settings
from memex.sources.feed import Changes, Feed, Known
from memex.sources.history.visits import UNKNOWN_BROWSER, read_visits
from memex.sources.snapshot import database_stamp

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


class ProfileFeed(Feed):
    def __init__(self, profile: Profile, profiles: Sequence[Profile]) -> None:
        self.name = profile.label
        self.key = f"history:{profile.path}"
        self._profile = profile
        self._others = {other.label for other in profiles} - {profile.label}

    def stamp(self) -> str:
        return stamp(self._profile)

    def answers_to(self, name: str) -> bool:
        """A refusal to list a browser's profiles leaves one in place of them all."""
        return name.startswith(f"{self._profile.browser} (") and name not in self._others

    def read(self, known: Known) -> Iterator[Changes]:
        try:
            for records, position, skipped in read_visits(self._profile, known.position):
                yield Changes([*records], position=position, skipped=skipped)
        except SourceError as error:
            # Every Mac has Safari: it is a fault only if the user once allowed it, or named it.
            is_named = self._profile.name == str(self._profile.path)
            if error.permission and not (known.was_read or is_named):
                raise SourceUnavailable(f"Left out until you allow it. {error}") from None
            raise


def feeds(settings: Settings, asked: bool) -> list[Feed]:
    profiles = find_profiles(settings)
    return [ProfileFeed(profile, profiles) for profile in profiles]
