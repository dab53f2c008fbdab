"""What other programs export: one row for each kind of file, known by how its text opens."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, TextIO

from memex.model import Record
from memex.sources.exports import bookmarks, conversations, history
from memex.sources.exports.fields import Row
from memex.sources.exports.json_lists import objects


class Format(NamedTuple):
    # Whose it is: the origin of its sightings, unless a row names its own.
    app: str
    holds: str
    recognises: Callable[[str], object]
    rows: Callable[[TextIO], Iterator[Row]]
    # None for a row with nothing to keep. A record without a sighting had no date.
    record: Callable[[Any, str], Record | None]


def _has(*patterns: str) -> Callable[[str], bool]:
    return lambda head: all(re.search(pattern, head, re.IGNORECASE) for pattern in patterns)


def _json(*patterns: str) -> Callable[[str], bool]:
    return _has(r"\A\s*[\[{]", *patterns)


def _csv(app: str, columns: str) -> Format:
    names = frozenset(columns.split())
    return Format(
        app,
        f"links saved in {app}",
        lambda head: bookmarks.find_header(head.splitlines(), names),
        partial(bookmarks.table_rows, columns=names),
        bookmarks.link,
    )


FORMATS = (
    Format(
        "ChatGPT",
        "ChatGPT conversations",
        _json(r'"mapping"\s*:', r'"current_node"\s*:|"author"\s*:\s*\{[^{}]*(\{\}[^{}]*)?"role"'),
        partial(objects, noun="conversation", under="conversations", key="mapping"),
        conversations.chatgpt,
    ),
    Format(
        "Claude",
        "Claude conversations",
        _json(r'"chat_messages"\s*:\s*\[', r'"uuid"\s*:|"sender"\s*:'),
        partial(objects, noun="conversation", under="conversations", key="chat_messages"),
        conversations.claude,
    ),
    Format(
        "Chrome",
        "Chrome's history",
        _json(r'"Browser History"\s*:\s*\['),
        partial(objects, noun="visit", under="Browser History", key="time_usec"),
        history.chrome,
    ),
    Format(
        "Safari",
        "Safari's history",
        _json(r'"history"\s*:\s*\[', r'"time_usec"\s*:|"data_type"\s*:\s*"history"'),
        partial(objects, noun="visit", under="history", key="time_usec"),
        history.safari,
    ),
    Format(
        "Google",
        "Google's My Activity",
        _json(r'"header"\s*:', r'"titleUrl"\s*:', r'"products"\s*:'),
        partial(objects, noun="activity", key="header"),
        history.activity,
    ),
    Format(
        "Google",
        "Google's My Activity",
        _has(r"\A\s*<", r'<div class="outer-cell mdl-cell'),
        history.activity_cells,
        history.activity_cell,
    ),
    Format(
        "Bookmarks",
        "bookmarks",
        _has(r"\A\s*<", r"(?s)\A.{0,999}<!DOCTYPE\s+NETSCAPE-Bookmark|<DT>\s*<A\s[^>]*\bADD_DATE="),
        bookmarks.anchors,
        bookmarks.link,
    ),
    Format(
        "Pocket",
        "links saved in Pocket",
        _has(r"\A\s*<", r"<title>Pocket Export</title>"),
        bookmarks.anchors,
        bookmarks.link,
    ),
    _csv("Pocket", "url time_added"),
    _csv("Instapaper", "url selection folder"),
    _csv("Raindrop", "url note excerpt created"),
)
