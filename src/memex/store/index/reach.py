"""The index as one caller may know it.

How rare a word is, and whether the vault has it at all, both shape an answer. For a limited key
they are taken from its own items, or its scores and corrections would tell of the others.
"""

from collections.abc import Iterable

import apsw

from memex.filters import Where
from memex.store.index import postings
from memex.store.index.postings import Totals, all_of, any_of
from memex.store.index.terms import SAMPLE_RATE, SAMPLED, key_of

# Reading every passage to count its words would take too long, so its text's length stands in.
_CHARS_A_PASSAGE, _CHARS_A_TERM = 1500, 6


class Reach:
    def __init__(self, sql: apsw.Connection, where: Where | None = None) -> None:
        self._sql = sql
        self.is_whole = not where
        self._counts: dict[str, int] = {}
        self._read: dict[str, list[int]] = {}
        if where:
            test, values = where.sql()
            source = "sightings s JOIN items i ON i.key = s.item"
            self._lengths = dict(
                sql.execute(f"SELECT key, length FROM {source} WHERE {test}", values)
            )
            self._facets = postings.facet_expression(sql, where)

    def totals(self) -> Totals:
        if self.is_whole:
            return postings.totals(self._sql)
        passages = sum(1 + length // _CHARS_A_PASSAGE for length in self._lengths.values())
        terms = sum(self._lengths.values()) / _CHARS_A_TERM
        return Totals(passages, 3 + terms / max(passages, 1))

    def rows(self, expression: str, enough: int = -1) -> list[int]:
        """At least `enough` of the matches, or all. One that was read whole is not read again."""
        if (rows := self._read.get(expression)) is not None:
            return rows
        if self.is_whole:
            rows = postings.rowids(self._sql, expression, enough)
        else:
            rows, enough = postings.rowids(self._sql, all_of([expression, self._facets])), -1
            rows = [row for row in rows if key_of(row) in self._lengths]
        if len(rows) != enough:
            self._read[expression] = rows
        return rows

    def estimate(self, codes: Iterable[str]) -> int:
        """About how many passages have any of these codes, from the sample that is marked."""
        if not self.is_whole:
            return len(self.rows(any_of(all_of(code.split()) for code in codes)))
        if (
            sample := any_of(code + SAMPLED for code in codes if " " not in code)
        ) not in self._counts:
            self._counts[sample] = postings.count(self._sql, sample) * SAMPLE_RATE
        return self._counts[sample]

    def has(self, codes: str) -> bool:
        """Whether a passage has all these codes, which are known to be in the vault."""
        return self.is_whole or bool(self.rows(all_of(codes.split())))
