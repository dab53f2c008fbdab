"""Runs the daemon's parts, each in a thread of its own, and starts them again when they fail."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from memex import presence
from memex.advance import Stopped
from memex.errors import VaultError, cause_of
from memex.model import Json

log = logging.getLogger(__name__)

_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 1.0, 30.0
_STOP_SECONDS = 4.0


class Supervisor:
    def __init__(self, data_dir: Path, info: Json) -> None:
        self.stop = threading.Event()
        # When work was last done. Caches are given back once that is a while ago.
        self.last_busy = time.monotonic()
        self._data_dir = data_dir
        self._info: Json = info | {"trouble": {}}
        self._lock = threading.RLock()
        self._threads: list[threading.Thread] = []
        self._alarms: list[threading.Event] = []

    def announce(self, **facts: object) -> None:
        """Add to what `daemon.json` says."""
        with self._lock:
            self._info |= facts
            presence.announce(self._data_dir, self._info)

    def set_trouble(self, part: str, cause: str | None) -> None:
        """Shown by `memex status` until it is cleared with None."""
        with self._lock:
            trouble = self._info["trouble"]
            if trouble.get(part) == cause:
                return
            level = logging.WARNING if cause else logging.INFO
            log.log(level, "%s: %s", part, cause or "recovered")
            others = {name: text for name, text in trouble.items() if name != part}
            with suppress(VaultError):
                self.announce(trouble=others | ({part: cause} if cause else {}))

    def advance(self, amount: float = 0) -> None:
        """For long work to call between its steps."""
        self.last_busy = time.monotonic()
        if self.stop.is_set():
            raise Stopped

    def alarm(self) -> threading.Event:
        """An event that is set whenever another process has left work, and at the end."""
        self._alarms.append(alarm := threading.Event())
        return alarm

    def wake(self) -> None:
        for alarm in self._alarms:
            alarm.set()

    def start(self, part: str, run: Callable[[], object]) -> None:
        """`run` lasts until `stop`. If it ends sooner, it is run again after a growing wait."""
        thread = threading.Thread(target=self._keep, args=(part, run), name=part, daemon=True)
        self._threads.append(thread)
        thread.start()

    def _keep(self, part: str, run: Callable[[], object]) -> None:
        wait = _FIRST_RETRY_SECONDS
        while not self.stop.is_set():
            began = time.monotonic()
            try:
                run()
            except Exception as error:
                if not self.stop.is_set():
                    self.set_trouble(part, cause_of(error))
            if time.monotonic() - began > _LAST_RETRY_SECONDS:
                wait = _FIRST_RETRY_SECONDS
            self.stop.wait(wait)
            wait = min(2 * wait, _LAST_RETRY_SECONDS)

    def shut_down(self) -> None:
        self.stop.set()
        self.wake()
        deadline = time.monotonic() + _STOP_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
