"""What any client can do with the vault, within its grant.

What only saving or syncing needs is imported there, so that a search starts sooner.
"""

import copy
import math
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Self

import apsw

from memex import clock
from memex.advance import Advance, unwatched
from memex.errors import Forbidden, HoldsSecrets, InvalidInput, NotFound, TooLarge
from memex.ingest import forgetting, upkeep
from memex.ingest.forgetting import Doomed, Removal
from memex.ingest.gate import Gate
from memex.ingest.identity import id_name, text_name
from memex.ingest.offers import Arrival, Offer, Outcome
from memex.ingest.scrub import storable
from memex.ingest.sync.report import Report
from memex.ingest.sync.sources import Sources, Syncable, SyncRequest
from memex.links.urls import split_link
from memex.meaning.process import ModelProcess
from memex.model import MAX_TEXT_CHARS, Filter, Item, ItemType, Json, Record, Sighting, TimeRange
from memex.search import engine, timeline
from memex.search.engine import SIGHTINGS_IN_A_LIST, Passage
from memex.settings import Settings, load_settings
from memex.store import items, listing, names
from memex.store.database import Database
from memex.store.jobs import FILE_KINDS, LINK_KINDS
from memex.text.passages import MAX_PASSAGE_CHARS
from memex.text.times import resolve_range
from memex.vault import meaning, status, syncing
from memex.vault.access_log import AccessLog
from memex.vault.grants import Grant
from memex.vault.owner import Owner
from memex.vault.results import Listing, Saved, SearchResult, TimelineResult

MAX_LIMIT = 100
MAX_SEARCH_OFFSET = 5000
MAX_LIST_OFFSET = 1_000_000
_AROUND = 30 * clock.MINUTE


def _page(limit: int, offset: int, max_offset: int) -> int:
    """The limit to use. One that is too high is lowered, as clients of the original expect."""
    if limit < 1:
        raise InvalidInput("limit must be 1 or more.")
    if not 0 <= offset <= max_offset:
        raise InvalidInput(f"offset must be from 0 to {max_offset:,}.")
    return min(limit, MAX_LIMIT)


