"""What the daemon does by itself: expiry, rescans, finishing erasures, giving memory back."""

import gc
import logging
import time

from memex import clock
from memex.daemon.supervisor import Supervisor
from memex.desktop.processes import trim_heap
from memex.ingest import forgetting, pages, upkeep
from memex.text.decoding import release_models
from memex.text.display import counted
from memex.vault import Vault

log = logging.getLogger(__name__)

NAME = "Housekeeping"
_ROUND_SECONDS = 5
# Age passes without any write, so expiry is also looked at this often.
_EXPIRY_SECONDS = 600
_REST_SECONDS = 15


class ClockWatch:
    """Expiry cannot be undone, so it waits for a clock that has leapt ahead to be put right.

    A long sleep looks the same, and costs only that wait.
    """

    LEAP, DOUBT_SECONDS = clock.DAY, 3600

    def __init__(self) -> None:
        self._last = clock.now()
        self._doubted_until = time.monotonic()

    def is_trusted(self) -> bool:
        last, self._last = self._last, clock.now()
        if self._last - last > self.LEAP:
            self._doubted_until = time.monotonic() + self.DOUBT_SECONDS
        return time.monotonic() >= self._doubted_until


def _give_memory_back(vault: Vault) -> None:
    vault.database.release_memory()
    release_models()
    gc.collect()
    trim_heap()


def keep_house(vault: Vault, supervisor: Supervisor) -> None:
    database, watch = vault.database, ClockWatch()
    upkeep.drop_stray_files(vault.gate)
    seen_change, expired_at, rested_at = None, 0.0, 0.0
    while not supervisor.stop.is_set():
        change, may_expire = database.change_stamp(), watch.is_trusted()
        if change != seen_change or abs(time.time() - expired_at) > _EXPIRY_SECONDS:
            database.classify_old_writes()
            if may_expire and (removal := forgetting.expire(database, vault.settings)).items:
                log.info("expired %s", counted(removal.items, "item"))
            if may_expire and (count := pages.expire_texts(database, vault.settings)):
                log.info("expired the text of %s", counted(count, "page"))
            upkeep.run_backfills(vault.gate, supervisor.advance)
            database.finish_what_was_left()
            supervisor.advance()
            supervisor.set_trouble(NAME, None)
            seen_change, expired_at = change, time.time()
        busy_at = supervisor.last_busy
        if busy_at > rested_at and time.monotonic() - busy_at > _REST_SECONDS:
            _give_memory_back(vault)
            rested_at = time.monotonic()
        supervisor.stop.wait(_ROUND_SECONDS)
