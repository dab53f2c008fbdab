"""How many items each value of a filter would leave, and how many sightings each day has."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import partial

import apsw

from memex.filters import Clause, Has, Kind, Met, Predicate, Where, is_app
from memex.model import SUBTYPES, TYPES, VIAS
from memex.text.holdings import HOLDINGS

# None is the whole vault.
Keys = Collection[int] | None


def _passing(where: Where, among: Keys) -> Clause:
    test, values = where.sql()
    if among is None:
        return f"sightings s JOIN items i ON i.key = s.item WHERE {test}", values
    source = "json_each(?) j CROSS JOIN items i ON i.key = j.value CROSS JOIN sightings s"
    return f"{source} ON s.item = i.key WHERE {test}", [json.dumps(sorted(among)), *values]


def _each_of(
    names: Sequence[str],
    predicate: Callable[[str], Predicate],
    sql: apsw.Connection,
    where: Where,
    among: Keys,
) -> dict[str, int]:
    tests = [predicate(name).sql() for name in names]
    columns = ", ".join(f"count(DISTINCT i.key) FILTER (WHERE {test})" for test, _ in tests)
    source, values = _passing(where, among)
    values = [*(value for _, some in tests for value in some), *values]
    (counts,) = sql.execute(f"SELECT {columns} FROM {source}", values)
    return dict(zip(names, counts, strict=True))


def _sites(sql: apsw.Connection, where: Where, among: Keys) -> dict[str, int]:
    """As in the filter, a site has its subdomains' items too."""
    source, values = _passing(where, among)
    query = f"SELECT i.host, count(DISTINCT i.key) FROM {source} AND i.host NOT NULL GROUP BY 1"
    hosts = dict(sql.execute(query, values))
    under: Counter[str] = Counter()
    for host, count in hosts.items():
        labels = host.split(".")
        for first in range(len(labels)):
            under[".".join(labels[first:])] += count
    return {site: under[site] for site in (host.removeprefix("www.") for host in hosts)}


def _apps(sql: apsw.Connection, where: Where, among: Keys) -> dict[str, int]:
    """As in the filter, "Chrome" has the items of "Google Chrome" too."""
    source, values = _passing(where, among)
    query = f"SELECT s.origin, json_group_array(i.key) FROM {source} AND +s.origin != '' GROUP BY 1"
    keys = {origin: json.loads(some) for origin, some in sql.execute(query, values)}
    return {
        app: len(set().union(*(keys[origin] for origin in keys if is_app(origin, app.lower()))))
        for app in keys
    }


# Each facet, with the filter that its values are for.
FACETS: dict[str, tuple[str, Callable[[apsw.Connection, Where, Keys], dict[str, int]]]] = {
    "type": ("type", partial(_each_of, TYPES, Kind)),
    "subtype": ("type", partial(_each_of, SUBTYPES, Kind)),
    "via": ("via", partial(_each_of, VIAS, Met)),
    "has": ("has", partial(_each_of, HOLDINGS, Has)),
    "site": ("site", _sites),
    "app": ("app", _apps),
}
