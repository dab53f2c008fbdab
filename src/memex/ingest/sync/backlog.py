"""Keeps what was copied while the vault is locked or full, since no source can offer it again."""

import threading
from collections import deque
from collections.abc import Callable

from memex.errors import VaultError, cause_of

MAX_BYTES = 64_000_000
# What an entry costs besides its text, so that their number is bounded too.
_ENTRY_BYTES = 1000
_RETRY_SECONDS = 1.0


class Backlog:
    """Does writes in order. Those that the vault refuses wait in memory, and are tried again."""

    def __init__(self, stop: threading.Event, on_trouble: Callable[[str | None], None]) -> None:
        self._stop = stop
        self._on_trouble = on_trouble
        self._lock = threading.Lock()
        self._waiting: deque[tuple[Callable[[], None], int]] = deque()
        self._lost = 0

    def write(self, work: Callable[[], None], size: int) -> None:
        if not self._waiting:
            try:
                return work()
            except VaultError as error:
                self._tell(error)
        size += _ENTRY_BYTES
        with self._lock:
            if not self._waiting:
                threading.Thread(target=self._retry, name="Clipboard backlog", daemon=True).start()
            elif sum(held for _, held in self._waiting) + size > MAX_BYTES:
                self._lost += 1
                return None
            self._waiting.append((work, size))
        return None

    def _tell(self, error: VaultError) -> None:
        lost = f" {self._lost:,} did not fit, and are lost." if self._lost else ""
        self._on_trouble(f"{error} Copies wait in memory until it can be written.{lost}")

    def _retry(self) -> None:
        while not self._stop.wait(_RETRY_SECONDS):
            try:
                while self._write_oldest():
                    pass
            except VaultError as error:
                self._tell(error)
            else:
                return

    def _write_oldest(self) -> bool:
        """False once nothing waits."""
        with self._lock:
            work, _ = self._waiting[0]
        try:
            work()
        except VaultError:
            raise
        except Exception as error:  # One bad copy must not hold up the rest.
            self._lost += 1
            self._on_trouble(cause_of(error))
        with self._lock:
            self._waiting.popleft()
            if not self._waiting:
                lost = f"{self._lost:,} copies were lost while the vault could not be written."
                self._on_trouble(lost if self._lost else None)
            return bool(self._waiting)
