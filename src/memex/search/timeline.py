"""What the user did in a stretch of time, as sessions of items."""

from collections.abc import Container
from itertools import islice, pairwise
from typing import NamedTuple

import apsw

from memex import clock
from memex.filters import AnyFilter, During, Met, Where
from memex.model import VIAS, Entry, Item, Session, Sighting, Timeline, TimeRange
from memex.store import items, listing

# A longer break than this starts a new session.
_BREAK = 30 * clock.MINUTE
MAX_SIGHTINGS = 300_000
# A page is a habit if it was opened in so many half hours, on so many days.
_HABIT_TIMES, _HABIT_DAYS, _HABITS = 6, 4, 12
_HABIT_SINCE = 14 * clock.DAY
_PREVIEW_CHARS = 300
# What was saved on purpose says most of a time, and a visit least.
_INCIDENTAL = dict.fromkeys(VIAS, 1) | {"shared": 0, "visited": 2}


def habits(sql: apsw.Connection, where: Where, reach: Where) -> list[tuple[Item, int]]:
    """Pages such as an inbox, with their visits in the range. The fortnight before counts too."""
    test, values = Where.of(where, Met("visited")).sql()
    after, before = where.span or TimeRange()
    lately = Where.of(reach, During(TimeRange(after and after - _HABIT_SINCE, before)))
    wider, more = lately.sql()
    query = f"""SELECT i.key, count(*) FROM sightings s JOIN items i ON i.key = s.item
                WHERE {test} AND i.type = 'history' GROUP BY i.key HAVING (
                    SELECT count(DISTINCT s.at / {_BREAK}) >= {_HABIT_TIMES}
                        AND count(DISTINCT s.at / {clock.DAY}) >= {_HABIT_DAYS}
                    FROM sightings s WHERE s.item = i.key AND {wider})
                ORDER BY 2 DESC, 1 LIMIT {_HABITS}"""
    rows = list(sql.execute(query, (*values, *more)))
    return [
        (item, n) for key, n in rows if (item := items.load(sql, key, chars=_PREVIEW_CHARS, seen=1))
    ]


class _Stretch(NamedTuple):
    session: Session
    # An item that is met again is listed once, but still keeps the session going.
    members: dict[int, Sighting]


def _sessions(seen: list[tuple[int, Sighting]], most: int) -> list[_Stretch]:
    """If there are too many to show each, those that begin in the same share of the time merge."""
    breaks = sum(b.at - a.at > _BREAK for (_, a), (_, b) in pairwise(seen))
    room = max(1, 2 * most // 3)
    share = (seen[-1][1].at - seen[0][1].at) // room + 1 if breaks >= room else 1
    sessions: list[_Stretch] = []
    last = began = 0
    for key, sighting in seen:
        part = (sighting.at - seen[0][1].at) // share
        if not sessions or (sighting.at - last > _BREAK and part != began):
            sessions.append(_Stretch(Session(sighting.at, sighting.at), {}))
            began = part
        session, members = sessions[-1]
        if key not in members or members[key].via == "visited" != sighting.via:
            members[key] = sighting
        session.last = last = sighting.at
    return sessions


def _telling(session: dict[int, Sighting], around: int | None) -> list[int]:
    """A session's items, those that say most first: the nearest, or else the deliberate ones."""
    keys = list(session)
    if around is not None:
        return sorted(keys, key=lambda key: abs(session[key].at - around))
    # Bit-reversed order spreads any first few over the whole session.
    spread = sorted(range(len(keys)), key=lambda index: f"{index:016b}"[::-1])
    return sorted((keys[index] for index in spread), key=lambda key: _INCIDENTAL[session[key].via])


def timeline(
    sql: apsw.Connection,
    where: AnyFilter,
    most: int,
    around: int | None = None,
    *,
    without: Container[int] = (),
) -> Timeline:
    seen = list(islice(listing.sightings(sql, where), MAX_SIGHTINGS))[::-1]
    found = _sessions(
        [pair for pair in seen if pair[0] not in without or pair[1].via != "visited"], most
    )
    # Every session gets its first entry before any gets a second.
    turns = [
        (turn, -index, key)
        for index, (_, members) in enumerate(found)
        for turn, key in enumerate(_telling(members, around))
    ]
    chosen = {(-index, key) for _, index, key in sorted(turns)[:most]}
    sessions = []
    for index, (session, members) in enumerate(found):
        for key, sighting in sorted(members.items(), key=lambda pair: pair[1].at):
            session.counts[sighting.via] = session.counts.get(sighting.via, 0) + 1
            if (index, key) in chosen and (
                item := items.load(sql, key, chars=_PREVIEW_CHARS, seen=1)
            ):
                session.entries.append(Entry(item, sighting))
        if session.entries:
            sessions.append(session)
    return Timeline(sessions, len(turns) - len(chosen), len(seen) >= MAX_SIGHTINGS)
