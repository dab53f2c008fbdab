"""When each source is read, and when the queue is worked."""

import threading
import time
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from memex import clock
from memex.daemon.supervisor import Supervisor
from memex.desktop.folders import on_macos
from memex.ingest.runner import Runner
from memex.ingest.sync.clipboard import follow_clipboard
from memex.ingest.sync.report import Report
from memex.ingest.sync.sources import Syncable, SyncRequest, is_on
from memex.model import TYPES
from memex.sources.files import Folder, watch_folders
from memex.store import jobs, progress
from memex.store.jobs import FILE_KINDS, LINK_KINDS, JobKind
from memex.vault import Vault

_SYNC_EVERY: dict[Syncable, int] = {"history": 30 * clock.SECOND, "note": 30 * clock.MINUTE}
# Waits are kept this short because they do not count the time that the machine sleeps.
_NAP_SECONDS = 30
_CLIPBOARD_START_SECONDS = 3
# A new process's first request to Apple Vision can take over ten seconds.
_WORKER_IDLE_SECONDS = 120 if on_macos() else 8


def _failed(reports: Sequence[Report]) -> bool:
    return any(report.state == "failing" for report in reports)


class Capture:
    def __init__(self, vault: Vault, supervisor: Supervisor) -> None:
        self._vault = vault
        self._supervisor = supervisor
        self._stop = supervisor.stop

    def start_clipboard(self) -> None:
        """Returns once copies are being seen, or cannot be: one made before that is never taken."""
        on_trouble = partial(self._supervisor.set_trouble, "Saving copies")
        settled = threading.Event()

        def follow() -> None:
            try:
                follow_clipboard(self._vault.gate, self._stop, on_trouble, settled.set)
            finally:
                settled.set()

        if is_on(self._vault.settings, "clipboard"):
            self._supervisor.start("Clipboard", follow)
            settled.wait(_CLIPBOARD_START_SECONDS)

    def start_the_rest(self) -> None:
        supervisor, settings = self._supervisor, self._vault.settings
        for name, kinds in (("Reading files", FILE_KINDS), ("Reading links", LINK_KINDS)):
            supervisor.start(name, partial(self._work, name, kinds, supervisor.alarm()))
        supervisor.start("Requested syncs", partial(self._answer_requests, supervisor.alarm()))
        for source in _SYNC_EVERY:
            if is_on(settings, source):
                supervisor.start(f"Syncing {source}", partial(self._sync_regularly, source))
        if is_on(settings, "screenshot") or is_on(settings, "download"):
            supervisor.start("Watching folders", self._watch)
        for item_type in TYPES:
            if not is_on(settings, item_type):
                self._vault.sources.report_off(item_type)

    def _sync_regularly(self, source: Syncable) -> None:
        retry = 5 * clock.SECOND
        while True:
            request = SyncRequest(source, asked=False)
            reports = self._vault.sources.sync(request, self._supervisor.advance)
            wait = _SYNC_EVERY[source]
            retry = min(2 * retry, wait) if _failed(reports) else 5 * clock.SECOND
            wait, began = retry if _failed(reports) else wait, clock.now()
            while 0 <= (passed := clock.now() - began) < wait:
                if self._stop.wait(min(_NAP_SECONDS, (wait - passed) / clock.SECOND)):
                    return

    def _watch(self) -> None:
        sources, settings = self._vault.sources, self._vault.settings
        folders: list[Folder] = []
        for kind in ("screenshot", "download"):
            folders += sources.folders(kind) if is_on(settings, kind) else []
        self._supervisor.set_trouble("Watching folders", None)
        for folder in watch_folders(folders, self._stop):
            if sources.sync_folder(folder, self._supervisor.advance).is_vault_failure:
                return  # The supervisor starts over after a wait, and every folder is scanned.

    def _answer_requests(self, alarm: threading.Event) -> None:
        database = self._vault.database
        while not self._stop.is_set():
            alarm.clear()
            with database.read() as sql:
                requests = progress.unanswered(sql)
            for number, request in requests:
                reports = self._vault.sources.sync(SyncRequest(**request), self._supervisor.advance)
                with database.write() as tx:
                    progress.answer(tx.sql, number, list(map(asdict, reports)))
            self._supervisor.set_trouble("Requested syncs", None)
            alarm.wait(_NAP_SECONDS)

    def _work(self, name: str, kinds: Sequence[JobKind], alarm: threading.Event) -> None:
        runner = Runner(self._vault.gate, kinds)
        last_job = 0.0
        try:
            while not self._stop.is_set():
                alarm.clear()
                worked = runner.run_one(stopping=self._stop.is_set)
                self._supervisor.set_trouble(name, None)
                if worked:
                    self._supervisor.advance()
                    last_job = time.monotonic()
                    continue
                if time.monotonic() - last_job >= _WORKER_IDLE_SECONDS:
                    runner.worker.stop()
                with self._vault.database.read() as sql:
                    due = jobs.next_due(sql, runner.kinds)
                wait = _NAP_SECONDS if due is None else max(2, (due - clock.now()) / clock.SECOND)
                longest = _WORKER_IDLE_SECONDS if runner.worker.is_running else _NAP_SECONDS
                alarm.wait(min(wait, longest))
        finally:
            runner.worker.stop()
