"""Finds the time phrase in a free question. In doubt, a word is not a time."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from memex import clock
from memex.model import TimeRange
from memex.text.times.grammar import YEAR
from memex.text.times.ranges import read_range
from memex.text.times.words import (
    FILLERS,
    IDIOM_WORDS,
    MONTHS,
    PLAIN,
    UNITS,
    WEEKDAYS,
    fold,
    translate,
)

_MAX_PHRASE_WORDS = 14
# A pasted text can be full of dates, so only this many words around time words are examined.
_MAX_EXAMINED_WORDS = 60
# Times further back, like those to come, are what a question is about and not when it was seen.
_HORIZON = 10 * 365 * clock.DAY

_OPENING = "([¿¡'‘"
_CLOSING = ".,;:?!)]'’"
_NEVER = frozenset({"sat", "sun", "wed", "mon", "current", "back", "s", "m", "d", "w"})
_KNOWN = (PLAIN.keys() | FILLERS | IDIOM_WORDS) - _NEVER
_DAYS = {*WEEKDAYS, "today", "yesterday", "ereyesterday", "ereyesterday night"}
_SURE = {*_DAYS, "recently", "last night", "this night"}
_RELATIVE = {"this", "last", "past", "ago", "hace"}
_ANCHOR_MEANINGS = {*_SURE, *MONTHS, *UNITS, "weekend", "now", "ago", "hace", "2 week"} | {
    *("dawn", "morning", "manana", "lunchtime", "afternoon", "tarde", "evening", "night")
}
# Every phrase holds one of these words, or a year.
_ANCHORS = frozenset(word for word in _KNOWN if PLAIN.get(word) in _ANCHOR_MEANINGS)
# Month names that are seldom anything else; "may", "march", "julio" and "dec" need a cue.
_SURE_MONTHS = frozenset(
    {"january", "february", "july", "september", "october", "november", "december"}
    | {"enero", "febrero", "marzo", "junio", "agosto", "septiembre", "octubre", "noviembre"}
    | {"diciembre"}
)
_CUES = frozenset(
    {"in", "during", "from", "since", "before", "after", "until", "between", "last"}
    | {"en", "durante", "desde", "hasta", "entre"}
)


class _Word(NamedTuple):
    start: int
    end: int
    text: str


def find_time_phrase(query: str, now: int | None = None) -> tuple[int, int, TimeRange] | None:
    """The start, end and range of the longest time phrase, with its leading "in" or "el".

    Quoted text, and words inside a path, an address or an identifier, are never times.
    """
    folded = fold(query)
    if _ANCHORS.isdisjoint(re.findall(r"[a-z]+", folded)) and not re.search(YEAR, folded):
        return None
    now = clock.now() if now is None else now
    best = None
    for start, end, words in _candidates(query):
        if best and end - start <= best[1] - best[0]:
            continue
        span = read_range(words, now) if _is_convincing(words) else None
        if span and any(at is not None and now - _HORIZON <= at for at in span):
            is_future = span.after is not None and span.after > now + clock.DAY
            best = best if is_future else (start, end, span)
    return best


def _candidates(query: str) -> Iterator[tuple[int, int, list[str]]]:
    budget = _MAX_EXAMINED_WORDS
    for is_known, group in groupby(_words(query), lambda word: _is_known(word.text)):
        run = list(group)
        texts = [word.text for word in run]
        if not is_known or not any(map(_is_anchor, texts)):
            continue
        for first in range(min(len(run), budget)):
            for stop in range(min(len(run), first + _MAX_PHRASE_WORDS), first, -1):
                if _is_whole(texts, first, stop):
                    yield run[first].start, run[stop - 1].end, texts[first:stop]
        budget -= len(run)
        if budget <= 0:
            return


def _words(query: str) -> Iterator[_Word]:
    for found in re.finditer(r'"[^"]*"|“[^“”]*”|\S+', query):
        opened = found[0].lstrip(_OPENING)
        text = opened.rstrip(_CLOSING).removesuffix("'s").removesuffix("’s")
        start = found.end() - len(opened)
        yield _Word(start, start + len(text), fold(text))


def _is_known(word: str) -> bool:
    return word in _KNOWN or word[:1].isdigit()


def _is_anchor(word: str) -> bool:
    return word in _ANCHORS or (word[:1].isdigit() and re.match(YEAR, word) is not None)


def _is_whole(run: Sequence[str], first: int, stop: int) -> bool:
    """A phrase ends on a word of its own, and "the last week of term" is not last week."""
    words = run[first:stop]
    if words[-1] in FILLERS or words[0] in ("about", "around") or not any(map(_is_anchor, words)):
        return False
    is_owned = stop < len(run) and run[stop] in ("of", "de", "del")
    return not (is_owned and PLAIN.get(words[-1]) in UNITS and not _counts_back(words))


def _counts_back(words: Sequence[str]) -> bool:
    return any(word in ("hace", "este", "esta") for word in words)


def _is_convincing(words: Sequence[str]) -> bool:
    plain = translate(words).split()
    if not _SURE.isdisjoint(plain) or "justnow" in plain or not _SURE_MONTHS.isdisjoint(words):
        return True
    if any(word in MONTHS for word in plain):
        return _is_dated(words) or _has_cue(words)
    if not _RELATIVE.isdisjoint(plain):
        return plain[-2:] not in (["last", "minute"], ["this", "minute"], ["past", "second"])
    if "weekend" in plain:
        return words[0] in FILLERS and words[0] != "the"
    is_date = any(re.match(rf"{YEAR}-\d\d-\d\d", word) for word in words)
    return is_date or (_has_cue(words) and "year" not in plain)


def _has_cue(words: Sequence[str]) -> bool:
    """As in "in May" or "since 2024", but not "in the march"."""
    return (
        len(words) > 1
        and words[0] in _CUES
        and (PLAIN.get(words[1]) in MONTHS or bool(re.match(YEAR, words[1])))
    )


def _is_dated(words: Sequence[str]) -> bool:
    """A month with a day or a year. In "the top 5 may differ" there is neither."""
    if words[-1] == "may" and len(words) > 1 and words[-2].isdigit():
        return words[0] in _CUES or words[0] == "on"
    return any(word[:1].isdigit() or word in ("pasado", "ano", "year") for word in words)
