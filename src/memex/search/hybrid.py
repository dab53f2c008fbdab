"""Joins what the words found with what the model finds."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

import apsw

from memex.filters import AnyFilter
from memex.meaning.process import Find, Near
from memex.model import Filter
from memex.search.ranking import Match
from memex.store import vectors
from memex.store.index import Concept, PassageScore, Query, key_of

# Gives nothing while the model is failing.
Finder = Callable[[Find], list[Near]]

_SPARE_ITEMS = 20
_PASSAGES_PER_ITEM = 3
_QUESTION_CHARS = 2000
# Each weight at its extremes: when the words answer nothing of the question, and all of it.
# Across languages the few words that match do so by chance, and the details take their place.
_WORDS_WEIGHT = (0.0, 0.5)
_DETAIL_WEIGHT = (3.0, 0.6)
# For having every word as it was typed. A name in a long text then beats a name like it.
_VERBATIM_BONUS = 0.5
# Spreads the scores about as widely as those of words, so that boosts do as much to both.
_STEEPNESS = 2.5


def _has_a_meaning(query: Query) -> bool:
    """Exact strings ask for themselves, and hints for a list."""
    exact = {word for phrase in query.phrases for word in phrase.words}
    others = (word for word in query.sequence if word not in exact)
    return not query.is_only_hints and any(map(str.isalpha, "".join(others)))


def _between(ends: tuple[float, float], share: float) -> float:
    return ends[0] + (ends[1] - ends[0]) * share


class Hybrid:
    """Its methods take matches by words, and return them rescored, with those by meaning."""

    def __init__(
        self, sql: apsw.Connection, find: Finder, query: Query, concepts: Sequence[Concept]
    ) -> None:
        self._sql = sql
        self._find = find
        self._query = query
        typed = concepts[: len(query.words)]  # The rest are other spellings of these.
        self._leading = {index for index, concept in enumerate(typed) if concept.word.leads}
        self._typed = {concepts[index].exact for index in self._leading}

    def in_vault(self, matches: list[Match], where: AnyFilter, wanted: int) -> list[Match]:
        also = [p.id for match in matches for p in match.passages[:_PASSAGES_PER_ITEM]]
        return self._blend(matches, self._nearest(where, wanted + _SPARE_ITEMS, also))

    def among(self, matches: list[Match], passage_ids: list[int]) -> list[Match]:
        return self._blend(matches, self._nearest(Filter(), 0, passage_ids))

    def _nearest(self, where: AnyFilter, items: int, also: list[int]) -> list[Near]:
        if not _has_a_meaning(self._query):
            return []
        question = self._query.text.strip()[:_QUESTION_CHARS].encode(errors="replace").decode()
        found = self._find(Find(question, where, items, also))
        # The model's process has a view of its own, which may be newer than this one.
        held = vectors.still_held(self._sql, (near.serial for near in found))
        return [near for near in found if near.serial in held]

    def _coverage(self, matches: Sequence[Match]) -> float:
        """The largest share of the question's words that one passage has."""
        counts = (len(self._leading.intersection(match.passages[0].gains)) for match in matches)
        return max(counts, default=0) / max(len(self._leading), 1)

    def _blend(self, matches: list[Match], nearest: Sequence[Near]) -> list[Match]:
        coverage = self._coverage(matches)
        top_score = max((match.score for match in matches), default=0.0) or 1.0
        per_word_point = _between(_WORDS_WEIGHT, coverage) / top_score
        by_key = {match.key: match for match in matches}
        by_words = {passage.id for match in matches for passage in match.passages}
        likeness: dict[int, dict[int, float]] = defaultdict(dict)
        for near in nearest:
            if near.is_match or near.passage in by_words:
                value = near.overall + _between(_DETAIL_WEIGHT, coverage) * near.in_detail
                likeness[key_of(near.passage)][near.passage] = value
        if not likeness:
            return matches
        top_likeness = max(max(passages.values()) for passages in likeness.values())
        for key in likeness.keys() - by_key.keys():
            by_key[key] = Match(key)
        by_meaning = {key_of(near.passage) for near in nearest if near.is_match}
        for key, match in by_key.items():
            match.is_sure = match.by_meaning = key in by_meaning
            # An item that has no vector yet is taken to be as near as its words are good.
            guess = top_likeness * match.score / top_score
            nearness = max(likeness[key].values(), default=guess)
            is_verbatim = any(self._typed <= passage.forms for passage in match.passages)
            words = per_word_point * match.score + _VERBATIM_BONUS * is_verbatim
            match.score = math.exp(_STEEPNESS * (nearness + words))
            if likeness[key] and not match.exactness:
                match.passages = _reordered(match.passages, likeness[key], per_word_point)
        return list(by_key.values())


def _reordered(
    by_words: Sequence[PassageScore], likeness: dict[int, float], per_word_point: float
) -> list[PassageScore]:
    passages = {i: PassageScore(0.0, i, {}, set(), "") for i in likeness}
    passages |= {passage.id: passage for passage in by_words}
    least = min(likeness.values())
    scored = [
        p._replace(score=math.exp(_STEEPNESS * (likeness.get(i, least) + per_word_point * p.score)))
        for i, p in passages.items()
    ]
    return sorted(scored, key=lambda passage: -passage.score)
