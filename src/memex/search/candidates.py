"""Chooses the few passages worth scoring, with work that does not grow with the vault.

A rare word's whole list is read. A common word's never is: it is only intersected with others, or
read from its best end. The choice goes by a rough score, from which words a passage has.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import NamedTuple

import apsw

from memex.model import Filter
from memex.search.concepts import Concept
from memex.store import listing, postings
from memex.store.postings import all_of, any_of, key_of
from memex.store.terms import (
    ID_MASK,
    LATER,
    NUMBER_BITS,
    OPENING,
    SAMPLE_RATE,
    SAMPLED,
    SHORT,
    STRONG,
    TIER_SHIFT,
)

LOOSE_WEIGHT = 0.5
# What one word is roughly worth in a short passage, and where it stands out in a long one.
_SHORT_GAIN, _STRONG_GAIN = 1.5, 0.6
_PASSAGES_PER_ITEM = 3
_COMMON_WORDS_COMBINED = 4
_STREAMED_ROWS = 30_000
_SEQUENCE_TRIES = 1500


class Effort(NamedTuple):
    """How much is read. The defaults are the product's; benchmarks compare them with no limit."""

    # A word in more passages than this is common.
    common: int = 1500
    # How many items are scored, beyond those asked for.
    items: int = 60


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

    @property
    def expression(self) -> str:
        return any_of(all_of(form.split()) if " " in form else form for form in self.forms)

    def marked(self, mark: str) -> str:
        return any_of(form + mark for form in self.forms if " " not in form)


def weigh(sql: apsw.Connection, concepts: Sequence[Concept], effort: Effort) -> list[Term]:
    total = postings.totals(sql).passages
    terms = []
    for index, concept in enumerate(concepts):
        passages = 0
        for forms, share in ((concept.family, 1.0), (concept.loose, LOOSE_WEIGHT)):
            if not forms:
                continue
            term = Term(index, list(forms), concept.word.leads)
            count = 0
            if total > effort.common:
                count = postings.count(sql, term.marked(SAMPLED)) * SAMPLE_RATE
            if count <= effort.common:
                rows = postings.rowids(sql, term.expression, 3 * effort.common)
                count = len(rows)
                term.rows = rows if count < 3 * effort.common else None
            # A loose form is never rarer, and so never worth more, than the word itself.
            passages = min(total, passages + count)
            rarity = math.log(1 + (total - passages + 0.5) / (passages + 0.5))
            term.weight = concept.weight * rarity * (share if concept.family else 0.8)
            terms.append(term)
    return terms


