"""Works through the queue: hands each job to the worker, and brings its result to the gate."""

import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from memex import clock
from memex.desktop import folders
from memex.desktop.processes import Interrupted
from memex.errors import HoldsSecrets, MemexError, TryLater, Unreadable
from memex.filters import site_of
from memex.ingest import rereading, visit_jobs
from memex.ingest.exclusions import excluding_rule
from memex.ingest.file_offers import is_nameless
from memex.ingest.forms import is_improvement
from memex.ingest.gate import Gate
from memex.ingest.worker import Task, Worker
from memex.model import TEXT_FIRST_SEEN_AT, TEXT_SEEN_AT, Extracted, Item
from memex.store import controls, items, jobs, meta
from memex.store.jobs import FETCH_KINDS, FRESH, SPARE_TIME, Job, JobKind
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
    "visit": 300,
    "scans": 1800,
    "reread": 1800,
}
# The waits grow from 15 seconds to 6 hours, so a link outlasts about a week offline.
MAX_ATTEMPTS = 36
# About an hour. Nobody asked for that page, and `memex read` can catch up.
_MAX_VISIT_ATTEMPTS = 9
# How long a lesser job may go on once a fresh one is waiting.
_GRACE_SECONDS = 0.7

_ours: set[str] = set()


class Reading(NamedTuple):
    """How a job ended. "kept" is a reading that was no better than the item's text."""

    code: Literal["read", "kept", "unreadable", "later", "refused", "interrupted", "superseded"]
    # With "read", why only a part was.
    reason: str | None = None


_SUPERSEDED = Reading("superseded", "it was forgotten, or asked for again, meanwhile")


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


def _goes_before(other: Job, job: Job) -> bool:
    if job.priority == SPARE_TIME:
        return other.priority > job.priority
    return other.priority == FRESH and other.kind != "scans"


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


def _with_fetched_text(visit: Item, read: Extracted) -> Item:
    """The text goes with the page's newest visit. Its title stays the browser's."""
    page = _with_text(visit, read)
    page.metadata.pop(TEXT_FIRST_SEEN_AT, None)
    page.metadata[TEXT_SEEN_AT] = visit.seen[0].at
    return replace(page, title=visit.title or page.title)


