"""One pass over a folder. Watching, catching up and `memex sync` all come through here."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from memex import clock
from memex.advance import Advance
from memex.errors import HoldsSecrets, SourceError, SourceUnavailable
from memex.ingest.file_offers import hash_of, offer_file
from memex.ingest.gate import Gate
from memex.ingest.identity import file_name, path_name
from memex.ingest.offers import Arrival, Offer
from memex.ingest.sync.report import Report, reporting
from memex.model import Sighting, Via
from memex.sources.files import Folder, FoundFile, Listing, scan
from memex.sources.files.listing import size_in
from memex.store import items, meta, names, progress
from memex.store.database import Database, Write
from memex.store.jobs import BACKLOG
from memex.store.progress import Cursor


def _hash(path: Path) -> str | None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                return hash_of(stream)
    return None


def has_left_its_item(database: Database, path: Path, sha256: str | None = None) -> bool:
    """Whether these bytes are those of an item whose own file is now gone, edited or replaced.

    That tells a move from a second copy. A path alone cannot: another file may have the name.
    """
    if not (sha256 := sha256 or _hash(path)):
        return False
    with database.read() as sql:
        key = names.look_up(sql, database.digest(file_name(sha256))).item
        item = items.load(sql, key, chars=0, seen=0) if key else None
    if not (item and item.file_path) or item.file_path == str(path):
        return False
    return _hash(Path(item.file_path)) != sha256


FIRST_START_FILES = 100
# More new files than this at once are a backlog, which must not hold up the next screenshot.
_FRESH_FILES = 10
_BATCH_FILES = 50
# Before the version of an old file that was seen but not taken.
_PASSED_OVER = "-"
_SETTLE_SECONDS = 4


def folder_name(folder: Folder) -> str:
    path, home = folder.path, Path.home()
    shown = Path("~") / path.relative_to(home) if path.is_relative_to(home) else path
    return f"{folder.kind.capitalize()}s ({shown})"


def _source_of(gate: Gate, folder: Folder) -> bytes:
    return gate.database.digest(f"files:{folder.kind}:{folder.path}")


class _Pass:
    def __init__(self, gate: Gate, folder: Folder, report: Report, restore: bool) -> None:
        self._gate = gate
        self._folder = folder
        self._report = report
        self._restore = restore
        self._source = _source_of(gate, folder)
        # The stamps of files that are no longer where they were.
        self._renamed: set[str] = set()
        with gate.database.read() as sql:
            self._is_first = progress.cursor(sql, self._source).stamp is None
            self._known = progress.versions(sql, self._source)

    def _digest(self, file: FoundFile) -> bytes:
        return self._gate.database.digest(path_name(str(file.path)))

    def run(self, listing: Listing, more: int | None, advance: Advance) -> None:
        """Take what is new, and `more` of the old files that were passed over; None is all."""
        present = {self._digest(file): file for file in listing.files}
        new, old = [], []
        for digest, file in present.items():
            version = self._known.get(digest)
            if self._is_first or self._restore or version == _PASSED_OVER + file.stamp:
                old.append(file)
            elif version != file.stamp:
                new.append(file)
        old.sort(key=lambda file: file.modified_at, reverse=True)
        if more is not None and (self._is_first or self._restore):
            more = max(more, FIRST_START_FILES)
        taken = old if more is None else old[:more]
        self._report.left = len(old) - len(taken)
        vanished = [] if listing.unsettled else [d for d in self._known if d not in present]
        self._renamed = {self._known[digest] for digest in vanished}
        if self._is_first:
            self._begin(old[len(taken) :])
        # Oldest first, since the queue starts from its newest job.
        stages = [[(file, False) for file in taken[::-1]]]
        stages += ([(file, True) for file in some] for some in self._stages(new, present, vanished))
        fresh = new[:_FRESH_FILES]
        unreadable = 0
        for work in stages:
            for start in range(0, len(work), _BATCH_FILES):
                batch = work[start : start + _BATCH_FILES]
                unreadable += self._take(batch, fresh)
                advance(len(batch))
        if vanished:
            with self._gate.database.write() as tx:
                # What was learned stays, but another file of that name will be another item.
                names.drop(tx.sql, vanished)
                progress.drop_versions(tx.sql, self._source, vanished)
        if unreadable:
            raise SourceError(
                f"{unreadable} of its files cannot be opened: check their permissions."
            )

    def _stages(
        self, new: Sequence[FoundFile], present: dict[bytes, FoundFile], vanished: Sequence[bytes]
    ) -> list[list[FoundFile]]:
        """Renames first, so that what takes an old name is no edit of the file that left it.

        Copies come after edits: an item follows its path, and its old bytes then need their own.
        """
        edited = {file: self._known.get(self._digest(file)) for file in new}
        stamps = {*filter(None, edited.values()), *(self._known[digest] for digest in vanished)}
        sizes = {size_in(stamp.removeprefix(_PASSED_OVER)) for stamp in stamps}
        renames, edits, others = stages = [list[FoundFile]() for _ in range(3)]
        for file in reversed(new):
            (renames if file.stamp in stamps else edits if edited[file] else others).append(file)
        for digest, file in present.items():
            may_be_copy = file.size in sizes and self._known.get(digest) == file.stamp
            if may_be_copy and has_left_its_item(self._gate.database, file.path):
                others.append(file)
        return stages

    def _begin(self, passed_over: Sequence[FoundFile]) -> None:
        with self._gate.database.write() as tx:
            versions = {self._digest(file): _PASSED_OVER + file.stamp for file in passed_over}
            progress.set_versions(tx.sql, self._source, versions)
            progress.set_cursor(tx.sql, self._source, Cursor("begun"))

    def _take(self, batch: Sequence[tuple[FoundFile, bool]], fresh: Sequence[FoundFile]) -> int:
        kind = self._folder.kind
        via: Via = "captured" if kind == "screenshot" else "downloaded"
        offers: list[Offer] = []
        versions = {}
        refused: Counter[str] = Counter()
        unreadable = 0
        for file, is_new in batch:
            # An old file's own date is the best guide to when the user met it.
            at = file.arrived_at if is_new else min(file.modified_at, clock.now())
            try:
                offer = offer_file(file.path, kind, Sighting(at, via))
            except HoldsSecrets as error:
                refused[f"{kind}.skipped.secret: {error}"] += 1
            except OSError as error:
                unreadable += not isinstance(error, FileNotFoundError)
                continue
            else:
                sha256 = offer.record.metadata["sha256"]
                offer.moved = has_left_its_item(self._gate.database, file.path, sha256)
                # Renaming what came during a pause does not make it come anew.
                is_renamed = file.stamp in self._renamed
                offer.arrived_at = file.modified_at if is_renamed else file.arrived_at
                if file not in fresh:
                    offer.priority = BACKLOG
                offers.append(offer)
            versions[self._digest(file)] = file.stamp

        def also(tx: Write) -> None:
            progress.set_versions(tx.sql, self._source, versions)
            meta.count(tx.sql, refused)

        if versions:
            outcomes = self._gate.admit(offers, Arrival.SYNCED, restore=self._restore, also=also)
            self._report.count(outcomes)
            self._report.skipped += refused.total()
        return unreadable


def _scan(folder: Folder, patient: bool) -> Listing:
    deadline = time.monotonic() + _SETTLE_SECONDS
    while (listing := scan(folder)).unsettled and patient and time.monotonic() < deadline:
        time.sleep(0.2)
    return listing


def sync_folder(
    gate: Gate,
    folder: Folder,
    advance: Advance,
    *,
    more: int | None = 0,
    patient: bool = False,
    restore: bool = False,
) -> Report:
    """With `patient`, wait a little for files that are still being written."""
    with reporting(gate.database, folder_name(folder), folder.kind) as report:
        try:
            listing = _scan(folder, patient)
        except SourceUnavailable as error:
            with gate.database.read() as sql:
                was_there = progress.cursor(sql, _source_of(gate, folder)).stamp is not None
            # A folder that never existed is no trouble. One that has vanished is.
            raise SourceError(str(error)) if was_there else error from None
        _Pass(gate, folder, report, restore).run(listing, more, advance)
    return report
