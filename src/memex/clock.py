"""Instants. Inside Memex they are whole milliseconds since 1970, UTC."""

import time
from datetime import UTC, datetime, timedelta

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
# A time from another program's file that is later than this cannot be right.
YEAR_2200 = 7_258_118_400_000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def now() -> int:
    return time.time_ns() // 1_000_000


def follow_zone() -> None:
    """Call before any use of local time: the C library otherwise keeps the zone it first read."""
    time.tzset()


def from_datetime(moment: datetime) -> int:
    """A moment without a zone is taken as the user's local time."""
    if not moment.tzinfo:
        follow_zone()
        moment = moment.astimezone()
    return (moment - _EPOCH) // timedelta(milliseconds=1)


def to_iso(instant: int) -> str:
    moment = _EPOCH + timedelta(milliseconds=instant)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def to_local(instant: int) -> datetime:
    follow_zone()
    return (_EPOCH + timedelta(milliseconds=instant)).astimezone()


def describe(instant: int) -> str:
    """The local day and time, as a person would read it."""
    return to_local(instant).strftime("%a %Y-%m-%d %H:%M")
