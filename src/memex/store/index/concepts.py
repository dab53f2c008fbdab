"""Finds, for each word of a query, the words in this vault that mean it.

Stemming is done here, against the vocabulary, and not when text is stored. So a clip of two words
needs no language, one vault can mix them all, and the exact form can still rank higher.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import apsw

from memex.filters import Predicate
from memex.model import Order, TimeRange
from memex.store.index import vocabulary
from memex.store.index.postings import any_of
from memex.store.index.reach import Reach
from memex.store.index.spelling import correct, is_a_word, written_apart
from memex.store.index.vocabulary import Word
from memex.text.languages import beginnings, is_stop_word, stem_all, stemmers_for
from memex.text.variants import apostrophe_parts, inflections, spellings_of
from memex.text.words import fold


class QueryWord(NamedTuple):
    text: str
    weight: float = 1.0
    # Only a leading word can make a match; the others raise matches that exist anyway.
    leads: bool = True
    # The parts of a name such as `UserById`.
    parts: tuple[str, ...] = ()
    # Pairs and single characters of unspaced scripts are taken as they are.
    is_literal: bool = False


class Phrase(NamedTuple):
    text: str
    words: list[str]


@dataclass
class Query:
    text: str
    words: list[QueryWord] = field(default_factory=list)
    # Quoted text and technical strings: an item that has one exactly ranks first.
    phrases: list[Phrase] = field(default_factory=list)
    # Every word in order, stop words too.
    sequence: list[str] = field(default_factory=list)
    languages: list[str] = field(default_factory=list)
    kinds: set[str] = field(default_factory=set)
    span: TimeRange | None = None
    # It has only hints, as in "what did I copy yesterday?".
    is_only_hints: bool = False
    # What was typed in pieces, as one word: "wi-fi" as "wifi", "912 345 678" as "912345678".
    joined: list[str] = field(default_factory=list)
    # The words that say what it is about, without accents; or whole runs of an unspaced script.
    subjects: list[str] = field(default_factory=list)
    # What else it says of the item, besides `kinds` and `span`: its site, its app, what it holds.
    hints: list[Predicate] = field(default_factory=list)
    order: Order | None = None
    asks_for_digest: bool = False
    # In a query of hints, the verbs for what the asker did: "the error I hit".
    verbs: set[str] = field(default_factory=set)
    # For a word, what else may stand in its place: for the "318" of "2.318,40", "2318".
    stand_ins: dict[str, set[str]] = field(default_factory=dict)
    # The whole query, if it is long enough to be a quotation though it has no quotation marks.
    quotation: Phrase | None = None
    # "What did I copy yesterday?" wants a list, even if some text says that too.
    asks_for_list: bool = False


_SCANNED_WORDS = 400
_MAX_FAMILY = 24
_MAX_LOOSE = 12
_MIN_PREFIX = 3
_MIN_COMPOUND_PART = 4
_SURE_STEM, _USUAL_ENDING = 4, 2
_CORRECTION_WEIGHT = 0.7
# Loose forms are looked for only while the word's own family is in fewer passages than the first
# figure, and other languages' stemmers tried only below the second. Above, they would not show.
_PLENTY, _FEW_PASSAGES = 300, 10


@dataclass
class Concept:
    """Each form is a code, or several codes in a row, with the text that it stands for."""

    word: QueryWord
    weight: float
    exact: str | None = None
    # The word itself, and its other endings and accents.
    family: dict[str, str] = field(default_factory=dict)
    # Words that begin or end with it, or are its relatives only in some less likely language.
    loose: dict[str, str] = field(default_factory=dict)
    corrected: str | None = None
    # A real word that the vault lacks: "check" is only a guess at "checker".
    is_guess: bool = False


def _nearest(words: Iterable[Word], folded: str, count: int) -> dict[str, str]:
    ranked = sorted(set(words), key=lambda w: (abs(len(w.folded) - len(folded)), w.text))
    return {word.code: word.text for word in ranked[:count]}


def _shared_start(first: str, second: str) -> str:
    return next(
        first[:size] for size in range(len(first), -1, -1) if second.startswith(first[:size])
    )


def _is_far_fetched(typed: str, stem: str, other: Word, language: str) -> bool:
    """Some language's stemmer cuts any name down to a little word: "Pereira" to "per"."""
    if len(stem) >= _SURE_STEM or other.folded.startswith(typed[:_SURE_STEM]):
        return False
    is_cut_short = len(stem) < 3 or len(typed) - len(stem) > _USUAL_ENDING
    return is_cut_short or is_stop_word(other.text, ("english", language))


