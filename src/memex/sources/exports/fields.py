"""The values that every export has. An error names a field, never its value."""

import re
from typing import NamedTuple

from memex.clock import YEAR_2200
from memex.errors import InvalidInput
from memex.text.times import parse_instant

_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_GROUPED = re.compile(r"\d{1,3}([,.'’\s])\d{3}(?:\1\d{3})+")
# From 1973 to 2200, so that a number's size tells its unit.
_EARLIEST = 10**11


class Row(NamedTuple):
    place: str
    # What the format makes a record of, or the `InvalidInput` that says why there is none.
    value: object


def text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def instant(value: object, name: str) -> int | None:
    """From an ISO time, or a Unix time in seconds or in their thousandths or millionths."""
    written = _GROUPED.sub(lambda found: found[0].replace(found[1], ""), str(value or 0).strip())
    try:
        if not _NUMBER.fullmatch(written):
            return parse_instant(written) if written else None
        whole, _, fraction = written.replace(",", ".").partition(".")
        if not int(whole):
            return None
        thousandths = int(whole + fraction.ljust(3, "0")[:3])
        readings = thousandths, thousandths // 1000, thousandths // 1_000_000
        return next(at for at in readings if _EARLIEST <= at < YEAR_2200)
    except (InvalidInput, ValueError, StopIteration):
        raise InvalidInput(
            f"{name} must be a Unix time, or a time such as 2026-08-10T09:00:00Z"
        ) from None


def web_address(value: object) -> str | None:
    """None for another kind of address, such as a bookmarklet's."""
    if not (url := text(value)):
        raise InvalidInput("it has no address")
    if not re.match(r"(?i)(?!https?:)[a-z][a-z\d+-]*:\S|https?://[^\s/?#]", url):
        raise InvalidInput("its address must be a whole one, such as https://example.org/page")
    return url if url.lower().startswith(("http://", "https://")) else None
