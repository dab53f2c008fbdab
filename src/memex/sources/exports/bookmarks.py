"""Saved links: the HTML that every browser exports, and the CSVs of read-later services."""

import csv
import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from html.parser import HTMLParser
from itertools import islice
from typing import TextIO

from memex.errors import InvalidInput
from memex.extract.limits import MAX_TEXT_BYTES
from memex.model import Json, Record, Sighting, link_text
from memex.sources.exports.fields import Row, instant, text, web_address
from memex.text.urls import link_subtype

_DATES = ("add_date", "time_added", "timestamp", "created")
_NOTES = ("note", "excerpt", "selection", "highlights")
_SEPARATORS = ",;\t|"
_LINES_ABOVE_A_HEADER = 10
_CHUNK_CHARS = 1 << 20
# Left bare, the one in `?a=1&region=2` would be read as the start of an entity.
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")


def _tags(written: str) -> list[str]:
    tags = re.split(r"[|,]", written)
    if written.startswith("["):
        with suppress(ValueError):
            tags = json.loads(written)
    return list(filter(None, (str(tag).strip() for tag in tags)))


def link(row: Json, app: str) -> Record | None:
    if not (url := web_address(row.get("url"))):
        return None
    at = next((instant(row[name], name) for name in _DATES if row.get(name)), None)
    title = " ".join(text(row.get("title")).split())
    title = "" if title == url else title
    folder, tags = text(row.get("folder")), _tags(text(row.get("tags")))
    # These stay with the link, and still find it, once the page's own text has come.
    lines = [title, *(text(row.get(name)) for name in _NOTES), folder, ", ".join(tags)]
    words = "\n".join(dict.fromkeys(filter(None, lines)))
    metadata = {"words": words, "folder": folder, "tags": tags}
    return Record(
        "download",
        link_text(url, words),
        [Sighting(at, "shared", app)] if at else [],
        subtype=link_subtype(url),
        title=title or None,
        url=url,
        metadata={name: value for name, value in metadata.items() if value},
        text_from="none",
    )


class _Anchors(HTMLParser):
    """The format leaves most tags open, so only the lists' nesting is followed."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: deque[Row] = deque()
        self._folders: list[str] = []
        # The last heading or link, and which of its fields the text goes to.
        self._entry: Json = {}
        self._field = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a":
            given = dict(attrs)
            folder = " / ".join(filter(None, self._folders))
            self._entry, self._field = given | {"url": given.get("href"), "folder": folder}, "title"
            self._entry["title"] = ""
            self.rows.append(Row(f"line {self.getpos()[0]}", self._entry))
        elif tag == "h3":
            self._entry, self._field = {}, "heading"
        elif tag == "dl":
            self._folders.append(" ".join(self._entry.get("heading", "").split()))
            self._entry, self._field = {}, ""
        elif tag in ("dd", "dt"):
            self._field = "note" if tag == "dd" else ""
        elif tag == "br":
            self.handle_data("\n")

    def handle_endtag(self, tag: str) -> None:
        if tag in ("a", "h3", "dl"):
            self._field = ""
        if tag == "dl":
            self._entry, self._folders = {}, self._folders[:-1]

    def handle_data(self, data: str) -> None:
        if self._field:
            self._entry[self._field] = (self._entry.get(self._field) or "") + data


def anchors(stream: TextIO) -> Iterator[Row]:
    parser = _Anchors()
    while chunk := stream.read(_CHUNK_CHARS) + stream.readline(MAX_TEXT_BYTES):
        parser.feed(_BARE_AMPERSAND.sub("&amp;", chunk))
        while len(parser.rows) > 1:  # The last one's note may be still to come.
            yield parser.rows.popleft()
    parser.close()
    yield from parser.rows


def find_header(lines: Iterable[str], columns: frozenset[str]) -> tuple[int, str, list[str]] | None:
    """The number, the separator and the names of the first line that has these columns."""
    for number, line in enumerate(islice(lines, _LINES_ABOVE_A_HEADER + 1), 1):
        for separator in _SEPARATORS:
            cells = line.lower().split(separator)
            names = [re.sub(r"[\s-]+", "_", cell.strip().strip("\"' ")) for cell in cells]
            if columns.issubset(names):
                return number, separator, names
    return None


def table_rows(stream: TextIO, columns: frozenset[str]) -> Iterator[Row]:
    csv.field_size_limit(MAX_TEXT_BYTES)
    number, separator, names = find_header(stream, columns) or (0, ",", [])
    taken: list[str] = []
    again: deque[str] = deque()

    def next_line() -> str:
        taken.append(again.popleft() if again else stream.readline())
        return taken[-1]

    while True:
        place = f"line {number + 1}"
        taken.clear()
        lines = iter(next_line, "")
        try:
            cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
        except StopIteration:
            return
        except csv.Error:
            # An open quote has swallowed the lines after it, which are rows of their own.
            again.extendleft(filter(None, reversed(taken[1:])))
            number += 1
            yield Row(place, InvalidInput("a quotation mark is out of place, or never closed"))
            continue
        number += len(taken)
        if any(map(text, cells[len(names) :])):
            yield Row(place, InvalidInput("it has more cells than the header"))
        elif any(map(text, cells)):
            yield Row(place, dict(zip(names, cells, strict=False)))
