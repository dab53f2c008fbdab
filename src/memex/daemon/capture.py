"""When each source is read, and when the queue is worked."""

import threading
import time
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from memex import clock
from memex.daemon.supervisor import Supervisor
from memex.desktop.folders import on_macos
from memex.ingest import rereading
from memex.ingest.runner import Runner
from memex.ingest.sync.sources import SyncRequest
from memex.sources import SOURCES, Source
from memex.sources.feed import Feed
from memex.sources.files import watch_folders
from memex.store import jobs, progress
from memex.store.jobs import FETCH_KINDS, FILE_KINDS, REREAD_KINDS, JobKind
from memex.vault import Vault

# Waits are kept this short because they do not count the time that the machine sleeps.
_NAP_SECONDS = 30
_START_SECONDS = 3
_FIRST_RETRY = 5 * clock.SECOND
# A new process's first request to Apple Vision can take over ten seconds.
_WORKER_IDLE_SECONDS = 120 if on_macos() else 8


class Capture:
    def __init__(self, vault: Vault, supervisor: Supervisor) -> None:
        self._vault = vault
        self._supervisor = supervisor
        self._stop = supervisor.stop
        self._on = [source for source in SOURCES if source.is_on(vault.settings)]

    def start_clipboard(self) -> None:
        """Starts every source that is pushed, since what it misses can never be caught up."""
        for source in self._on:
            for feed in source.feeds(self._vault.settings) if source.schedule == "pushed" else ():
                settled = threading.Event()
                self._supervisor.start(feed.name, partial(self._follow, feed, settled))
                settled.wait(_START_SECONDS)

    def start_the_rest(self) -> None:
        supervisor = self._supervisor
        lanes = {"Reading files": FILE_KINDS + REREAD_KINDS, "Reading links": FETCH_KINDS}
        for name, kinds in lanes.items():
            supervisor.start(name, partial(self._work, name, kinds, supervisor.alarm()))
        supervisor.start("Requested syncs", partial(self._answer_requests, supervisor.alarm()))
        for source in SOURCES:
            if source not in self._on:
                self._vault.sources.report_off(source.id)
            elif isinstance(every := source.schedule, int):
                supervisor.start(f"Syncing {source.id}", partial(self._poll, source, every))
                if source.watcher:
                    supervisor.start(f"Watching {source.id}", partial(self._keep_up, source))
        if watched := [source for source in self._on if source.schedule == "watched"]:
            supervisor.start("Watching folders", partial(self._watch, watched))

    def _follow(self, feed: Feed, settled: threading.Event) -> None:
        on_trouble = partial(self._supervisor.set_trouble, "Saving copies")
        try:
            feed.follow(self._vault.gate, self._stop, on_trouble, settled.set)
        finally:
            settled.set()

    def _poll(self, source: Source, every: int) -> None:
        request, retry = SyncRequest(source.type, asked=False), _FIRST_RETRY
        while True:
            reports = self._vault.sources.sync_source(source, request, self._supervisor.advance)
            failed = any(report.state == "failing" for report in reports)
            retry = min(2 * retry, every) if failed else _FIRST_RETRY
            wait, began = retry if failed else every, clock.now()
            while 0 <= (passed := clock.now() - began) < wait:
                if self._stop.wait(min(_NAP_SECONDS, (wait - passed) / clock.SECOND)):
                    return

    def _keep_up(self, source: Source) -> None:
        """In a thread of its own, so that a large folder of notes holds up no screenshot."""
        request, advance = SyncRequest(source.type, asked=False), self._supervisor.advance
        self._supervisor.set_trouble(f"Watching {source.id}", None)
        for feed in source.changed_feeds(self._vault.settings, self._stop):
            if self._vault.sources.sync_feed(source, feed, request, advance).is_vault_failure:
                return

    def _watch(self, watched: Sequence[Source]) -> None:
        sources, advance = self._vault.sources, self._supervisor.advance
        feeds = [(source, feed) for source in watched for feed in sources.watched_feeds(source)]
        self._supervisor.set_trouble("Watching folders", None)
        by_folder = {feed.folder: (source, feed) for source, feed in feeds}
        for folder in watch_folders(by_folder, self._stop, due_at=lambda f: by_folder[f][1].due_at):
            source, feed = by_folder[folder]
            if sources.sync_feed(source, feed, SyncRequest(source.type), advance).is_vault_failure:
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
        if "reread" in kinds:
            rereading.queue_outdated(self._vault.database)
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
