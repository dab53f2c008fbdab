"""One search, from the question to the passages that answer it."""

import math
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

import apsw

from memex.filters import AnyFilter, Where, matching
from memex.model import Hit, Passage, Sighting, TimeRange
from memex.search.hybrid import Finder, Hybrid
from memex.search.query import read_every_word, read_part, read_query
from memex.search.ranking import Match, Ranker, phrases_of
from memex.search.sentences import asks_for_list, read_sentence
from memex.store import brought, index, items, listing
from memex.store.index import Effort, PassageScore, Query, id_range
from memex.text.matches import Haystack, Span, merged
from memex.text.passages import mark_at
from memex.text.words import comparable, fold, split_words

SIGHTINGS_IN_A_LIST = 5
_PASSAGES_SHOWN = 3
# An item whose whole text was typed comes before any other.
_WHOLE_TEXT = 100.0
_WEAK_SHARE = 0.5
MAX_RESULTS = 10_000
_DEPTHS = (10, 100, 1000, MAX_RESULTS)
_DEFAULT_EFFORT = Effort()


@dataclass
class Found:
    hits: list[Hit] = field(default_factory=list)
    # Each word that the vault does not have, with the one that was searched for instead.
    corrections: dict[str, str] = field(default_factory=dict)
    # The time that the query's own words point to.
    hinted_span: TimeRange | None = None
    # The types and subtypes that they name.
    hinted_kinds: Sequence[str] = ()
    # The query's own words that no hit has, and the ids of hits that have too few of them.
    unmatched: list[str] = field(default_factory=list)
    weak: set[str] = field(default_factory=set)
    asks_for_digest: bool = False
    # The ids of hits that would be weak but for their meaning.
    by_meaning: list[str] = field(default_factory=list)


def _focus(text: str, words: Iterable[str]) -> int:
    lowered = text.lower()
    places: list[tuple[int, str]] = []
    for word in words:
        place = lowered.find(word)
        while place >= 0 and len(places) < 60:
            places.append((place, word))
            place = lowered.find(word, place + len(word))
    places.sort()

    starts = [place for place, _ in places]

    def company(first: int) -> int:
        near = places[first : bisect_left(starts, starts[first] + 200)]
        return sum(map(len, {word for _, word in near}))

    return min(starts[max(range(len(places)), key=company)], len(text)) if places else 0


def _phrase_in(text: str, phrases: Iterable[str]) -> Span | None:
    haystack = Haystack(text)
    found = (haystack.as_typed(phrase) or haystack.in_a_row(phrase) for phrase in phrases)
    return next(chain.from_iterable(found), None)


def _phrases_there(ranker: Ranker, query: Query, passage: PassageScore) -> list[str]:
    there = ranker.searcher.phrases_in(passage)
    phrases = [phrase.text for phrase in phrases_of(query) if phrase in there]
    is_whole = len(query.sequence) > 1 and ranker.searcher.has_whole_query(passage)
    return phrases or [read_part(query.text)] * is_whole


def _hit(sql: apsw.Connection, ranker: Ranker, query: Query, match: Match, most: int) -> Hit:
    item = items.load(sql, match.key, chars=0, seen=SIGHTINGS_IN_A_LIST)
    assert item is not None
    texts = {code: text for c in ranker.concepts for code, text in (c.family | c.loose).items()}
    best = match.passages[:1]
    shown = best + [p for p in match.passages[1:most] if p.score >= 0.4 * best[0].score]
    words = sorted({word for p in shown for form in p.forms for word in texts[form].split()})
    passages = []
    phrases = {passage.id: _phrases_there(ranker, query, passage) for passage in shown}
    for passage_id, there in (phrases or {id_range(match.key)[0]: []}).items():
        start, text, following = ranker.text_of(passage_id)
        if there and (span := _phrase_in(text + following, there)):
            focus, text = span[0], (text + following)[: max(len(text), span[1])]
        else:
            focus = _focus(text, words) if len(text) > 200 or item.marks else 0
        mark = mark_at(item.marks, start + focus)
        passages.append(Passage(text, start, mark and mark.page, mark and mark.seconds, focus))
    item.content = passages[0].text
    return Hit(item, match.score, passages, words)


