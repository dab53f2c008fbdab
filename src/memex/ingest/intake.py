"""The gate's second half, inside its transaction: may this record enter, and as which item?"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from memex import clock
from memex.filters import Where
from memex.ingest.exclusions import excluding_app_rule, excluding_rule
from memex.ingest.forms import identify, is_another_page, merge, policy_of, same_visits, seen_only
from memex.ingest.identity import (
    Identity,
    fingerprint_name,
    id_name,
    new_id,
    page_name,
    share_name,
    sighting_name,
)
from memex.ingest.offers import Arrival, Offer, Outcome, Verdict
from memex.model import Filter, Item, Json, Record, Sighting, TimeRange
from memex.settings import Settings
from memex.store import brought, controls, items, jobs, names
from memex.store.controls import Gap
from memex.store.database import Write
from memex.store.jobs import JobKind
from memex.text.urls import anchor_of, former_identity, url_identity

_INDEXED = (
    "type",
    "subtype",
    "content",
    "title",
    "summary",
    "url",
    "file_path",
    "marks",
    "form",
    "text_from",
)
_MAX_ALIASES = 1000
_HAS_OTHER_NAMES = re.compile("(?i)#|%23|amp|usqp")
_ONE_SITTING = 15 * clock.MINUTE


class Cleared(NamedTuple):
    """An offer whose record has been through the secret filter."""

    record: Record
    offer: Offer
    job: JobKind | None
    # The id as it was offered. If it held a secret, only its keyed hash is kept.
    given_id: str | None
    kinds: list[str]

    def anchored_name(self) -> str:
        """The name that a page would have with the anchor that was dropped from its address."""
        offered, url = self.offer.record.url or "", self.record.url or ""
        if "#" not in offered or "#" in url or self.record.form != "page" or self.kinds:
            return ""
        return (anchor := anchor_of(offered)) and page_name(url_identity(url), anchor)

    def identity(self) -> Identity:
        """A title or a path names its item as it was before redaction. Names are only hashed."""
        if not self.kinds:
            return identify(self.record)
        offered = self.offer.record
        return identify(replace(self.record, title=offered.title, file_path=offered.file_path))

    def seen_only(self, seen: list[Sighting]) -> "Cleared":
        return (
            self if seen == self.record.seen else self._replace(record=seen_only(self.record, seen))
        )


def _searched_metadata(item: Item) -> Json:
    return {name: value for name, value in item.metadata.items() if name != "aliases"}


def _has_passed(forgetting: int | None, since: int | None = None) -> bool:
    """A forgetting that seems yet to come is a clock set back, and keeps no new copy out."""
    return forgetting is not None and forgetting <= clock.now() and (since or 0) < forgetting


class Intake:
    def __init__(
        self,
        tx: Write,
        digest: Callable[[str], bytes],
        settings: Settings,
        arrival: Arrival,
        *,
        restore: bool,
    ) -> None:
        self._tx = tx
        self._digest = digest
        self._arrival = arrival
        self._heeds_tombstones = arrival in (Arrival.SYNCED, Arrival.IMPORTED) and not restore
        self._rules = [rule for rule in controls.rules(tx.sql) if rule.kind != "pattern"]
        self._paused = arrival is Arrival.LIVE and controls.current_pause(tx.sql, clock.now())
        self._blanks = []
        if arrival in (Arrival.SYNCED, Arrival.IMPORTED):
            causes = ("paused",) if restore else ("paused", "forgotten")
            self._blanks = [blank for blank in controls.gaps(tx.sql) if blank.cause in causes]
            if days := settings.history_max_age_days:
                too_old = TimeRange(before=clock.now() - days * clock.DAY)
                self._blanks.append(Gap("forgotten", "history", too_old))
        elif arrival is Arrival.LIVE:
            self._blanks = [
                blank._replace(span=blank.until_its_end)
                for blank in controls.gaps(tx.sql)
                if blank.cause == "forgotten" and _has_passed(blank.span.before)
            ]

    def take(self, cleared: Cleared) -> Outcome:
        if not (fingerprints := cleared.offer.record.fingerprints):
            return self._take(cleared)
        sql, digests = self._tx.sql, [self._digest(fingerprint_name(f)) for f in fingerprints]
        name = self._digest(cleared.identity().name or "")
        if self._heeds_tombstones and self._follow_tombstone(cleared.record, name, digests):
            return Outcome("forgotten")
        outcome = self._take(cleared)
        if key := names.look_up(sql, name).item:
            if not self._heeds_tombstones:
                names.drop(sql, digests)
            names.give(sql, key, digests)
        return outcome

    def _follow_tombstone(self, note: Record, name: bytes, fingerprints: list[bytes]) -> bool:
        """Whether it is a forgotten note. If so, its new path or its new text is buried too.

        This comes before pauses and rules, or a move that one of them hides would lose the trail.
        """
        sql, modified = self._tx.sql, note.seen[0].at
        named = names.look_up(sql, name)
        entries = [names.look_up(sql, digest) for digest in fingerprints]
        same = next((entry for entry in entries if entry != names.UNKNOWN), names.UNKNOWN)
        is_moved = same.forgotten_at is not None and modified <= same.forgotten_at
        if named.item:
            return is_moved and not same.item  # It was moved over another note.
        if entries[0].item:  # A living note, even if a forgotten one once had this path.
            names.drop(sql, [name])
        elif is_moved or named.forgotten_at is not None:
            names.bury(sql, [name, *fingerprints], modified)
            return True
        return False

    def _take(self, cleared: Cleared) -> Outcome:
        record = cleared.record
        if self._paused or self._waited_out_a_pause(record):
            return Outcome("paused")
        # The offer as it came, since redaction may have changed its address or path.
        if self._rules and (
            rule := excluding_rule(record, self._rules)
            or excluding_rule(cleared.offer.record, self._rules)
            or excluding_app_rule(cleared.offer.apps, self._rules)
        ):
            return Outcome("excluded", cause=rule.kind)
        if self._blanks and (
            self._arrival is not Arrival.IMPORTED or cleared.offer.is_exported_visit
        ):
            arrived_at = cleared.offer.arrived_at
            blanks = {s: self._blank_at(record, s, arrived_at or s.at) for s in record.seen}
            if not (seen := [sighting for sighting, blank in blanks.items() if blank is None]):
                first = blanks[record.seen[0]]
                return Outcome("paused" if first and first.cause == "paused" else "forgotten")
            cleared = cleared.seen_only(seen)
            record = cleared.record

        cleared = self._told_apart(cleared)
        identity = cleared.identity()
        name = self._digest(identity.name) if identity.name else None
        key, forgotten_at = self._find(cleared, identity, name)
        for former in self._former_entries(cleared):
            forgotten_at = max(filter(None, (forgotten_at, former.forgotten_at)), default=None)
            if former.item and self._heeds_tombstones:
                seen = [
                    s
                    for s in cleared.record.seen
                    if not self._was_removed(former.item, s, cleared.offer)
                ]
                if not seen:
                    return Outcome("forgotten")
                cleared = cleared.seen_only(seen)
            if "#" not in (cleared.record.url or ""):
                key = key or former.item
        record = cleared.record
        if self._arrival is Arrival.LIVE and _has_passed(forgotten_at, since=record.seen[0].at):
            return Outcome("forgotten")
        if forgotten_at is not None and self._heeds_tombstones:
            stays_out = key is None and (identity.stays_forgotten or cleared.offer.is_undated)
            if stays_out and identity.place and record.file_path:
                # It may have been renamed, and an edit under its new name is not new either.
                names.bury(self._tx.sql, [self._digest(identity.place)], forgotten_at)
            if stays_out or not (seen := [s for s in record.seen if s.at > forgotten_at]):
                return Outcome("forgotten")
            cleared = cleared.seen_only(seen)
            record = cleared.record
            record.created_at = None
        if record.created_at is None:
            record.created_at = min(sighting.at for sighting in record.seen)
        item = None if key is None else items.load(self._tx.sql, key, seen=1)
        if item is None:
            return self._add(cleared, identity, name)
        return self._merge(item, cleared, identity)

    def _entry(self, name: str) -> names.Entry:
        return names.look_up(self._tx.sql, self._digest(name))

    def _told_apart(self, cleared: Cleared) -> Cleared:
        """With its anchor back, if the title shows another page than that of the bare address."""
        if not (name := cleared.anchored_name()):
            return cleared
        record = cleared.record
        bare = self._entry(page_name(url_identity(record.url or ""))).item
        if anchored := self._entry(name).item:
            is_apart = anchored != bare
        elif page := bare and items.load(self._tx.sql, bare, chars=0, seen=0):
            # A share's title may be the user's own words.
            are_titles = page.type == record.type == "history" or self._arrival is Arrival.IMPORTED
            is_apart = are_titles and is_another_page(page, record)
        else:
            is_apart = False
        if not is_apart:
            return cleared
        anchor = f"#{anchor_of(cleared.offer.record.url or '')}"
        text = record.content + anchor * record.content.endswith(record.url or "")
        return cleared._replace(record=replace(record, url=f"{record.url}{anchor}", content=text))

    def _former_entries(self, cleared: Cleared) -> list[names.Entry]:
        """What is known of a page under its other names: release 0.1's, and with its anchor."""
        offered, url = cleared.offer.record.url or "", cleared.record.url or ""
        if cleared.record.form != "page" or not _HAS_OTHER_NAMES.search(offered):
            return []
        others = {page_name(former_identity(offered)), page_name(former_identity(url))}
        others |= {cleared.anchored_name()} - {""}
        return [self._entry(name) for name in sorted(others) if name != cleared.identity().name]

    def _waited_out_a_pause(self, record: Record) -> bool:
        """A copy can wait for a locked vault until the pause in which it was made has ended."""
        return self._arrival is Arrival.LIVE and controls.was_paused(
            self._tx.sql, record.seen[0].at
        )

    def _blank_at(self, record: Record, sighting: Sighting, at: int) -> Gap | None:
        for blank in (blank for blank in self._blanks if blank.span.holds(at)):
            where = Filter(None if blank.cause == "paused" else blank.kind, blank.span)
            if Where.of(where).holds(record, sighting._replace(at=at)):
                return blank
        return None

    def _find(
        self, cleared: Cleared, identity: Identity, name: bytes | None
    ) -> tuple[int | None, int | None]:
        """The item that this record already is, and when it was last forgotten."""
        sql, record = self._tx.sql, cleared.record
        key, forgotten_at = names.look_up(sql, name) if name else names.UNKNOWN
        if cleared.given_id:
            by_id = names.look_up(sql, self._digest(id_name(cleared.given_id)))
            key = key or by_id.item or (items.key_of(sql, record.id) if record.id else None)
            if by_id.forgotten_at is not None:
                forgotten_at = max(by_id.forgotten_at, forgotten_at or by_id.forgotten_at)
        if key is None and identity.place and self._arrival is not Arrival.IMPORTED:
            placed = names.look_up(sql, self._digest(identity.place))
            if record.note_id is None:
                return placed.item, forgotten_at or (None if placed.item else placed.forgotten_at)
            # By title, a note only finds a copy that was carried over, never another live note.
            twin = placed.item and items.load(sql, placed.item, chars=0, seen=0)
            if twin and twin.note_id is None:
                return twin.key, forgotten_at
            if not twin and (record.created_at or 0) <= (placed.forgotten_at or -1):
                return None, placed.forgotten_at
        return key, forgotten_at

    def _give_names(
        self, key: int, cleared: Cleared, name: bytes | None, place: str | None
    ) -> None:
        record = cleared.record
        digests = [name] if name else []
        other_ids = list(record.metadata.get("aliases", ()))
        if cleared.given_id and cleared.given_id != record.id:
            other_ids.append(cleared.given_id)
        wanted = [id_name(other) for other in other_ids] + ([place] if place else [])
        for digest in map(self._digest, filter(None, (*wanted, cleared.anchored_name()))):
            if names.look_up(self._tx.sql, digest).item is None:
                digests.append(digest)
        if digests:
            names.give(self._tx.sql, key, digests)

    def _attach(self, key: int, cleared: Cleared) -> bool:
        offer = cleared.offer
        if offer.pictures and not cleared.kinds:
            items.set_pictures(self._tx, key, offer.pictures)
        if offer.spool:
            items.set_spooled(self._tx, key, offer.spool)
        if cleared.job:
            jobs.queue(self._tx.sql, key, cleared.job, offer.priority)
        return cleared.job is not None

    def _add(self, cleared: Cleared, identity: Identity, name: bytes | None) -> Outcome:
        record = cleared.record
        record.id = record.id or new_id()
        key = items.insert(self._tx, record)
        self._give_names(key, cleared, name, identity.place)
        if cleared.job:  # A crash may have left an upload under this key, never committed.
            items.set_spooled(self._tx, key, ())
        queued = self._attach(key, cleared)
        return Outcome("added", record.id, key, redacted=len(cleared.kinds), queued=queued)

    def _merge(self, old: Item, cleared: Cleared, identity: Identity) -> Outcome:
        tx, record = self._tx, cleared.record
        record.seen = [self._as_known(old, s, cleared.offer) for s in same_visits(old, record.seen)]
        if self._heeds_tombstones:
            seen = [s for s in record.seen if not self._was_removed(old.key, s, cleared.offer)]
            if not seen:
                return Outcome("forgotten")
            if seen != record.seen:
                cleared = cleared.seen_only(seen)
                record = cleared.record
                record.created_at = min(sighting.at for sighting in seen)
        merged = merge(old, record, self._arrival, moved=cleared.offer.moved)
        item = replace(merged.item, created_at=min(old.created_at, record.created_at or 0))
        aliases = item.metadata.get("aliases", [])
        offered = [record.id, *record.metadata.get("aliases", ())]
        if others := [other for other in offered if other and other not in (item.id, *aliases)]:
            item.metadata = item.metadata | {"aliases": [*aliases, *others][-_MAX_ALIASES:]}
        if merged.read_again and cleared.job == "link" and not item.has_text:
            item.status, item.reason = "pending", None

        self._note_brought(old, item, record)
        sighted = items.add_sightings(tx, item, merged.seen)
        if sighted and item.form == "note" and item.file_path and self._arrival is Arrival.SYNCED:
            self._thin_edits(item)
        changed = _searched_metadata(item) != _searched_metadata(old) or any(
            getattr(item, field) != getattr(old, field) for field in _INDEXED
        )
        if changed:
            items.update(tx, item)
        elif item != old:
            items.update_state(tx, item)
        if item != old or self._arrival is not Arrival.SYNCED:
            self._rename(old, item, cleared)
        elif identity.stays_forgotten:
            self._give_names(item.key, cleared, None, identify(item).place)
        if merged.replaced and old.pictures and item.content != old.content:
            items.set_pictures(tx, item.key, ())
        attach = merged.read_again or (merged.replaced and changed)
        queued = attach and self._attach(item.key, cleared)
        verdict: Verdict = "updated" if changed or queued else "seen" if sighted else "known"
        return Outcome(verdict, item.id, item.key, redacted=len(cleared.kinds), queued=queued)

    def _thin_edits(self, note: Item) -> None:
        """An editor may save every few seconds. Of such a run, the first and the last are kept."""
        seen = items.sightings(self._tx.sql, note.key, 3)
        is_run = len(seen) == 3 and all(sighting.via == "edited" for sighting in seen)
        if is_run and seen[0].at - seen[2].at < _ONE_SITTING:
            items.remove_sightings(self._tx, note, [seen[1]])

    def _note_brought(self, old: Item, item: Item, record: Record) -> None:
        sql, policy = self._tx.sql, policy_of(item)
        # A visit's title or text can come late. Any other known sighting has brought its part.
        is_revised = (item.title, item.content) != (old.title, old.content)
        for run in policy.brought(record):
            is_known = items.has_sighting(sql, item.key, run.last, run.via)
            if is_known and not (is_revised and run.via == "visited"):
                continue
            if not brought.has_any(sql, item.key):
                whole = replace(old, seen=items.sightings(sql, item.key))
                brought.put(sql, item.key, policy.brought(whole))
            # A clip keeps only its first address, which is all that `forget --domain` can see.
            is_unseen = item.form == "text" and run.url != item.url
            brought.add(sql, item.key, run._replace(url=None) if is_unseen else run)

    def _rename(self, old: Item, item: Item, cleared: Cleared) -> None:
        """Let the item's names follow its fields."""
        before, after = identify(old), identify(item)
        stale = [self._digest(name) for name in before if name and name not in after]
        sql = self._tx.sql
        names.drop(sql, [d for d in stale if names.look_up(sql, d) == names.Entry(item.key)])
        if after.place and item.file_path != old.file_path and self._arrival is Arrival.SYNCED:
            names.give(sql, item.key, [self._digest(after.place)])  # It may have replaced a file.
        name = after.name or identify(cleared.record).name
        self._give_names(
            item.key,
            cleared._replace(record=item),
            self._digest(name) if name else None,
            after.place,
        )

    def _as_known(self, item: Item, sighting: Sighting, offer: Offer) -> Sighting:
        """An export rounds a visit's time in its own way, and may give a bookmark none."""
        if not (offer.is_undated or offer.is_exported_visit):
            return sighting
        slack = 2**62 if offer.is_undated else clock.SECOND
        return items.sighting_near(self._tx.sql, item.key, sighting, slack) or sighting

    def _was_removed(self, key: int, sighting: Sighting, offer: Offer) -> bool:
        name = sighting_name(key, sighting.at, sighting.via)
        digest = self._digest(share_name(key) if offer.is_undated else name)
        return names.look_up(self._tx.sql, digest).forgotten_at is not None
