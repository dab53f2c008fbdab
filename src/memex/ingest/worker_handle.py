"""Starts the worker process when there is work, and ends it."""

import os
import signal
from collections.abc import Callable
from subprocess import CalledProcessError

from memex.desktop.processes import ChildProcess
from memex.desktop.processes import Interrupted as Interrupted
from memex.errors import MemexError, TryLater, Unreadable
from memex.ingest.worker import MEMORY_LIMIT_MB, OUT_OF_MEMORY, Task
from memex.model import Extracted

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
