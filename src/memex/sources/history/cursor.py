"""How far a history has been read.

A time would miss visits synced from another device, which arrive late with early times. A bare
row id would miss visits after a clearing, when browsers hand out the same ids again. So the cursor
holds checksums of some visits: the newest that is still there is where reading resumes, and one
whose title has changed is offered again.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple
from zlib import crc32

from memex.sources.history.families import Visit

WATCHED_VISITS = 100


class _Trace(NamedTuple):
    identity: int
    state: int
    awaits_title: int


def _trace(visit: Visit, awaits_title: bool = False) -> _Trace:
    identity = crc32(f"{visit.at} {visit.url}".encode())
    state = crc32(f"{visit.is_page} {visit.title}".encode(), identity)
    return _Trace(identity, state, int(awaits_title))


class Cursor:
    def __init__(self, text: str | None) -> None:
        try:
            self._traces = {int(row[0]): _Trace(*row[1:]) for row in json.loads(text or "[]")}
        except (ValueError, TypeError, LookupError):
            # Reading everything again is harmless.
            self._traces = {}

    def __str__(self) -> str:
        rows = [(visit_id, *trace) for visit_id, trace in sorted(self._traces.items())]
        return json.dumps(rows, separators=(",", ":"))

    @property
    def watched_ids(self) -> list[int]:
        return list(self._traces)

    @property
    def last_id(self) -> int:
        return max(self._traces, default=-1)

    def reconcile(self, watched: list[Visit]) -> list[Visit]:
        """Given the watched rows as they are now, drop those gone and return those changed."""
        old = self._traces
        self._traces = {
            visit.id: old[visit.id]
            for visit in watched
            if _trace(visit).identity == old[visit.id].identity
        }
        last_id = self.last_id
        return [v for v in watched if v.id <= last_id and _trace(v).state != old[v.id].state]

    def advance(self, visits: Iterable[Visit], untitled_ids: set[int]) -> None:
        traces = self._traces | {v.id: _trace(v, v.id in untitled_ids) for v in visits}
        newest_first = sorted(traces, reverse=True)
        untitled = [visit_id for visit_id in newest_first if traces[visit_id].awaits_title]
        # One visit at each doubling of distance: clearing the last day then costs about a day.
        milestones = {(newest_first[0] - old).bit_length(): old for old in newest_first}
        kept = {*newest_first[:WATCHED_VISITS], *untitled[:WATCHED_VISITS], *milestones.values()}
        self._traces = {visit_id: traces[visit_id] for visit_id in kept}