def _with_whole_text(matches: list[Match], key: int) -> list[Match]:
    match = next((match for match in matches if match.key == key), None) or Match(key, 1.0)
    match.exactness = _WHOLE_TEXT
    return [match, *(other for other in matches if other is not match)]


def search(
    sql: apsw.Connection,
    text: str,
    where: AnyFilter,
    limit: int,
    offset: int = 0,
    *,
    same_text: int | None = None,
    effort: Effort = _DEFAULT_EFFORT,
    by_meaning: Finder | None = None,
    reach: Where | None = None,
    order: str | None = None,
    without: Collection[int] = (),
) -> Found:
    """`same_text` is the item whose whole text is the query, if there is one.

    `reach` is all that the caller may see. Nothing beyond it shapes the answer.
    """
    query = read_query(text)
    read_sentence(sql, query, Where.of(reach))
    query.asks_for_list = asks_for_list(query)
    is_order_asked = bool(order)
    ranker, order = Ranker(sql, query, effort, reach=reach), order or query.order
    sorting = None if order == "relevance" else order

    def ranking(wanted: int) -> list[Match]:
        matches = ranker.matches(where, wanted)
        if by_meaning:
            hybrid = Hybrid(sql, by_meaning, query, ranker.concepts)
            matches = hybrid.in_vault(matches, where, wanted)
        if same_text and matching(sql, [same_text], where):
            matches = _with_whole_text(matches, same_text)
        matches = ranker.ordered(matches, wanted)
        if query.is_only_hints:
            exact = [match for match in matches if match.exactness and not query.hints]
            titled = [
                m
                for m in matches
                if any(ranker.searcher.is_title(p, wholly=False) for p in m.passages)
            ]
            hinted = ranker.by_hints(where, wanted, sorting or "newest")
            told = [] if sorting else ranker.with_the_verb(matches)
            return _in_turn(titled, exact, told, hinted, matches)
        if not matches and query.hints and query.languages:
            # "The Kubernetes error I copied" is not there: the other errors are, as weak hits.
            hinted = ranker.by_hints(where, wanted)
            return [Match(match.key, match.score) for match in hinted if match.is_sure]
        if sorting:
            rest = listing.in_order(
                sql, Where.of(where), sorting, wanted, [m.key for m in matches[:wanted]]
            )
            by_key = {match.key: match for match in matches}
            # "For the first time" may be the text's own words.
            has_it = ranker.searcher.has_whole_query
            quoted = [m for m in matches if m.exactness and any(map(has_it, m.passages))]
            by_time = ranker.by_time(where, wanted, sorting)
            return _in_turn([] if is_order_asked else quoted, by_time, [by_key[k] for k in rest])
        return matches

    matches = _in_stages(ranking, offset + limit + len(without))
    matches = [match for match in matches if match.key not in without][offset : offset + limit]
    hits = [_hit(sql, ranker, query, match, _PASSAGES_SHOWN) for match in matches]
    # Only corrections that show in a hit: the vocabulary also has words that the filter hides.
    shown = {word for hit in hits for word in hit.words}
    corrections = {
        concept.word.text: concept.corrected
        for concept in ranker.concepts
        if concept.corrected and not shown.isdisjoint(concept.family.values())
    }
    unmatched, lacking = _shortfalls(ranker, query, matches)
    short = [(hit.item.id, m) for hit, m in zip(hits, matches, strict=True) if m.key in lacking]
    return Found(
        *(hits, corrections, query.span, sorted(query.kinds), unmatched),
        weak={item_id for item_id, match in short if not match.is_sure},
        asks_for_digest=query.asks_for_digest,
        by_meaning=[item_id for item_id, match in short if match.by_meaning],
    )


def _shortfalls(ranker: Ranker, query: Query, matches: list[Match]) -> tuple[list[str], set[int]]:
    """The words that none of these matches has, and the keys of those that have too few."""
    found, short = set(), set()
    for match in matches:
        concepts, share = ranker.coverage(match)
        found |= {fold(ranker.concepts[index].word.text) for index in concepts}
        if (query.is_only_hints or share <= _WEAK_SHARE) and not match.exactness:
            short.add(match.key)
    typed = {fold(word.text): word.text for word in query.words if word.leads}
    # A word is there as a piece of "wi-fi" if "wifi" is, and a run if any of its pairs is.
    found |= {
        piece for piece in typed for whole in found.intersection(query.joined) if piece in whole
    }
    lacking = (
        typed.get(subject, subject)
        for subject in dict.fromkeys(query.subjects)
        if subject not in found
        and (
            subject in typed or not (subject.isascii() or any(piece in subject for piece in found))
        )
    )
    return list(lacking), short


