"""What the user did in a stretch of time, as sessions of items."""

from itertools import islice

import apsw

from memex import clock
from memex.filters import AnyFilter
from memex.model import VIAS, Entry, Session, Sighting, Timeline
from memex.store import items, listing

# A longer break than this starts a new session.
_BREAK = 30 * clock.MINUTE
MAX_SIGHTINGS = 20_000
_PREVIEW_CHARS = 300
# What was saved on purpose says most of a time, and a visit least.
_INCIDENTAL = dict.fromkeys(VIAS, 1) | {"shared": 0, "visited": 2}


def _sessions(seen: list[tuple[int, Sighting]]) -> list[dict[int, Sighting]]:
    sessions: list[dict[int, Sighting]] = []
    last = None
    for key, sighting in seen:
        if last is None or sighting.at - last > _BREAK:
            sessions.append({})
        if key not in sessions[-1] or sessions[-1][key].via == "visited" != sighting.via:
            sessions[-1][key] = sighting
        last = sighting.at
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
    sql: apsw.Connection, where: AnyFilter, most: int, around: int | None = None
) -> Timeline:
    seen = list(islice(listing.sightings(sql, where), MAX_SIGHTINGS))[::-1]
    found = _sessions(seen)
    # Every session gets its first entry before any gets a second.
    turns = [
        (turn, -index, key)
        for index, session in enumerate(found)
        for turn, key in enumerate(_telling(session, around))
    ]
    chosen = {(-index, key) for _, index, key in sorted(turns)[:most]}
    sessions = []
    for index, members in enumerate(found):
        times = [sighting.at for sighting in members.values()]
        session = Session(min(times), max(times))
        for key, sighting in sorted(members.items(), key=lambda pair: pair[1].at):
            session.counts[sighting.via] = session.counts.get(sighting.via, 0) + 1
            if (index, key) in chosen and (
                item := items.load(sql, key, chars=_PREVIEW_CHARS, seen=1)
            ):
                session.entries.append(Entry(item, sighting))
        if session.entries:
            sessions.append(session)
    return Timeline(sessions, len(turns) - len(chosen), len(seen) >= MAX_SIGHTINGS)
