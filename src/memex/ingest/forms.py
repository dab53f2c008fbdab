"""One policy for each form of item: what names it, what becomes of it when the same thing is
offered again, and what stays when some of its sightings are forgotten."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import PurePath
from typing import NamedTuple, TypeGuard, TypeVar
from zlib import crc32

from memex import clock
from memex.ingest.identity import (
    Identity,
    file_name,
    note_name,
    page_name,
    path_name,
    text_name,
    title_name,
)
from memex.ingest.offers import Arrival
from memex.model import (
    ANCHOR,
    BROWSER_SEEN_AT,
    CARRIED_OVER,
    TEXT_FIRST_SEEN_AT,
    TEXT_SEEN_AT,
    UPDATED_AT,
    Form,
    Item,
    Json,
    Record,
    Sighting,
    Via,
    classified,
    form_of,
    link_text,
)
from memex.store.brought import Brought, narrowed
from memex.text.paths import path_from
from memex.text.urls import anchor_of, is_amp, url_identity

R = TypeVar("R", bound=Record)
# The extension and the browser's history time one visit a little differently.
SAME_VISIT = 10 * clock.SECOND
_UNREAD_COUNT = re.compile(r"\(\d+\+?\) ?")


class Merged(NamedTuple):
    item: Item
    seen: list[Sighting]
    # The offer's text or file took the place of the item's.
    replaced: bool = False
    # The offer's job, if it has one, is worth running.
    read_again: bool = False


def _last_seen(record: Record) -> int:
    return max(sighting.at for sighting in record.seen)


def _anchor(record: Record) -> Json:
    return {ANCHOR: record.metadata[ANCHOR]} if ANCHOR in record.metadata else {}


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
        metadata=_anchor(item) | record.metadata | kept,
        status=record.status,
        reason=record.reason,
        forced=record.forced,
        form=form,
        text_from=text_from,
        examined=record.examined,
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


def _newest(record: Record) -> dict[Via, Brought]:
    """For each way in which it was met, the last time, with nothing brought as yet."""
    last = {s.via: s.at for s in sorted(record.seen, key=lambda sighting: sighting.at)}
    return {via: Brought(via, at, at) for via, at in last.items()}


def _last_title(kept: Sequence[Brought]) -> str | None:
    return next((run.title for run in reversed(kept) if run.title), None)


def _title_left(record: Record, before: Sequence[Brought], kept: Sequence[Brought]) -> str | None:
    """Its title, unless only sightings that are gone brought it."""
    lost = {run.title for run in before} - {run.title for run in kept} - {None}
    return _last_title(kept) if record.title in lost else record.title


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

    def brought(self, record: Record) -> list[Brought]:
        """Which sighting brought what. In doubt it is the newest, so that too much goes with it."""
        runs = _newest(record)
        if copied := runs.get("copied"):
            first = min(sighting.at for sighting in record.seen if sighting.via == "copied")
            runs["copied"] = copied._replace(first=first, url=record.url)
        if giver := runs.get("shared") or runs.get("copied"):
            runs[giver.via] = giver._replace(type=record.type, title=record.title)
        return list(runs.values())

    def without(self, item: R, before: Sequence[Brought], kept: Sequence[Brought]) -> R:
        """`item` has the sightings that are left, which brought `kept`. Both are oldest first."""
        item = replace(item, title=_title_left(item, before, kept))
        if item.url in {run.url for run in before} - {run.url for run in kept}:
            item.url = None
        clips = [run for run in kept if run.type == "clipboard"]
        if item.type == "note" and all(
            seen.via == "copied" or any(run.covers(seen) for run in clips) for seen in item.seen
        ):
            item.type = "clipboard"
        return item


class NotePolicy(TextPolicy):
    def identify(self, record: Record) -> Identity:
        title = title_name(record.title) if _is_telling(record.title) else None
        if record.note_id is not None:
            has_no_twin = record.file_path or record.subtype == "chat"
            return Identity(note_name(record.note_id), None if has_no_twin else title)
        return Identity(title) if title else super().identify(record)

    def merge(self, item: Item, record: Record, arrival: Arrival, moved: bool) -> Merged:
        if record.note_id is not None and arrival is Arrival.SYNCED:
            return Merged(_taking(item, record), record.seen, replaced=True)
        if record.subtype == "chat":
            ours, theirs = (str(chat.metadata.get(UPDATED_AT, "")) for chat in (item, record))
            is_later = theirs >= ours
            return Merged(_taking(item, record) if is_later else item, record.seen, is_later)
        return super().merge(item, record, arrival, moved)

    def brought(self, record: Record) -> list[Brought]:
        return []

    def without(self, item: R, before: Sequence[Brought], kept: Sequence[Brought]) -> R:
        """A note is taken whole: it stays as its own app has it."""
        return item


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
        if arrival is Arrival.SYNCED and record.file_path == item.file_path:
            item = replace(item, url=item.url or record.url)  # A browser may tell it late.
        again = item.status == "failed" or (record.forced and not item.forced)
        # The user may have installed what was missing, such as a language pack.
        again |= item.status == "partial" and arrival is Arrival.ASKED
        if arrival is Arrival.ASKED and "fileName" in record.metadata:
            item = _called(item, item, record)
        if record.file_path and arrival is not Arrival.IMPORTED:
            if not item.file_path:
                # A copied picture, now also a file: it is no passing clip any more.
                item = _called(
                    replace(item, type=record.type, file_path=record.file_path), item, record
                )
            elif record.file_path != item.file_path and (
                moved or not path_from(item.file_path).exists()
            ):
                renamed = _called(replace(item, file_path=record.file_path), item, record)
                seen = record.seen if arrival is Arrival.ASKED else []
                return Merged(renamed, seen, read_again=again or item.status == "pending")
        return Merged(
            replace(item, forced=item.forced or record.forced), record.seen, read_again=again
        )

    def brought(self, record: Record) -> list[Brought]:
        title = record.title if "fileName" in record.metadata else None
        return [
            run._replace(title=title) for run in _newest(record).values() if run.via == "shared"
        ]

    def without(self, item: R, before: Sequence[Brought], kept: Sequence[Brought]) -> R:
        if (title := _title_left(item, before, kept)) or not item.title:
            return replace(item, title=title)
        name = item.metadata.get("fileName") if _is_shared(item.seen) else None
        title = PurePath(item.file_path).name if item.file_path else name
        return replace(item, title=title, metadata=_lacking(item, "fileName"))


def _lacking(item: Record, name: str) -> Json:
    return {key: value for key, value in item.metadata.items() if key != name}


def _as_unread(page: R) -> R:
    """Its text is only the words that came with it, or its title, and its address."""
    text = link_text(page.url or "", page.metadata.get("words") or page.title)
    return replace(page, content=text, marks=[], text_from="none")


def without_visits_text(page: R) -> R:
    """Without its text, and all that was read with it."""
    kept = {
        name: page.metadata[name] for name in ("aliases", BROWSER_SEEN_AT) if name in page.metadata
    }
    visit = replace(page, type="history", subtype="link", summary=None, metadata=kept)
    return _as_unread(replace(visit, status="ready", reason=None))


def is_improvement(page: Record, text: str, status: str) -> bool:
    """Whether this may replace a page's text. A wall, or a page half loaded, is shorter."""
    if not page.has_text:
        return bool(text.strip())
    if (page.status == "partial") != (status == "partial"):
        return status != "partial" and 2 * len(text) >= len(page.content)
    return len(text) >= len(page.content)


