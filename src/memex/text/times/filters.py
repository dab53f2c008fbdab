"""Times given as arguments: the strict filters `when`, `after` and `before`, and durations."""

import re

from memex import clock
from memex.errors import InvalidInput
from memex.model import TimeRange
from memex.text.times.periods import UNIT_LENGTHS
from memex.text.times.ranges import read_range
from memex.text.times.words import PLAIN, fold, split_words

_MAX_LENGTH = 200
_EXAMPLES = (
    '"today", "this morning", "Tuesday afternoon", "last week", "3 days ago", "March", '
    '"since Monday", "ayer", "hace dos semanas", "2025-03-05" or "2025-03-05T14:30:00Z"'
)


def parse_when(text: str, now: int | None = None) -> TimeRange:
    """The range that a timestamp, a date or a phrase names."""
    return _parse(text, "when", clock.now() if now is None else now)


def resolve_range(
    when: str | None, after: str | None, before: str | None, now: int | None = None
) -> TimeRange | None:
    """What the three filters have in common, or None if all are blank.

    Where `when` lies outside the other two, the result is a range that holds no instant.
    """
    now = clock.now() if now is None else now
    named = _parse(when, "when", now) if when and when.strip() else TimeRange()
    first, last = _bound(after, "after", now), _bound(before, "before", now)
    if first is not None and last is not None and first > last:
        raise InvalidInput('"after" is later than "before". Swap them, or leave one out.')
    span = named.within(TimeRange(first, last))
    return None if span == TimeRange() else span


def _bound(text: str | None, name: str, now: int) -> int | None:
    if not text or not text.strip():
        return None
    span = _parse(text, name, now)
    bound = span.after if name == "after" else span.before
    if bound is None:
        raise InvalidInput(f'"{name}" needs a time that is not open-ended. Try {_EXAMPLES}.')
    return bound


def _parse(text: str, name: str, now: int) -> TimeRange:
    if len(text) > _MAX_LENGTH:
        raise InvalidInput(f'"{name}" is over {_MAX_LENGTH} characters. Try {_EXAMPLES}.')
    # An offset's "+" turns into a space when it is put in a URL's query unescaped.
    text = re.sub(r"(\d-\d\d[Tt ]\d\d:[\d:.]+) \+?(\d\d(?::?\d\d)?)\s*$", r"\1+\2", text)
    span = read_range(split_words(text), now, as_bound=name != "when")
    if span is None:
        raise InvalidInput(f'Cannot read the time in "{name}". Try {_EXAMPLES}.')
    return span


_LENGTHS = {**UNIT_LENGTHS, "month": 30 * clock.DAY, "year": 365 * clock.DAY}
_MAX_YEARS = 100
_MAX_DURATION_CHARS = 100
_NUMBER = r"\d+(?:\.\d+)?"


def parse_duration(text: str, now: int | None = None) -> int:
    """Milliseconds, above zero. A month counts as 30 days and a year as 365."""
    total = _total(text) if len(text) <= _MAX_DURATION_CHARS else 0
    if not 0 < total <= _MAX_YEARS * _LENGTHS["year"]:
        raise InvalidInput(
            f"A duration is a number with a unit, above zero and at most {_MAX_YEARS} years. "
            'Try "15m", "2h", "1h30m", "90 minutes", "1 day" or "2 horas".'
        )
    return total


def _total(text: str) -> int:
    """Zero if the text is not a duration."""
    text = re.sub(r"(?<=\d),(?=\d\d?(?!\d))", ".", fold(text))
    words = [PLAIN.get(word, word) for word in re.findall(rf"{_NUMBER}|[a-z]+|[^\s,]", text)]
    plain = " ".join("1" if word == "a" else word for word in words if word != "and")
    words = re.sub(r"half(?: 1)?", "0.5", plain).split()
    if len(words) % 2:
        return 0
    total = 0
    for amount, unit in zip(words[::2], words[1::2], strict=True):
        if unit not in _LENGTHS or not re.fullmatch(_NUMBER, amount):
            return 0
        total += round(float(amount) * _LENGTHS[unit])
    return total
