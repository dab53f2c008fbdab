"""Taking things out of the vault for good: whole items, or only some of their sightings."""

import json
from collections.abc import Collection, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from memex import clock
from memex.advance import Advance, unwatched
from memex.filters import AnyFilter, During, Types, Where, matching
from memex.ingest.forms import policy_of, without
from memex.ingest.identity import id_name, share_name, sighting_name
from memex.model import Filter, Item, Sighting, TimeRange
from memex.settings import Settings
from memex.store import brought, controls, index, items, listing, names
from memex.store.controls import Gap
from memex.store.database import Database, Write
from memex.text.display import counted, counted_are

# Each batch is one transaction, short enough for capture to go on meanwhile.
# Work is counted in characters of text.
_BATCH_CHARS, _CHARS_A_SIGHTING, _CHARS_A_TRIM = 1_500_000, 1500, 30_000
_PURGED_AT_ONCE = 5000


@dataclass
class Selection:
    """What is about to go. Each item comes with its sightings that go, or None for all of it."""

    items: dict[int, list[Sighting] | None] = field(default_factory=dict)
    # Sources must not later bring what they have not yet offered from this stretch of time.
    blank: Gap | None = None

    def within(self, other: "Selection") -> "Selection":
        """What both would take."""
        both = Selection()
        for key in self.items.keys() & other.items.keys():
            ours, theirs = self.items[key], other.items[key]
            if ours is None or theirs is None:
                both.items[key] = ours or theirs
            elif shared := set(ours) & set(theirs):
                both.items[key] = list(shared)
        return both


class Removal(NamedTuple):
    items: int = 0
    # Items that lost some sightings and stay because they have others.
    trimmed: int = 0
    # False while a reader in another program still holds the old pages.
    erased: bool = True

    def describe(self) -> str:
        message = f"Forgot {counted(self.items, 'item')}."
        if not (self.items or self.trimmed):
            message += " Nothing stored matches."
        if self.trimmed:
            message += (
                f" {counted_are(self.trimmed, 'other item')} kept, text and all, for being seen at "
                "other times or in other ways too; only the matching sightings went."
            )
        if not self.erased:
            message += (
                " Another program is still reading the vault, so the old bytes are not erased "
                "yet. Memex erases them as soon as it runs and that reader is done."
            )
        return message


def sightings_matching(
    database: Database, where: AnyFilter, *, among: Collection[int] | None = None
) -> Selection:
    kind = Where.of(where).kind
    found: dict[int, list[Sighting]] = {}
    with database.read() as sql:
        seen = list(listing.sightings(sql, where, among=among))
        only_visited = matching(sql, list({key for key, _ in seen}), Where.of(Types(("history",))))
        for key, sighting in seen:
            # Removing a saved article does not remove the visits to its page.
            if (
                sighting.via != "visited"
                or kind in (None, "history", "link")
                or key in only_visited
            ):
                found.setdefault(key, []).append(sighting)
    return Selection(dict(found))


def gap_for(where: AnyFilter) -> Gap:
    span, now = where.span or TimeRange(), clock.now()
    last = now if span.before is None else min(span.before, now)
    return Gap("forgotten", where.kind, TimeRange(span.after, last))


def with_latecomers(database: Database, doomed: Selection, where: AnyFilter) -> Selection:
    """Close the selection's stretch of time, and add what has landed inside it since."""
    if not doomed.blank:
        return doomed
    with database.write() as tx:
        controls.add_gap(tx.sql, doomed.blank)
    late = sightings_matching(database, Where.of(where, During(doomed.blank.until_its_end)))
    for key, seen in doomed.items.items():
        late.items[key] = seen and list({*seen, *(late.items.get(key) or ())})
    return late


def _ids_of(item: Item) -> list[str]:
    return [id_name(item_id) for item_id in (item.id, *item.metadata.get("aliases", ()))]


def bury_ids(tx: Write, database: Database, item: Item) -> int:
    """So that importing an older copy does not bring the item back. Returns the instant used."""
    at = max(clock.now(), item.seen[0].at)
    names.bury(tx.sql, map(database.digest, _ids_of(item)), at)
    return at


def bury(tx: Write, database: Database, item: Item) -> None:
    """So that neither a source nor an import brings the item back."""
    names.bury_names_of(tx.sql, item.key, bury_ids(tx, database, item))


