"""Chooses the few passages worth scoring, by a rough score from which words a passage has.

A rare word's whole list is read. The commonest words' lists never are: FTS5 intersects them with
the others and with each other, and stops at the first matches. Words in between are read whole,
rarest first, while a fixed budget lasts.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, islice, takewhile
from typing import NamedTuple

import apsw

from memex.filters import AnyFilter, Where, matching
from memex.store.index import postings, sweeping
from memex.store.index.concepts import Concept
from memex.store.index.postings import all_of, any_of
from memex.store.index.reach import Reach
from memex.store.index.runs import Run
from memex.store.index.terms import (
    ID_MASK,
    NUMBER_BITS,
    SHORT,
    STRONG,
    TIER_SHIFT,
    key_of,
)

LOOSE_WEIGHT = 0.5
K1, B = 1.2, 0.75
_SHORT_TERMS, _LONG_TERMS = 35, 200
# A common word worth less than this share of the rarest cannot change which passages are chosen.
_NEGLIGIBLE = 0.15
_SPREAD_WORDS = 5
_PROBED_ITEMS, _BROAD = 32, 0.3
_PASSAGES_PER_ITEM = 3
_COMMON_WORDS_COMBINED = 4
_FEW_MATCHES = 400
_STREAMED_ROWS = 30_000
# The budget for the lists in between, as a multiple of `Effort.common`.
_BUDGET = 10


class Effort(NamedTuple):
    """How much is read. The defaults are the product's; benchmarks compare them with no limit."""

    # A word in more passages than this is common.
    common: int = 600
    # How many items are scored, beyond those asked for.
    items: int = 10


@dataclass
class Term:
    """A concept's family, or its loose forms."""

    concept: int
    forms: list[str]
    leads: bool
    # The concept's weight times how rare it is.
    weight: float = 0.0
    # Every passage that has it, unless it is common.
    rows: list[int] | None = None
    # How many passages have it; an estimate, if it is common.
    passages: int = 0

    @property
    def expression(self) -> str:
        return any_of(all_of(form.split()) if " " in form else form for form in self.forms)

    def marked(self, mark: str) -> str:
        return any_of(form + mark for form in self.forms if " " not in form)


def saturated(count: float, length: float) -> float:
    """BM25's worth of a word met `count` times. `length` is the passage's, over the mean."""
    return count * (K1 + 1) / (count + K1 * (1 - B + B * length))


def _grouped(rows: Iterable[int], rows_of: dict[int, list[int]]) -> Iterator[int]:
    """Yields each item at its first row, and files the rows read so far under their items."""
    for row in rows:
        rows_of[key := (row & ID_MASK) >> NUMBER_BITS].append(row)
        if len(rows_of[key]) == 1:
            yield key


def weigh(
    sql: apsw.Connection, concepts: Sequence[Concept], effort: Effort, reach: Reach | None = None
) -> list[Term]:
    reach = reach or Reach(sql)
    total = reach.totals().passages
    terms, common = [], []
    for index, concept in enumerate(concepts):
        passages = 0
        for forms, share in ((concept.family, 1.0), (concept.loose, LOOSE_WEIGHT)):
            # Among so many passages with the word itself, none with a loose form would show.
            if not forms or passages > effort.common:
                continue
            term = Term(index, list(forms), concept.word.leads)
            count = reach.estimate(term.forms)
            rows = (
                reach.rows(term.expression, effort.common + 1) if count <= effort.common else None
            )
            if rows is not None and (count := len(rows)) <= effort.common:
                term.rows = rows
            elif term.leads:
                common.append(term)
            term.passages = count
            # A loose form is never rarer, and so never worth more, than the word itself.
            passages = min(total, passages + count)
            rarity = math.log(1 + (total - passages + 0.5) / (passages + 0.5))
            term.weight = concept.weight * rarity * (share if concept.family else 0.8)
            terms.append(term)
    budget = _BUDGET * effort.common
    for term in sorted(common, key=lambda term: term.passages)[:-_COMMON_WORDS_COMBINED]:
        if (budget := budget - term.passages) >= 0:
            term.rows = reach.rows(term.expression)
    return terms


def _narrow_parts(sql: apsw.Connection, where: Where) -> Where:
    """The parts of a filter that few items pass.

    The facet of any other part is a long list, and checking the chosen items is cheaper.
    """
    keys = postings.spread_keys(sql, _PROBED_ITEMS) if where else []
    return Where(p for p in where if len(matching(sql, keys, Where.of(p))) < _BROAD * len(keys))


