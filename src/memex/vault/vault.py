"""What any client can do with the vault, within its grant."""

import copy
import math
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from typing import Self, Unpack

import apsw

from memex import clock
from memex.advance import Advance, Progress, _no_progress, unwatched
from memex.encryption.key import Key
from memex.errors import Forbidden, HoldsSecrets, InvalidInput, MemexError, NotFound, TooLarge
from memex.filters import During, Filters, Where, matching, one_of
from memex.ingest import forgetting, rereading, upkeep
from memex.ingest.forgetting import Removal, Selection
from memex.ingest.gate import MAX_GROUPED_CHARS, Gate
from memex.ingest.identity import id_name, text_name
from memex.ingest.offers import STORED, Offer, Outcome
from memex.ingest.sync.report import Report, for_a_key
from memex.ingest.sync.sources import Sources, Syncable, SyncRequest
from memex.meaning.process import ModelProcess
from memex.model import (
    LIST_ORDERS,
    MAX_TEXT_CHARS,
    SEARCH_ORDERS,
    Filter,
    Item,
    ItemType,
    Json,
    Passage,
    Record,
    Sighting,
    TimeRange,
)
from memex.search import engine, timeline
from memex.search.digest import digest
from memex.search.engine import SIGHTINGS_IN_A_LIST
from memex.settings import Settings, load_settings, vault_key
from memex.store import items, listing, names
from memex.store.access import AccessLog
from memex.store.database import Database
from memex.store.jobs import FILE_KINDS, LINK_KINDS, REREAD_KINDS
from memex.text.display import label_with_kind, one_line, storable
from memex.text.passages import MAX_PASSAGE_CHARS
from memex.text.shared_links import split_link
from memex.text.times import resolve_range
from memex.vault import lookup, status, syncing
from memex.vault.grants import OWNER, Grant
from memex.vault.lookup import Lookup
from memex.vault.owner import Owner
from memex.vault.pages import Pages
from memex.vault.results import DigestResult, Fetched, Listing, Saved, SearchResult, TimelineResult

