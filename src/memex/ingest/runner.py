"""Works through the queue: hands each job to the worker, and brings its result to the gate."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memex import clock
from memex.desktop import folders
from memex.desktop.processes import Interrupted
from memex.errors import HoldsSecrets, MemexError, TryLater, Unreadable
from memex.ingest.exclusions import excluding_rule
from memex.ingest.file_offers import is_nameless
from memex.ingest.gate import Gate
from memex.ingest.worker import Task, Worker
from memex.model import Extracted, Item
from memex.store import controls, items, jobs, meta
from memex.store.jobs import FRESH, Job, JobKind
from memex.text.display import storable
from memex.text.paths import path_from, path_text

log = logging.getLogger(__name__)

# Apple Vision's accurate level has taken 200 seconds to fail, and the fast one comes after it.
_FILE_SECONDS = 300 if folders.on_macos() else 120
TIME_LIMITS: dict[JobKind, int] = {
    "file": _FILE_SECONDS,
    "upload": _FILE_SECONDS,
    "pictures": _FILE_SECONDS,
    "link": 300,
    "scans": 1800,
}
# The waits grow from 15 seconds to 6 hours, so a link outlasts about a week offline.
MAX_ATTEMPTS = 36
# How long a lesser job may go on once a fresh one is waiting.
_GRACE_SECONDS = 0.7

_ours: set[str] = set()


def _is_held(job: Job) -> bool:
    """Whether some living runner has the job. One that died holds nothing."""
    if job.runner is None:
        return False
    pid, since, _ = map(int, job.runner.split(":"))
    if pid == os.getpid():
        return job.runner in _ours
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    # Past this, the process id belongs to another program.
    return abs(clock.now() - since) < 2 * TIME_LIMITS[job.kind] * clock.SECOND


def _with_text(item: Item, read: Extracted) -> Item:
    # A file goes by its name; the title inside it is still searched, through the summary.
    is_file = item.form == "file"
    summary = [read.title if is_file else None, read.summary]
    if is_file and read.title and is_nameless(item):
        named = item.metadata | {"fileName": item.title}
        item = replace(item, title=read.title, metadata=named)
    own_name = read.metadata.get("fileName")
    return replace(
        item,
        content=read.text or ("" if is_file else item.content),
        text_from=("file" if is_file else "web")
        if read.text
        else "none"
        if is_file
        else item.text_from,
        subtype=read.subtype,
        title=item.title if is_file else read.title or item.title or own_name,
        summary="\n".join(filter(None, summary)) or None,
        marks=read.marks,
        metadata=item.metadata | read.metadata,
        status="pending" if read.wants_ocr else read.status,
        reason=None if read.wants_ocr else read.reason,
    )


class Runner:
    """One lane of work with a worker of its own. Any number of processes may run lanes."""

    def __init__(self, gate: Gate, kinds: Sequence[JobKind]) -> None:
        self._gate = gate
        self._database = gate.database
        self.kinds = [kind for kind in kinds if kind != "link" or gate.settings.fetch_links]
        self.worker = Worker()

    def run_one(
        self, keys: Sequence[int] | None = None, stopping: Callable[[], bool] = lambda: False
    ) -> bool:
        """Do the next job that is due, of these items if given. False if there was none to take."""
        with self._database.read() as sql:
            free = [job for job in jobs.due(sql, self.kinds, keys) if not _is_held(job)]
        if not free:
            return False
        claim = f"{os.getpid()}:{clock.now()}:{id(self)}"
        _ours.add(claim)
        try:
            with self._database.write() as tx:
                taken = jobs.assign(tx.sql, free[0], claim)
                item = items.load(tx.sql, free[0].item)
            if taken and item:
                job = free[0]._replace(runner=claim)
                self._run(job, item, stopping if keys else self._yielding(job, stopping))
        finally:
            _ours.discard(claim)
        return True

    def _yielding(self, job: Job, stopping: Callable[[], bool]) -> Callable[[], bool]:
        """A backlog job, or a long reading of scans, gives way to what the user has just saved."""
        noticed: list[float] = []

        def interrupt() -> bool:
            if not noticed and (job.priority < FRESH or job.kind == "scans"):
                with self._database.read() as sql:
                    waiting = jobs.due(sql, self.kinds)
                if any(j.priority == FRESH and j.kind != "scans" and not j.runner for j in waiting):
                    noticed.append(time.monotonic())
            return stopping() or bool(noticed and time.monotonic() - noticed[0] > _GRACE_SECONDS)

        return interrupt

    def _locate(self, item: Item) -> Path:
        """The item's file, even if its stored name had to be redacted."""
        path = path_from(item.file_path or "")
        if not path.exists():
            secrets = self._gate.secrets()
            with suppress(OSError):
                for other in path.parent.iterdir():
                    if secrets.redact(path_text(other)) == item.file_path:
                        return other
            if not path.parent.exists():  # Perhaps on a drive that will be plugged in again.
                raise TryLater("the file's folder is missing")
            raise Unreadable("the file was gone before it could be read")
        return path

    def _task(self, job: Job, item: Item) -> Task:
        patterns = None if item.forced else self._gate.patterns()
        task = Task(job.kind, TIME_LIMITS[job.kind], patterns=patterns)
        if job.kind == "link":
            with self._database.read() as sql:
                if excluding_rule(item, controls.rules(sql)):
                    raise Unreadable("not fetched: it has been excluded since it was saved")
            allowed = self._gate.settings.fetch_allow_hosts
            return task._replace(url=item.url or "", allow_hosts=allowed)
        paths = (*self._database.assets.read_spooled(item.key),) or (self._locate(item),)
        name = item.metadata.get("fileName") or item.title
        return task._replace(paths=paths, name=None if job.kind == "pictures" else name)

    def _run(self, job: Job, item: Item, interrupt: Callable[[], bool]) -> None:
        try:
            task = self._task(job, item)
            results = self.worker.run(task, interrupt)
        except Interrupted:
            with self._database.write() as tx:
                jobs.assign(tx.sql, job, None)
        except (Unreadable, TryLater, HoldsSecrets) as error:
            self._fail(job, error)
        else:
            self._succeed(job, task, results)

    def _succeed(self, job: Job, task: Task, results: list[Extracted]) -> None:
        read = results[0]
        while True:
            with self._database.read() as sql:
                before = items.load(sql, job.item, seen=0)
            if before is None:
                return
            keeps_text = job.kind == "pictures" or (
                job.kind == "link" and read.status == "partial" and before.status == "ready"
            )
            item = replace(before) if keeps_text else _with_text(before, read)
            kinds = self._gate.scrub(item)
            with self._database.write() as tx:
                # A late result must not revive what was forgotten, or undo what changed meanwhile.
                if not jobs.is_current(tx.sql, job):
                    return
                if task.patterns not in (None, controls.patterns(tx.sql)):
                    # Its pictures were painted without the newest pattern, so it is read again.
                    jobs.assign(tx.sql, job, None)
                    return
                if items.load(tx.sql, job.item, seen=0) != before:
                    continue
                self._gate.rewrite(tx, item, kinds)
                if not keeps_text or job.kind == "pictures":
                    items.set_pictures(tx, item.key, [r.picture for r in results if r.picture])
                if read.wants_ocr and job.kind != "scans":
                    jobs.queue(tx.sql, item.key, "scans", job.priority)
                else:
                    items.end_job(tx, item.key)
            log.info("%s: read #%d (%s)", item.type, item.key, item.status)
            return

    def _fail(self, job: Job, error: MemexError) -> None:
        retry = isinstance(error, TryLater) and job.attempts + 1 < MAX_ATTEMPTS
        reason = self._gate.secrets().redact(storable(str(error)))
        with self._database.write() as tx:
            item = items.load(tx.sql, job.item)
            if item is None or not jobs.is_current(tx.sql, job):
                return
            if isinstance(error, HoldsSecrets) and job.kind != "link":
                items.delete(tx, [item.key])
                meta.count(tx.sql, {f"{item.type}.skipped.secret: {reason}": 1})
                log.info("%s: secret %s", item.type, reason)
                return
            if retry:
                wait = min(15 * clock.SECOND * 2**job.attempts, 6 * clock.HOUR)
                jobs.postpone(tx.sql, job, clock.now() + wait)
            else:
                items.end_job(tx, item.key)
            if job.kind == "pictures" or (job.kind == "link" and item.has_text):
                return  # The text that it has is good, and stays.
            item.status = "pending" if retry else "partial" if job.kind == "scans" else "failed"
            item.reason = reason
            if item.status == "failed" and job.kind == "file" and item.content:
                # The file has been edited, so what it said before is no longer the user's.
                items.update(
                    tx, replace(item, content="", marks=[], summary=None, text_from="none")
                )
                items.set_pictures(tx, item.key, ())
            else:
                items.update_state(tx, item)
        log.info("%s: could not read #%d (%s)", item.type, item.key, item.status)
