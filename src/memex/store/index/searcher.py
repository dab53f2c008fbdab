"""One query's use of the index: what its words stand for, and the passages that have them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import apsw

from memex.filters import Where
from memex.store.index import postings
from memex.store.index.candidates import Chooser, Effort, weigh
from memex.store.index.concepts import Phrase, Query, find_concepts, sequence_of
from memex.store.index.reach import Reach
from memex.store.index.scoring import PassageScore, Scorer
from memex.store.index.terms import FIELD_BREAK, ID_MASK, key_of

_WHOLE_QUERY_BOOST = 1.3
_SPARE = 2
# How many passages with all of a phrase's words are looked at for the phrase itself.
_PHRASE_TRIES, _WHOLE_QUERY_TRIES = 50_000, 100


class Searcher:
    def __init__(
        self, sql: apsw.Connection, query: Query, effort: Effort, reach: Where, *, strict: bool
    ) -> None:
        self._sql = sql
        self._effort = effort
        self._reach = known = Reach(sql, reach)
        self.concepts = find_concepts(sql, query, strict=strict, reach=known)
        self.terms = weigh(sql, self.concepts, self._effort, known)
        self._scorer = Scorer(self.concepts, self.terms, known.totals().mean_terms)
        sequences = ((phrase, sequence_of(sql, phrase.words)) for phrase in query.phrases)
        self._phrases = [(phrase, codes) for phrase, codes in sequences if codes]
        self._is_one_word = len(query.sequence) == 1
        self._whole = sequence_of(sql, query.sequence) if len(query.sequence) > 1 else None

    def best_passages(
        self, where: Where, wanted: int, boosts: Sequence[tuple[Where, float]]
    ) -> set[int]:
        """Those of the `wanted` best items. What a boost would raise is not crowded out first."""
        chooser = Chooser(self._sql, where, wanted, _SPARE * self._effort.items, boosts)
        found = set(chooser.by_words(self.terms))
        for _, codes in self._phrases:
            found.update(chooser.by_sequence(codes, _PHRASE_TRIES))
        # With a rare word, whatever has the whole query has been chosen already.
        has_rare = any(term.leads and term.rows for term in self.terms)
        if self._whole and not has_rare and len(found) >= self._effort.items:
            found.update(chooser.by_sequence(self._whole, _WHOLE_QUERY_TRIES))
        return found

    def score(self, passage_ids: Iterable[int]) -> Iterator[PassageScore]:
        """Those of these passages that match."""
        for passage_id, stored in postings.terms_of(
            self._sql, sorted(passage_ids) if self.terms else []
        ):
            passage = self._scorer.score(passage_id, stored)
            if self._whole and f" {self._whole} " in stored:
                passage = passage._replace(score=passage.score * _WHOLE_QUERY_BOOST)
            if passage.score or self.phrases_in(passage):
                yield passage

    def has_whole_query(self, passage: PassageScore) -> bool:
        return self._is_one_word or f" {self._whole} " in passage.terms

    def is_title(self, passage: PassageScore, *, wholly: bool) -> bool:
        """Whether the query, of several words, is this passage's title or stands in it."""
        title = passage.terms.partition(FIELD_BREAK)[0]
        return title == f" {self._whole} " or (not wholly and f" {self._whole} " in title)

    def concepts_in(self, key: int, known: Iterable[int]) -> set[int]:
        """The concepts that the item has anywhere, in any form. It is `known` to have some."""
        found = set(known)
        for term in (term for term in self.terms if term.leads and term.concept not in found):
            if postings.has_item(self._sql, term.expression, key, term.rows):
                found.add(term.concept)
        return found

    def passages_with_most_words(self) -> dict[int, list[int]]:
        """By item, for the items that have every leading word that the vault has."""
        forms: dict[int, list[str]] = defaultdict(list)
        for term in (term for term in self.terms if term.leads and term.passages):
            forms[term.concept].append(term.expression)
        lists = sorted(
            (self._reach.rows(postings.any_of(some)) for some in forms.values()), key=len
        )
        keys = set.intersection(*(set(map(key_of, rows)) for rows in lists)) if lists else set()
        found: dict[int, list[int]] = defaultdict(list)
        for row in chain.from_iterable(lists):
            if key_of(row) in keys:
                found[key_of(row)].append(row & ID_MASK)
        return found

    def phrases_in(self, passage: PassageScore) -> list[Phrase]:
        """The query's exact strings whose words stand in a row there, however punctuated."""
        return [phrase for phrase, codes in self._phrases if f" {codes} " in passage.terms]

    def _items_with(self, expression: str) -> set[int]:
        stale = {passage_id for (passage_id,) in self._sql.execute("SELECT id FROM discarded")}
        return {key_of(row) for row in postings.rowids(self._sql, expression) if row not in stale}

    def items_with_any_word(self) -> set[int]:
        return self._items_with(postings.any_of(t.expression for t in self.terms if t.leads))

    def items_with_every_word(self) -> set[int]:
        if not self.terms or len(self.terms) < len(self.concepts):
            return set()
        return set.intersection(*(self._items_with(term.expression) for term in self.terms))
