"""How well one passage answers the query: BM25, with a bonus for words that stand together."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, count
from typing import NamedTuple

from memex.store.index.candidates import Term, saturated
from memex.store.index.concepts import Concept
from memex.store.index.terms import FIELD_BREAK

_TITLE_WEIGHT = 4.0
_OTHER_FORM = 0.9
_NEAR_WORDS = 5
_NEARNESS_WEIGHT = 0.35


class PassageScore(NamedTuple):
    score: float
    id: int
    # What each concept gave.
    gains: dict[int, float]
    # The forms that were found.
    forms: set[str]
    terms: str


class Scorer:
    def __init__(self, concepts: Sequence[Concept], terms: Sequence[Term], mean_terms: float):
        self._terms = terms
        self._mean_terms = mean_terms
        self._exact = [concept.exact for concept in concepts]
        self._terms_of: dict[str, list[int]] = defaultdict(list)
        for index, term in enumerate(terms):
            for form in term.forms:
                self._terms_of[form].append(index)
        self._sequences = [form for form in self._terms_of if " " in form]
        self._watched = {*self._terms_of, FIELD_BREAK}

    def score(self, passage_id: int, stored: str) -> PassageScore:
        watched, terms = self._watched, self._terms
        codes = stored.split()
        hits = [(n, codes[n]) for n in compress(count(), map(watched.__contains__, codes))]
        for form in self._sequences:
            if (start := stored.find(f" {form} ")) >= 0:
                hits = sorted([*hits, (stored.count(" ", 0, start), form)])

        counts: dict[int, float] = {}
        nearness: dict[int, float] = {}
        forms = set()
        value = _TITLE_WEIGHT
        last_place, last = -_NEAR_WORDS - 1, terms[0]
        for place, form in hits:
            if form == FIELD_BREAK:
                value, last_place = 1.0, -_NEAR_WORDS - 1
                continue
            forms.add(form)
            for index in self._terms_of[form]:
                counts[index] = counts.get(index, 0.0) + value
            term = terms[self._terms_of[form][0]]
            if (distance := place - last_place) <= _NEAR_WORDS and term.concept != last.concept:
                closeness = 1 / max(distance, 1)
                for concept in (term.concept, last.concept):
                    nearness[concept] = nearness.get(concept, 0.0) + closeness
            last_place, last = place, term

        length = len(codes) / self._mean_terms
        gains: dict[int, float] = {}
        for index, times in counts.items():
            term = terms[index]
            gain = saturated(times, length)
            if near := nearness.get(term.concept):
                gain += _NEARNESS_WEIGHT * saturated(near, 1)
            gain *= term.weight if self._exact[term.concept] in forms else term.weight * _OTHER_FORM
            if gain > gains.get(term.concept, 0.0):
                gains[term.concept] = gain
        return PassageScore(sum(gains.values()), passage_id, gains, forms, stored)