MAX_LIMIT = 100
MAX_SEARCH_OFFSET = engine.MAX_RESULTS
MAX_LIST_OFFSET = 1_000_000
_LABEL_CHARS = 400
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

    def __init__(
        self, settings: Settings, *, progress: Progress = _no_progress, key: Key | None = None
    ) -> None:
        self.settings = settings
        key = key or vault_key(settings.data_dir, settings.key_command)
        self.database = Database(settings.data_dir, progress=progress, key=key)
        self.assets = self.database.assets
        self.gate = Gate(self.database, settings)
        self.sources = Sources(self.gate)
        self.model = ModelProcess(settings.data_dir, background=False, key=key)
        self.grant = OWNER
        self._action: str | None = None
        self._is_for_event_loop = False
        self._access = AccessLog(self.database)
        upkeep.mark_new_vault(self.gate)

    @classmethod
    def open(cls, settings: Settings | None = None, *, progress: Progress = _no_progress) -> Self:
        """`progress` is told of an upgrade, if the vault needs one."""
        return cls(settings or load_settings(), progress=progress)

    def close(self) -> None:
        self.model.close()
        self._access.flush()
        self.database.close()

    def reopened(self) -> Self:
        """This vault; or, closing it, the one that a restore or a conversion put in its place."""
        if not self.database.is_replaced():
            return self
        successor = self.open(self.settings)
        self.close()
        return successor

    def require_in_place(self) -> None:
        """Raises if its file has been moved, replaced or upgraded by a newer Memex."""
        with self.database.read():
            pass

    def use_settings(self, settings: Settings) -> None:
        """From the next call on. They must be those of the same data folder."""
        self.settings = self.gate.settings = settings

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def owner(self) -> Owner:
        """What only the user can do, on this machine. No remote route may lead here."""
        self.grant.require_owner()
        return Owner(self.gate, self._access)

    @property
    def pages(self) -> Pages:
        """For the browser extension, whose own key is checked by its route."""
        self.grant.require_owner()
        return Pages(self.gate)

    def as_client(self, grant: Grant, action: str | None = None) -> Self:
        """The same vault as this caller may use it. `action` is its tool or route, for the log."""
        view = copy.copy(self)
        view.grant, view._action = grant, action
        return view

    def _note(self, action: str, keys: Sequence[int]) -> None:
        if self.grant.client:
            self._access.note(self.grant.client, self._action or action, [*dict.fromkeys(keys)])

    def _load(self, sql: apsw.Connection, item_id: str, chars: int | None = None) -> Item:
        """An item out of the grant's reach is answered like one that does not exist."""
        item_id = storable(item_id)
        key = items.key_of(sql, item_id)
        key = key or names.look_up(sql, self.database.digest(id_name(item_id))).item
        reachable = key and matching(sql, [key], self.grant.reach)
        if not (key and reachable and (item := items.load(sql, key, chars=chars))):
            raise NotFound(
                f"No item has that id ({one_line(item_id, 60)}). "
                "It may have been forgotten or have expired."
            )
        return item

    def _shown(self, action: str, shown: Sequence[Item] = (), asked: Where | None = None) -> None:
        """The last step of every call. Items keep only the sightings that pass the filter and the
        grant, and what was shown is noted."""
        reach, is_limited = self.grant.reach, bool(self.grant.days)
        if asked or is_limited:
            where = Where.of(asked, reach)
            with self.database.read() as sql:
                for item in shown:
                    # With none, it has left the key's days this very moment.
                    if is_limited and (
                        seen := listing.sightings_of(sql, item.key, reach) or item.seen[:1]
                    ):
                        item.times_seen = len(seen)
                        if not (reach.span or TimeRange()).holds(item.created_at):
                            item.created_at = seen[-1].at
                    passing = listing.sightings_of(sql, item.key, where, len(item.seen))
                    item.seen = passing or item.seen[:1]
        self._note(action, [item.key for item in shown])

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
        order: str | None = None,
        without: Collection[int] = (),
        **filters: Unpack[Filters],
    ) -> SearchResult:
        """`without` has the keys of items to leave out, such as those of earlier pages."""
        self.grant.require("read")
        limit, reach = _page(limit, offset, MAX_SEARCH_OFFSET), self.grant.reach
        asked = Where.from_arguments(type, when, after, before, **filters)
        if not query.strip():
            raise InvalidInput("The query is empty.")
        model = Lookup(self.database, self.model)
        with self.database.read() as sql:
            found = engine.search(
                sql,
                query,
                Where.of(asked, reach),
                limit,
                offset,
                same_text=names.look_up(sql, self.database.digest(text_name(query))).item,
                by_meaning=model.finder,
                reach=reach,
                order=order and one_of("order", order, SEARCH_ORDERS),
                without=without,
            )
            about = asked if asked.span else Where.of(asked, Filter(span=found.hinted_span))
            gaps = status.gaps(sql, self.gate, about, self.grant) + model.gaps(sql, self.grant)
        self._shown("search", [hit.item for hit in found.hits], asked)
        return SearchResult(
            *(found.hits, asked.span, gaps, found.corrections, found.hinted_kinds),
            *(found.unmatched, found.weak, found.asks_for_digest, found.hinted_span),
            by_meaning=found.by_meaning,
        )

    def recent(
        self,
        *,
        type: str | None = None,
        when: str | None = None,
        after: str | None = None,
        before: str | None = None,
        limit: int = 10,
        offset: int = 0,
        order: str | None = None,
        without: Collection[int] = (),
        **filters: Unpack[Filters],
    ) -> Listing:
        self.grant.require("read")
        limit, order = (
            _page(limit, offset, MAX_LIST_OFFSET),
            one_of("order", order or "newest", LIST_ORDERS),
        )
        asked = Where.from_arguments(type, when, after, before, **filters)
        with self.database.read() as sql:
            where, depth = Where.of(asked, self.grant.reach), offset + limit + len(without)
            keys = [key for key in listing.in_order(sql, where, order, depth) if key not in without]
            loaded = [
                items.load(sql, key, chars=MAX_PASSAGE_CHARS, seen=SIGHTINGS_IN_A_LIST)
                for key in keys[offset : offset + limit]
            ]
            gaps = status.gaps(sql, self.gate, asked, self.grant)
        self._shown("recent", found := list(filter(None, loaded)), asked)
        return Listing(found, asked.span, gaps)

    def digest(
        self,
        *,
        type: str | None = None,
        when: str | None = None,
        after: str | None = None,
        before: str | None = None,
        **filters: Unpack[Filters],
    ) -> DigestResult:
        """With no time given, the past week."""
        self.grant.require("read")
        when = when or (None if after or before else "past week")
        asked, reach = Where.from_arguments(type, when, after, before, **filters), self.grant.reach
        with self.database.read() as sql:
            found = digest(sql, Where.of(asked, reach), reach)
            gaps = status.gaps(sql, self.gate, asked, self.grant)
        examples = [item for topic in found.topics for item in topic.items]
        self._shown("digest", [*(item for item, _ in found.most_seen), *examples], asked)
        return DigestResult(found, asked.span or TimeRange(), gaps)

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
        model = Lookup(self.database, self.model)
        with self.database.read() as sql:
            item = self._load(sql, item_id, 0)
            passages = engine.search_within(
                sql, item.key, query, most, model.finder, reach=self.grant.reach
            )
        self._shown("get", [item])
        return item, passages

    def places_in(
        self, item_id: str, query: str, words: Sequence[str], at: int = 0
    ) -> list[tuple[int, int]]:
        """The start and end of each match in an item's text, for a hit's words and its place."""
        return engine.places_in(self.get(item_id).content, query, words, at)

    def picture(self, item_id: str, number: int = 0, *, thumbnail: bool = False) -> bytes:
        """A PNG with its secrets painted out. There is none until the image has been read."""
        self.grant.require("read")
        with self.database.read() as sql:
            item = self._load(sql, item_id, 0)
        is_there = 0 <= number < item.pictures
        if not (
            data := is_there and self.assets.read_picture(item.key, number, thumbnail=thumbnail)
        ):
            raise NotFound("That item has no picture, or its picture has not been read yet.")
        self._shown("picture", [item])
        return data

    def timeline(
        self,
        *,
        when: str | None = None,
        after: str | None = None,
        before: str | None = None,
        around: str | None = None,
        limit: int = 50,
        type: str | None = None,
        **filters: Unpack[Filters],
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
            asked = Where.of(Where.from_arguments(type, **filters), During(span))
            where = Where.of(asked, self.grant.reach)
            habits = [] if around else timeline.habits(sql, where, self.grant.reach)
            folded = {item.key for item, _ in habits}
            found = timeline.timeline(sql, where, _page(limit, 0, 0), centre, without=folded)
            gaps = status.gaps(sql, self.gate, where, self.grant)
        if found.is_cut:
            gaps.append(f"Only the last {timeline.MAX_SIGHTINGS:,} sightings were looked at.")
        entered = [entry.item for session in found.sessions for entry in session.entries]
        self._shown("timeline", [*entered, *(item for item, _ in habits)], asked)
        return TimelineResult(found, span, gaps, habits)

    def activity(self, days: int) -> dict[str, Counter[str]]:
        """Sightings by local day (YYYY-MM-DD) and type, over the last so many days."""
        self.grant.require("read")
        where = Where.of(During(TimeRange(clock.now() - days * clock.DAY)), self.grant.reach)
        by_day: dict[str, Counter[str]] = defaultdict(Counter)
        with self.database.read() as sql:
            for at, item_type, count in listing.count_by_quarter_hour(sql, where):
                by_day[clock.to_local(at).date().isoformat()][item_type] += count
        return dict(by_day)

    def stats(self) -> Json:
        self.grant.require("read")
        self._note("stats", [])
        with self.database.read() as sql:
            return status.stats(sql, self.grant.reach)

    def status(self) -> Json:
        self.grant.require("read")
        self._note("status", [])
        answer = status.status(self.gate, self.grant.reach, whole=self.grant.is_owner)
        if self.grant.types or self.grant.days:
            answer["limits"] = {"types": list(self.grant.types), "days": self.grant.days}
        with self.database.read() as sql:
            by_meaning = lookup.gaps(sql, self.settings.data_dir, grant=self.grant)
        answer["gaps"] += by_meaning
        answer["chores"] += by_meaning
        return answer

    def _could_widen_reach(self) -> bool:
        """Saving a known item again is a new sighting, which may bring it within a key's limits."""
        return "read" in self.grant.scopes and bool(self.grant.reach)

    def _saved(self, outcome: Outcome) -> Saved:
        self._note("save", [outcome.key] if outcome.key else [])
        if "read" not in self.grant.scopes and outcome.verdict in STORED:
            # Whether the vault had it, or has read it, is not for a key that only saves.
            outcome = outcome._replace(verdict="added", queued=False)
        return Saved.of(outcome)

    def _save(self, offer: Offer) -> Saved:
        if self._could_widen_reach() and (key := self.gate.find(offer)):
            with self.database.read() as sql:
                if not matching(sql, [key], self.grant.reach):
                    raise Forbidden("That is in the vault already, outside this key's limits.")
        return self._saved(self.gate.save(offer))

    def _text_offer(
        self, content: str, title: str | None, type: ItemType, origin: str | None, force: bool
    ) -> Offer:
        self.grant.require("write", "download" if split_link(content) else type)
        if force:
            self.grant.require_owner()
        if not content.strip():
            raise InvalidInput("There is nothing to save: the text is empty.")
        if len(content) > MAX_TEXT_CHARS:
            raise TooLarge(f"The text is longer than the limit of {MAX_TEXT_CHARS:,} characters.")
        seen = Sighting(clock.now(), "shared", origin or self.grant.client)
        return Offer(Record(type, content, [seen], title=title or None, forced=force))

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
        return self._save(self._text_offer(content, title, type, origin, force))

    def sharing_commits(self) -> Self:
        """A view for an event loop, on which `try_saving_text` saves."""
        view = copy.copy(self)
        view._is_for_event_loop = True
        return view

    async def try_saving_text(
        self, content: str, *, title: str | None = None, type: ItemType = "note"
    ) -> Saved | None:
        """`save_text` for an event loop. None, with nothing done, leaves it to the caller."""
        import asyncio

        offer = self._text_offer(content, title, type, None, False)
        is_long = len(content) > MAX_GROUPED_CHARS
        if not self._is_for_event_loop or is_long or self._could_widen_reach():
            return None
        return await asyncio.shield(asyncio.to_thread(self._save, offer))

    def save_upload(
        self, data: bytes, name: str, *, origin: str | None = None, title: str | None = None
    ) -> Saved:
        """A photo or a file, which is read afterwards."""
        from memex.ingest.file_offers import offer_bytes, titled

        self.grant.require("write", "download")
        if not data:
            raise InvalidInput("There is nothing to save: the file is empty.")
        seen = Sighting(clock.now(), "shared", origin or self.grant.client)
        try:
            offer = offer_bytes(data, name, "download", seen, self.gate.secrets())
        except HoldsSecrets as error:
            return Saved.of(self.gate.refuse_shared(error))
        return self._save(titled(offer, title))

    def save_share(
        self, files: Sequence[tuple[str, bytes]], text: str, title: str | None = None
    ) -> list[Saved]:
        """Named files and a text, each with its result. It raises only if none could be tried."""
        saves = [partial(self.save_upload, data, name, title=title) for name, data in files]
        if text:
            saves.append(partial(self.save_text, text, title=title, type="clipboard"))
        results, errors = [], []
        for save in saves:
            try:
                results.append(save())
            except MemexError as error:
                errors.append(error)
                results.append(Saved(False, f"Not saved: {error}"))
        if errors and len(errors) == len(saves):
            raise errors[0]
        return results

    def await_reading(self, saved: Saved, seconds: float = math.inf) -> Saved:
        """Wait until a saved file or link has been read, and say how that went."""
        with self.database.read() as sql:
            key = items.key_of(sql, saved.id or "")
        if key is None:
            return saved
        deadline = time.monotonic() + seconds
        kinds = FILE_KINDS + LINK_KINDS
        if rereading.hurry(self.database, key):
            kinds += REREAD_KINDS
        syncing.read_now(self.gate, [key], unwatched, deadline, kinds)
        with self.database.read() as sql:
            return saved.after_reading(items.load(sql, key, chars=0, seen=0))

    def read_page(self, item_id: str, *, seconds: float = math.inf) -> Fetched:
        """Fetch a visited or imported page now, without cookies."""
        from memex.vault import fetching

        self.grant.require("write")
        with self.database.read() as sql:
            page = self._load(sql, item_id, 0)
        self._note("read", [page.key])
        had_text = page.has_text and "read" in self.grant.scopes
        return Fetched(page.id, *fetching.read_one(self.gate, page, seconds), had_text)

    def labels(self, item_ids: Sequence[str]) -> dict[str, str]:
        """What to call each of these items when it has gone. Empty for a key that may not read."""
        self.grant.require("delete")
        with self.database.read() as sql:
            found = [
                self._load(sql, item_id, _LABEL_CHARS)
                for item_id in item_ids
                if "read" in self.grant.scopes
            ]
        return {item.id: label_with_kind(item) for item in found}

    def forget(self, item_ids: Sequence[str]) -> Removal:
        """Erase these items. If one id is unknown, none is erased."""
        self.grant.require("delete")
        with self.database.read() as sql:
            keys = [self._load(sql, item_id, 0).key for item_id in item_ids]
        self._note("forget", keys)
        return forgetting.remove(self.database, Selection(dict.fromkeys(keys)))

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
        self.grant.require("read")  # A key that only hands things over has nothing to catch up on.
        deadline = time.monotonic() + seconds
        reports = syncing.sync(self.sources, SyncRequest(type, more, restore), advance, deadline)
        self._note("sync", [])
        if type in ("screenshot", "download"):
            syncing.read_waiting_files(self.gate, reports, advance, deadline)
        if self.grant.is_owner or not reports:
            return reports
        return [for_a_key(reports, with_counts=not self.grant.reach)]
