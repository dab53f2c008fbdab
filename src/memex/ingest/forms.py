"""One policy for each form of item: what names it, what becomes of it when the same thing is
offered again, and what stays when some of its sightings are forgotten."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import NamedTuple, TypeGuard

from memex.ingest.identity import Identity, file_name, note_name, path_name, text_name, title_name
from memex.ingest.offers import Arrival
from memex.model import (
    CARRIED_OVER,
    Form,
    Item,
    Json,
    Record,
    Sighting,
    classified,
    form_of,
    link_text,
)
from memex.text.urls import url_identity


class Merged(NamedTuple):
    item: Item
    seen: list[Sighting]
    # The offer's text or file took the place of the item's.
    replaced: bool = False
    # The offer's job, if it has one, is worth running.
    read_again: bool = False


def _last_seen(record: Record) -> int:
    return max(sighting.at for sighting in record.seen)


def _taking(item: Item, record: Record) -> Item:
    """The item with the record's text and fields in place of its own."""
    kept = {name: item.metadata[name] for name in ("aliases", "words") if name in item.metadata}
    form, text_from = classified(record)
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
        form=form,
        text_from=text_from,
    )


def _is_newer(record: Record, item: Item) -> bool:
    if record.id == item.id:
        return _last_seen(record) >= _last_seen(item)
    return _last_seen(record) > _last_seen(item)


def _is_telling(text: str | None) -> TypeGuard[str]:
    """Different titles or paths can look alike once their secrets are redacted."""
    return bool(text and "[REDACTED: " not in text)


def _is_shared(seen: Iterable[Sighting]) -> bool:
    return any(sighting.via == "shared" for sighting in seen)


class TextPolicy:
    """A clip or a shared text. The other forms fall back on this for what an import brings."""

    def identify(self, record: Record) -> Identity:
        place = path_name(record.file_path) if _is_telling(record.file_path) else None
        is_its_text = record.type == "clipboard" or _is_shared(record.seen)
        if is_its_text and record.content.strip() and not record.file_path:
            return Identity(text_name(record.content))
        if record.id is None:
            fields = (record.type, record.title, record.url, record.file_path, record.content)
            return Identity("record:" + "\0".join(field or "" for field in fields), place)
        return Identity(None, place)

    def merge(self, item: Item, record: Record, arrival: Arrival, moved: bool) -> Merged:
        if item.content.strip() == record.content.strip():
            title = record.title if record.title and arrival is Arrival.ASKED else item.title
            # Saving a clip on purpose makes it a note.
            kind = "note" if arrival is Arrival.ASKED and record.type == "note" else item.type
            forced = item.forced or record.forced
            item = replace(item, title=title or record.title, type=kind, forced=forced)
            return Merged(item, record.seen)
        # What was read from the live file or note is better than an old program's copy of it.
        outranked = item.sha256 or (item.note_id and CARRIED_OVER in record.metadata)
        if outranked or not _is_newer(record, item):
            return Merged(item, record.seen)
        return Merged(_taking(item, record), record.seen, replaced=True)

    def without(self, item: Item, lost: Sequence[Sighting]) -> Item:
        """`item` has the sightings that are left. What came with the lost ones goes too."""
        return item


class NotePolicy(TextPolicy):
    def identify(self, record: Record) -> Identity:
        title = title_name(record.title) if _is_telling(record.title) else None
        if record.note_id is not None:
            return Identity(note_name(record.note_id), None if record.file_path else title)
        return Identity(title) if title else super().identify(record)

    def merge(self, item: Item, record: Record, arrival: Arrival, moved: bool) -> Merged:
        if record.note_id is not None and arrival is Arrival.SYNCED:
            return Merged(_taking(item, record), record.seen, replaced=True)
        return super().merge(item, record, arrival, moved)


def _called(item: Item, old: Item, file: Record) -> Item:
    """By the file's name. Where there is a title, that stays, and the name is kept beside it."""
    if "fileName" in file.metadata:
        title, name = file.title, file.metadata["fileName"]
    elif "fileName" in old.metadata:
        title, name = old.title, file.title
    else:
        return replace(item, title=file.title)
    return replace(item, title=title, metadata=item.metadata | {"fileName": name})