class Vault:
    """Safe to share between threads. Every failure is a `MemexError` that names its cause."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings.data_dir)
        self.assets = self.database.assets
        self.gate = Gate(self.database, settings)
        self.sources = Sources(self.gate)
        self.model = ModelProcess(settings.data_dir, background=False)
        self.grant = Grant()
        self._action: str | None = None
        self._access = AccessLog(self.database)
        upkeep.mark_new_vault(self.gate)

    @classmethod
    def open(cls, settings: Settings | None = None) -> Self:
        return cls(settings or load_settings())

    def close(self) -> None:
        self.model.close()
        self._access.flush()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def as_client(self, grant: Grant, action: str | None = None) -> Self:
        """The same vault as this caller may use it. `action` is its tool or route, for the log."""
        view = copy.copy(self)
        view.grant, view._action = grant, action
        return view

    def sharing_commits(self) -> Self:
        """The same vault for a server, where saves that arrive together share one commit."""
        from memex.ingest.shared_commits import SharingGate

        view = copy.copy(self)
        view.gate = SharingGate(self.gate)
        return view

    @property
    def owner(self) -> Owner:
        """What only the user can do, on this machine. No remote route may lead here."""
        if not self.grant.is_unlimited:
            raise Forbidden("Only the vault's owner can do this.")
        return Owner(self.gate, self._access)

    def _shown(self, action: str, shown: Sequence[Item] = ()) -> None:
        """The last step of every call: trims what the grant hides, and notes what was shown."""
        if (earliest := self.grant.earliest()) is not None:
            for item in shown:
                item.seen = [s for s in item.seen if s.at >= earliest] or item.seen[:1]
                if item.created_at < earliest:
                    item.created_at, item.times_seen = item.seen[-1].at, len(item.seen)
        self._note(action, [item.key for item in shown])

    def _note(self, action: str, keys: Sequence[int]) -> None:
        if self.grant.client:
            self._access.note(self.grant.client, self._action or action, keys)

    def _load(self, sql: apsw.Connection, item_id: str, chars: int | None = None) -> Item:
        """An item out of the grant's reach is answered like one that does not exist."""
        item_id = storable(item_id)
        key = items.key_of(sql, item_id)
        key = key or names.look_up(sql, self.database.digest(id_name(item_id))).item
        reachable = key and listing.matching(sql, [key], self.grant.filter())
        if not (key and reachable and (item := items.load(sql, key, chars=chars))):
            raise NotFound("No item has that id. It may have been forgotten or have expired.")
        return item

    def search(
        self,
        query: str,
        *,
        type: str | None = None,
        when: str | None = None,
        after: str | None = None,
        before: str | None = None,
        limit: int = 5,
        offset: int = 0,
    ) -> SearchResult:
        self.grant.require("read")
        limit, span = _page(limit, offset, MAX_SEARCH_OFFSET), resolve_range(when, after, before)
        where = self.grant.filter(type, span)
        if not query.strip():
            raise InvalidInput("The query is empty.")
        lookup = meaning.Lookup(self.database, self.model)
        with self.database.read() as sql:
            same_text = names.look_up(sql, self.database.digest(text_name(query))).item
            found = engine.search(
                sql, query, where, limit, offset, same_text=same_text, by_meaning=lookup.finder
            )
            gaps = status.gaps(sql, self.gate, where._replace(span=span or found.hinted_span))
            gaps += lookup.gaps(sql)
        self._shown("search", [hit.item for hit in found.hits])
        return SearchResult(found.hits, span, gaps, found.corrections)

    def recent(
        self,
        *,
        type: str | None = None,
        when: str | None = None,
        after: str | None = None,
        before: str | None = None,
        limit: int = 10,
        offset: int = 0,
    ) -> Listing:
        self.grant.require("read")
        limit, span = _page(limit, offset, MAX_LIST_OFFSET), resolve_range(when, after, before)
        where = self.grant.filter(type, span)
        with self.database.read() as sql:
            keys = listing.newest(sql, where, offset + limit)[offset:]
            loaded = [
                items.load(sql, k, chars=MAX_PASSAGE_CHARS, seen=SIGHTINGS_IN_A_LIST) for k in keys
            ]
            result = Listing(
                list(filter(None, loaded)),
                span,
                status.gaps(sql, self.gate, where._replace(span=span)),
            )
        self._shown("recent", result.items)
        return result

    def get(self, item_id: str, *, offset: int = 0, length: int | None = None) -> Item:
        """One item, whole or with a part of its text. Its `length` is always that of the whole."""
        self.grant.require("read")
        if offset < 0 or (length is not None and length < 0):
            raise InvalidInput("offset and length cannot be negative.")
        with self.database.read() as sql:
            item = self._load(sql, item_id, None if length is None else offset + length)
        item.content = item.content[offset:]
        self._shown("get", [item])
        return item

    def find_in(self, item_id: str, query: str, most: int = 8) -> tuple[Item, list[Passage]]:
        """An item without its text, and its passages that match, the best first."""
        self.grant.require("read")
        lookup = meaning.Lookup(self.database, self.model)
        with self.database.read() as sql:
            item = self._load(sql, item_id, 0)
            passages = engine.search_within(sql, item.key, query, most, lookup.finder)
        self._shown("get", [item])
        return item, passages

    def picture(self, item_id: str, number: int = 0, *, thumbnail: bool = False) -> bytes:
        """A PNG with its secrets painted out. There is none until the image has been read."""
        self.grant.require("read")
        with self.database.read() as sql:
            item = self._load(sql, item_id, 0)
        path = self.assets.picture(item.key, number, thumbnail=thumbnail)
        if not (0 <= number < item.pictures and path.is_file()):
            raise NotFound("That item has no picture, or its picture has not been read yet.")
        self._shown("picture", [item])
        return path.read_bytes()

    def timeline(
        self,
        *,
        when: str | None = None,
        after: str | None = None,
        before: str | None = None,
        around: str | None = None,
        limit: int = 50,
    ) -> TimelineResult:
        """With no time given, today. `around` is an item's id: its last sighting in the range."""
        self.grant.require("read")
        span, centre = resolve_range(when, after, before), None
        with self.database.read() as sql:
            if around:
                earliest = self.grant.earliest()
                seen = [
                    s for s in self._load(sql, around, 0).seen if TimeRange(earliest).holds(s.at)
                ]
                centre = next((s for s in seen if span and span.holds(s.at)), seen[0]).at
                span = TimeRange(centre - _AROUND, centre + _AROUND)
            span = span or resolve_range("today", None, None) or TimeRange()
            where = self.grant.filter(None, span)
            found = timeline.timeline(sql, where, _page(limit, 0, 0), centre)
            gaps = status.gaps(sql, self.gate, where)
        if found.is_cut:
            gaps.append(f"Only the last {timeline.MAX_SIGHTINGS:,} sightings were looked at.")
        self._shown("timeline", [e.item for session in found.sessions for e in session.entries])
        return TimelineResult(found, span, gaps)

    def activity(self, days: int) -> dict[str, Counter[str]]:
        """Sightings by local day (YYYY-MM-DD) and type, over the last so many days."""
        self.grant.require("read")
        where = self.grant.filter(None, TimeRange(clock.now() - days * clock.DAY))
        by_day: dict[str, Counter[str]] = defaultdict(Counter)
        with self.database.read() as sql:
            for at, item_type, count in listing.count_by_quarter_hour(sql, where):
                by_day[clock.to_local(at).date().isoformat()][item_type] += count
        return dict(by_day)

    def _save(self, offer: Offer) -> Saved:
        # Saving a known item again is a new sighting, which would bring it within a key's limits.
        where = self.grant.filter()
        if "read" in self.grant.scopes and where != Filter() and (key := self.gate.find(offer)):
            with self.database.read() as sql:
                if not listing.matching(sql, [key], where):
                    raise Forbidden("That is in the vault already, outside this key's limits.")
        (outcome,) = self.gate.admit([offer], Arrival.ASKED)
        self._note("save", [outcome.key] if outcome.key else [])
        return Saved.of(outcome)

    def save_text(
        self,
        content: str,
        *,
        title: str | None = None,
        type: ItemType = "note",
        origin: str | None = None,
        force: bool = False,
    ) -> Saved:
        """Text, or a link, which is read afterwards. It returns once the item is on disk."""
        self.grant.require("write", "download" if split_link(content) else type)
        if force:
            self.owner  # noqa: B018 - raises for anyone else
        if not content.strip():
            raise InvalidInput("There is nothing to save: the text is empty.")
        if len(content) > MAX_TEXT_CHARS:
            raise TooLarge(f"The text is longer than the limit of {MAX_TEXT_CHARS:,} characters.")
        seen = Sighting(clock.now(), "shared", origin or self.grant.client)
        return self._save(Offer(Record(type, content, [seen], title=title or None, forced=force)))

    def save_upload(self, data: bytes, name: str, *, origin: str | None = None) -> Saved:
        """A photo or a file, which is read afterwards."""
        from memex.ingest.file_offers import offer_bytes

        self.grant.require("write", "download")
        if not data:
            raise InvalidInput("There is nothing to save: the file is empty.")
        seen = Sighting(clock.now(), "shared", origin or self.grant.client)
        try:
            return self._save(offer_bytes(data, name, "download", seen, self.gate.secrets()))
        except HoldsSecrets as error:
            self.gate.count_skipped("share", f"secret: {error}")
            return Saved.of(Outcome("secret", cause=str(error)))

    def await_reading(self, saved: Saved, seconds: float = math.inf) -> Saved:
        """Wait until a saved file or link has been read, and say how that went."""
        with self.database.read() as sql:
            key = items.key_of(sql, saved.id or "")
        if key is None:
            return saved
        deadline = time.monotonic() + seconds
        syncing.read_now(self.gate, [key], unwatched, deadline, FILE_KINDS + LINK_KINDS)
        with self.database.read() as sql:
            return saved.after_reading(items.load(sql, key, chars=0, seen=0))

    def forget(self, item_ids: Sequence[str]) -> Removal:
        """Erase these items. If one id is unknown, none is erased."""
        self.grant.require("delete")
        with self.database.read() as sql:
            keys = [self._load(sql, item_id, 0).key for item_id in item_ids]
        self._note("forget", keys)
        return forgetting.remove(self.database, Doomed(dict.fromkeys(keys)))

    def sync(
        self,
        type: Syncable,
        *,
        more: int | None = 0,
        restore: bool = False,
        seconds: float = math.inf,
        advance: Advance = unwatched,
    ) -> list[Report]:
        """Catch up, and wait for new files to be read. `more` takes old ones too; None, all."""
        self.grant.require("write", type)
        deadline = time.monotonic() + seconds
        reports = syncing.sync(self.sources, SyncRequest(type, more, restore), advance, deadline)
        self._note("sync", [])
        if type in ("screenshot", "download"):
            syncing.read_waiting_files(self.gate, reports, advance, deadline)
        return reports

    def stats(self) -> Json:
        self.grant.require("read")
        self._note("stats", [])
        with self.database.read() as sql:
            return status.stats(sql, self.grant.filter())

    def status(self) -> Json:
        self.grant.require("read")
        self._note("status", [])
        answer = status.status(self.gate, self.grant.filter(), whole=self.grant.is_unlimited)
        with self.database.read() as sql:
            answer["gaps"] += meaning.gaps(sql, self.settings.data_dir)
        return answer
