"""What becomes of a stored item when the same thing is offered again."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from memex.ingest.identity import CARRIED_OVER, is_page
from memex.ingest.offers import Arrival
from memex.model import Item, Record, Sighting

_VISITED, _LINK_ONLY, _READ = range(3)


class Merged(NamedTuple):
    item: Item
    seen: list[Sighting]
    # The offer's text or file took the place of the item's.
    replaced: bool = False
    # The offer's job, if it has one, is worth running.
    read_again: bool = False


def link_text(url: str, words: str | None) -> str:
    """All that is known of a page before it is read."""
    return f"{words}\n{url}" if words else url


def _depth(page: Record) -> int:
    if page.type == "history":
        return _VISITED
    bare = link_text(page.url or "", page.metadata.get("words") or page.title)
    return _LINK_ONLY if page.content.strip() in (bare, page.url) else _READ


def has_been_read(page: Record) -> bool:
    return _depth(page) == _READ


def _last_seen(record: Record) -> int:
    return max(sighting.at for sighting in record.seen)


def _taking(item: Item, record: Record) -> Item:
    """The item with the record's text and fields in place of its own."""
    kept = {name: item.metadata[name] for name in ("aliases", "words") if name in item.metadata}
    return replace(
        item,
        type=record.type,
        subtype=record.subtype,
        content=record.content,
        marks=record.marks,
        title=record.title or item.title,
        summary=record.summary,
        url=record.url or (item.url if item.file_path else None),
        file_path=record.file_path,
        metadata=record.metadata | kept,
        status=record.status,
        reason=record.reason,
        forced=record.forced,
    )


def _is_newer(record: Record, item: Item) -> bool:
    if record.id == item.id:
        return _last_seen(record) >= _last_seen(item)
    return _last_seen(record) > _last_seen(item)


def _merge_page(item: Item, record: Record, arrival: Arrival) -> Merged:
    had, offered = _depth(item), _depth(record)
    words = record.metadata.get("words")
    if offered > had or (offered == had == _READ and _is_newer(record, item)):
        item = _taking(item, record)
        if offered == _LINK_ONLY and not words:
            item.content = link_text(item.url or "", item.title)
        return Merged(item, record.seen, replaced=True, read_again=True)
    if offered == had == _VISITED:
        if record.title and (not item.title or _last_seen(record) >= _last_seen(item)):
            item = replace(item, title=record.title, content=record.content, url=record.url)
        return Merged(item, record.seen)
    if words and words not in (known := item.metadata.get("words", "")):
        words = f"{known}\n{words}".strip()
        item = replace(item, metadata=item.metadata | {"words": words})
    if had == _LINK_ONLY:
        item = replace(item, title=item.title or record.title)
        item.content = link_text(item.url or "", item.metadata.get("words") or item.title)
    again = arrival is Arrival.ASKED or (had == _LINK_ONLY and item.status != "pending")
    return Merged(item, record.seen, read_again=again)


def _called(item: Item, old: Item, file: Record) -> Item:
    """By the file's name. Where there is a title, that stays, and the name is kept beside it."""
    if "fileName" in file.metadata:
        title, name = file.title, file.metadata["fileName"]
    elif "fileName" in old.metadata:
        title, name = old.title, file.title
    else:
        return replace(item, title=file.title)
    return replace(item, title=title, metadata=item.metadata | {"fileName": name})


def _merge_file(item: Item, record: Record, arrival: Arrival, moved: bool) -> Merged:
    if item.metadata.get("sha256") != record.metadata["sha256"]:
        if arrival is Arrival.IMPORTED:
            newer = _is_newer(record, item)
            return Merged(_taking(item, record) if newer else item, record.seen, replaced=newer)
        seen = record.seen
        if "sha256" in item.metadata and arrival is Arrival.SYNCED:
            seen = [sighting._replace(via="edited") for sighting in seen]
        # The old text answers searches until the new has been read.
        edited = replace(
            _taking(item, record), content=item.content, marks=item.marks, subtype=item.subtype
        )
        return Merged(_called(edited, item, record), seen, replaced=True, read_again=True)
    again = item.status == "failed" or (record.forced and not item.forced)
    if arrival is Arrival.ASKED and "fileName" in record.metadata:
        item = _called(item, item, record)
    if record.file_path and arrival is not Arrival.IMPORTED:
        if not item.file_path:
            # A copied picture, now also a file: it is no passing clip any more.
            item = _called(
                replace(item, type=record.type, file_path=record.file_path), item, record
            )
        elif record.file_path != item.file_path and (moved or not Path(item.file_path).exists()):
            renamed = _called(replace(item, file_path=record.file_path), item, record)
            seen = record.seen if arrival is Arrival.ASKED else []
            return Merged(renamed, seen, read_again=again or item.status == "pending")
    return Merged(replace(item, forced=item.forced or record.forced), record.seen, read_again=again)


def merge(item: Item, record: Record, arrival: Arrival, *, moved: bool = False) -> Merged:
    """`item` comes with its whole text and its newest sighting, and is not changed."""
    if is_page(item) and is_page(record):
        return _merge_page(item, record, arrival)
    if "sha256" in record.metadata:
        return _merge_file(item, record, arrival, moved)
    if "noteId" in record.metadata and arrival is Arrival.SYNCED:
        return Merged(_taking(item, record), record.seen, replaced=True)
    if item.content.strip() == record.content.strip():
        title = record.title if record.title and arrival is Arrival.ASKED else item.title
        # Saving a clip on purpose makes it a note.
        kind = "note" if arrival is Arrival.ASKED and record.type == "note" else item.type
        forced = item.forced or record.forced
        item = replace(item, title=title or record.title, type=kind, forced=forced)
        return Merged(item, record.seen)
    # What was read from the live file or note is better than an old program's copy of it.
    outranked = "sha256" in item.metadata or (
        "noteId" in item.metadata and CARRIED_OVER in record.metadata
    )
    if outranked or not _is_newer(record, item):
        return Merged(item, record.seen)
    return Merged(_taking(item, record), record.seen, replaced=True)
