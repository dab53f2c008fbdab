"""A sync that someone asked for. A running daemon does it: on macOS it holds the permissions."""

import time
from collections.abc import Sequence
from contextlib import suppress

from memex import presence
from memex.advance import Advance
from memex.errors import MemexError, VaultError
from memex.ingest import rereading
from memex.ingest.gate import Gate
from memex.ingest.sync.report import Report
from memex.ingest.sync.sources import Sources, SyncRequest
from memex.sources import source_of
from memex.store import items, jobs, progress
from memex.store.jobs import FILE_KINDS, REREAD_KINDS, JobKind

_POLL_SECONDS = 0.05


def _ask_daemon(gate: Gate, request: SyncRequest, deadline: float) -> list[Report] | None:
    """None if the daemon stopped before it answered."""
    database, data_dir = gate.database, gate.settings.data_dir
    with database.write() as tx:
        number = progress.ask(tx.sql, request._asdict())
    presence.wake_daemon(data_dir)
    while presence.find_daemon(data_dir):
        if time.monotonic() > deadline:
            raise MemexError("The daemon is still syncing, and will go on. Ask again shortly.")
        time.sleep(_POLL_SECONDS)
        with database.read() as sql:
            if (reply := progress.reply(sql, number)) is not None:
                break
    else:
        reply = None
    with database.write() as tx:
        progress.withdraw(tx.sql, number)
    return None if reply is None else [Report(**report) for report in reply]


def sync(sources: Sources, request: SyncRequest, advance: Advance, deadline: float) -> list[Report]:
    gate = sources.gate
    daemon = presence.find_daemon(gate.settings.data_dir)
    reports = (daemon and _ask_daemon(gate, request, deadline)) or sources.sync(request, advance)
    with suppress(VaultError), gate.database.write() as tx:  # The reports tell of a vault's fault.
        progress.note_success(tx.sql, (report.source for report in reports))
    return reports


def worth_telling(reports: list[Report]) -> list[Report]:
    """Of one type. A folder that Memex only guessed is no news, but a refusing browser is."""
    told = [r for r in reports if r.state != "unavailable" or not source_of(r.type).folders_setting]
    return told or reports[:1]


def read_now(
    gate: Gate, keys: Sequence[int], advance: Advance, deadline: float, kinds: Sequence[JobKind]
) -> None:
    """Return once these items are read, or put off, or the deadline has passed.

    A running daemon is left to do it, so that there is never a second worker beside its own.
    """
    from memex.ingest.runner import Runner

    runner = Runner(gate, kinds)
    try:
        left = len(keys)
        while left and time.monotonic() < deadline:
            daemon = presence.find_daemon(gate.settings.data_dir)
            is_left_to_daemon = daemon and (daemon["fetchesLinks"] or "link" not in kinds)
            if is_left_to_daemon or not runner.run_one(keys, lambda: time.monotonic() > deadline):
                time.sleep(_POLL_SECONDS)
            with gate.database.read() as sql:
                still = jobs.count_due(sql, runner.kinds, keys)
            advance(left - still)
            left = still
    finally:
        runner.worker.stop()


def reread_outdated(gate: Gate, advance: Advance) -> None:
    """A running daemon does this in its spare time, and is not waited for."""
    from memex.ingest.runner import Runner

    rereading.queue_outdated(gate.database)
    runner = Runner(gate, REREAD_KINDS)
    try:
        while not presence.find_daemon(gate.settings.data_dir) and runner.run_one():
            advance(1)
    finally:
        runner.worker.stop()


def read_waiting_files(
    gate: Gate, reports: Sequence[Report], advance: Advance, deadline: float
) -> None:
    """Also those that an earlier sync, or the watcher, queued. Each report keeps what is left."""
    with gate.database.read() as sql:
        keys = jobs.waiting(sql, FILE_KINDS)
    read_now(gate, keys, advance, deadline, FILE_KINDS)
    with gate.database.read() as sql:
        left = set(jobs.waiting(sql, FILE_KINDS))
        for report in reports:
            read = [items.load(sql, key, chars=0, seen=0) for key in report.queued]
            report.unreadable = sum(item.status == "failed" for item in read if item)
            refused = read.count(None)  # They turned out to be stores of secrets.
            report.added -= min(refused, report.added)
            report.skipped += refused
            report.queued = [key for key in report.queued if key in left]