def _times_of_text(page: Record) -> set[int]:
    return {
        page.metadata[name] for name in (TEXT_SEEN_AT, TEXT_FIRST_SEEN_AT) if name in page.metadata
    }


def _merge_delivery(item: Item, record: Record) -> Merged:
    """What the extension hands over. A page's text never changes its type."""
    told = {BROWSER_SEEN_AT: record.metadata[BROWSER_SEEN_AT]}
    if record.has_text and record.content == item.content and (times := _times_of_text(item)):
        told |= {TEXT_FIRST_SEEN_AT: min(times), TEXT_SEEN_AT: record.metadata[TEXT_SEEN_AT]}
    elif (
        record.has_text
        and record.content != item.content
        and is_improvement(item, record.content, record.status)
    ):
        return Merged(replace(_taking(item, record), type=item.type), record.seen, replaced=True)
    elif not item.has_text and item.type == "history":
        item = _as_unread(replace(item, title=record.title or item.title))
    return Merged(replace(item, metadata=item.metadata | told), record.seen)


def _joined(known: str, words: str | None) -> str:
    return f"{known}\n{words}".strip() if words and words not in known else known


class PagePolicy(TextPolicy):
    """A visited page or a saved link. No sighting without text takes away the text that it has."""

    def identify(self, record: Record) -> Identity:
        url = record.url or ""
        return Identity(page_name(url_identity(url), anchor_of(url) if "#" in url else ""))

    def merge(self, item: Item, record: Record, arrival: Arrival, moved: bool) -> Merged:
        if form_of(item) != "page":
            return super().merge(item, record, arrival, moved)
        if arrival is not Arrival.IMPORTED and BROWSER_SEEN_AT in record.metadata:
            return _merge_delivery(item, record)
        was_saved, is_saved = item.type == "download", record.type == "download"
        if record.has_text and (
            not item.has_text or _is_newer(record, item) or is_saved > was_saved
        ):
            taken = replace(_taking(item, record), type="download" if was_saved else record.type)
            return Merged(taken, record.seen, replaced=True, read_again=True)
        if not (was_saved or is_saved):
            # A title that came with the text is that text's own.
            is_free = not _times_of_text(item) and _last_seen(record) >= _last_seen(item)
            if record.title and (not item.title or is_free):
                url = item.url if is_amp(record.url or "") else record.url
                item = replace(item, title=record.title, url=url)
            return Merged(item if item.has_text else _as_unread(item), record.seen)
        if not (was_saved or item.has_text):
            taken = _as_unread(_taking(item, record))
            return Merged(taken, record.seen, replaced=True, read_again=True)
        if words := _joined(item.metadata.get("words", ""), record.metadata.get("words")):
            item = replace(item, metadata=item.metadata | {"words": words})
        if _last_seen(record) >= _last_seen(item) or ANCHOR not in item.metadata:
            item = replace(item, metadata=item.metadata | _anchor(record))
        if not item.has_text:
            item = _as_unread(replace(item, title=item.title or record.title))
        again = arrival is Arrival.ASKED or not (item.has_text or item.status == "pending")
        return Merged(replace(item, type="download"), record.seen, read_again=again)

    def brought(self, record: Record) -> list[Brought]:
        runs, words = _newest(record), record.metadata.get("words")
        # The title of a link that has been read is the page's own.
        title = None if record.type == "download" and record.has_text else record.title
        save = runs.get("shared") or runs.get("copied")
        if visit := runs.get("visited"):
            checksum = crc32(record.content.encode()) if record.text_from == "source" else None
            # Until a link is read, the words that came with it stand in for its title.
            own, title = (None, title) if save and (title or "") in (words or "") else (title, None)
            runs["visited"] = visit._replace(title=own, url=record.url, checksum=checksum)
        if save:
            runs[save.via] = save._replace(title=title, url=record.address, words=words)
        return list(runs.values())

    def without(self, item: R, before: Sequence[Brought], kept: Sequence[Brought]) -> R:
        page = replace(item, title=_title_left(item, before, kept))
        if page.type == "history" and page.title in {run.title for run in kept}:
            page.title = _last_title(kept)
        urls = [run.url for run in kept if run.url]
        if ANCHOR in page.metadata:
            anchors = [url.partition("#")[2] for url in urls if "#" in url]
            page.metadata = _lacking(page, ANCHOR) | ({ANCHOR: anchors[-1]} if anchors else {})
            urls = [url.partition("#")[0] for url in urls]
        if urls and page.url not in urls:
            page.url = urls[-1]
        if any(run.words for run in before):
            words = reduce(_joined, (run.words for run in kept), "")
            page.metadata = _lacking(page, "words") | ({"words": words} if words else {})
        visits = {sighting.at for sighting in page.seen if sighting.via == "visited"}
        if page.metadata.get(BROWSER_SEEN_AT) not in visits:
            page.metadata = _lacking(page, BROWSER_SEEN_AT)
        is_only_visited = all(sighting.via == "visited" for sighting in page.seen)
        if brought_it := sorted(_times_of_text(page) & visits):
            page.metadata = _lacking(page, TEXT_FIRST_SEEN_AT) | {TEXT_SEEN_AT: brought_it[-1]}
            return replace(page, type="history") if is_only_visited else page
        if is_only_visited and (page.type == "download" or _times_of_text(page)):
            return without_visits_text(page)
        if _times_of_text(page):
            kept_words = {"words": page.metadata["words"]} if "words" in page.metadata else {}
            link = without_visits_text(page)
            metadata = link.metadata | kept_words | _anchor(page)
            return _as_unread(replace(link, type=page.type, metadata=metadata))
        # Only the newest text is stored, so there is no older one to go back to.
        texts = [run.checksum for run in before if run.checksum is not None]
        if page.text_from == "source" and texts and texts[-1] not in {r.checksum for r in kept}:
            if page.type == "history":
                return without_visits_text(page)
            return _as_unread(replace(page, summary=None))
        return page if page.has_text else _as_unread(page)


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


