"""Exact moments, written as RFC 3339 or ISO 8601."""

import re
from datetime import datetime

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
    seconds = int(moment.replace(microsecond=0).timestamp())
    return seconds * clock.SECOND + moment.microsecond // 1000


def checked(instant: int) -> int:
    if not EARLIEST <= instant <= LATEST:
        raise ValueError("the instant is out of range")
    return instant


def _tidy(text: str) -> str:
    """RFC 3339 allows lower case and a leap second, which Python does not."""
    return re.sub(r"(?<=[T ]\d\d:59):60", ":59", text.strip().upper())