class Runner:
    """One lane of work with a worker of its own. Any number of processes may run lanes."""

    def __init__(self, gate: Gate, kinds: Sequence[JobKind]) -> None:
        self._gate = gate
        self._database = gate.database
        links = gate.settings.fetch_links
        is_on = {"link": links, "visit": links and gate.settings.fetch_visited}
        self.kinds = [kind for kind in kinds if is_on.get(kind, True)]
        self.worker = Worker()

    @contextmanager
    def _claim(self) -> Iterator[str]:
        _ours.add(claim := f"{os.getpid()}:{clock.now()}:{id(self)}")
        try:
            yield claim
        finally:
            _ours.discard(claim)

    def run_one(
        self, keys: Sequence[int] | None = None, stopping: Callable[[], bool] = lambda: False
    ) -> bool:
        """Do the next job that is due, of these items if given. False if there was none to take."""
        with self._database.read() as sql:
            free = [job for job in jobs.due(sql, self.kinds, keys) if not _is_held(job)]
        if not free:
            return False
        with self._claim() as claim:
            with self._database.write() as tx:
                taken = jobs.assign(tx.sql, free[0], claim)
                item = items.load(tx.sql, free[0].item)
            if taken and item:
                job = free[0]._replace(runner=claim)
                run = {"visit": self._run_visit, "reread": self._reread}.get(job.kind, self._run)
                run(job, item, stopping if keys else self._yielding(job, stopping))
        return True

    def read_page(self, key: int, stopping: Callable[[], bool] = lambda: False) -> Reading:
        """Fetch this page now, because the user asked. A visited one gets this one attempt."""
        with self._claim() as claim:
            with self._database.write() as tx:
                if (page := items.load(tx.sql, key)) is None:
                    return _SUPERSEDED
                if rule := excluding_rule(page, controls.rules(tx.sql)):
                    return Reading("refused", f"its {rule.kind} is excluded (`memex exclude`)")
                jobs.queue(tx.sql, key, "visit" if page.type == "history" else "link", FRESH)
                jobs.assign(tx.sql, job := jobs.of_item(tx.sql, key), claim)
            try:
                return self._run(job._replace(runner=claim), page, stopping)
            finally:
                with self._database.write() as tx:
                    if job.kind == "visit" and jobs.is_current(tx.sql, job):
                        items.end_job(tx, key)

    def _run_visit(self, job: Job, page: Item, interrupt: Callable[[], bool]) -> Reading:
        """Nobody asked for this one, so it is checked again, and its host gets a rest."""
        with self._database.write() as tx:
            if not jobs.is_current(tx.sql, job):
                return _SUPERSEDED
            if why := visit_jobs.why_skipped(tx.sql, self._gate.settings, page):
                items.end_job(tx, page.key)
                return Reading("refused", why)
        reading = self._run(job, page, interrupt)
        rest = clock.MINUTE if reading.code == "later" else visit_jobs.REST
        with self._database.write() as tx:
            jobs.rest_host(tx.sql, site_of(page.url), clock.now() + rest)
        return reading

    def _reread(self, job: Job, file: Item, interrupt: Callable[[], bool]) -> Reading:
        with self._database.read() as sql:
            is_excluded = excluding_rule(file, controls.rules(sql))
        try:
            is_due = not is_excluded and rereading.is_same_file(file, self._locate(file))
        except TryLater as error:
            return self._fail(job, error)
        except Unreadable:
            is_due = False
        if is_due:
            return self._run(job, file, interrupt)
        with self._database.write() as tx:
            if jobs.is_current(tx.sql, job):
                items.end_job(tx, file.key)
        return Reading("kept", "its file is gone, changed or excluded")

    def _yielding(self, job: Job, stopping: Callable[[], bool]) -> Callable[[], bool]:
        """A backlog job, or a long reading of scans, gives way to what the user has just saved."""
        noticed: list[float] = []

        def interrupt() -> bool:
            if not noticed and (job.priority < FRESH or job.kind == "scans"):
                with self._database.read() as sql:
                    waiting = jobs.due(sql, self.kinds)
                if any(_goes_before(other, job) and not other.runner for other in waiting):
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
        if job.kind in FETCH_KINDS:
            with self._database.read() as sql:
                if excluding_rule(item, controls.rules(sql)):
                    raise Unreadable("not fetched: it has been excluded since it was saved")
            allowed = self._gate.settings.fetch_allow_hosts
            return task._replace(kind="link", url=item.url or "", allow_hosts=allowed)
        paths = (*self._database.assets.read_spooled(item.key),) or (self._locate(item),)
        name = item.metadata.get("fileName") or item.title
        return task._replace(paths=paths, name=None if job.kind == "pictures" else name)

    def _run(self, job: Job, item: Item, interrupt: Callable[[], bool]) -> Reading:
        try:
            task = self._task(job, item)
            results = self.worker.run(task, interrupt)
        except Interrupted:
            with self._database.write() as tx:
                jobs.assign(tx.sql, job, None)
            return Reading("interrupted")
        except (Unreadable, TryLater, HoldsSecrets) as error:
            return self._fail(job, error)
        if job.kind == "visit" and not results[0].text.strip():
            return self._fail(job, Unreadable("it has no text"))
        return self._succeed(job, task, results)

    def _succeed(self, job: Job, task: Task, results: list[Extracted]) -> Reading:
        read = results[0]
        while True:
            with self._database.read() as sql:
                before = items.load(sql, job.item, seen=1)
            if before is None:
                return _SUPERSEDED
            keeps_text = job.kind == "pictures" or (
                job.kind in FETCH_KINDS
                and before.has_text
                and not is_improvement(before, read.text, read.status)
            )
            if job.kind == "reread":
                read = rereading.losing_nothing(before, read)
            is_visit = (before.type, before.form) == ("history", "page")
            with_text = _with_fetched_text if is_visit else _with_text
            item = replace(before) if keeps_text else with_text(before, read)
            kinds = self._gate.scrub(item) + ([] if keeps_text else read.redacted)
            if job.kind == "reread":
                kinds = []  # They have been counted.
                if keeps_text := rereading.undoes_redaction(before, item):
                    item = before
            with self._database.write() as tx:
                # A late result must not revive what was forgotten, or undo what changed meanwhile.
                if not jobs.is_current(tx.sql, job):
                    return _SUPERSEDED
                if task.patterns not in (None, controls.patterns(tx.sql)):
                    # Its pictures were painted without the newest pattern, so it is read again.
                    jobs.assign(tx.sql, job, None)
                    return Reading("later", "a secret pattern was added meanwhile")
                if items.load(tx.sql, job.item, seen=1) != before:
                    continue
                if job.kind != "reread" or item != before:
                    self._gate.rewrite(tx, item, kinds)
                if not keeps_text or job.kind == "pictures":
                    items.set_pictures(tx, item.key, [r.picture for r in results if r.picture])
                if read.wants_ocr and job.kind != "scans":
                    jobs.queue(tx.sql, item.key, "scans", job.priority)
                else:
                    items.end_job(tx, item.key)
            log.info("%s: read #%d (%s)", item.type, item.key, item.status)
            if keeps_text and before.content != read.text:
                return Reading("kept", "what came is less than the text that it has")
            return (
                Reading("read", item.reason)
                if item.has_text
                else Reading("unreadable", "it has no text")
            )

    def _fail(self, job: Job, error: MemexError) -> Reading:
        most = _MAX_VISIT_ATTEMPTS if job.kind == "visit" else MAX_ATTEMPTS
        retry = isinstance(error, TryLater) and job.attempts + 1 < most
        reason = self._gate.secrets().redact(storable(str(error)))
        reading = Reading("later" if isinstance(error, TryLater) else "unreadable", reason)
        with self._database.write() as tx:
            item = items.load(tx.sql, job.item)
            if item is None or not jobs.is_current(tx.sql, job):
                return _SUPERSEDED
            if isinstance(error, HoldsSecrets) and job.kind not in FETCH_KINDS:
                items.delete(tx, [item.key])
                meta.count(tx.sql, {f"{item.type}.skipped.secret: {reason}": 1})
                log.info("%s: secret %s", item.type, reason)
                return reading
            if retry:
                wait = min(15 * clock.SECOND * 2**job.attempts, 6 * clock.HOUR)
                jobs.postpone(tx.sql, job, clock.now() + wait)
            else:
                items.end_job(tx, item.key)
            if job.kind == "pictures" or (job.kind in FETCH_KINDS and item.has_text):
                return reading  # The text that it has is good, and stays.
            if job.kind == "reread" and (item.has_text or item.pictures or reading.code == "later"):
                return reading  # What it has is better than nothing.
            if job.kind == "visit" and reading.code == "later":
                return reading  # A visit is whole without its text, so it is never `pending`.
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
        return reading
