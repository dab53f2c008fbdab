"""Visits, as Safari and Google Takeout export them."""

import html
import re
import time
from collections.abc import Iterator
from datetime import timedelta, timezone
from functools import cache
from typing import Any, TextIO

from memex import clock
from memex.errors import InvalidInput
from memex.model import Json, Record, Sighting, link_text
from memex.sources.exports.fields import Row, instant, text, web_address
from memex.sources.history.noise import is_noise
from memex.text.urls import canonical_url

_NOT_PAGES = ("AUTO_SUBFRAME", "MANUAL_SUBFRAME", "KEYWORD_GENERATED")
_VERB = re.compile(r"^(?:Visited|Watched|Viewed)\s")
_CHUNK_CHARS = 1 << 20
_CELL = '<div class="outer-cell'
_BODY = re.compile(r'(?s)<div class="content-cell[^>]*>(.*?)</div>')
_ANCHOR = re.compile(r'(?s)<a href="([^"]*)"[^>]*>(.*?)</a>')
_PRODUCT = re.compile(r"(?s)</b><br>&emsp;(.*?)<br>")


def _visit(url: object, title: object, at: int | None, browser: str) -> Record | None:
    if not (address := web_address(url)) or is_noise(address):
        return None
    if not at:
        raise InvalidInput("it has no time")
    name = " ".join(text(title).split())
    name = "" if name == address else name
    seen = [Sighting(at, "visited", browser)]
    return Record("history", link_text(address, name), seen, "link", name or None, url=address)


def safari(row: Json, app: str) -> Record | None:
    """A row is a page's latest visit. The others are only counted, so they cannot be sightings."""
    if row.get("destination_url") or row.get("latest_visit_was_load_failure"):
        return None
    at = instant(row.get("time_usec"), "time_usec")
    return _visit(row.get("url"), row.get("title"), at, app)


def chrome(row: Json, app: str) -> Record | None:
    if row.get("page_transition") in _NOT_PAGES:
        return None
    at = instant(row.get("time_usec"), "time_usec")
    return _visit(row.get("url"), row.get("title"), at, app)


def activity(row: Json, app: str) -> Record | None:
    """Much of it is no page: an app that was used, or an advertisement that was shown."""
    details = (text(detail.get("name")) for detail in row.get("details") or ())
    if not text(row.get("titleUrl")) or any("Google Ads" in name for name in details):
        return None
    app = text((row.get("products") or [None])[0]) or app
    title, at = _VERB.sub("", text(row.get("title"))), instant(row.get("time"), "time")
    # Its addresses lead through Google's redirector.
    return _visit(canonical_url(row["titleUrl"]), title, at, app)


def activity_cells(stream: TextIO) -> Iterator[Row]:
    number, rest = 0, ""
    while True:
        chunk = stream.read(_CHUNK_CHARS)
        cells = (rest[-_CHUNK_CHARS:] + chunk).split(_CELL)
        rest = cells.pop() if chunk else ""
        for cell in cells:
            if number:  # Before the first come the page's styles.
                yield Row(f"activity {number}", cell)
            number += 1
        if not chunk:
            return


@cache
def _date_parser(order: str) -> Any:
    from dateparser.date import DateDataParser  # Slow to load.

    return DateDataParser(settings={"DATE_ORDER": order, "STRICT_PARSING": True})


def _written_instant(written: str) -> int:
    """It is in the account's language. A month that is a number never comes first."""
    order = "YMD" if written[:4].isdigit() else "DMY"
    rest, _, zone = written.rpartition(" ")
    clock.follow_zone()
    if zone in time.tzname:  # IST and CST each name several zones, of which ours is likeliest.
        west = time.timezone if zone == time.tzname[0] else time.altzone
        written = f"{rest} {timezone(timedelta(seconds=-west))}"
    numeric = written.translate(str.maketrans("年月日", "// "))
    if not (moment := _date_parser(order).get_date_data(numeric).date_obj):
        raise InvalidInput("its time cannot be read; export My Activity as JSON instead")
    return clock.from_datetime(moment)


def activity_cell(cell: str, app: str) -> Record | None:
    body = _BODY.search(cell)
    if not body or not (anchor := _ANCHOR.search(body[1])) or "Google Ads" in cell[body.end() :]:
        return None
    url, title = map(html.unescape, anchor.groups())
    written = " ".join(html.unescape(body[1].removesuffix("<br>").rpartition("<br>")[2]).split())
    app = html.unescape(product[1]) if (product := _PRODUCT.search(cell)) else app
    return _visit(canonical_url(url), title, _written_instant(written), app)
