"""When a folder should be scanned again. Events only say when; `scan` says what."""

import math
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from memex import clock
from memex.errors import SourceError
from memex.sources.files import names
from memex.sources.files.folders import Folder
from memex.sources.files.listing import Survey

if TYPE_CHECKING:
    from watchfiles._rust_notify import RustNotify

# All in seconds. watchfiles wakes at every step, which is most of what an idle watch costs.
IDLE_STEP = 0.3
BUSY_STEP = 0.05
PRESENCE_CHECK = 1.5
RESCAN = 300.0
RESCAN_WITHOUT_EVENTS = 5.0
RETRY_UNREADABLE = 10.0
MIN_REST = 0.2
# A large folder that keeps changing rests this many times as long as its walk took.
REST_FACTOR = 10

_DELETED = 3

W = TypeVar("W", bound="Watch")


def watch_folders(
    folders: Iterable[Folder],
    stop: threading.Event,
    *,
    due_at: Callable[[Folder], int | None] = lambda folder: None,
) -> Iterator[Folder]:
    """Yield each folder at the start, and again whenever a scan could give something new.

    `due_at` is asked after each: the instant at which the caller wants that folder again anyway.
    """
    for watch in follow_watches(list(map(_FolderWatch, folders)), Events(), stop):
        yield watch.folder
        if (instant := due_at(watch.folder)) is not None:
            wait = max(MIN_REST, (instant - clock.now()) / clock.SECOND)
            watch.due = min(watch.due, time.monotonic() + wait)


def follow_watches(watches: Sequence[W], events: "Events", stop: threading.Event) -> Iterator[W]:
    with closing(events):
        while not stop.is_set():
            for watch in watches:
                if stop.is_set() or not watch.is_due():
                    continue
                watch.survey()
                if events.follow({path for each in watches for path in each.directories}):
                    # Whatever changed while the watches were being set raised no event.
                    for each in watches:
                        each.survey_again()
                if not events.working:
                    watch.survey_within(RESCAN_WITHOUT_EVENTS)
                if watch.is_ready:
                    yield watch
            soonest = min((watch.due for watch in watches), default=math.inf)
            changed = events.wait(min(soonest - time.monotonic(), PRESENCE_CHECK), stop)
            for watch in watches:
                if not changed.isdisjoint(watch.directories):
                    watch.survey_again()


class Watch(ABC):
    """One folder, and when to look at it again."""

    # Whether it is looked at now and then though no event came.
    rescans = True

    def __init__(self, path: Path) -> None:
        self.path = path
        self.directories: set[str] = set()
        self.due = 0.0
        # False while reading it should wait for the next look.
        self.is_ready = True
        self._rested = self._surveyed_at = 0.0
        self._identity: _Identity | None = None

    @abstractmethod
    def look(self) -> tuple[list[str], float | None]:
        """The directories to watch, and the seconds until what is changing will have settled."""

    def is_due(self) -> bool:
        # The wall clock, unlike the monotonic one, runs on while the machine sleeps.
        overdue = self.rescans and abs(time.time() - self._surveyed_at) > RESCAN
        if overdue or _identify(self.path) != self._identity:
            self.survey_again()
        return time.monotonic() >= self.due

    def survey_again(self) -> None:
        self.due = min(self.due, self._rested)

    def survey_within(self, seconds: float) -> None:
        self.due = min(self.due, max(self._rested, time.monotonic() + seconds))

    def survey(self) -> None:
        self._identity, self._surveyed_at = _identify(self.path), time.time()
        started, work_before = time.monotonic(), time.thread_time()
        directories, wait = self.look()
        self.directories = set(map(os.path.realpath, directories))
        if self._identity and not directories:
            wait = RETRY_UNREADABLE  # A grant on macOS changes nothing that stat sees.
        self._rested = started + max(MIN_REST, REST_FACTOR * (time.thread_time() - work_before))
        self.due = max(started + (wait or (RESCAN if self.rescans else math.inf)), self._rested)


class _FolderWatch(Watch):
    def __init__(self, folder: Folder) -> None:
        super().__init__(folder.path)
        self.folder = folder

    def look(self) -> tuple[list[str], float | None]:
        try:
            survey = Survey(self.folder)
        except SourceError:  # The caller's own scan reports it.
            return [], None
        return survey.directories, survey.settles_in


class _Identity(NamedTuple):
    """Differs once a folder comes, goes or gains a file, even where no event says so."""

    inode: tuple[int, int]
    changed: int


def _identify(path: Path) -> _Identity | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return _Identity((status.st_dev, status.st_ino), status.st_ctime_ns)


class Events:
    """The system's change events for some directories. If `recursive`, through the topmost ones.

    This uses the documented backend of watchfiles, because its `watch` starts only once it is
    iterated and cannot change its step.
    """

    def __init__(self, *, recursive: bool = False, idle_step: float | None = None) -> None:
        self.working = True
        self._recursive = recursive
        self._idle_step = idle_step or IDLE_STEP
        self._directories: dict[str, tuple[int, int]] = {}
        self._notify: RustNotify | None = None

    def follow(self, directories: set[str]) -> bool:
        """Watch just these directories. True if that took new watches."""
        if self._recursive:
            directories = {p for p in directories if str(Path(p).parent) not in directories}
        # By inode too, since a disk that is mounted again has the same path and no watch.
        inodes = {path: found.inode for path in directories if (found := _identify(Path(path)))}
        if inodes == self._directories:
            return False
        from watchfiles._rust_notify import RustNotify

        self.close()
        self._directories = inodes
        paths = list(filter(names.is_utf8, inodes))
        try:
            # No debugging, no polling, and denied directories are passed over.
            self._notify = RustNotify(paths, False, False, 0, self._recursive, True)
        except (OSError, RuntimeError):
            self.working = False
        else:
            self.working = len(paths) == len(inodes)
        return True

    def wait(self, seconds: float, stop: threading.Event) -> set[str]:
        """The directories in which something changed."""
        if self._notify is None:
            stop.wait(seconds)
            return set()
        step = self._idle_step if seconds >= PRESENCE_CHECK else BUSY_STEP
        try:
            changes = self._notify.watch(0, int(step * 1000), max(1, int(seconds * 1000)), stop)
        except (OSError, RuntimeError):
            # For one, a file whose name is not UTF-8. The backend does not recover by itself.
            return self._start_over()
        if isinstance(changes, str):
            return set()
        if any(kind == _DELETED and path in self._directories for kind, path in changes):
            # A new directory of the same name would not inherit the watch.
            return self._start_over()
        paths = (Path(path) for kind, path in changes if kind == _DELETED or _may_count(path))
        return {str(path.parent) for path in paths}

    def close(self) -> None:
        if self._notify:
            self._notify.close()
        self._notify, self._directories = None, {}

    def _start_over(self) -> set[str]:
        directories = set(self._directories)
        self.close()
        return directories


def _may_count(path: str) -> bool:
    """A running download is written to all the time, and is no reason to scan."""
    name = Path(path).name
    return not (names.is_partial(name) or names.is_hidden(name))