class Chooser:
    def __init__(self, sql: apsw.Connection, where: Filter, wanted: int, effort: Effort) -> None:
        self._sql = sql
        self._where = where
        self._facets = postings.facet_expression(sql, where)
        self._wanted = wanted
        self._room = wanted + effort.items

    def _passing(self, keys: Iterable[int], count: int) -> list[int]:
        """The first `count` of these items that pass the filter. Facets only come close to it."""
        keys = iter(keys)
        if not self._facets:
            return list(islice(keys, count))
        found: list[int] = []
        while len(found) < count and (some := list(islice(keys, count))):
            passed = listing.matching(self._sql, some, self._where)
            found += [key for key in some if key in passed]
        return found[:count]

    def _rough_scores(self, terms: Sequence[Term], rare: Sequence[Term]) -> dict[int, float]:
        sql = self._sql
        any_rare = all_of([any_of(term.expression for term in rare), self._facets])
        scores: dict[int, float] = dict.fromkeys(
            postings.rowids(sql, any_rare)
            if self._facets
            else (row for term in rare for row in term.rows or ()),
            0.0,
        )
        crowded = len(scores) > self._room
        for term in terms:
            rows, weight = term.rows, term.weight
            if rows is None:
                if not crowded or weight < 0.15 * rare[0].weight:
                    continue
                rows = postings.rowids(sql, all_of([any_rare, term.expression]))
            for row in rows:
                if row in scores:
                    scores[row] += weight * _SHORT_GAIN if row >> TIER_SHIFT == SHORT else weight
            if crowded and term.rows:
                for row in postings.rowids(sql, term.marked(STRONG)):
                    if row in scores:
                        scores[row] += weight * _STRONG_GAIN
        return scores

    def _by_rare_words(self, terms: Sequence[Term]) -> tuple[list[int], float]:
        """The best passages that have a rare word, and the rough score of the last item wanted."""
        rare = [term for term in terms if term.leads and term.rows]
        if not rare:
            return [], 0.0
        scores = self._rough_scores(terms, rare)
        rows_of: dict[int, list[int]] = defaultdict(list)
        for row in sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True):
            rows_of[(row & ID_MASK) >> NUMBER_BITS].append(row)
        keys = self._passing(rows_of, self._room)
        keys += self._passing(self._spread_out(rare, rows_of, set(keys)), self._wanted)
        chosen = [row for key in keys for row in rows_of[key][:_PASSAGES_PER_ITEM]]
        if len(rare) > 1:
            chosen += self._one_for_each_word(rare, keys, rows_of)
        enough = len(keys) >= self._wanted
        return chosen, scores[rows_of[keys[self._wanted - 1]][0]] if enough else 0.0

    @staticmethod
    def _spread_out(
        rare: Sequence[Term], rows_of: dict[int, list[int]], had: set[int]
    ) -> list[int]:
        """Long items that have several of the words, though in different passages."""
        several = {key for key, rows in rows_of.items() if len(rows) > 1} - had
        if len(rare) < 2 or not several:
            return []
        totals: dict[int, float] = defaultdict(float)
        for term in rare:
            for key in several.intersection(
                [(r & ID_MASK) >> NUMBER_BITS for r in term.rows or ()]
            ):
                totals[key] += term.weight
        return heapq.nlargest(
            20, (k for k in totals if totals[k] > rare[0].weight), totals.__getitem__
        )

    @staticmethod
    def _one_for_each_word(
        rare: Sequence[Term], keys: Sequence[int], rows_of: dict[int, list[int]]
    ) -> Iterator[int]:
        if long := [rows_of[key] for key in keys if len(rows_of[key]) > _PASSAGES_PER_ITEM]:
            for term in rare[:8]:
                has = set(term.rows or ())
                for rows in long:
                    yield from islice(filter(has.__contains__, rows), 1)

    def _newest(self, expression: str, tier: int, count: int) -> list[int]:
        rows_of: dict[int, list[int]] = defaultdict(list)

        def keys() -> Iterator[int]:
            matches = postings.newest_in_tier(self._sql, all_of([expression, self._facets]), tier)
            for row in islice(matches, _STREAMED_ROWS):
                rows_of[key := key_of(row)].append(row)
                if len(rows_of[key]) == 1:
                    yield key

        return [row for key in self._passing(keys(), count) for row in rows_of[key][-2:]]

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
            best_possible = (sum(term.weight for term in group) + others) * _SHORT_GAIN
            if best_possible <= bar or len(set(map(key_of, chosen))) >= 2 * self._wanted:
                break
            expression = all_of(term.expression for term in group)
            chosen += self._newest(expression, SHORT, self._room)
            standing_out = all_of([expression, any_of(term.marked(STRONG) for term in group)])
            for tier in (OPENING, LATER):
                rows = self._newest(standing_out, tier, self._room // 3)
                if len(rows) < self._wanted:
                    rows += self._newest(expression, tier, max(self._room // 3, self._wanted))
                chosen += rows
        return chosen

    def by_words(self, terms: Sequence[Term]) -> list[int]:
        terms = sorted(terms, key=lambda term: -term.weight)
        rows, bar = self._by_rare_words(terms)
        return [row & ID_MASK for row in rows + self._by_common_words(terms, bar)]

    def by_sequence(self, codes: str) -> list[int]:
        """Passages in which these words stand in a row."""
        expression = all_of([*list(dict.fromkeys(codes.split()))[:12], self._facets])
        rows = postings.with_sequence(self._sql, expression, codes, _SEQUENCE_TRIES)
        rows_of: dict[int, list[int]] = defaultdict(list)
        for row in rows:
            rows_of[key_of(row)].append(row & ID_MASK)
        keys = self._passing(rows_of, self._room)
        return [row for key in keys for row in rows_of[key][-_PASSAGES_PER_ITEM:]]
