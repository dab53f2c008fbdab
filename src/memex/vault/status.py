"""What the vault holds, how its sources are doing, and what it may be missing."""

from collections import Counter, defaultdict

import apsw

from memex import __version__, clock, presence
from memex.extension import pairing
from memex.filters import AnyFilter, During, Where, matching
from memex.ingest import upkeep
from memex.ingest.gate import Gate
from memex.ingest.importing import original
from memex.ingest.sync.report import ASK_THE_OWNER, NAMES
from memex.model import TYPES, Json, TimeRange
from memex.store import controls, deliveries, index, jobs, listing, meta, migrations, progress
from memex.store.migrations import MIGRATIONS
from memex.store.progress import STATES, Health
from memex.text.display import counted_are
from memex.vault.grants import OWNER, Grant
from memex.vault.shapes import instant
from memex.vault.unread import Unread, as_it_is_now, unread

_MAX_BLANKS_TOLD = _MAX_PUT_OFF_TOLD = 5
_MAX_PUT_OFF_WEIGHED = 200


def _stretch(span: TimeRange, now: int) -> str:
    began = clock.describe(span.after or 0)
    if span.before is None:
        return f"since {began}"
    if span.before <= now and clock.describe(span.before) == began:
        return f"briefly, on {began}"
    return f"{'since' if span.before > now else 'from'} {began} until {clock.describe(span.before)}"


def _chores(sql: apsw.Connection, gate: Gate) -> list[str]:
    return [f"Stored items are {chore.description}." for chore in upkeep.due_backfills(sql, gate)]


def _count_missing(sql: apsw.Connection, where: Where, reach: Where) -> int:
    """A link to a site that is down is tried for a week, which must not trouble every search."""
    span = where.span or TimeRange(clock.now() - clock.HOUR)
    recently = Where.of(reach, During(span))
    tried = matching(sql, [j.item for j in jobs.put_off(sql, _MAX_PUT_OFF_WEIGHED)], reach)
    concerned = matching(sql, list(tried), recently)
    return jobs.count_waiting(sql, reach) - len(tried) + len(concerned)


def _health(sql: apsw.Connection, where: Where, *, whole: bool) -> list[Health]:
    """Names and messages tell of profiles and folders, so a key gets only each type's state."""
    sources = [source for source in progress.health(sql) if where.admits_type(source.type)]
    if whole:
        return sources
    worst = {s.type: s for s in sorted(sources, key=lambda source: STATES.index(source.state))}
    return [
        source._replace(name=NAMES[kind], message=None if source.state == "ok" else ASK_THE_OWNER)
        for kind in TYPES
        if (source := worst.get(kind))
    ]


def _unread(sql: apsw.Connection, gate: Gate, where: Where, *, whole: bool) -> list[Unread]:
    found = unread(sql, gate, where)
    if whole:
        return found
    plain = {each.type: each.message_for_a_key for each in found}
    return [Unread(NAMES[kind], kind, told, told) for kind in TYPES if (told := plain.get(kind))]


def gaps(sql: apsw.Connection, gate: Gate, where: AnyFilter, grant: Grant = OWNER) -> list[str]:
    where, whole = Where.of(where, grant.filter()._replace(span=None)), grant.is_owner
    behind = _unread(sql, gate, where, whole=whole)
    return _gaps(sql, gate, where, grant.reach, behind, whole=whole)


def _gaps(
    sql: apsw.Connection,
    gate: Gate,
    where: Where,
    reach: Where,
    behind: list[Unread],
    *,
    whole: bool,
) -> list[str]:
    now, known = clock.now(), reach.span or TimeRange()
    found = [
        f"{source.name} unreadable since {clock.describe(source.since)}: {source.message}"
        for source in _health(sql, where, whole=whole)
        if source.state == "failing"
        # A source that was never read is missing from every time.
        and (where.span or TimeRange()).overlaps(TimeRange(source.last_success))
    ]
    # With no time asked about, only a pause that is still on matters.
    asked = where.span or TimeRange(now + 1)
    told = []
    for cause, kind, span in controls.gaps(sql):
        span = span.within(known)
        if cause == "paused" and asked.overlaps(span):
            told.append(f"Capture paused {_stretch(span, now)}.")
        elif cause == "missed" and asked.overlaps(span) and where.admits_type(kind or ""):
            told.append(f"Clipboard unreadable {_stretch(span, now)}.")
    if len(told) > _MAX_BLANKS_TOLD:
        earlier = len(told) - _MAX_BLANKS_TOLD
        told[:earlier] = [f"Capture was paused or interrupted {earlier} more times."]
    found += told
    found += [f"{each.name}: {each.message}" for each in behind]
    if waiting := _count_missing(sql, where, reach):
        found.append(f"{counted_are(waiting, 'item')} still waiting to be read.")
    if whole and index.is_behind(sql):
        found.append("A long text is still being indexed, so part of it may be missed.")
    if whole and migrations.has_unclassified(sql):
        found.append("Filters may miss what an older Memex just saved, until the next command.")
    return found + _chores(sql, gate)


