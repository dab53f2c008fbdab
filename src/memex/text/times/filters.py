"""The strict time filters: `when`, `after` and `before`."""

import re

from memex import clock
from memex.errors import InvalidInput
from memex.model import TimeRange
from memex.text.times.ranges import read_range
from memex.text.times.words import split_words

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
