"""Notes what each client was shown, a moment later, so that no read waits for a write."""

import threading
from collections import deque
from collections.abc import Sequence

from memex import clock
from memex.errors import VaultError
from memex.store import access
from memex.store.access import Access
from memex.store.database import Database

_DELAY_SECONDS = 0.5
_MAX_NAME_CHARS = 80


class AccessLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: deque[Access] = deque(maxlen=access.MAX_ENTRIES)
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def note(self, client: str, action: str, keys: Sequence[int]) -> None:
        name = "".join(filter(str.isprintable, client[:_MAX_NAME_CHARS]))
        with self._lock:
            self._waiting.append(Access(clock.now(), name, action, keys))
            if self._timer is None:
                self._timer = threading.Timer(_DELAY_SECONDS, self.flush)
                self._timer.daemon = True
                self._timer.start()

    def flush(self) -> None:
        with self._lock:
            entries = list(self._waiting)
            self._waiting.clear()
            self._timer = None
        try:
            if entries:
                with self._database.write() as tx:
                    access.append(tx.sql, entries)
        except VaultError:
            with self._lock:  # They go out with the next entry.
                self._waiting.extendleft(reversed(entries))
