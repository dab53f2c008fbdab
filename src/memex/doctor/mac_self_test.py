"""The steps of the self-test for what only a Mac can tell."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from memex.desktop import inspection
from memex.desktop.clipboard.macos import MacClipboard
from memex.desktop.permissions import permission_holder
from memex.desktop.services.launchd import LaunchAgent
from memex.doctor.findings import Finding
from memex.ingest.runner import TIME_LIMITS
from memex.ingest.worker import MEMORY_LIMIT_MB, Task, Worker

_THROTTLED = 20
_REPORT = "Report this output."
_NO_DAEMON = "The daemon is not running. Run `memex service install` and try again."


def try_vision(worker: Worker, picture: Path) -> Iterator[Finding]:
    """A new worker's first picture is its slowest."""
    began, limit = time.monotonic(), TIME_LIMITS["file"]
    [read] = worker.run(Task("file", limit, (picture,)), lambda: False)
    seconds = time.monotonic() - began
    message = (
        f"A 5K screenshot took {seconds:.0f} of {limit} seconds "
        f"and {worker.peak_mb:.0f} of {MEMORY_LIMIT_MB} MB."
    )
    if read.reason:
        message += f" It was read only in part: {read.reason}."
    if read.reason or seconds > limit / 2 or not worker.is_running:  # Ended as near its limit.
        yield Finding("Vision", "warning", message, _REPORT)
    else:
        yield Finding("Vision", "ok", message)


def try_dock(worker: Worker) -> Iterator[Finding]:
    with closing(MacClipboard()) as clipboard:
        clipboard.front_apps()  # The call that meets the window server.
        shows = clipboard.shows_in_dock() or clipboard.shows_in_dock(worker.pid)
    if shows:
        yield Finding("Dock", "warning", "A process of Memex shows a Python icon.", _REPORT)
    else:
        yield Finding("Dock", "ok", "Memex shows no icon.")


def try_permissions(daemon: int | None) -> Iterator[Finding]:
    name = "Permission holder"
    if not daemon:
        yield Finding(name, "skipped", _NO_DAEMON)
        return
    actual, advised = inspection.responsible_program(daemon), permission_holder()
    message = f"The daemon has the permissions of {actual}."
    if actual.is_relative_to(advised) or LaunchAgent().pid() != daemon:
        yield Finding(name, "ok", message)
    else:
        fix = f"Give permissions to that program, not to {advised}, or run `memex service install`."
        yield Finding(name, "fault", message, fix)


def try_priority(daemon: int | None) -> Iterator[Finding]:
    if not daemon or LaunchAgent().pid() != daemon:
        yield Finding("Priority", "skipped", "The daemon is not running under launchd.")
    elif (priority := inspection.priority(daemon)) > _THROTTLED:
        yield Finding("Priority", "ok", f"launchd runs the daemon at priority {priority}.")
    else:
        message = f"launchd throttles the daemon: its priority is {priority}, where 31 is usual."
        yield Finding("Priority", "warning", message, "Run `memex service install` again.")
