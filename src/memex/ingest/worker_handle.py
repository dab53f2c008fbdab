"""Starts the worker process when there is work, and ends it."""

import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress

from memex.desktop.processes import Child, signal_group, start_child
from memex.errors import MemexError, TryLater, Unreadable
from memex.ingest.worker import MEMORY_LIMIT_MB, OUT_OF_MEMORY, Task
from memex.model import Extracted

_START = "import sys; from memex.ingest.worker import main; main(*map(int, sys.argv[1:]))"
# OCR leaves memory behind, so a worker that has come this near to its limit is replaced.
_WORN_MB = 0.8 * MEMORY_LIMIT_MB


class Interrupted(Exception):
    """The task was given up for now, through no fault of its own."""


def _cause_of_death(status: int, task: Task) -> MemexError:
    if status == OUT_OF_MEMORY:
        return Unreadable(f"reading it took more than the limit of {MEMORY_LIMIT_MB} MB of memory")
    if status == -signal.SIGALRM:
        return Unreadable(f"reading it took longer than the limit of {task.seconds} seconds")
    if -status in (signal.SIGTERM, signal.SIGKILL, signal.SIGHUP, signal.SIGINT):
        return TryLater("the reader was ended from outside")  # At a log-out, say.
    return Unreadable(f"the reader crashed on it (status {status})")


class Worker:
    def __init__(self) -> None:
        self._running: Child | None = None

    @property
    def is_running(self) -> bool:
        return self._running is not None

    def _start(self) -> Child:
        return start_child(_START, os.getpid())

    def run(self, task: Task, interrupt: Callable[[], bool]) -> list[Extracted]:
        was_used = self.is_running
        process, pipe = self._running = self._running or self._start()
        try:
            pipe.send(task)
            while not pipe.poll(0.1):
                if interrupt():
                    raise Interrupted
            reply: tuple[list[Extracted] | MemexError, float] = pipe.recv()
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            self.stop()
            if was_used and process.returncode != -signal.SIGALRM:
                return self.run(task, interrupt)  # An earlier file may be to blame.
            raise _cause_of_death(process.returncode, task) from None
        except BaseException:
            self.stop()
            raise
        result, peak_mb = reply
        if peak_mb > _WORN_MB:
            self.stop()
        if isinstance(result, MemexError):
            raise result
        return result

    def stop(self) -> None:
        if self._running:
            (process, pipe), self._running = self._running, None
            signal_group(process.pid, signal.SIGKILL)
            process.wait()
            pipe.close()
