"""The browsers' own lists of downloads, which tell where a file came from."""

import json
import os
import plistlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from memex import clock
from memex.desktop.browsers import SAFARI_FILE, Profile
from memex.errors import SourceError
from memex.sources.files.folders import web_addresses
from memex.sources.files.listing import FoundFile
from memex.sources.snapshot import Snapshot, as_text

_NEWEST = 5000
# Between a file's last write and the browser's note that it is complete.
_SLACK = 5 * clock.SECOND

_CHROMIUM = f"""
    SELECT CAST(target_path AS BLOB), received_bytes,
        start_time / 1000 - 11644473600000, end_time / 1000 - 11644473600000,
        (SELECT CAST(group_concat(url, ' ' ORDER BY chain_index) AS BLOB)
         FROM downloads_url_chains chain WHERE chain.id = downloads.id),
        CAST(referrer AS BLOB), CAST(tab_url AS BLOB)
    FROM downloads WHERE state = 1 ORDER BY id DESC LIMIT {_NEWEST}"""
_FIREFOX = f"""
    WITH notes AS (
        SELECT name, place_id, content, lastModified FROM moz_annos
        JOIN moz_anno_attributes attribute ON attribute.id = anno_attribute_id)
    SELECT CAST(file.content AS BLOB), CAST(url AS BLOB), file.lastModified / 1000,
        CAST(ending.content AS BLOB)
    FROM notes file JOIN moz_places place ON place.id = file.place_id
    LEFT JOIN notes ending ON ending.place_id = place.id AND ending.name = 'downloads/metaData'
    WHERE file.name = 'downloads/destinationFileURI'
    ORDER BY file.lastModified DESC LIMIT {_NEWEST}"""
_SAFARI_BUNDLE = re.compile(r"/[^/]+\.download(?=/)")
# What an entry of another shape raises. The others are still read.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError)


class Download(NamedTuple):
    browser: str
    path: str
    # 0 if the browser does not say.
    size: int
    began: int
    ended: int
    # The one that was asked for, those that it redirected to, and the page that linked to it.
    addresses: list[str]

    def was_running_at(self, instant: int) -> bool:
        return self.began - _SLACK <= instant <= max(self.began, self.ended) + _SLACK


def _chromium(snapshot: Snapshot, browser: str) -> Iterator[Download]:
    for path, size, began, ended, chain, referrer, tab in snapshot.query(_CHROMIUM):
        addresses = web_addresses([*as_text(chain).split(), as_text(referrer)])
        addresses = addresses or web_addresses([as_text(tab)])
        with suppress(*_MALFORMED):
            yield Download(browser, os.fsdecode(path), int(size), int(began), int(ended), addresses)


def _firefox(snapshot: Snapshot, browser: str) -> Iterator[Download]:
    for file, url, began, ending in snapshot.query(_FIREFOX):
        with suppress(*_MALFORMED):
            path = unquote(urlsplit(as_text(file)).path, errors="surrogateescape")
            facts = json.loads(ending or "{}")
            size, ended = int(facts.get("fileSize", 0)), int(facts.get("endTime", began))
            if facts.get("state", 1) == 1:
                addresses = web_addresses([as_text(url)])
                yield Download(browser, path, size, min(began, ended), ended, addresses)


def _safari(profile: Profile) -> Iterator[Download]:
    try:
        listed = plistlib.loads(profile.path.with_name("Downloads.plist").read_bytes())
        entries = list(listed["DownloadHistory"])
    except Exception:  # plistlib has no one error for damaged data
        return
    for entry in entries:
        with suppress(*_MALFORMED):
            began, ended = (
                clock.from_datetime(entry[f"DownloadEntryDate{event}Key"].replace(tzinfo=UTC))
                for event in ("Added", "Finished")
            )
            # Safari may unpack what it fetched, and the size is then the archive's.
            unpacked = entry.get("DownloadEntryPostPath")
            size = 0 if unpacked else int(entry.get("DownloadEntryProgressBytesSoFar", 0))
            path = _SAFARI_BUNDLE.sub("", unpacked or entry["DownloadEntryPath"])
            addresses = web_addresses([entry["DownloadEntryURL"]])
            path = os.path.expanduser(path)  # noqa: PTH111
            yield Download(profile.browser, path, size, began, ended, addresses)


def read_downloads(profile: Profile) -> Iterator[Download]:
    """The finished ones. A profile that cannot be read gives none: its history reports that."""
    if profile.path.name == SAFARI_FILE:
        yield from _safari(profile)
        return
    with suppress(SourceError), Snapshot(profile.path, "downloads") as snapshot:
        if snapshot.columns("downloads_url_chains"):
            yield from _chromium(snapshot, profile.browser)
        elif snapshot.columns("moz_annos"):
            yield from _firefox(snapshot, profile.browser)


def _name(path: str | Path) -> str:
    return unicodedata.normalize("NFC", str(path).rpartition("/")[2])


class DownloadList:
    def __init__(self, downloads: Iterable[Download]) -> None:
        self._by_name: dict[str, list[Download]] = defaultdict(list)
        self._by_size: dict[int, list[Download]] = defaultdict(list)
        for download in sorted(downloads, key=lambda download: -download.ended):
            if download.addresses and "\0" not in download.path:
                self._by_name[_name(download.path)].append(download)
                self._by_size[download.size].append(download)

    def saved_as(self, path: Path) -> list[Download]:
        """Whatever was once saved under this path, the latest first."""
        return [
            download
            for download in self._by_name.get(_name(path), ())
            if os.path.realpath(Path(download.path).parent) == os.path.realpath(path.parent)
        ]

    def find(self, file: FoundFile) -> Download | None:
        """A path alone proves nothing, since another file may have taken the name."""
        for download in self.saved_as(file.path):
            is_same = download.size == file.size
            if is_same or (not download.size and download.was_running_at(file.modified_at)):
                return download
        # A file that was renamed or moved keeps its size and its date.
        for download in self._by_size.get(file.size, ()) if file.size else ():
            if download.was_running_at(file.modified_at) and not os.path.lexists(download.path):
                return download
        return None
