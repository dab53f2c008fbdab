"""Fetching visited pages on request: one now, or all those of some time.

The asking process does it, daemon or not, so that it sees how each reading ends.
"""

import math
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from memex import clock
from memex.advance import Advance
from memex.errors import InvalidInput
from memex.filters import Types, Where, site_of
from memex.ingest import visit_jobs
from memex.ingest.gate import Gate
from memex.ingest.runner import Reading, Runner
from memex.model import Item
from memex.store import items, listing
from memex.text.display import counted

MAX_AT_ONCE = 4
# A host that is busy or out of reach so many times in a row is left for another time.
_MAX_FAILURES = 3
_SKIPPED = {
    "unsafe": "holding a secret or acting when opened",
    "failed": "found unreadable before",
    "off": "while browser history is off",
    "paused": "while capture is paused",
    "noise": "searches or sign-in steps",
    "not listed": "not on the list of allowed sites",
    "expired": "past the maximum age of page text",
}

_workers = threading.BoundedSemaphore(MAX_AT_ONCE)


@dataclass
class Backlog:
    """The visited and imported pages of some time that have no text, and what became of them."""

    # The newest first, by host.
    waiting: dict[str | None, deque[int]] = field(default_factory=lambda: defaultdict(deque))
    read: int = 0
    unreadable: int = 0
    later: int = 0
    skipped: Counter[str] = field(default_factory=Counter)

    @property
    def left(self) -> int:
        return sum(map(len, self.waiting.values()))

    def describe(self) -> str:
        skipped = ", ".join(f"{n:,} {_SKIPPED.get(why, why)}" for why, n in self.skipped.items())
        sentences = {
            f"Read {counted(self.read, 'page')}.": True,
            f"{self.unreadable:,} could not be read; `memex show ID` says why.": self.unreadable,
            f"{self.later:,} did not answer; run this again later.": self.later,
            f"{self.left:,} not tried yet.": self.left,
            f"Skipped: {skipped}.": skipped,
        }
        return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _require_fetching(gate: Gate) -> None:
    if not gate.settings.fetch_links:
        raise InvalidInput("Nothing was fetched: link fetching is off (OMNICONTEXT_FETCH_LINKS=0).")


def read_one(gate: Gate, page: Item, seconds: float = math.inf) -> Reading:
    _require_fetching(gate)
    if page.form != "page":
        raise InvalidInput("That item is not a visited page or a saved link.")
    if visit_jobs.is_unsafe(page):
        return Reading("refused", "the link held a secret, or acts when it is opened")
    if not _workers.acquire(blocking=False):
        return Reading("later", f"{MAX_AT_ONCE} pages are being read already, which is the limit")
    try:
        runner, deadline = Runner(gate, ()), time.monotonic() + seconds
        with closing(runner.worker):
            reading = runner.read_page(page.key, lambda: time.monotonic() > deadline)
    finally:
        _workers.release()
    if reading.code == "interrupted":
        return Reading("later", f"it took longer than the limit of {seconds:g} seconds")
    return reading


def _wanted(gate: Gate, keys: Sequence[int], backlog: Backlog) -> Iterator[Item]:
    for key in keys:
        with gate.database.read() as sql:
            page = items.load(sql, key, chars=0, seen=1)
            if not page or page.form != "page" or page.has_text:
                continue
            if page.type != "history" and page.reason != visit_jobs.ONLY_IMPORTED:
                continue  # A saved link has a job of its own.
            why = visit_jobs.why_skipped(sql, gate.settings, page)
        if why:
            backlog.skipped[why] += 1
        else:
            yield page


def backlog_of(gate: Gate, where: Where) -> Backlog:
    _require_fetching(gate)
    with gate.database.read() as sql:
        seen = listing.sightings(sql, Where.of(where, Types(("history", "download"))))
        keys = list(dict.fromkeys(key for key, _ in seen))
    backlog = Backlog()
    for page in _wanted(gate, keys, backlog):
        backlog.waiting[site_of(page.url)].append(page.key)
    return backlog


def catch_up(gate: Gate, backlog: Backlog, advance: Advance) -> None:
    """One page at a time, the hosts taking turns. The backlog is right whenever this is stopped."""
    turns = deque((host, 0.0, 0) for host in backlog.waiting)
    runner = Runner(gate, ())
    with closing(runner.worker):
        while turns:
            host, not_before, failures = turns.popleft()
            keys, before = backlog.waiting[host], len(backlog.waiting[host])
            time.sleep(max(0, not_before - time.monotonic()))
            # Asked again, since a pause or a rule may have come meanwhile.
            for page in _wanted(gate, [keys[0]], backlog):
                code = runner.read_page(page.key).code
                backlog.read += code == "read"
                backlog.later += code == "later"
                backlog.unreadable += code == "unreadable"
                failures = failures + 1 if code == "later" else 0
                not_before = time.monotonic() + visit_jobs.REST / clock.SECOND
            keys.popleft()
            if failures == _MAX_FAILURES:
                backlog.later += len(keys)
                keys.clear()
            advance(before - len(keys))
            if keys:
                turns.append((host, not_before, failures))
