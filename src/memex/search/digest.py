"""A stretch of time in summary: its totals, sites, apps, most-seen items and topics."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import apsw

from memex.filters import Where
from memex.model import TYPES, Item
from memex.search.query import KIND_OF_WORD
from memex.store import items, listing
from memex.store.index import Usage
from memex.text.display import label
from memex.text.languages import is_stop_word, stop_words

_SITES, _APPS, _MOST_SEEN, _TOPICS, _WORDS, _EXAMPLES = 10, 8, 6, 7, 4, 4
_PREVIEW_CHARS = 200
# Topics come from a sample of so many items, and from their commonest words.
_SAMPLED_ITEMS, _WEIGHED_WORDS = 2500, 400
# A word in more passages than this, or in a larger share of the period's items, names no topic.
_COMMON_PASSAGES, _COMMON_SHARE = 5000, 0.4
# With fewer items outside the period, there is no "usual" to set it apart from.
_ENOUGH_FOR_USUAL, _LEAST_LIFT, _GREATEST_LIFT = 50, 1.5, 30
_EVERYDAY_WEIGHT = 0.25
_SAME_START = 5
_NO_TOPIC = ("http", "https", "www", "com", "png", "jpg", "redacted")


class Topic(NamedTuple):
    words: list[str]
    # How many items it has, and a few of them from different sources.
    size: int
    items: list[Item]


@dataclass
class Digest:
    by_type: dict[str, int]
    sites: list[tuple[str, int]]
    apps: list[tuple[str, int]]
    most_seen: list[tuple[Item, int]]
    topics: list[Topic]


def _may_name_a_topic(word: str) -> bool:
    is_long_enough = len(word) > (2 if word.isascii() else 1)
    return is_long_enough and word.isalpha() and not is_stop_word(word, stop_words())


def _telling_words(
    usage: Usage, holders: dict[str, set[int]], period: set[int], others: int, names: set[str]
) -> dict[str, str]:
    """By code, the words that open many of the period's items and few others, best first."""
    from memex.privacy.wordlists import is_common

    words = usage.words(code for code, keys in holders.items() if len(keys) > 1)
    codes = [code for code, word in words.items() if _may_name_a_topic(word) and word not in names]
    scores = {}
    for code in sorted(codes, key=lambda code: (-len(holders[code]), words[code]))[:_WEIGHED_WORDS]:
        if (keys := usage.items_with(code, _COMMON_PASSAGES)) is None:
            continue
        inside = len(keys & period)
        lift = (inside / len(period)) / ((len(keys) - inside + 0.5) / (others + 1))
        lift = min(lift, _GREATEST_LIFT) if others >= _ENOUGH_FOR_USUAL else _GREATEST_LIFT
        if lift >= _LEAST_LIFT and inside <= max(10, _COMMON_SHARE * len(period)):
            # A word that items open with says more than one that they merely have.
            score = len(holders[code]) ** 2 / inside * math.log(lift)
            scores[code] = score * (_EVERYDAY_WEIGHT if is_common(words[code]) else 1)
    return {code: words[code] for code in sorted(scores, key=lambda code: -scores[code])}


def _groups(
    holders: dict[str, set[int]], words: dict[str, str]
) -> list[tuple[list[str], list[int]]]:
    """Each word in turn gathers its items, and the words that mostly stand in those."""
    groups: list[tuple[list[str], list[int]]] = []
    taken: set[int] = set()
    for seed in words:
        keys = holders[seed] - taken
        if len(groups) == _TOPICS or 2 * len(keys) <= max(2, len(holders[seed])):
            continue
        shared = {code: len(holders[code] & keys) for code in words}
        near = [c for c in words if shared[c] > 1 and 2 * shared[c] >= len(holders[c] - taken)]
        near = [seed, *sorted(near, key=lambda code: -shared[code])]
        uses = Counter(key for code in set(near) for key in holders[code] - taken)
        members = sorted(
            (k for k in uses if k in keys or uses[k] > 1), key=lambda k: (-uses[k], -k)
        )
        named: dict[str, str] = {}
        for code in near:
            named.setdefault(words[code][:_SAME_START], words[code])
        groups.append((list(named.values())[:_WORDS], members))
        taken.update(members)
    return sorted(groups, key=lambda group: -len(group[1]))


def _load(sql: apsw.Connection, key: int) -> Item:
    item = items.load(sql, key, chars=_PREVIEW_CHARS, seen=1)
    assert item is not None
    return item


def digest(sql: apsw.Connection, where: Where, reach: Where) -> Digest:
    test, values = where.sql()
    source = f"sightings s JOIN items i ON i.key = s.item WHERE {test}"
    query = f"""SELECT i.key, i.type, i.host, i.text_from != 'none', count(*),
                sum(s.via = 'visited') FROM {source} GROUP BY i.key"""
    rows = list(sql.execute(query, values))
    query = (
        f"SELECT s.origin, count(*) FROM {source} AND s.origin NOT NULL GROUP BY 1 ORDER BY 2 DESC"
    )
    apps = list(sql.execute(query, values))
    sites: Counter[str] = Counter()
    for _, _, host, _, _, visits in rows:
        if host and visits:
            sites[host.removeprefix("www.")] += visits
    type_of = {row[0]: row[1] for row in rows}

    # What was kept on purpose comes first; visits fill the sample at even steps.
    visits = [row for row in rows if row[1] == "history"]
    kept = [row for row in rows if row[1] != "history"]
    sample = [
        row for some in (kept, visits) for row in some[:: 1 + 2 * len(some) // _SAMPLED_ITEMS]
    ]
    usage, holders = Usage(sql, reach), defaultdict(set)
    for key, codes in usage.openings({row[0]: bool(row[3]) for row in sample}).items():
        for code in codes:
            holders[code].add(key)
    # A site's name ends its titles, and is no topic.
    names = {word for site, _ in sites.most_common(50) for word in site.split(".")}
    names |= {*_NO_TOPIC, *KIND_OF_WORD, *(app.lower() for app, _ in apps)}
    others = sum(listing.count_by_type(sql, reach).values()) - len(rows)
    topics = []
    for words, keys in _groups(
        holders, _telling_words(usage, holders, set(type_of), others, names)
    ):
        one_of_each = {type_of[key]: key for key in reversed(keys)}.values()
        examples = sorted(keys, key=lambda key: key not in one_of_each)[:_EXAMPLES]
        shown = [_load(sql, key) for key in examples]
        # One word that a few texts happen to share is chance, unless it names them.
        if len(words) > 1 or sum(words[0] in label(item, 100).lower() for item in shown) > 1:
            topics.append(Topic(words, len(keys), shown))

    repeated = sorted((row for row in rows if row[4] > 1), key=lambda row: (-row[4], -row[0]))
    return Digest(
        by_type=dict.fromkeys(TYPES, 0) | Counter(type_of.values()),
        sites=sites.most_common(_SITES),
        apps=apps[:_APPS],
        most_seen=[(_load(sql, row[0]), row[4]) for row in repeated[:_MOST_SEEN]],
        topics=topics,
    )
