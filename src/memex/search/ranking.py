"""From a query to items in order."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import apsw

from memex import clock
from memex.filters import AnyFilter, During, Has, Kind, Where, matching
from memex.model import Filter, TimeRange
from memex.search.query import ALSO_MEANS
from memex.sources import TYPE_BOOSTS
from memex.store import index, items, listing
from memex.store.index import (
    Concept,
    Effort,
    PassageScore,
    Phrase,
    Query,
    Searcher,
    id_range,
    key_of,
)
from memex.text.words import comparable, fold

# Boosts multiply, so they reorder matches and never make one.
_RECENCY_BOOST, _RECENCY_HALF_LIFE = 0.2, 30 * clock.DAY
_GREATEST_BOOST = (1 + _RECENCY_BOOST) * max(TYPE_BOOSTS.values())
_TIME_HINT_BOOST, _KIND_HINT_BOOST, _HINT_BOOST = 1.6, 1.35, 2.0
_HINTS_FOLLOWED = 3
# A code such as F22 or E1047 names one thing, so it says more of a question than a word does.
_CODE, _CODE_WEIGHT = re.compile(r"[^\W\d_]+\d"), 2
_SAME_CASE_BOOST = 1.02
# What a word counts for when it is in the item but not in its best passage.
_ELSEWHERE = 0.6
_LATELY = 10 * clock.DAY
_VERIFIED_PASSAGES, _PASSAGES_BY_TIME = 200, 10
_WORDS_BESIDE_A_PHRASE, _PASSING_PHRASE_BOOST = 6, 0.15


@dataclass
class Match:
    key: int
    score: float = 0.0
    # The best first.
    passages: list[PassageScore] = field(default_factory=list)
    # How many of the query's exact strings it has. That comes before any score.
    exactness: float = 0.0
    # It answers the question by its hints or its meaning, whatever words it lacks.
    is_sure: bool = False
    by_meaning: bool = False


def passage_text(sql: apsw.Connection, passage_id: int) -> tuple[int, str]:
    start, byte_start, byte_length = index.place_of(sql, passage_id)
    return start, items.read_text(sql, key_of(passage_id), byte_start, byte_length)


class Ranker:
    def __init__(
        self,
        sql: apsw.Connection,
        query: Query,
        effort: Effort,
        *,
        strict: bool = False,
        reach: Where | None = None,
    ) -> None:
        self._sql = sql
        self._query = query
        self._reach = Where.of(reach)
        self.searcher = Searcher(sql, query, effort, self._reach, strict=strict)
        self.concepts, self.terms = self.searcher.concepts, self.searcher.terms

    def _boosts(self, where: Where) -> list[tuple[Where, float]]:
        query, boosts = self._query, []
        if query.span:
            boosts.append((Where.of(where, During(query.span)), _TIME_HINT_BOOST))
        elif not where.span:
            boosts.append(
                (Where.of(where, During(TimeRange(clock.now() - _LATELY))), 1 + _RECENCY_BOOST)
            )
        kinds = [] if where.kind else sorted(query.kinds)[:2]
        boosts += [(Where.of(where, hint), _HINT_BOOST) for hint in query.hints[:_HINTS_FOLLOWED]]
        return boosts + [(Where.of(where, Kind(kind)), _KIND_HINT_BOOST) for kind in kinds]

    def score(self, passage_ids: Iterable[int]) -> list[Match]:
        """These passages' items, scored on their words alone."""
        matches: dict[int, Match] = {}
        for passage in self.searcher.score(passage_ids):
            matches.setdefault(key := key_of(passage.id), Match(key)).passages.append(passage)
        for match in matches.values():
            match.passages.sort(key=lambda passage: -passage.score)
            best = match.passages[0]
            elsewhere: dict[int, float] = defaultdict(float)
            for passage in match.passages[1:]:
                for concept in passage.gains.keys() - best.gains.keys():
                    elsewhere[concept] = max(elsewhere[concept], passage.gains[concept])
            match.score = best.score + _ELSEWHERE * sum(elsewhere.values())
        return list(matches.values())

    def text_of(self, passage_id: int) -> tuple[int, str, str]:
        """Its start, its text, and the next passage's if a phrase runs on into that."""
        start, text = passage_text(self._sql, passage_id)
        following = self.searcher.runs_on(passage_id) and index.after(self._sql, passage_id)
        return start, text, passage_text(self._sql, following)[1] if following else ""

    def _has_exactly(self, passage_id: int, phrase: Phrase) -> bool:
        text = "".join(self.text_of(passage_id)[1:])
        if passage_id == id_range(key_of(passage_id))[0]:
            item = items.load(self._sql, key_of(passage_id), chars=0, seen=0)
            fields = (item.title, item.summary, item.url, item.file_path) if item else ()
            text = "\n".join([text, *filter(None, fields)])
        return comparable(phrase.text) in comparable(text)

    def has_every_phrase(self, key: int) -> bool:
        passage_ids = index.passages_of(self._sql, key) if self._query.phrases else []
        return all(
            any(self._has_exactly(passage_id, phrase) for passage_id in passage_ids)
            for phrase in self._query.phrases
        )

    def mark_exact(self, matches: Sequence[Match]) -> None:
        """A string as it was typed counts 1; its words in a row, punctuated otherwise, half."""
        checks, query = _VERIFIED_PASSAGES, self._query
        phrases = phrases_of(query)
        for match in sorted(matches, key=lambda match: -match.score) if phrases else ():
            exactness: dict[int, float] = defaultdict(float)
            for phrase in phrases:
                best = 0.0
                for passage in match.passages:
                    if best < 1 and phrase in self.searcher.phrases_in(passage):
                        checks -= 1
                        best = 1 if checks > 0 and self._has_exactly(passage.id, phrase) else 0.5
                        exactness[passage.id] += best
                if _is_the_point(phrase, query):
                    match.exactness += best
                else:
                    match.score *= 1 + _PASSING_PHRASE_BOOST * best
                match.passages.sort(key=lambda passage: -exactness[passage.id])

    def boost(self, matches: Sequence[Match]) -> None:
        sql, query, now = self._sql, self._query, clock.now()
        by_key = {match.key: match for match in matches}
        keys = list(by_key)
        for key, item_type, last_seen in listing.standing(sql, keys):
            recency = 1 + _RECENCY_BOOST * 0.5 ** (max(0, now - last_seen) / _RECENCY_HALF_LIFE)
            by_key[key].score *= recency * TYPE_BOOSTS[item_type]
        if query.span:
            for key in matching(sql, keys, Where.of(self._reach, During(query.span))):
                by_key[key].score *= _TIME_HINT_BOOST
        for hint in query.hints:
            for key in matching(sql, keys, Where.of(self._reach, hint)):
                by_key[key].score *= _HINT_BOOST
        # An item that answers two hints, such as "the PDF that I downloaded", is raised twice.
        for kind in query.kinds:
            kinds = (Where.of(self._reach, Kind(k)) for k in (kind, *ALSO_MEANS.get(kind, ())))
            for key in set().union(*(matching(sql, keys, one) for one in kinds)):
                by_key[key].score *= _KIND_HINT_BOOST

    def _prefer_same_case(self, matches: Sequence[Match]) -> None:
        """Between equals, "Polish" finds "Polish" before "polish". The index cannot tell them."""
        text = self._query.text.strip()
        close = (
            pair for pair in pairwise(matches) if pair[0].score < pair[1].score * _SAME_CASE_BOOST
        )
        whole = {
            m.key: m for pair in close for m in pair if self.searcher.has_whole_query(m.passages[0])
        }
        for match in whole.values():
            if text in passage_text(self._sql, match.passages[0].id)[1]:
                match.score *= _SAME_CASE_BOOST

    def matches(self, where: AnyFilter, wanted: int) -> list[Match]:
        """At least the `wanted` best, by words alone and in no order."""
        where = Where.of(where)
        matches = self.score(self.searcher.best_passages(where, wanted, self._boosts(where)))
        self.mark_exact(matches)
        for match in matches:
            # "Search history" may be nothing but hints, and yet a title.
            if any(
                self.searcher.is_title(p, wholly=bool(self._query.subjects)) for p in match.passages
            ):
                match.exactness += 1
        return matches

    def ordered(self, matches: list[Match], wanted: int) -> list[Match]:
        """At least the `wanted` best of these, in order."""
        matches = sorted(matches, key=_rank)
        if len(matches) > wanted and not (
            self._query.span or self._query.kinds or self._query.hints
        ):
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

    def by_hints(self, where: AnyFilter, wanted: int, order: str = "newest") -> list[Match]:
        """For a query that only describes its items. Those that it describes best come first."""
        sql, query = self._sql, self._query
        where = Where.of(where, Filter(span=query.span))
        kinds = [] if where.kind else sorted(query.kinds)
        # A copied link that has been read is an article, and still a link.
        is_link = Has("link") in query.hints and len(kinds) > 1
        hints = [*query.hints, *(Kind(kind) for kind in kinds if not (is_link and kind == "link"))]
        hinted = [Where.of(where, *hints), *(Where.of(where, h) for h in hints if len(hints) > 1)]
        keys = [key for one in hinted for key in listing.in_order(sql, one, order, wanted)]
        # "The spreadsheet that I downloaded" is both, and comes before what is only one.
        answered = Counter(key for one in hinted for key in matching(sql, keys, one))
        best_first = sorted(dict.fromkeys(keys), key=lambda key: -answered[key])
        most = max(answered.values(), default=0)
        return [
            Match(key, 1 / rank, is_sure=answered[key] == most)
            for rank, key in enumerate(best_first, 1)
        ]

    def with_the_verb(self, matches: Sequence[Match]) -> list[Match]:
        """For "the address where I parked": those that say "parked", if one hint fits them too."""
        query = self._query
        verbs = {n for n, c in enumerate(self.concepts) if fold(c.word.text) in query.verbs}
        keys = [m.key for m in matches if any(verbs & p.gains.keys() for p in m.passages)]
        where = Where.of(self._reach, Filter(span=query.span))
        hints = query.hints or [Kind(kind) for kind in query.kinds]
        fitting = {key for h in hints for key in matching(self._sql, keys, Where.of(where, h))}
        return [replace(match, is_sure=True) for match in matches if match.key in fitting]

    def by_time(self, where: AnyFilter, wanted: int, order: str) -> list[Match]:
        """The items that have all the words, however faintly, in this order."""
        passages = self.searcher.passages_with_most_words()
        keys = listing.in_order(self._sql, Where.of(where), order, wanted, among=passages)
        matches = self.score({p for key in keys for p in passages[key][:_PASSAGES_BY_TIME]})
        self.mark_exact(matches)
        by_key = {match.key: match for match in matches}
        return [by_key[key] for key in keys if key in by_key]

    def coverage(self, match: Match) -> tuple[set[int], float]:
        """The concepts that the item has, and their share of what the question is about."""
        found = self.searcher.concepts_in(match.key, (c for p in match.passages for c in p.gains))
        found = {n for n in found if not self.concepts[n].is_guess}
        weights = {term.concept: term.weight for term in reversed(self.terms) if term.passages}
        rarest = max(weights.values(), default=1.0)
        asked = {
            n: weights.get(n, rarest) * (_CODE_WEIGHT if _CODE.match(c.word.text) else 1)
            for n, c in enumerate(self.concepts)
            if self.is_subject(c)
        }
        share = sum(asked[n] for n in found & asked.keys()) / sum(asked.values()) if asked else 1.0
        return found, share

    def is_subject(self, concept: Concept) -> bool:
        return concept.word.leads and fold(concept.word.text) in self._query.subjects


def phrases_of(query: Query) -> list[Phrase]:
    """What is looked for as it stands, the whole query first."""
    return [query.quotation, *query.phrases] if query.quotation else query.phrases


def _is_the_point(phrase: Phrase, query: Query) -> bool:
    """In a paragraph of a query, one figure or quoted word must not outrank all the rest."""
    if phrase is query.quotation:
        return not query.asks_for_list
    return len(query.words) - len(phrase.words) <= _WORDS_BESIDE_A_PHRASE


def _rank(match: Match) -> tuple[float, float, int]:
    return -match.exactness, -match.score, -match.key
