"""One query's use of the index: what its words stand for, and the passages that have them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import apsw

from memex.filters import Where
from memex.store.index import postings
from memex.store.index.candidates import Chooser, Effort, weigh
from memex.store.index.concepts import Phrase, Query, find_concepts
from memex.store.index.reach import Reach
from memex.store.index.runs import Run, continued
from memex.store.index.scoring import PassageScore, Scorer
from memex.store.index.terms import FIELD_BREAK, ID_MASK, MAX_PASSAGES, key_of

_WHOLE_QUERY_BOOST = 1.3
_SPARE = 2
# How many passages with all of a phrase's words are looked at for the phrase itself.
_PHRASE_TRIES, _QUOTATION_TRIES, _WHOLE_QUERY_TRIES = 50_000, 300, 100
# And how many with only a part of them, for one that runs on into the next passage.
_CROSSING_TRIES = 200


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
        runs = ((phrase, Run.of(sql, phrase.words)) for phrase in query.phrases)
        self._phrases = [(phrase, run) for phrase, run in runs if run]
        self._is_one_word = len(query.sequence) == 1
        self._whole = Run.of(sql, query.sequence) if len(query.sequence) > 1 else None
        self._quotation = query.quotation
        if self._quotation and self._whole:
            self._phrases.append((self._quotation, self._whole))
        # By passage, the rest of a phrase that begins at its end.
        self._tails: dict[int, str] = {}

    def _by_rarity(self) -> list[str]:
        terms = sorted(self.terms, key=lambda term: term.passages)
        return [code for t in terms if (code := self.concepts[t.concept].exact) in t.forms and code]

    def follow_phrases(self, key: int) -> None:
        """Before one item's passages are scored: finds the phrases that cross their ends."""
        for _, run in self._phrases:
            self._tails.update(run.crossings(self._sql, self._by_rarity(), "", MAX_PASSAGES, key))

    def runs_on(self, passage_id: int) -> bool:
        return passage_id in self._tails

    def best_passages(
        self, where: Where, wanted: int, boosts: Sequence[tuple[Where, float]]
    ) -> set[int]:
        """Those of the `wanted` best items. What a boost would raise is not crowded out first."""
        chooser = Chooser(self._sql, where, wanted, _SPARE * self._effort.items, boosts)
        found = set(chooser.by_words(self.terms))
        for phrase, run in self._phrases:
            tries = _QUOTATION_TRIES if phrase is self._quotation else _PHRASE_TRIES
            found.update(chooser.by_sequence(run.codes, tries))
            tails = chooser.by_crossing(run, self._by_rarity(), _CROSSING_TRIES)
            found.update(tails)
            self._tails |= tails
        # With a rare word, whatever has the whole query has been chosen already.
        has_rare = any(term.leads and term.rows for term in self.terms)
        if self._whole and not (has_rare or self._quotation) and len(found) >= self._effort.items:
            found.update(chooser.by_sequence(self._whole.codes, _WHOLE_QUERY_TRIES))
        return found

    def score(self, passage_ids: Iterable[int]) -> Iterator[PassageScore]:
        """Those of these passages that match."""
        for passage_id, stored in postings.terms_of(
            self._sql, sorted(passage_ids) if self.terms else []
        ):
            if passage_id in self._tails:
                stored = continued(stored, self._tails[passage_id])
            passage = self._scorer.score(passage_id, stored)
            if self._whole and self._whole.is_in(stored):
                passage = passage._replace(score=passage.score * _WHOLE_QUERY_BOOST)
            if passage.score or self.phrases_in(passage):
                yield passage

    def has_whole_query(self, passage: PassageScore) -> bool:
        return self._is_one_word or bool(self._whole and self._whole.is_in(passage.terms))

    def is_title(self, passage: PassageScore, *, wholly: bool) -> bool:
        """Whether the query, of several words, is this passage's title or stands in it."""
        title = passage.terms.partition(FIELD_BREAK)[0]
        whole = f" {self._whole and self._whole.codes} "
        return title == whole or (not wholly and whole in title)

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
        return [phrase for phrase, run in self._phrases if run.is_in(passage.terms)]

    def _items_with(self, expression: str) -> set[int]:
        stale = {passage_id for (passage_id,) in self._sql.execute("SELECT id FROM discarded")}
        return {key_of(row) for row in postings.rowids(self._sql, expression) if row not in stale}

    def items_with_any_word(self) -> set[int]:
        return self._items_with(postings.any_of(t.expression for t in self.terms if t.leads))

    def items_with_every_word(self) -> set[int]:
        if not self.terms or len(self.terms) < len(self.concepts):
            return set()
        return set.intersection(*(self._items_with(term.expression) for term in self.terms))
