"""A folder of screenshots or downloads as a feed, for watching and catching up alike."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

from memex import clock
from memex.errors import HoldsSecrets, SourceError, SourceUnavailable
from memex.ingest.file_offers import hash_of, offer_file
from memex.ingest.identity import file_name, path_name
from memex.ingest.sync.origins import Origins
from memex.model import Item, Sighting, Via
from memex.settings import Settings
from memex.sources import source_of
from memex.sources.feed import Changes, Feed, Known
from memex.sources.files import Folder, FoundFile, Listing, find_folders, origin_url, scan
from memex.sources.files.folders import Kind
from memex.sources.files.listing import modified_in, no_such_folder, size_in
from memex.store.jobs import BACKLOG
from memex.text.paths import path_from, path_text

FIRST_START_FILES = 100
# More new files than this at once are a backlog, which must not hold up the next screenshot.
_FRESH_FILES = 10
_BATCH_FILES = 50
# Before the version of an old file that was seen but not taken.
_PASSED_OVER = "-"
_SETTLE_SECONDS = 4
# Reading a file costs in proportion to its size, so it rests that way between two of its edits.
_REST_PER_MB, _LONGEST_REST = 15 * clock.SECOND, 10 * clock.MINUTE
# A browser may list a download after the file is there; Chromium takes up to ten seconds.
# So long is that waited for, looked for in any pass, and still a reason to take the file out again.
_AWAITED, _LOOKED_FOR, _REVOCABLE = 2 * clock.MINUTE, clock.HOUR, clock.DAY
_FIRST_WAIT = 2 * clock.SECOND


def screenshot_feeds(settings: Settings, asked: bool) -> list[Feed]:
    return _feeds(settings, "screenshot", asked)


def download_feeds(settings: Settings, asked: bool) -> list[Feed]:
    return _feeds(settings, "download", asked)


def _feeds(settings: Settings, kind: Kind, asked: bool) -> list[Feed]:
    return [FolderFeed(folder, asked, settings=settings) for folder in find_folders(settings, kind)]


def folder_name(folder: Folder) -> str:
    path, home = folder.path, Path.home()
    shown = Path("~") / path.relative_to(home) if path.is_relative_to(home) else path
    return f"{folder.kind.capitalize()}s ({path_text(shown)})"


def _rest_of(file: FoundFile) -> int:
    """In whole seconds, so that a small file has none."""
    return min(_REST_PER_MB * file.size // 10**6, _LONGEST_REST) // clock.SECOND * clock.SECOND


class FolderFeed(Feed):
    def __init__(
        self, folder: Folder, patient: bool = False, *, settings: Settings | None = None
    ) -> None:
        """With `patient`, someone asked: it waits a little for writers, and lets no file rest."""
        self.folder = folder
        self.name = folder_name(folder)
        self.key = f"files:{folder.kind}:{folder.path}"
        self._patience = _SETTLE_SECONDS if patient else 0
        self._settings = settings
        self._is_first_pass = True

    def place(self) -> tuple[Path, str]:
        return self.folder.path, no_such_folder(self.folder)

    def _scan(self, *, was_there: bool) -> Listing:
        try:
            return scan(self.folder)
        except SourceUnavailable as error:
            # A folder that Memex only guessed need not exist, unless it once did.
            setting = source_of(self.folder.kind).folders_setting
            is_named = self._settings and setting and self._settings.value_of(setting)
            raise SourceError(str(error)) if was_there or is_named else error from None

    def check(self, known: Known) -> None:
        files = self._scan(was_there=known.was_read).files
        if closed := [file.path for file in files if not os.access(file.path, os.R_OK)]:
            raise _cannot_open(closed)

    def read(self, known: Known) -> Iterator[Changes]:
        deadline, self.due_at = time.monotonic() + self._patience, None
        scan_once = partial(self._scan, was_there=known.has_begun)
        while (listing := scan_once()).unsettled and time.monotonic() < deadline:
            time.sleep(0.2)
        origins = Origins(self._settings if self.folder.kind == "download" else None, known.rules)
        one = _Pass(self.folder, listing, known, origins, rests=not self._patience)
        self.due_at = min([*one.resting.values(), *_awaited(listing, origins)], default=None)
        since = 0 if self._is_first_pass else clock.now() - _LOOKED_FOR
        self._is_first_pass = False
        return chain(
            [Changes(left_out=self._left_out(listing))], one.add_addresses(since), one.run()
        )

    def _left_out(self, listing: Listing) -> dict[str, str]:
        """But for those that are watched in their own right."""
        if not (listing.left_out and self._settings):
            return {}
        watched = {os.path.realpath(f.path) for f in find_folders(self._settings, self.folder.kind)}
        return {
            path_text(path): reason
            for path, reason in listing.left_out.items()
            if os.path.realpath(path) not in watched
        }


def _cannot_open(paths: Sequence[Path]) -> SourceError:
    message = f"{len(paths)} of its files cannot be opened: check their permissions."
    return SourceError(message, paths=list(map(path_text, paths)))


def _awaited(listing: Listing, origins: Origins) -> Iterator[int]:
    """When to look again for each new file that no browser lists yet. The waits grow."""
    now = clock.now()
    for file in listing.files[:_FRESH_FILES]:
        is_new = 0 <= (age := now - file.arrived_at) < _AWAITED and not origin_url(file.path)
        if is_new and origins.profiles and not origins.downloads.find(file):
            yield now + max(_FIRST_WAIT, age // 3)


class _Pass:
    def __init__(
        self, folder: Folder, listing: Listing, known: Known, origins: Origins, *, rests: bool
    ) -> None:
        self._origins = origins
        self._kind = folder.kind
        self._known = known
        self._digests = {f: known.digest(path_name(path_text(f.path))) for f in listing.files}
        self._versions = {f: known.versions.get(digest) for f, digest in self._digests.items()}
        present = set(self._digests.values())
        # The stamps of files that are no longer where they were.
        self._vanished: Mapping[bytes, str] = {
            digest: stamp
            for digest, stamp in known.versions.items()
            if digest not in present and not listing.unsettled
        }
        self._unreadable: list[Path] = []
        # The edited files that are left for later, each with when.
        self.resting = dict(self._resting()) if rests else {}

    def _resting(self) -> Iterator[tuple[FoundFile, int]]:
        """A rest begins with the version last taken, so an edit after a quiet time has none."""
        now, stamps = clock.now(), set(self._known.versions.values())
        for file, version in self._versions.items():
            if version and file.stamp not in stamps and not version.startswith(_PASSED_OVER):
                began = modified_in(version)
                if began <= now < (end := began + _rest_of(file)):
                    yield file, end

    def _item_at(self, file: FoundFile) -> Item | None:
        return self._known.item_named(path_name(path_text(file.path)))

    def add_addresses(self, since: int) -> Iterator[Changes]:
        """Offer again what was taken with no address, and is now in a browser's list."""
        for file, version in self._versions.items():
            is_wanted = version == file.stamp and file.arrived_at >= since
            item = is_wanted and self._origins.downloads.find(file) and self._item_at(file)
            if not item or item.url:
                continue
            try:
                offer = offer_file(file.path, self._kind, item.seen[0])
            except (HoldsSecrets, OSError):
                continue
            if offer.record.sha256 != item.sha256:  # It has changed since it was listed.
                continue
            offer.record.url = self._origins.address(file, offer.record)
            # Had the address come in time, the file would never have entered.
            is_fresh = item.times_seen == 1 and item.created_at > clock.now() - _REVOCABLE
            expelled = [item.key] if is_fresh and self._origins.is_excluded(offer.record) else []
            yield Changes([offer], expelled=expelled)

    def run(self) -> Iterator[Changes]:
        """Take what is new, and `more` of the old files that were passed over; None is all."""
        more, starts_over = self._known.more, self._known.restore or not self._known.has_begun
        new, old = [], []
        for file, version in self._versions.items():
            if starts_over or version == _PASSED_OVER + file.stamp:
                old.append(file)
            elif version != file.stamp and file not in self.resting:
                new.append(file)
        old.sort(key=lambda file: file.modified_at, reverse=True)
        if more is not None and starts_over:
            more = max(more, FIRST_START_FILES)
        taken = old[:more]
        yield Changes(left=len(old) - len(taken))
        if not self._known.has_begun:
            passed = {self._digests[file]: _PASSED_OVER + file.stamp for file in old[len(taken) :]}
            yield Changes(versions=passed, position="begun")
        # Oldest first, since the queue starts from its newest job.
        for stage in [oldest_first := taken[::-1], *self._stages(new)]:
            for start in range(0, len(stage), _BATCH_FILES):
                batch = stage[start : start + _BATCH_FILES]
                yield self._take(batch, new[:_FRESH_FILES], are_old=stage is oldest_first)
        # What was learned stays, but another file of that name will be another item.
        yield Changes(gone=list(self._vanished))
        if self._unreadable:
            raise _cannot_open(self._unreadable)

    def _stages(self, new: Sequence[FoundFile]) -> list[list[FoundFile]]:
        """Renames first, so that what takes an old name is no edit of the file that left it.

        Copies come after edits: an item follows its path, and its old bytes then need their own.
        """
        edited = {file: version for file in new if (version := self._versions[file])}
        stamps = {*edited.values(), *self._vanished.values()}
        sizes = {size_in(stamp.removeprefix(_PASSED_OVER)) for stamp in stamps}
        renames, edits, others = stages = [list[FoundFile]() for _ in range(3)]
        for file in reversed(new):
            (renames if file.stamp in stamps else edits if file in edited else others).append(file)
        for file, version in self._versions.items():
            if file.size in sizes and version == file.stamp and is_moved(self._known, file.path):
                others.append(file)
        return stages

    def _take(
        self, batch: Sequence[FoundFile], fresh: Sequence[FoundFile], *, are_old: bool
    ) -> Changes:
        via: Via = "captured" if self._kind == "screenshot" else "downloaded"
        changes, left_their_place = Changes(), set(self._vanished.values())
        for file in batch:
            # An old file's own date is the best guide to when the user met it.
            at = min(file.modified_at, clock.now()) if are_old else file.arrived_at
            try:
                offer = offer_file(file.path, self._kind, Sighting(at, via))
            except HoldsSecrets as error:
                changes.secrets.append(str(error))
            except OSError as error:
                if not isinstance(error, FileNotFoundError):
                    self._unreadable.append(file.path)
                continue
            else:
                was_kept_out = bool(self._versions[file]) and not self._item_at(file)
                offer.record.url = offer.record.url or self._origins.address(
                    file, offer.record, was_kept_out=was_kept_out
                )
                offer.moved = is_moved(self._known, file.path, offer.record.metadata["sha256"])
                # Renaming what came during a pause does not make it come anew.
                is_renamed = file.stamp in left_their_place
                offer.arrived_at = file.modified_at if is_renamed else file.arrived_at
                if file not in fresh or (self._versions[file] and _rest_of(file)):
                    offer.priority = BACKLOG
                changes.records.append(offer)
            changes.versions[self._digests[file]] = file.stamp
        return changes


def is_moved(known: Known, path: Path, sha256: str | None = None) -> bool:
    """Whether these bytes are those of an item whose own file is now gone, edited or replaced.

    That tells a move from a second copy. A path alone cannot: another file may have the name.
    """
    sha256 = sha256 or _hash(path)
    item = known.item_named(file_name(sha256)) if sha256 else None
    if not (item and item.file_path) or item.file_path == path_text(path):
        return False
    return _hash(path_from(item.file_path)) != sha256


def _hash(path: Path) -> str | None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                return hash_of(stream)
    return None
