"""Exact moments, and stretches of the local calendar, each ending where the next begins."""

import re
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from memex import clock
from memex.errors import InvalidInput

# The years 2 to 9998, which a datetime can hold in every zone.
EARLIEST = -62_104_060_800_000
LATEST = 253_370_764_799_999


def parse_instant(text: str, now: int | None = None) -> int:
    """A time without a zone is local, and a bare date is the start of that local day."""
    try:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = datetime.fromisoformat(_tidy(text))
        return checked(clock.from_datetime(moment) if moment.tzinfo else local_instant(moment))
    except (ValueError, OverflowError, OSError):
        raise InvalidInput(
            "Cannot read that timestamp. Write it like 2025-03-05T14:30:00Z or "
            "2025-03-05T14:30:00+01:00, in the years 2 to 9998."
        ) from None


def local_instant(moment: datetime) -> int:
    """A time that the clocks skipped moves forward; one that came twice is the first."""
    clock.follow_zone()
    seconds = int(moment.replace(microsecond=0).timestamp())
    return seconds * clock.SECOND + moment.microsecond // 1000


def checked(instant: int) -> int:
    if not EARLIEST <= instant <= LATEST:
        raise ValueError("the instant is out of range")
    return instant


def _tidy(text: str) -> str:
    """RFC 3339 allows lower case and a leap second, which Python does not."""
    return re.sub(r"(?<=[T ]\d\d:59):60", ":59", text.strip().upper())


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
