"""Stretches of the local calendar. Each ends where the next begins, however long its days are."""

from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from memex import clock
from memex.text.times.instants import local_instant

UNIT_LENGTHS = {
    "second": clock.SECOND,
    "minute": clock.MINUTE,
    "hour": clock.HOUR,
    "day": clock.DAY,
    "week": 7 * clock.DAY,
}


class Period(NamedTuple):
    """Both ends are inclusive. `slack` widens a rough moment, except where it is a bound."""

    first: int
    last: int
    slack: int = 0


def day_of(instant: int) -> date:
    return clock.to_local(instant).date()


def on_day(day: date, hour: int = 0, minute: int = 0) -> int:
    """The instant at which the wall clock shows this time. Hours from 24 are on the next day."""
    return local_instant(datetime.combine(day, time()) + timedelta(hours=hour, minutes=minute))


def hours(day: date, start: int, end: int) -> Period:
    return Period(on_day(day, start), on_day(day, end) - 1)


def days(first: date, count: int = 1) -> Period:
    return hours(first, 0, 24 * count)


def months(first: date, count: int = 1) -> Period:
    return Period(on_day(first), on_day(_month_start(first, count)) - 1)


def monday_of(day: date) -> date:
    return day - timedelta(days=day.weekday())


def calendar_unit(unit: str, back: int, today: date) -> Period:
    """The whole day, week, month or year that lies `back` of them before the current one."""
    if unit == "day":
        return days(today - timedelta(days=back))
    if unit == "week":
        return days(monday_of(today) - timedelta(weeks=back), 7)
    if unit == "month":
        return months(_month_start(today, -back))
    return months(date(today.year - back, 1, 1), 12)


def earlier(now: int, count: int, unit: str) -> int:
    """The instant `count` units before now. A month before 31 March is the end of February."""
    if unit in UNIT_LENGTHS:
        return now - count * UNIT_LENGTHS[unit]
    moment = clock.to_local(now).replace(tzinfo=None)
    first = _month_start(moment, -count * (12 if unit == "year" else 1))
    length = (_month_start(first, 1) - first).days
    return local_instant(moment.replace(first.year, first.month, min(moment.day, length)))


def _month_start(day: date, shift: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + shift, 12)
    return date(year, month + 1, 1)