class FilePolicy(TextPolicy):
    def identify(self, record: Record) -> Identity:
        if not record.sha256:
            return super().identify(record)
        place = path_name(record.file_path) if _is_telling(record.file_path) else None
        return Identity(file_name(record.sha256), place)

    def merge(self, item: Item, record: Record, arrival: Arrival, moved: bool) -> Merged:
        if not record.sha256:
            return super().merge(item, record, arrival, moved)
        if item.sha256 != record.sha256:
            if arrival is Arrival.IMPORTED:
                newer = _is_newer(record, item)
                return Merged(_taking(item, record) if newer else item, record.seen, replaced=newer)
            seen = record.seen
            if item.sha256 and arrival is Arrival.SYNCED:
                seen = [sighting._replace(via="edited") for sighting in seen]
            # The old text answers searches until the new has been read.
            edited = replace(
                _taking(item, record),
                content=item.content,
                marks=item.marks,
                subtype=item.subtype,
                text_from=item.text_from,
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
            elif record.file_path != item.file_path and (
                moved or not Path(item.file_path).exists()
            ):
                renamed = _called(replace(item, file_path=record.file_path), item, record)
                seen = record.seen if arrival is Arrival.ASKED else []
                return Merged(renamed, seen, read_again=again or item.status == "pending")
        return Merged(
            replace(item, forced=item.forced or record.forced), record.seen, read_again=again
        )

    def without(self, item: Item, lost: Sequence[Sighting]) -> Item:
        if "fileName" not in item.metadata or not _is_shared(lost) or _is_shared(item.seen):
            return item
        # Its title was given with the share.
        title = PurePath(item.file_path).name if item.file_path else None
        return replace(item, title=title, metadata=_lacking(item, "fileName"))


def _lacking(item: Item, name: str) -> Json:
    return {key: value for key, value in item.metadata.items() if key != name}


def _as_unread(page: Item) -> Item:
    """Its text is only the words that came with it, or its title, and its address."""
    text = link_text(page.url or "", page.metadata.get("words") or page.title)
    return replace(page, content=text, marks=[], text_from="none")


class PagePolicy(TextPolicy):
    """A visited page or a saved link. No sighting without text takes away the text that it has."""

    def identify(self, record: Record) -> Identity:
        return Identity(f"url:{url_identity(record.url or '')}")

    def merge(self, item: Item, record: Record, arrival: Arrival, moved: bool) -> Merged:
        if form_of(item) != "page":
            return super().merge(item, record, arrival, moved)
        was_saved, is_saved = item.type == "download", record.type == "download"
        if record.has_text and (
            not item.has_text or _is_newer(record, item) or is_saved > was_saved
        ):
            taken = replace(_taking(item, record), type="download" if was_saved else record.type)
            return Merged(taken, record.seen, replaced=True, read_again=True)
        if not (was_saved or is_saved):
            if record.title and (not item.title or _last_seen(record) >= _last_seen(item)):
                item = replace(item, title=record.title, url=record.url)
            return Merged(item if item.has_text else _as_unread(item), record.seen)
        if not (was_saved or item.has_text):
            taken = _as_unread(_taking(item, record))
            return Merged(taken, record.seen, replaced=True, read_again=True)
        words = record.metadata.get("words")
        if words and words not in (known := item.metadata.get("words", "")):
            item = replace(item, metadata=item.metadata | {"words": f"{known}\n{words}".strip()})
        if not item.has_text:
            item = _as_unread(replace(item, title=item.title or record.title))
        again = arrival is Arrival.ASKED or not (item.has_text or item.status == "pending")
        return Merged(replace(item, type="download"), record.seen, read_again=again)

    def without(self, item: Item, lost: Sequence[Sighting]) -> Item:
        if item.type != "download":
            return item
        # Until a link is read, the words that came with it stand in for its title.
        title = None if (item.title or "") in item.metadata.get("words", "") else item.title
        if all(sighting.via == "visited" for sighting in item.seen):
            kept = {name: item.metadata[name] for name in ("aliases",) if name in item.metadata}
            visit = replace(item, type="history", subtype="link", title=title, metadata=kept)
            return _as_unread(replace(visit, summary=None, status="ready", reason=None))
        if "words" in item.metadata and _is_shared(lost) and not _is_shared(item.seen):
            item = replace(item, metadata=_lacking(item, "words"))
            return item if item.has_text else _as_unread(replace(item, title=title))
        return item


_POLICIES: dict[Form, TextPolicy] = {
    "text": TextPolicy(),
    "note": NotePolicy(),
    "file": FilePolicy(),
    "page": PagePolicy(),
}


def policy_of(record: Record) -> TextPolicy:
    return _POLICIES[form_of(record)]


def identify(record: Record) -> Identity:
    return policy_of(record).identify(record)


def merge(item: Item, record: Record, arrival: Arrival, *, moved: bool = False) -> Merged:
    """`item` comes with its whole text and its newest sighting, and is not changed."""
    return policy_of(record).merge(item, record, arrival, moved)
