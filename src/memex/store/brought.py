"""What each sighting brought to its item, so that it can go when the sighting is forgotten.

A run of sightings that brought the same is one row. An item has no rows until it is met again:
its own fields say it all.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import apsw

from memex.model import ItemType, Sighting, Via


class Brought(NamedTuple):
    via: Via
    first: int
    last: int
    type: ItemType | None = None
    title: str | None = None
    url: str | None = None
    # Those that came with a link.
    words: str | None = None
    # Of the text that came with a visit.
    checksum: int | None = None

    def covers(self, sighting: Sighting) -> bool:
        return sighting.via == self.via and self.first <= sighting.at <= self.last


_SELECT = f"SELECT {', '.join(Brought._fields)} FROM brought WHERE item = ?"
_PUT = f"INSERT OR REPLACE INTO brought VALUES (?{', ?' * len(Brought._fields)})"


def load(sql: apsw.Connection, key: int) -> list[Brought]:
    return list(map(Brought._make, sql.execute(_SELECT, (key,))))


def has_any(sql: apsw.Connection, key: int) -> bool:
    return bool(sql.execute(f"{_SELECT} LIMIT 1", (key,)).get)


def put(sql: apsw.Connection, key: int, runs: Iterable[Brought]) -> None:
    """In place of all that the item has."""
    sql.execute("DELETE FROM brought WHERE item = ?", (key,))
    sql.executemany(_PUT, [(key, *run) for run in runs])


def add(sql: apsw.Connection, key: int, new: Brought) -> None:
    query = f"{_SELECT} AND via = ? AND first <= ? ORDER BY first DESC LIMIT 1"
    if row := sql.execute(query, (key, new.via, new.first)).get:
        run = Brought(*row)
        if run.last == new.last and new.checksum is None:  # A late title, for the same text.
            new = new._replace(checksum=run.checksum)
        if new._replace(first=run.first, last=run.last) == run:
            new = run._replace(last=max(run.last, new.last))
    sql.execute(_PUT, (key, *new))


def narrowed(runs: Iterable[Brought], seen: Iterable[Sighting]) -> list[Brought]:
    """The runs cut down to these sightings. One that lies in several belongs to the shortest."""
    times: dict[Via, list[int]] = defaultdict(list)
    for at, via in sorted(sighting[:2] for sighting in seen):
        times[via].append(at)
    kept, taken = [], set[tuple[Via, int]]()
    for run in sorted(runs, key=lambda run: run.last - run.first):
        some = times[run.via]
        inside = some[bisect_left(some, run.first) : bisect_right(some, run.last)]
        if own := [at for at in inside if (run.via, at) not in taken]:
            kept.append(run._replace(first=own[0], last=own[-1]))
            taken.update((run.via, at) for at in own)
    return kept


def sightings_titled(
    sql: apsw.Connection, matches: Callable[[str], bool]
) -> dict[int, list[Sighting]]:
    """By item, those that brought a title which it no longer has."""
    superseded = """SELECT item, via, first, last, b.title FROM brought b JOIN items i ON key = item
                    WHERE b.title NOT NULL AND b.title IS NOT i.title"""
    within = """SELECT at, via, origin FROM sightings
                WHERE item = ? AND via = ? AND at BETWEEN ? AND ?"""
    found: dict[int, list[Sighting]] = defaultdict(list)
    for *run, title in sql.execute(superseded):
        if matches(title):
            found[run[0]] += map(Sighting._make, sql.execute(within, run))
    return dict(found)
