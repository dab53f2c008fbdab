"""Gives a download that has no address the one in its browser's list."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from memex.desktop.browsers import Profile
from memex.filters import is_app
from memex.ingest.exclusions import excluding_rule
from memex.model import Record, Rule
from memex.settings import Settings
from memex.sources import source_of
from memex.sources.files import FoundFile
from memex.sources.history.downloads import DownloadList, read_downloads
from memex.sources.history.profiles import find_profiles


class Origins:
    """The lists as they are during one pass over a folder. They are read when first needed."""

    def __init__(self, settings: Settings | None, rules: Sequence[Rule]) -> None:
        self._settings = settings
        self._apps = [rule.value for rule in rules if rule.kind == "app"]
        self._domains = [rule for rule in rules if rule.kind == "domain"]

    @cached_property
    def profiles(self) -> list[Profile]:
        """The lists are part of the history, so what keeps that out keeps them out."""
        if not (self._settings and source_of("history").is_on(self._settings)):
            return []
        found = find_profiles(self._settings)
        return [p for p in found if not any(is_app(p.browser, app) for app in self._apps)]

    @cached_property
    def downloads(self) -> DownloadList:
        return DownloadList(each for profile in self.profiles for each in read_downloads(profile))

    def address(self, file: FoundFile, record: Record, *, was_kept_out: bool = False) -> str | None:
        """An excluded address comes first, so that neither a redirect nor an edit gets past it."""
        download = self.downloads.find(file)
        addresses = download.addresses if download else []
        earlier = self.downloads.saved_as(file.path)[:1] if was_kept_out and not download else []
        for url in (*addresses, *(url for each in earlier for url in each.addresses)):
            if self.is_excluded(replace(record, url=url)):
                return url
        return addresses[0] if addresses else None

    def is_excluded(self, record: Record) -> bool:
        return excluding_rule(record, self._domains) is not None
