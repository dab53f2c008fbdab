"""What the page's reader asks about one item."""

from bisect import bisect_left
from collections.abc import Iterator

from memex.errors import InvalidInput
from memex.model import Item, Json
from memex.text.display import place, why_no_text
from memex.text.paths import path_from
from memex.vault import Vault, shapes
from memex.web.arguments import Arguments

_TEXT_CHARS = 40_000
_SIGHTINGS = 200
_MATCHES = 10_000
_SECONDS_BETWEEN_MARKERS = 60
_READING_SECONDS = 60
_ONCE_SWITCHED_ON = "With link fetching switched on in Settings, a button here"


def _markers(item: Item) -> Iterator[Json]:
    """Every page, and a moment of a recording about once a minute."""
    due = 0
    for offset, page, seconds in item.marks:
        if (seconds is None or seconds >= due) and (name := place(page, seconds)):
            due = (seconds or 0) + _SECONDS_BETWEEN_MARKERS
            yield {"offset": offset, "name": name}


def item(vault: Vault, given: Arguments) -> Json:
    offset = given.number("offset")
    length = min(given.number("length", _TEXT_CHARS), _TEXT_CHARS)
    found = vault.get(given.text("id"), offset=offset, length=length)
    found.seen = found.seen[:_SIGHTINGS]
    extra: Json = {
        "pictures": found.pictures,
        "end": offset + len(found.content),
        "markers": list(_markers(found)),
    }
    if not found.has_text:
        can_fetch = vault.settings.fetch_links
        button = "“Read this page”" if can_fetch else _ONCE_SWITCHED_ON
        extra["noText"] = why_no_text(found, button)
        extra["canRead"] = can_fetch and found.form == "page" and found.status != "pending"
    return shapes.item(found, vault.assets) | extra


def matches(vault: Vault, given: Arguments) -> Json:
    """Of very many, those around the place that is opened."""
    at = given.number("at")
    spans = vault.places_in(given.text("id"), given.text("q"), given.text("words").split(), at)
    first = max(0, min(bisect_left(spans, (at, at)) - _MATCHES // 2, len(spans) - _MATCHES))
    return {"spans": spans[first : first + _MATCHES], "skipped": first, "total": len(spans)}


def read(vault: Vault, given: Arguments) -> Json:
    return shapes.fetched(vault.read_page(given.text("id"), seconds=_READING_SECONDS))


def open_file(vault: Vault, given: Arguments) -> Json:
    """The path is the item's own. The page cannot name one."""
    from memex.desktop.opener import open_or_reveal

    if not (path := vault.get(given.text("id"), length=0).file_path):
        raise InvalidInput("That item is not a file on this computer.")
    if open_or_reveal(path_from(path)):
        return {"message": "Opened."}
    return {"message": "Shown in its folder, since opening such a file might run it."}