def without(record: R, before: Iterable[Brought], kept: Iterable[Brought]) -> R:
    """`record` has the sightings that are left. What only the others brought is taken out."""
    before, kept = (sorted(runs, key=lambda run: (run.last, run.first)) for runs in (before, kept))
    return policy_of(record).without(record, before, kept)


def is_another_page(item: Item, record: Record) -> bool:
    """For one address under two anchors: a jump within a page leaves its title as it is."""
    one, other = (_UNREAD_COUNT.sub("", page.title or "").casefold() for page in (item, record))
    return one not in other and other not in one


def same_visits(item: Item, seen: list[Sighting]) -> list[Sighting]:
    """With the history's record of a visit that the extension told of, timed as that one is."""
    if not isinstance(known := item.metadata.get(BROWSER_SEEN_AT), int):
        return seen
    return [
        s._replace(at=known) if s.via == "visited" and abs(s.at - known) < SAME_VISIT else s
        for s in seen
    ]


def seen_only(record: Record, seen: list[Sighting]) -> Record:
    """An offer of which only these sightings may enter. Any share may have brought its words."""
    refused = {sighting.via for sighting in set(record.seen).difference(seen)} - {"visited"}
    before = policy_of(record).brought(record)
    kept = [run for run in narrowed(before, seen) if run.via not in refused]
    return without(replace(record, seen=seen), before, kept)