def _in_stages(ranking: Callable[[int], list[Match]], count: int) -> list[Match]:
    """A deeper ranking reads more, and so may order its top otherwise.

    Each only adds to the one before it, so that pages neither repeat nor skip an item.
    """
    ordered: dict[int, Match] = {}
    ceiling = math.inf
    for depth in _DEPTHS:
        matches = ranking(depth)
        for match in matches:
            if len(ordered) < depth and ordered.setdefault(match.key, match) is match:
                match.score = ceiling = min(match.score, ceiling)
        if depth >= count or len(matches) < depth:
            break
    return list(ordered.values())


def _in_turn(*lists: list[Match]) -> list[Match]:
    ordered: dict[int, Match] = {}
    for match in chain(*lists):
        if (first := ordered.setdefault(match.key, match)) is match:
            match.score = 1 / len(ordered)
        first.is_sure |= match.is_sure
    return list(ordered.values())


def search_within(
    sql: apsw.Connection,
    key: int,
    text: str,
    most: int,
    by_meaning: Finder | None = None,
    *,
    reach: Where | None = None,
) -> list[Passage]:
    """The passages of one item that match, the best first."""
    query, passage_ids = read_query(text), index.passages_of(sql, key)
    ranker = Ranker(sql, query, _DEFAULT_EFFORT, reach=reach)
    ranker.searcher.follow_phrases(key)
    matches = ranker.score(passage_ids)
    ranker.mark_exact(matches)
    if by_meaning:
        matches = Hybrid(sql, by_meaning, query, ranker.concepts).among(matches, passage_ids)
    return _hit(sql, ranker, query, matches[0], most).passages if matches else []


def places_in(text: str, question: str, words: Iterable[str], at: int) -> list[Span]:
    """Every match in a whole text. If the query stands at `at` as a phrase, only that phrase."""
    query, haystack = read_query(question), Haystack(text)

    def places(phrase: str) -> list[Span]:
        return haystack.as_typed(phrase) + haystack.in_a_row(phrase)

    whole = [p.text for p in phrases_of(query) if p.words == query.sequence]
    spans = merged(places(whole[0])) if whole else []
    if any(start <= at < end for start, end in spans):
        return spans
    exact = (span for phrase in query.phrases for span in places(phrase.text))
    return merged([*spans, *exact, *haystack.words(words)])


def having_any_word(sql: apsw.Connection, text: str, by_meaning: Finder | None) -> set[int]:
    """The items that a search would reach in the end, unranked. For counting."""
    query = read_query(text)
    read_sentence(sql, query, Where())
    ranker = Ranker(sql, query, _DEFAULT_EFFORT)
    keys = ranker.searcher.items_with_any_word()
    others = []
    if by_meaning:
        others = Hybrid(sql, by_meaning, query, ranker.concepts).in_vault([], Where(), _DEPTHS[1])
    if query.is_only_hints:
        others += ranker.by_hints(Where(), MAX_RESULTS)
    elif not (keys or others) and query.hints and query.languages:
        others = [match for match in ranker.by_hints(Where(), MAX_RESULTS) if match.is_sure]
    return keys | {match.key for match in others}


def having_every_word(sql: apsw.Connection, text: str) -> Sequence[int]:
    """Every item that has all the query's words and exact strings. For deleting, so no guessing."""
    ranker = Ranker(sql, read_every_word(text), _DEFAULT_EFFORT, strict=True)
    keys = ranker.searcher.items_with_every_word()
    return sorted(key for key in keys if ranker.has_every_phrase(key))


def titled_with_every_word(sql: apsw.Connection, text: str) -> dict[int, list[Sighting]]:
    """The sightings that brought such a title. A title that was superseded is not in the index."""
    query = read_every_word(text)
    wanted = {fold(word.text) for word in query.words}

    def has_all(title: str) -> bool:
        return wanted <= set(map(fold, split_words(title))) and all(
            comparable(phrase.text) in comparable(title) for phrase in query.phrases
        )

    return brought.sightings_titled(sql, has_all) if wanted else {}