def stats(sql: apsw.Connection, where: AnyFilter) -> Json:
    where = Where.of(where)
    by_type = dict.fromkeys(TYPES, 0) | listing.count_by_type(sql, where)
    filtered: dict[str, Json] = defaultdict(lambda: {"kept": 0, "collapsed": 0, "skipped": {}})
    skipped: Counter[str] = Counter()
    redacted = {}
    # The counters cover every type and all time, so a limited key gets none.
    for name, count in meta.counters(sql).items() if not where else ():
        source, _, what = name.partition(".")
        if source == "redacted":
            redacted[what] = count
        elif what.startswith("skipped."):
            filtered[source]["skipped"][reason := what.removeprefix("skipped.")] = count
            skipped[reason] += count
        else:
            filtered[source][what] = count
    return {
        "ok": True,
        "total": sum(by_type.values()),
        "byType": by_type,
        "waiting": jobs.count_waiting(sql, where),
        "clipboard": filtered["clipboard"],
        "bySource": dict(filtered),
        "skipped": dict(skipped),
        "redacted": redacted,
    }


def health() -> Json:
    return {"ok": True, "status": "ok", "version": __version__, "schemaVersion": len(MIGRATIONS)}


def status(gate: Gate, where: AnyFilter, *, whole: bool) -> Json:
    """Without `whole`, the rules, and the paths and names on this machine, are left out."""
    database, data_dir, where = gate.database, gate.settings.data_dir, Where.of(where)
    daemon = presence.find_daemon(data_dir)
    with database.read() as sql:
        pause = controls.current_pause(sql, clock.now())
        pause = pause and pause.within(where.span or TimeRange())
        behind = _unread(sql, gate, where, whole=whole)
        remarks = {each.name: each.message for each in behind}
        feeds = _health(sql, where, whole=whole)
        sources = [
            {
                "name": source.name,
                "type": source.type,
                "state": source.state,
                "message": source.message or remarks.get(source.name),
                "since": instant(source.since),
                "lastSuccess": instant(source.last_success),
            }
            for source in (as_it_is_now(feeds, gate.settings) if whole and not daemon else feeds)
        ]
        missing = _gaps(sql, gate, where, where, behind, whole=whole)
        answer = health() | stats(sql, where) | {"gaps": missing, "sources": sources}
        answer["chores"] = _chores(sql, gate)
        rules, put_off = controls.rules(sql), jobs.put_off(sql, _MAX_PUT_OFF_TOLD)
        delivered = deliveries.latest(sql)
    answer["paused"] = pause and {"since": instant(pause.after), "until": instant(pause.before)}
    answer["daemon"] = {"running": daemon is not None} | (daemon if daemon and whole else {})
    answer["encrypted"] = database.key is not None
    answer["erasurePending"] = database.erasure_owed()
    if whole:
        answer["putOff"] = [{"id": job.id, "reason": job.reason} for job in put_off]
        answer["extension"] = {
            "written": pairing.stored_key(data_dir) is not None,
            "lastDelivery": {browser: instant(at) for browser, at in delivered.items()},
        }
        answer["tunnel"] = presence.tunnel_address(data_dir)
        answer["needsRestart"] = presence.has_old_settings(gate.settings)
        answer["dataDir"] = str(data_dir)
        answer["bytes"] = database.path.stat().st_size
        answer["exclusions"] = [rule._asdict() for rule in rules if rule.kind != "pattern"]
        answer["secretPatterns"] = sum(rule.kind == "pattern" for rule in rules)
        answer["leftovers"] = [path.name for path in original.leftovers(data_dir)]
    return answer