class _Finder:
    def __init__(self, sql: apsw.Connection, query: Query, reach: Reach) -> None:
        self._sql = sql
        self._reach = reach
        self._languages = query.languages
        self._stand_ins = query.stand_ins
        self._is_brief = sum(word.leads for word in query.words) <= 2
        self._has_accents = any(fold(word.text) != word.text for word in query.words)
        self._scans: dict[tuple[str, int], list[Word]] = {}

    def _starting(self, start: str, longest: int) -> list[Word]:
        if (start, longest) not in self._scans:
            words = vocabulary.starting(self._sql, start, _SCANNED_WORDS, (0, longest))
            self._scans[start, longest] = words
        return self._scans[start, longest]

    def _relatives(
        self, language: str, spellings: list[str], *, wary: bool = False
    ) -> Iterator[Word]:
        folded = fold(spellings[0])
        for stem in set(stem_all(language, spellings)):
            if len(stem) < 2:
                continue
            # A stem's ending may differ from its words': "studi" is the stem of "study".
            root = stem[: max(3, len(stem) - (2 if len(stem) > 6 else 1))]
            starts = {root, *(beginning + root for beginning in beginnings(language))}
            if not folded.startswith(root) and len(shared := _shared_start(folded, stem)) > 1:
                starts.add(shared)
            longest = len(folded) + (3 if len(stem) < 4 else 6 if language == "english" else 9)
            words = [word for start in starts for word in self._starting(start, longest)]
            if len(words) >= _SCANNED_WORDS:
                words += self._starting(stem, longest) + self._starting(folded, longest)
            stems = stem_all(language, [word.text for word in words])
            for word, other in zip(words, stems, strict=True):
                if other == stem and not (wary and _is_far_fetched(folded, stem, word, language)):
                    yield word

    def _known(self, texts: set[str]) -> list[Word]:
        """Those that the vault has, with just these accents."""
        words = vocabulary.spelled_any(self._sql, set(map(fold, texts))) if texts else []
        return [word for word in words if word.text in texts]

    def _sequence(self, words: Iterable[str]) -> dict[str, str]:
        words = list(words)
        codes = sequence_of(self._sql, words)
        return {codes: " ".join(words)} if codes else {}

    def _likely(self, word: QueryWord) -> tuple[Sequence[str], Sequence[str]]:
        """The stemmers that suit this word of this query, and the others of its script."""
        stemmers = stemmers_for(word.text) if len(word.text) > 2 and not word.parts else ()
        likely = [name for name in stemmers if name in self._languages][:3] or stemmers[:1]
        return likely, [name for name in stemmers if name not in likely]

    def _family(self, word: QueryWord, same: list[Word]) -> list[Word]:
        spellings = list(dict.fromkeys([word.text, *(other.text for other in same)]))
        relatives = [w for name in self._likely(word)[0] for w in self._relatives(name, spellings)]
        relatives += self._known(spellings_of(word.text))
        if self._has_accents and any(other.text == word.text for other in same):
            # Someone who types accents means them: in Vietnamese, "má" is not "mà".
            return [w for w in same + relatives if w.text == word.text or w not in same]
        return same + relatives

    def _loose(self, word: QueryWord, same: list[Word], family: dict[str, str]) -> dict[str, str]:
        sql, folded = self._sql, fold(word.text)
        if self._reach.estimate(family) >= _PLENTY:
            return {}
        passages = len(self._reach.rows(any_of(family))) if family else 0
        likely, others = self._likely(word)
        near = list(same)
        if len(folded) >= _MIN_PREFIX or not (family or self._languages):
            near += vocabulary.starting(sql, folded, (2 if family else 8) * _MAX_LOOSE)
        if len(folded) > _MIN_COMPOUND_PART:
            near += vocabulary.ending(sql, folded, 4 * _MAX_LOOSE)
        # Stemmers for languages with long chains of endings often stop short of the same stem.
        for name in likely if "english" not in likely else ():
            if len(stem := stem_all(name, [word.text])[0]) > _MIN_COMPOUND_PART:
                near += vocabulary.starting(sql, stem, 4 * _MAX_LOOSE)
        # "Koeln" begins "Kölner".
        for other in spellings_of(word.text) if self._is_brief and folded.isalpha() else ():
            if len(other) >= _MIN_PREFIX:
                longer = vocabulary.starting(sql, fold(other), 8 * _MAX_LOOSE)
                near += (w for w in longer if w.text.startswith(other))
        forms = _nearest((w for w in near if w.code not in family), folded, _MAX_LOOSE)
        texts = (word.text, *self._stand_ins.get(word.text, ()))
        guesses = {form for text in texts for form in inflections(text, self._languages)}
        forms |= _nearest(self._known(guesses), folded, _MAX_FAMILY)
        if len(folded) > 3 and not (self._languages and family) and passages < _FEW_PASSAGES:
            spellings = list(dict.fromkeys([word.text, *(other.text for other in same)]))
            # Where it is its own stem, its relatives begin with it, and have been found already.
            cutting = [
                name for name in others if not family or stem_all(name, [folded]) != [folded]
            ]
            distant = (w for name in cutting for w in self._relatives(name, spellings, wary=True))
            forms |= _nearest(distant, folded, _MAX_LOOSE)
        if word.parts:
            forms |= self._sequence(word.parts)
        if len(pieces := apostrophe_parts(word.text)) > 1:
            forms |= self._sequence(filter(None, pieces))
        if not (forms or family) and len(folded) > _MIN_COMPOUND_PART:
            # That search reads the whole vocabulary, so not for every stray word of a question.
            inside = vocabulary.containing(sql, folded, _MAX_LOOSE) if self._is_brief else []
            forms = _nearest(inside, folded, _MAX_LOOSE)
        if self._is_brief or not (forms or family) or not folded.isalpha():
            forms |= written_apart(sql, folded)
        return forms

    def concept(self, word: QueryWord, *, strict: bool) -> Concept:
        folded = fold(word.text)
        has = self._reach.has
        same = [other for other in vocabulary.spelled(self._sql, folded) if has(other.code)]
        exact = next((other.code for other in same if other.text == word.text), None)
        strict = strict or word.weight < 1  # A hint, such as "article", is not worth guessing at.
        is_plain = word.is_literal or not word.leads
        family = _nearest(same if is_plain else self._family(word, same), folded, _MAX_FAMILY)
        family |= {w.code: w.text for w in self._known(self._stand_ins.get(word.text, set()))}
        family = {code: text for code, text in family.items() if has(code)}
        if exact:
            family[exact] = word.text
        loose = {} if is_plain or strict else self._loose(word, same, family)
        loose = {code: text for code, text in loose.items() if code not in family and has(code)}
        return Concept(word, word.weight, exact, family, loose)