def _trim(tx: Write, database: Database, item: Item, lost: Sequence[Sighting]) -> None:
    items.remove_sightings(tx, item, lost)
    digests = [database.digest(sighting_name(item.key, s.at, s.via)) for s in lost]
    if any(sighting.via == "shared" for sighting in lost):
        digests.append(database.digest(share_name(item.key)))
    names.bury(tx.sql, digests, clock.now())
    item = items.load(tx.sql, item.key) or item
    if any(sighting.at == item.created_at for sighting in lost):
        item.created_at = item.seen[-1].at
        items.update_state(tx, item)
    whole = replace(item, seen=[*item.seen, *lost])
    before = brought.load(tx.sql, item.key) or policy_of(item).brought(whole)
    brought.put(tx.sql, item.key, kept := brought.narrowed(before, item.seen))
    if (left := without(item, before, kept)) != item:
        items.update(tx, left)
        if (item.type, left.type) == ("download", "history"):
            items.set_pictures(tx, item.key, ())
            items.end_job(tx, item.key)


def _remove_some(
    database: Database, queue: list[tuple[int, list[Sighting] | None]]
) -> tuple[int, int]:
    """One short transaction. Returns how many items went, and how many only lost sightings."""
    keys, trimmed, cost = [], 0, 0
    with database.write(settle=False) as tx:
        while queue and cost < _BATCH_CHARS:
            key, seen = queue.pop()
            if (item := items.load(tx.sql, key, chars=0)) is None:
                continue
            cost += item.length + _CHARS_A_SIGHTING * len(item.seen)
            if seen is None or set(item.seen) <= set(seen):
                bury(tx, database, item)
                keys.append(key)
            else:
                _trim(tx, database, item, seen)
                trimmed, cost = trimmed + 1, cost + _CHARS_A_TRIM
        items.delete(tx, keys)
    return len(keys), trimmed


def remove(database: Database, doomed: Selection, advance: Advance = unwatched) -> Removal:
    """Every item vanishes first, a batch at a time. Then their bytes are erased together."""
    deleted = trimmed = 0
    queue = sorted(doomed.items.items(), reverse=True)
    if doomed.blank:
        with database.write() as tx:
            controls.add_gap(tx.sql, doomed.blank)
    with database.in_steps(advance) if queue else nullcontext():
        while before := len(queue):
            gone, kept = _remove_some(database, queue)
            deleted, trimmed = deleted + gone, trimmed + kept
            advance(before - len(queue))
    return Removal(deleted, trimmed, not database.erasure_owed())


def remove_everything(database: Database) -> Removal:
    with database.read() as sql:
        is_large = index.count_passages(sql) > _PURGED_AT_ONCE
        keys = listing.keys_after(sql, 0, -1, 2**62) if is_large else []
    count = remove(database, Selection(dict.fromkeys(keys), gap_for(Filter()))).items if keys else 0
    with database.write() as tx:
        count += listing.count(tx.sql)
        names.bury(tx.sql, map(database.digest, _all_id_names(tx)), clock.now())
        controls.add_gap(tx.sql, gap_for(Filter()))
        items.delete_all(tx)
    database.shrink()
    return Removal(count, erased=not database.erasure_owed())


def _all_id_names(tx: Write) -> Iterable[str]:
    for item_id, aliases in listing.ids(tx.sql):
        yield from map(id_name, (item_id, *json.loads(aliases or "[]")))


def expire(database: Database, settings: Settings) -> Removal:
    return remove(database, expiring(database, settings))


def expiring(database: Database, settings: Settings) -> Selection:
    """The copies of old clips, and old visits if history has a limit."""
    now = clock.now()
    doomed = Selection()
    if days := settings.history_max_age_days:
        too_old = TimeRange(before=now - days * clock.DAY)
        doomed = sightings_matching(database, Filter("history", too_old))
    days, most = settings.clipboard_max_age_days, settings.clipboard_max_count
    with database.read() as sql:
        for rank, (key, copied_at) in enumerate(listing.last_copies(sql) if days or most else ()):
            if (most and rank >= most) or (days and copied_at < now - days * clock.DAY):
                doomed.items[key] = [s for s in items.sightings(sql, key) if s.via == "copied"]
    return doomed