class Chooser:
    def __init__(
        self,
        sql: apsw.Connection,
        where: AnyFilter,
        wanted: int,
        spare: int,
        boosts: Sequence[tuple[Where, float]] = (),
    ) -> None:
        """Each of `boosts` is a narrower filter, and how much it multiplies its items' scores."""
        self._boosts = boosts
        self._sql = sql
        self._where = Where.of(where)
        self._facets = postings.facet_expression(sql, _narrow_parts(sql, self._where))
        # Their postings are still there, and must not crowd out the living.
        self._has_discarded = sweeping.count_discarded(sql, 1)
        self._wanted = wanted
        self._room = wanted + spare
        # What a word is roughly worth in a short passage, in a long one, and standing out in one.
        mean = postings.totals(sql).mean_terms
        long = max(1, _LONG_TERMS / mean)
        self._short = saturated(1.2, min(1, _SHORT_TERMS / mean))
        self._long, self._strong = saturated(1, long), saturated(3, long)

    def _passing(self, keys: Iterable[int], count: int, where: Where) -> list[int]:
        """The first `count` of these items that pass the filter. Facets only come close to it."""
        keys = iter(keys)
        if not (where or self._has_discarded):
            return list(islice(keys, count))
        found: list[int] = []
        step, tried = count, 0
        while len(found) < count and (some := list(islice(keys, step))):
            passed = matching(self._sql, some, where)
            found += [key for key in some if key in passed]
            # The fewer have passed, the more are asked about at once.
            tried += len(some)
            step = min(_STREAMED_ROWS, 1 + (count - len(found)) * tried // (len(found) + 1))
        return found[:count]

    def _rough_scores(self, terms: Sequence[Term], rare: Sequence[Term]) -> dict[int, float]:
        sql = self._sql
        any_rare = any_of(term.expression for term in rare)
        found: Iterable[int] = chain.from_iterable(term.rows or () for term in rare)
        if self._facets:
            found = postings.rowids(sql, any_rare := all_of([any_rare, self._facets]))
        scores = dict.fromkeys(found, 0.0)
        crowded = len(scores) > self._room
        for term in terms:
            rows = term.rows
            if rows is None:
                if not crowded or term.weight < _NEGLIGIBLE * rare[0].weight:
                    continue
                is_shorter = term.passages < len(scores)
                rows = postings.rowids(
                    sql, all_of([term.expression, "" if is_shorter else any_rare])
                )
            first_short = bisect_left(rows, SHORT << TIER_SHIFT)
            parts = [(rows[first_short:], self._short), (rows[:first_short], self._long)]
            if crowded and first_short and term.rows:
                parts.append((postings.rowids(sql, term.marked(STRONG)), self._strong - self._long))
            for some, worth in parts:
                gain = term.weight * worth
                for row in filter(scores.__contains__, some):
                    scores[row] += gain
        return scores

    def _by_rare_words(self, terms: Sequence[Term]) -> tuple[list[int], float]:
        """The best passages that have a rare word, and the rough score of the last item wanted."""
        rare = [term for term in terms if term.leads and term.rows]
        if not rare:
            return [], 0.0
        scores = self._rough_scores(terms, rare)
        # Among equals the newest comes first, since each list is in the order of storing.
        best_first = sorted(scores, key=scores.__getitem__)[::-1]
        rows_of: dict[int, list[int]] = defaultdict(list)
        keys = self._passing(_grouped(best_first, rows_of), self._room, self._where)
        bar = scores[rows_of[keys[self._wanted - 1]][0]] if len(keys) >= self._wanted else 0.0
        chosen = [row for key in keys for row in rows_of[key][:_PASSAGES_PER_ITEM]]
        for where, boost in self._boosts if len(keys) == self._room else ():
            # Only what the boost could lift over the bar.
            rising = takewhile(lambda row: scores[row] * boost > bar, best_first)  # noqa: B023
            rows = list(islice(rising, _STREAMED_ROWS))
            if len(rows) > _FEW_MATCHES and (facets := postings.facet_expression(self._sql, where)):
                expression = all_of([any_of(term.expression for term in rare), facets])
                rows = list(filter(set(postings.rowids(self._sql, expression)).__contains__, rows))
            chosen += self._first_items(rows, self._wanted, where)
        return chosen + self._spread_out(rare, bar), bar

    def _spread_out(self, rare: Sequence[Term], bar: float) -> list[int]:
        """For long items that have several of the words: a passage for each word."""
        places = []
        rare = [term for term in rare[:_SPREAD_WORDS] if term.passages <= _FEW_MATCHES]
        if sum(term.weight for term in rare) * self._long <= bar:
            return []
        for term in rare if len(rare) > 1 else ():
            rows = term.rows or []
            long = rows[: bisect_left(rows, SHORT << TIER_SHIFT)]
            places.append({(row & ID_MASK) >> NUMBER_BITS: row for row in long})
        shared: set[int] = set().union(*(a.keys() & b.keys() for a, b in combinations(places, 2)))
        totals = dict.fromkeys(shared, 0.0)
        for term, place in zip(rare, places, strict=False):
            for key in shared.intersection(place):
                totals[key] += term.weight * self._long
        keys = [key for key, total in totals.items() if total > bar]
        keys = self._passing(
            sorted(keys, key=totals.__getitem__, reverse=True), self._wanted, self._where
        )
        return [place[key] for key in keys for place in places if key in place]

    def _first_items(
        self, rows: Iterable[int], count: int, where: Where | None = None
    ) -> list[int]:
        rows_of: dict[int, list[int]] = defaultdict(list)
        keys = self._passing(
            _grouped(islice(rows, _STREAMED_ROWS), rows_of), count, where or self._where
        )
        return [row for key in keys for row in rows_of[key][:_PASSAGES_PER_ITEM]]

    def _with_all_of(self, group: Sequence[Term]) -> list[int]:
        """Short passages, and the long ones in which the words stand out; the newest of each."""
        sql = self._sql
        expression = all_of([*(term.expression for term in group), self._facets])
        if len(rows := postings.rowids(sql, expression, self._room + 1)) <= self._room:
            return self._first_items(rows, self._room)
        chosen = self._first_items(postings.newest_in_tier(sql, expression, SHORT), self._room)
        strong = [term.marked(STRONG) for term in group if term.marked(STRONG) != any_of(())]
        levels = [all_of([*strong, expression]), all_of([any_of(strong), expression]), expression]
        long = chain.from_iterable(
            postings.newest_long(sql, level) for level in levels[len(strong) < 2 :]
        )
        # Beside enough short passages, only the very best of the long ones have a chance.
        chosen += self._first_items(long, max(self._room // 3, self._room - len(chosen)))
        for where, _ in self._boosts:
            boosted = all_of([expression, postings.facet_expression(sql, where)])
            chosen += self._first_items(postings.newest(sql, boosted), self._wanted // 2, where)
        return chosen

    def _by_common_words(self, terms: Sequence[Term], bar: float) -> list[int]:
        """Passages with common words alone, from all of them together down to single ones."""
        common: dict[int, Term] = {}
        for term in terms:
            if term.leads and term.rows is None:
                common.setdefault(term.concept, term)
        rarest = list(common.values())[:_COMMON_WORDS_COMBINED]
        groups = [group for n in range(len(rarest)) for group in combinations(rarest, n + 1)]
        others = sum(term.weight for term in common.values()) - sum(t.weight for t in rarest)
        chosen: list[int] = []
        for group in sorted(groups, key=lambda group: -sum(term.weight for term in group)):
            best = (sum(term.weight for term in group) + others) * max(self._short, self._strong)
            if best <= bar or len(set(map(key_of, chosen))) >= self._wanted:
                break
            chosen += self._with_all_of(group)
        return chosen

    def by_words(self, terms: Sequence[Term]) -> list[int]:
        terms = sorted(terms, key=lambda term: -term.weight)
        rows, bar = self._by_rare_words(terms)
        return [row & ID_MASK for row in rows + self._by_common_words(terms, bar)]

    def by_crossing(self, run: Run, by_rarity: Sequence[str], tries: int) -> dict[int, str]:
        """Passages at whose end these words begin, each with the rest of them."""
        tails = dict(run.crossings(self._sql, by_rarity, self._facets, tries))
        return {first: tails[first] for first in self._first_items(tails, self._room)}

    def by_sequence(self, codes: str, tries: int) -> list[int]:
        """Passages in which these words stand in a row."""
        expression = all_of([*list(dict.fromkeys(codes.split()))[:12], self._facets])
        rows = postings.with_sequence(self._sql, expression, codes, tries)
        return [row & ID_MASK for row in self._first_items(rows, self._room)]
