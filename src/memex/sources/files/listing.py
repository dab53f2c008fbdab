"""Which files in a folder are ready to be read."""

import os
import stat
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memex.desktop import attributes
from memex.desktop import folders as desktop
from memex.errors import SourceError, SourceUnavailable
from memex.sources import source_of
from memex.sources.files import names
from memex.sources.files.folders import Folder
from memex.text.paths import path_text

# Seconds that a file must stay unchanged.
SETTLE = 0.5
SETTLE_EMPTY = 2.0
# An archive that is being unpacked must not pass for a small folder.
SETTLE_SUBFOLDER = 2.0
# After this long, a file counts even if it is held open or its subfolder is still filling.
PATIENCE = 60.0

MAX_DEPTH = 3
MAX_SUBFOLDERS = 200
MAX_SUBFOLDER_ENTRIES = {"download": 200, "screenshot": 5000}


@dataclass(frozen=True, slots=True)
class FoundFile:
    path: Path
    # Changes with an edit, and not with a rename.
    stamp: str
    size: int
    modified_at: int
    # A file that is moved in or unpacked keeps its old modification time; this does not.
    arrived_at: int


@dataclass(frozen=True)
class Listing:
    # The latest arrival first.
    files: list[FoundFile]
    # Some file is still changing, and will be in a later listing.
    unsettled: bool
    skipped: Counter[str]
    # The subfolders that a user would expect to be read and are not, each with its reason.
    left_out: dict[str, str] = field(default_factory=dict, kw_only=True)


class _Entry(NamedTuple):
    name: str
    path: str
    status: os.stat_result


class _LeftOut(Exception):
    """A whole subfolder is not read, for this reason."""


def scan(folder: Folder) -> Listing:
    """The complete, settled, regular files of a folder and of its small subfolders."""
    survey = Survey(folder)
    ready = sorted(survey.ready, key=lambda entry: entry.name)
    files = [_describe(entry, survey.now) for entry in ready]
    files.sort(key=lambda file: (file.arrived_at, file.modified_at), reverse=True)
    return Listing(files, survey.settles_in is not None, survey.skipped, left_out=survey.left_out)


def _describe(entry: _Entry, now: float) -> FoundFile:
    status = entry.status
    modified_at, changed_at = status.st_mtime_ns // 10**6, status.st_ctime_ns // 10**6
    # A date in the future would make a file the newest for ever.
    arrived_at = changed_at if status.st_mtime > now else max(modified_at, changed_at)
    stamp = f"{status.st_size}:{status.st_mtime_ns}"
    return FoundFile(Path(entry.path), stamp, status.st_size, modified_at, arrived_at)


def size_in(stamp: str) -> int:
    return int(stamp.partition(":")[0])


def modified_in(stamp: str) -> int:
    return int(stamp.partition(":")[2]) // 10**6


