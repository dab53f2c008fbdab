"""The child process that reads files and links, so that a bad one cannot hurt the daemon."""

import errno
import os
import resource
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from subprocess import CalledProcessError
from typing import Literal, NamedTuple

from memex.desktop.processes import ChildProcess, serve, settle_as_child
from memex.errors import MemexError, TryLater, Unreadable
from memex.model import Extracted
from memex.privacy.secrets import Finding, SecretFilter
from memex.store.jobs import JobKind

MEMORY_LIMIT_MB = 1000
OUT_OF_MEMORY = 86
# These are the machine's troubles, not the file's.
_PASSING = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EMFILE, errno.ENFILE, errno.ETIMEDOUT)


class Task(NamedTuple):
    # A "page" is HTML from the browser extension, which is never queued as a job.
    kind: JobKind | Literal["page"]
    seconds: int
    # Each file as its path, or as its bytes.
    paths: tuple[Path | bytes, ...] = ()
    name: str | None = None
    url: str = ""
    # None leaves secrets alone, for an item that the user forced in.
    patterns: tuple[str, ...] | None = ()
    allow_hosts: tuple[str, ...] = ()


class _NoFilter(SecretFilter):
    def find(self, text: str) -> list[Finding]:
        return []

    def refusal(self, text: str) -> str | None:
        return None


def peak_memory_mb() -> float:
    # On Linux, `getrusage` starts a child at its parent's peak.
    with suppress(OSError, IndexError):
        return int(Path("/proc/self/status").read_bytes().split(b"VmHWM:")[1].split()[0]) / 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def _read(task: Task) -> list[Extracted]:
    secrets = _NoFilter() if task.patterns is None else SecretFilter(task.patterns)
    if task.kind == "link":
        from memex.links.reader import read_link
        from memex.net import Net

        return [read_link(task.url, Net(task.allow_hosts), secrets)]
    if task.kind == "page":
        from memex.links.reader import read_shown_page

        return [read_shown_page(html, task.url) for html in task.paths if isinstance(html, bytes)]
    from memex.extract.files import extract_file
    from memex.sources.exports.finding import what_it_exports

    # As a document it would lose its addresses and dates, and bring back what was forgotten.
    if task.kind in ("file", "upload") and (holds := what_it_exports(task.paths[0])):
        reason = f"it is an export of {holds}, and `memex import` reads it properly"
        return [Extracted("", "document", status="partial", reason=reason)]
    thorough = task.kind in ("scans", "reread")
    forced = task.patterns is None
    return [
        extract_file(path, secrets, name=task.name, thorough=thorough, forced=forced)
        for path in task.paths
    ]


def _attempt(task: Task) -> list[Extracted] | MemexError:
    try:
        return _read(task)
    except MemexError as error:
        return error
    except FileNotFoundError:
        return Unreadable("the file was gone before it could be read")
    except PermissionError:
        return TryLater("Memex is not allowed to read the file")
    # Only the kind is passed on: a library's own message may quote the file.
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _PASSING:
            return TryLater(f"it could not be read ({os.strerror(error.errno)})")
        return Unreadable(f"it could not be read ({type(error).__name__})")


def _watch(parent: int) -> None:
    while os.getppid() == parent:
        if peak_memory_mb() > MEMORY_LIMIT_MB:
            os._exit(OUT_OF_MEMORY)
        time.sleep(0.05)
    os.killpg(0, signal.SIGKILL)  # Takes any program that it started along.


def main(descriptor: int, parent: int) -> None:
    settle_as_child(10)
    threading.Thread(target=_watch, args=(parent,), daemon=True).start()
    serve(descriptor, lambda task: (_attempt(task), peak_memory_mb()))


_START = "import sys; from memex.ingest.worker import main; main(*map(int, sys.argv[1:]))"
# OCR leaves memory behind, so a worker that has come this near to its limit is replaced.
_WORN_MB = 0.8 * MEMORY_LIMIT_MB


def _cause_of_death(status: int, task: Task) -> MemexError:
    if status == OUT_OF_MEMORY:
        return Unreadable(f"reading it took more than the limit of {MEMORY_LIMIT_MB} MB of memory")
    if status == -signal.SIGALRM:
        return Unreadable(f"reading it took longer than the limit of {task.seconds} seconds")
    if -status in (signal.SIGTERM, signal.SIGKILL, signal.SIGHUP, signal.SIGINT):
        return TryLater("the reader was ended from outside")  # At a log-out, say.
    return Unreadable(f"the reader crashed on it (status {status})")


class Worker(ChildProcess):
    stop = ChildProcess.close

    def __init__(self) -> None:
        super().__init__(_START, os.getpid())
        self.peak_mb = 0.0

    @property
    def is_running(self) -> bool:
        return self.pid is not None

    def run(self, task: Task, interrupt: Callable[[], bool]) -> list[Extracted]:
        try:
            result, self.peak_mb = self.ask(task, task.seconds, interrupt)
        except CalledProcessError as ended:
            raise _cause_of_death(ended.returncode, task) from None
        if self.peak_mb > _WORN_MB:
            self.stop()
        if isinstance(result, MemexError):
            raise result
        return list(result)
