"""What the owner browses by: counts for each filter's values, and sightings over time."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

from memex.filters import During, Where, one_of
from memex.model import Item, Json, TimeRange
from memex.search import engine
from memex.store import listing
from memex.store.counting import FACETS
from memex.vault.lookup import Lookup
from memex.vault.vault import Vault

MAX_RESULTS = engine.MAX_RESULTS


def counts(
    vault: Vault, facets: Sequence[str], query: str, filters: Json
) -> dict[str, dict[str, int]]:
    """For each facet's values, the items that choosing it would list. The other filters hold."""
    vault.grant.require_owner()
    finder = Lookup(vault.database, vault.model).finder if query.strip() else None
    found = {}
    with vault.database.read() as sql:
        among = engine.having_any_word(sql, query, finder) if query.strip() else None
        for facet in facets:
            own, count = FACETS[one_of("facet", facet, list(FACETS))]
            found[facet] = count(sql, Where.from_arguments(**filters | {own: None}), among)
    return found


def activity(vault: Vault, edges: Sequence[int], filters: Json) -> list[Counter[str]]:
    """Sightings by type from each edge to the next. The caller says where its days begin."""
    vault.grant.require_owner()
    where = Where.of(Where.from_arguments(**filters), During(TimeRange(edges[0], edges[-1] - 1)))
    bars: list[Counter[str]] = [Counter() for _ in edges[1:]]
    with vault.database.read() as sql:
        for at, item_type, count in listing.count_by_quarter_hour(sql, where):
            bars[max(0, bisect_right(edges, at) - 1)][item_type] += count
    return bars


def load_sightings(vault: Vault, listed: Sequence[Item], filters: Json) -> None:
    """Gives each item all of its sightings that pass. A list comes with only the newest few."""
    vault.grant.require_owner()
    where = Where.from_arguments(**filters)
    with vault.database.read() as sql:
        for item in listed:
            item.seen = listing.sightings_of(sql, item.key, where) or item.seen