class Survey:
    """One walk through a folder: what is ready, what to watch, and when to look again."""

    def __init__(self, folder: Folder) -> None:
        self.now = time.time()
        self.ready: list[_Entry] = []
        self.skipped: Counter[str] = Counter()
        self.left_out: dict[str, str] = {}
        self.directories = [str(folder.path)]
        self.settles_in: float | None = None
        self._folder = folder
        subfolders = self._sort_out(_with_status(_list_top(folder)))
        subfolders.sort(key=lambda entry: entry.status.st_ctime, reverse=True)
        for subfolder in subfolders:
            try:
                self._add_tree(subfolder)
            except _LeftOut as reason:
                self._leave_out(subfolder, str(reason))

    def _leave_out(self, subfolder: _Entry, reason: str) -> None:
        self.skipped[reason] += 1
        if not self._folder.screenshots_only:
            self.left_out[subfolder.path] = reason

    def _add_tree(self, top: _Entry) -> None:
        if self._folder.screenshots_only:
            raise _LeftOut("subfolder")
        tree = self._walk(top)
        self.directories += [directory.path for directory, _ in tree]
        changed = max(directory.status.st_ctime for directory, _ in tree)
        filling = self._must_wait(changed, SETTLE_SUBFOLDER)
        for _, entries in tree:
            self._sort_out(entries, hold_recent=filling)

    def _walk(self, top: _Entry) -> list[tuple[_Entry, list[_Entry]]]:
        """Each directory under `top` with its entries. Stops as soon as there are too many."""
        allowance = MAX_SUBFOLDER_ENTRIES[self._folder.kind]
        tree: list[tuple[_Entry, list[_Entry]]] = []
        waiting = [(top, 1)]
        while waiting:
            if len(self.directories) + len(tree) > MAX_SUBFOLDERS:
                raise _LeftOut("too many subfolders")
            directory, depth = waiting.pop()
            try:
                with os.scandir(directory.path) as listing:
                    found = list(islice(listing, allowance + 1))
            except OSError:
                if directory is top:
                    raise _LeftOut("unreadable") from None
                self._leave_out(directory, "unreadable")
                continue
            if any(names.marks_project(entry.name) for entry in found):
                raise _LeftOut("source tree")
            if (allowance := allowance - len(found)) < 0:
                raise _LeftOut("large subfolder")
            entries = _with_status(found)
            tree.append((directory, entries))
            for entry in entries:
                if stat.S_ISDIR(entry.status.st_mode) and not _never_read(entry):
                    if depth < MAX_DEPTH:
                        waiting.append((entry, depth + 1))
                    else:
                        self._leave_out(entry, "too deep")
        return tree

    def _sort_out(self, entries: list[_Entry], hold_recent: bool = False) -> list[_Entry]:
        """Take or count each file of one directory, and give back its subfolders."""
        partials = {entry.name for entry in entries if names.is_partial(entry.name)}
        subfolders = []
        for entry in entries:
            if reason := _never_read(entry):
                self.skipped[reason] += 1
            elif stat.S_ISDIR(entry.status.st_mode):
                subfolders.append(entry)
            elif partials and names.awaits_partial(entry.name, entry.status.st_size, partials):
                self.skipped["partial download"] += 1
            elif not self._belongs(entry):
                self.skipped["not a screenshot"] += 1
            elif self._has_settled(entry, hold_recent):
                self.ready.append(entry)
        return subfolders

    def _belongs(self, entry: _Entry) -> bool:
        if self._folder.kind == "download":
            return True
        return names.is_image(entry.name) and (
            not self._folder.screenshots_only
            or names.is_screenshot_name(entry.name)
            or attributes.is_screen_capture(Path(entry.path))
        )

    def _has_settled(self, entry: _Entry, hold_recent: bool) -> bool:
        changed = entry.status.st_ctime
        if abs(self.now - changed) > PATIENCE:
            return True
        if self._must_wait(changed, SETTLE if entry.status.st_size else SETTLE_EMPTY):
            return False
        if hold_recent:
            return False
        if names.is_utf8(entry.name) and attributes.is_open_for_writing(Path(entry.path)):
            self._look_again_in(SETTLE)
            return False
        return True

    def _must_wait(self, changed: float, quiet: float) -> bool:
        """A change far in the future is a file server's clock, and no reason to wait."""
        remaining = changed + quiet - self.now
        if 0 < remaining < PATIENCE:
            self._look_again_in(remaining)
            return True
        return False

    def _look_again_in(self, seconds: float) -> None:
        self.settles_in = min(seconds, self.settles_in or seconds)


def no_such_folder(folder: Folder) -> str:
    fix = f"Create it, or set {source_of(folder.kind).folders_setting}."
    return f"There is no folder {path_text(folder.path)}. {fix}"


def _list_top(folder: Folder) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder.path) as listing:
            return list(listing)
    except (FileNotFoundError, NotADirectoryError):
        raise SourceUnavailable(no_such_folder(folder)) from None
    except PermissionError:
        message = f"Memex may not read {folder.path}. {desktop.access_fix()}"
        permission = "Files & Folders" if desktop.on_macos() else None
        raise SourceError(message, permission=permission) from None
    except OSError as error:
        raise SourceError(f"Cannot read {folder.path}: {error.strerror}.") from None


def _with_status(found: list[os.DirEntry[str]]) -> list[_Entry]:
    entries = []
    for entry in found:
        with suppress(OSError):  # gone since it was listed
            entries.append(_Entry(entry.name, entry.path, entry.stat(follow_symlinks=False)))
    return entries


def _never_read(entry: _Entry) -> str | None:
    mode = entry.status.st_mode
    if attributes.is_cloud_placeholder(entry.status) or entry.name.endswith(".icloud"):
        return "cloud placeholder"
    if names.is_hidden(entry.name):
        return "hidden"
    if names.is_partial(entry.name):
        return "partial download"
    if stat.S_ISLNK(mode):
        return "link"
    if stat.S_ISDIR(mode):
        return "app or bundle" if names.is_bundle(entry.name) else None
    return None if stat.S_ISREG(mode) else "not a file"
