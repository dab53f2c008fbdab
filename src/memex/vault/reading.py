"""What the `read` scope allows."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from memex import clock
from memex.errors import InvalidInput, NotFound
from memex.ingest.identity import text_name
from memex.model import Item, Json, TimeRange
from memex.search import engine, timeline
from memex.search.engine import SIGHTINGS_IN_A_LIST, Passage
from memex.store import items, listing, names
from memex.text.passages import MAX_PASSAGE_CHARS
from memex.text.times import resolve_range
from memex.vault import meaning, status
from memex.vault.results import Listing, SearchResult, TimelineResult
from memex.vault.view import View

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


class Reading(View):
    def _shown(self, action: str, shown: Sequence[Item] = ()) -> None:
        """The last step of every call: trims what the grant hides, and notes what was shown."""
        if (earliest := self.grant.earliest()) is not None:
            with self.database.read() as sql:
                for item in shown:
                    seen = [s for s in items.sightings(sql, item.key) if s.at >= earliest]
                    seen = seen or item.seen[:1]  # It has left the key's days this very moment.
                    item.seen, item.times_seen = seen[: len(item.seen)], len(seen)
                    if item.created_at < earliest:
                        item.created_at = seen[-1].at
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
                sql,
                query,
                where,
                limit,
                offset,
                same_text=same_text,
                by_meaning=lookup.finder,
                reach=self.grant.filter(),
            )
            asked = where._replace(span=span or found.hinted_span)
            gaps = status.gaps(sql, self.gate, asked, self.grant) + lookup.gaps(sql, self.grant)
        self._shown("search", [hit.item for hit in found.hits])
        return SearchResult(found.hits, span, gaps, found.corrections, found.hinted_kinds)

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
                status.gaps(sql, self.gate, where._replace(span=span), self.grant),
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
            passages = engine.search_within(
                sql, item.key, query, most, lookup.finder, reach=self.grant.filter()
            )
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
            gaps = status.gaps(sql, self.gate, where, self.grant)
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

    def stats(self) -> Json:
        self.grant.require("read")
        self._note("stats", [])
        with self.database.read() as sql:
            return status.stats(sql, self.grant.filter())

    def status(self) -> Json:
        self.grant.require("read")
        self._note("status", [])
        answer = status.status(self.gate, self.grant.filter(), whole=self.grant.is_owner)
        if self.grant.types or self.grant.days:
            answer["limits"] = {"types": list(self.grant.types), "days": self.grant.days}
        with self.database.read() as sql:
            by_meaning = meaning.gaps(sql, self.settings.data_dir, grant=self.grant)
        answer["gaps"] += by_meaning
        answer["chores"] += by_meaning
        return answer