def sequence_of(sql: apsw.Connection, words: Sequence[str]) -> str | None:
    """The codes of these words in a row, if the vault has them all."""
    codes = vocabulary.codes_of(sql, words)
    return " ".join(codes) if codes and all(codes) else None


def find_concepts(
    sql: apsw.Connection, query: Query, *, strict: bool = False, reach: Reach | None = None
) -> list[Concept]:
    """With `strict`, a word only matches its own family, and no typo is corrected."""
    reach = reach or Reach(sql)
    finder = _Finder(sql, query, reach)
    concepts = []
    for word in query.words:
        concept = finder.concept(word, strict=strict)
        is_subject = word.leads and word.weight >= 1 and not word.is_literal
        unknown = is_subject and not (concept.family or strict)
        # Part of a longer word is no typo. A relative in some unlikely language may be one.
        loose = concept.loose
        is_part = any(fold(word.text) in fold(form).replace(" ", "") for form in loose.values())
        is_explained = is_part if query.languages else bool(loose)
        if unknown and loose and not (is_part or word.parts):
            concept.is_guess = is_a_word(word.text, ["english"])
        fixed = correct(sql, fold(word.text), reach) if unknown and not is_explained else None
        is_real = bool(fixed) and is_a_word(word.text, query.languages)
        # A real word is no slip for another of its language, but may have a foreign cognate.
        if fixed and not (is_real and is_a_word(fixed, query.languages)):
            concept = finder.concept(word._replace(text=fixed, parts=()), strict=True)
            concept.word, concept.is_guess = word, is_real
            concept.corrected = None if is_real else fixed
            concept.loose = {
                code: text for code, text in loose.items() if code not in concept.family
            }
            concept.weight *= _CORRECTION_WEIGHT
        concepts.append(concept)
    return concepts if strict else concepts + _joined(sql, query)


def _joined(sql: apsw.Connection, query: Query) -> list[Concept]:
    known = vocabulary.spelled_any(sql, query.joined) if query.joined else []
    return [Concept(QueryWord(w.text, is_literal=True), 1, w.code, {w.code: w.text}) for w in known]
