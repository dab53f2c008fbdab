"""Phrases joined or bounded: "since Monday", "before June", "March to May"."""

import re
from collections.abc import Sequence

from memex.errors import InvalidInput
from memex.model import TimeRange
from memex.text.times import periods
from memex.text.times.grammar import CLOCK, MONTH, read_period
from memex.text.times.periods import Period, checked
from memex.text.times.words import translate

_RELATIVE = frozenset(
    {"this", "last", "past", "ago", "hace", "now", "today", "yesterday", "ereyesterday"}
    | {"recently", "justnow"}
)


def read_range(words: Sequence[str], now: int, *, as_bound: bool = False) -> TimeRange | None:
    """None if the words name no time. As a bound, a rough moment such as 3pm is exact."""
    try:
        span = _read(translate(words), now, as_bound)
        ends = [checked(end) for end in span if end is not None]
    except (ValueError, OverflowError, OSError, InvalidInput):
        return None
    return span if ends == sorted(ends) else None


def _read(phrase: str, now: int, as_bound: bool) -> TimeRange:
    if found := re.fullmatch(r"(?:since )?(.+?) (?:to|until) (.+)", phrase):
        return _between(found[1], found[2], now)
    word, _, rest = phrase.partition(" ")
    if word == "since":
        return TimeRange(after=read_period(rest, now).first)
    if word == "after":
        return TimeRange(after=read_period(rest, now).last + 1)
    if word == "until":
        return TimeRange(before=read_period(rest, now).last)
    if word == "before":
        return TimeRange(before=read_period(rest, now).first - 1)
    # "About an hour ago"; before a bare number, "at" is what makes it a time of day.
    period = read_period(re.sub(r"^at (?=\D|.* ago$)", "", phrase), now)
    slack = 0 if as_bound else period.slack
    return TimeRange(period.first - slack, period.last + slack)


def _between(start: str, end: str, now: int) -> TimeRange:
    start, end = _share_words(start, end)
    first = read_period(start, now)
    last = _end_period(end, first, now)
    if first.first > last.last and _RELATIVE.isdisjoint(start.split()):
        # Asked on a Wednesday, "Monday to Friday" starts on the Monday before the last Friday.
        first = read_period(start, last.last)
    return TimeRange(first.first, last.last)


def _share_words(start: str, end: str) -> tuple[str, str]:
    """Completes the shorter end of "5 to 10 March", "March 5 to 10" or "2 to 4 pm"."""
    if start.isdigit() and (found := re.fullmatch(rf"\d\d? ((?:{MONTH}).*|\w+ ago)", end)):
        start = f"{start} {found[1]}"
        return (end, start) if end.endswith(" ago") else (start, end)
    month = re.fullmatch(rf"({MONTH}) \d\d?", start)
    if month and re.fullmatch(r"\d\d?(?: \d{4})?", end):
        return start, f"{month[1]} {end}"
    hour, end_hour = re.search(r"(?:^| )(\d\d?)$", start), re.fullmatch(r"(\d\d?) ([ap]m)", end)
    if hour and end_hour:
        is_same_half = int(hour[1]) % 12 <= int(end_hour[1]) % 12
        return f"{start} {end_hour[2] if is_same_half else 'am'}", end
    return start, end


def _end_period(end: str, first: Period, now: int) -> Period:
    """A bare time of day, as in "yesterday 2 pm to 4 pm", is the next one after the start."""
    if not re.fullmatch(rf"(?:at )?(?:{CLOCK})", end):
        return read_period(end, now)
    day = periods.day_of(first.first)
    last = read_period(end, periods.days(day).last)
    return last if last.last >= first.first else read_period(end, periods.days(day, 2).last)
