"""From a query to items in order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import apsw

from memex import clock
from memex.model import Filter, TimeRange
from memex.search.query import ALSO_MEANS, Phrase, Query
from memex.store import items, listing
from memex.store.index import postings
from memex.store.index.candidates import Chooser, Effort, weigh
from memex.store.index.concepts import Concept, find_concepts, sequence_of
from memex.store.index.postings import key_of
from memex.store.index.reach import Reach
from memex.store.index.scoring import PassageScore, Scorer
from memex.store.index.terms import id_range
from memex.text.words import comparable

# Boosts multiply, so they reorder matches and never make one.
_RECENCY_BOOST, _RECENCY_HALF_LIFE = 0.2, 30 * clock.DAY
_TYPE_BOOSTS = {"note": 1.1, "download": 1.1, "screenshot": 1.05, "clipboard": 1.05, "history": 1.0}
_GREATEST_BOOST = (1 + _RECENCY_BOOST) * max(_TYPE_BOOSTS.values())
_TIME_HINT_BOOST, _KIND_HINT_BOOST = 1.6, 1.35
_WHOLE_QUERY_BOOST, _SAME_CASE_BOOST = 1.3, 1.02
# What a word counts for when it is in the item but not in its best passage.
_ELSEWHERE = 0.6
_FEW_WORDS, _HANDFUL, _MANY_WORDS = 2, 4, 6
_LATELY = 10 * clock.DAY
_VERIFIED_PASSAGES = 200
# How many passages with all of a phrase's words are looked at for the phrase itself.
_PHRASE_TRIES, _WHOLE_QUERY_TRIES = 50_000, 100
_WORDS_BESIDE_A_PHRASE, _PASSING_PHRASE_BOOST = 6, 0.15


@dataclass
class Match:
    key: int
    score: float = 0.0
    # The best first.
    passages: list[PassageScore] = field(default_factory=list)
    # How many of the query's exact strings it has. That comes before any score.
    exactness: float = 0.0


def passage_text(sql: apsw.Connection, passage_id: int) -> tuple[int, str]:
    start, byte_start, byte_length = postings.place_of(sql, passage_id)
    return start, items.read_text(sql, key_of(passage_id), byte_start, byte_length)


def _suited(effort: Effort, query: Query) -> Effort:
    """The rough score is surest with a handful of words. With fewer or more, read further."""
    leading = [word for word in query.words if word.leads and word.weight >= 1]
    if len(leading) <= _FEW_WORDS:
        return effort._replace(items=10 * effort.items)
    if sum(not word.is_literal for word in leading) >= _MANY_WORDS:
        return Effort(20 * effort.common, 20 * effort.items)
    return effort._replace(items=effort.items * (1 if len(leading) <= _HANDFUL else 6))


class Ranker:
    def __init__(
        self,
        sql: apsw.Connection,
        query: Query,
        effort: Effort,
        *,
        strict: bool = False,
        reach: Filter | None = None,
    ) -> None:
        self._sql = sql
        self._query = query
        self._effort = effort = _suited(effort, query)
        self._reach = known = Reach(sql, reach)
        self.concepts: list[Concept] = find_concepts(sql, query, strict=strict, reach=known)
        self.terms = weigh(sql, self.concepts, effort, known)
        self._scorer = Scorer(self.concepts, self.terms, known.totals().mean_terms)
        sequences = ((phrase, sequence_of(sql, phrase.words)) for phrase in query.phrases)
        self._phrases = [(phrase, codes) for phrase, codes in sequences if codes]
        self._whole = sequence_of(sql, query.sequence) if len(query.sequence) > 1 else None

    def _candidates(self, where: Filter, wanted: int) -> set[int]:
        effort = self._effort
        chooser = Chooser(self._sql, where, wanted, effort.items)
        found = set(chooser.by_words(self.terms))
        for _, codes in self._phrases:
            found.update(chooser.by_sequence(codes, _PHRASE_TRIES))
        if len(found) >= effort.items:
            # With a rare word, whatever has the whole query has been chosen already.
            if self._whole and not any(term.leads and term.rows for term in self.terms):
                found.update(chooser.by_sequence(self._whole, _WHOLE_QUERY_TRIES))
            # What a boost would raise must not be crowded out before it can be.
            for boosted in self._boosted(where):
                found.update(Chooser(self._sql, boosted, wanted, 0).by_words(self.terms))
        return found

    def _boosted(self, where: Filter) -> Iterator[Filter]:
        if not where.span and (self._query.span or len(self._query.words) <= _FEW_WORDS):
            yield where._replace(span=self._query.span or TimeRange(clock.now() - _LATELY))
        for kind in sorted(self._query.kinds)[:2] if not where.kind else ():
            yield where._replace(kind=kind)

    def score(self, passage_ids: Iterable[int]) -> list[Match]:
        """These passages' items, scored on their words alone."""
        matches: dict[int, Match] = {}
        if self.terms:
            for passage_id, stored in postings.terms_of(self._sql, sorted(passage_ids)):
                passage = self._scorer.score(passage_id, stored)
                if self._whole and f" {self._whole} " in stored:
                    passage = passage._replace(score=passage.score * _WHOLE_QUERY_BOOST)
                key = key_of(passage_id)
                if passage.score or any(f" {codes} " in stored for _, codes in self._phrases):
                    matches.setdefault(key, Match(key)).passages.append(passage)
        for match in matches.values():
            match.passages.sort(key=lambda passage: -passage.score)
            best = match.passages[0]
            elsewhere: dict[int, float] = defaultdict(float)
            for passage in match.passages[1:]:
                for concept in passage.gains.keys() - best.gains.keys():
                    elsewhere[concept] = max(elsewhere[concept], passage.gains[concept])
            match.score = best.score + _ELSEWHERE * sum(elsewhere.values())
        return list(matches.values())

    def _has_exactly(self, passage_id: int, phrase: Phrase) -> bool:
        text = passage_text(self._sql, passage_id)[1]
        if passage_id == id_range(key_of(passage_id))[0]:
            item = items.load(self._sql, key_of(passage_id), chars=0, seen=0)
            fields = (item.title, item.summary, item.url, item.file_path) if item else ()
            text = "\n".join([text, *filter(None, fields)])
        return comparable(phrase.text) in comparable(text)

    def has_every_phrase(self, key: int) -> bool:
        passage_ids = postings.passages_of(self._sql, key) if self._query.phrases else []
        return all(
            any(self._has_exactly(passage_id, phrase) for passage_id in passage_ids)
            for phrase in self._query.phrases
        )

    def mark_exact(self, matches: Sequence[Match]) -> None:
        """A string as it was typed counts 1; its words in a row, punctuated otherwise, half."""
        checks = _VERIFIED_PASSAGES
        for match in sorted(matches, key=lambda match: -match.score) if self._phrases else ():
            exactness: dict[int, float] = defaultdict(float)
            for phrase, codes in self._phrases:
                best = 0.0
                for passage in match.passages:
                    if f" {codes} " in passage.terms and best < 1:
                        checks -= 1
                        best = 1 if checks > 0 and self._has_exactly(passage.id, phrase) else 0.5
                        exactness[passage.id] += best
                if _is_the_point(phrase, self._query):
                    match.exactness += best
                else:
                    match.score *= 1 + _PASSING_PHRASE_BOOST * best
            match.passages.sort(key=lambda passage: -exactness[passage.id])

    def boost(self, matches: Sequence[Match]) -> None:
        sql, query, now = self._sql, self._query, clock.now()
        by_key = {match.key: match for match in matches}
        keys = list(by_key)
        for key, item_type, last_seen in postings.standing(sql, keys):
            recency = 1 + _RECENCY_BOOST * 0.5 ** (max(0, now - last_seen) / _RECENCY_HALF_LIFE)
            by_key[key].score *= recency * _TYPE_BOOSTS[item_type]
        known = self._reach.where.span
        if query.span:
            for key in listing.matching(
                sql, keys, Filter(span=query.span.within(known or TimeRange()))
            ):
                by_key[key].score *= _TIME_HINT_BOOST
        # An item that answers two hints, such as "the PDF that I downloaded", is raised twice.
        for kind in query.kinds:
            kinds = (kind, *ALSO_MEANS.get(kind, ()))
            for key in set().union(*(listing.matching(sql, keys, Filter(k, known)) for k in kinds)):
                by_key[key].score *= _KIND_HINT_BOOST

    def _prefer_same_case(self, matches: Sequence[Match]) -> None:
        """Between equals, "Polish" finds "Polish" before "polish". The index cannot tell them."""
        text = self._query.text.strip()
        if len(self._query.sequence) <= 3:
            for match in matches:
                if text in passage_text(self._sql, match.passages[0].id)[1]:
                    match.score *= _SAME_CASE_BOOST

    def matches(self, where: Filter, wanted: int) -> list[Match]:
        """At least the `wanted` best, by words alone and in no order."""
        matches = self.score(self._candidates(where, wanted))
        self.mark_exact(matches)
        return matches

    def ordered(self, matches: list[Match], wanted: int) -> list[Match]:
        """At least the `wanted` best of these, in order."""
        matches = sorted(matches, key=_rank)
        if len(matches) > wanted and not (self._query.span or self._query.kinds):
            least = matches[wanted - 1].score / _GREATEST_BOOST
            matches[wanted:] = [m for m in matches[wanted:] if m.exactness or m.score >= least]
        self.boost(matches)
        matches.sort(key=_rank)
        self._prefer_same_case([match for match in matches[:10] if match.passages])
        # Scores go down the list, for clients that sort by them.
        top = max((match.score for match in matches), default=0.0) + 1
        for match in matches:
            match.score += top * 2 * match.exactness
        return sorted(matches, key=_rank)

    def by_hints(self, where: Filter, wanted: int) -> list[Match]:
        """For a query that only says when or what kind: the newest of those."""
        span = where.span or self._query.span
        if where.span and self._query.span:
            span = where.span.within(self._query.span)
        kinds: list[str | None] = [where.kind] if where.kind else [*sorted(self._query.kinds)]
        hinted = [where._replace(kind=kind, span=span) for kind in kinds or [None]]
        keys = [key for one in hinted for key in listing.newest(self._sql, one, wanted)]
        # "The spreadsheet that I downloaded" is both, and comes before what is only one.
        answered = Counter(key for one in hinted for key in listing.matching(self._sql, keys, one))
        best_first = sorted(dict.fromkeys(keys), key=lambda key: -answered[key])
        return [Match(key, 1 / rank) for rank, key in enumerate(best_first, 1)]


def _is_the_point(phrase: Phrase, query: Query) -> bool:
    """In a paragraph of a query, one figure or quoted word must not outrank all the rest."""
    return len(query.words) - len(phrase.words) <= _WORDS_BESIDE_A_PHRASE


def _rank(match: Match) -> tuple[float, float, int]:
    return -match.exactness, -match.score, -match.key
