"""Checks one item's JSON and turns it into an offer. An error names the field, not its value."""

import base64
import binascii
import math
import re
from typing import Any

from memex.errors import InvalidInput
from memex.ingest.offers import Offer
from memex.model import (
    STATUSES,
    SUBTYPES,
    TYPES,
    VIAS,
    ItemType,
    Json,
    Mark,
    Picture,
    Record,
    Sighting,
    Subtype,
    Via,
)
from memex.store.assets import MAX_PICTURES
from memex.text.times import parse_instant

MAX_ID_CHARS = 500
_MAX_DEPTH = 20
_MAX_MARK = 1_000_000_000
_USUAL_VIA: dict[ItemType, Via] = {
    "clipboard": "copied",
    "screenshot": "captured",
    "download": "downloaded",
    "note": "edited",
    "history": "visited",
}
# These are fields of their own, or are worked out from where the vault is.
_LIFTED = ("title", "createdAt", "sourceUrl")
_PICTURE_KEYS = ("blobUri", "thumbnailUri", "localMediaPaths")
_TEXT_KEYS = ("sha256", "noteId", "words", "mimeType", "fileName")
_PNG = b"\x89PNG\r\n\x1a\n"
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def _text(source: Json, name: str) -> str | None:
    value = source.get(name)
    if value is None or isinstance(value, str):
        return value or None
    raise InvalidInput(f"{name} must be a string")


def _choice(source: Json, name: str, choices: tuple[Any, ...], default: str | None = None) -> Any:
    value = source.get(name) or default
    if value not in choices:
        raise InvalidInput(f"{name} must be one of {', '.join(choices)}")
    return value


def _instant(source: Json, name: str) -> int:
    try:
        return parse_instant(_text(source, name) or "")
    except InvalidInput:
        raise InvalidInput(f"{name} must be a time such as 2026-08-10T09:00:00Z") from None


def _objects(source: Json, name: str) -> list[Json]:
    values = source.get(name) or []
    if not (isinstance(values, list) and all(isinstance(value, dict) for value in values)):
        raise InvalidInput(f"{name} must be a list of objects")
    return values


def _mark(source: Json) -> Mark:
    values = [source.get(name) for name in Mark._fields]
    given = [values[0], *(value for value in values if value is not None)]
    if not all(type(value) is int and 0 <= value <= _MAX_MARK for value in given):
        raise InvalidInput(f"a mark's offset, page and seconds must be from 0 to {_MAX_MARK:,}")
    return Mark._make(values)


def _picture(source: Json) -> Picture:
    try:
        picture = Picture._make(base64.b64decode(_text(source, n) or "") for n in Picture._fields)
        if all(part.startswith(_PNG) for part in picture):
            return picture
    except (binascii.Error, ValueError):
        pass
    raise InvalidInput("a picture's preview and thumbnail must be PNGs in base64")


def _check_plain(value: Any, depth: int = 0) -> None:
    if depth > _MAX_DEPTH:
        raise InvalidInput(f"metadata is nested more than {_MAX_DEPTH} deep")
    if isinstance(value, float) and not math.isfinite(value):
        raise InvalidInput("metadata holds a number that JSON does not allow")
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            _check_plain(part, depth + 1)


def _other_metadata(metadata: Json, has_pictures: bool) -> Json:
    dropped = _LIFTED + _PICTURE_KEYS if has_pictures else _LIFTED
    rest = {name: v for name, v in metadata.items() if name not in dropped and v is not None}
    if rest:
        _check_plain(rest)
        for name in _TEXT_KEYS:
            _text(rest, name)
        aliases = rest.get("aliases", [])
        if not (isinstance(aliases, list) and all(isinstance(alias, str) for alias in aliases)):
            raise InvalidInput("aliases must be a list of strings")
    return rest


def _usual_subtype(record: Record) -> Subtype:
    if record.type == "screenshot":
        return "image"
    if record.type == "history":
        return "link"
    if record.type != "download":
        return "text"
    name = (record.file_path or record.title or "").lower()
    if record.metadata.get("mimeType") == "application/pdf" or name.endswith(".pdf"):
        return "pdf"
    return "article" if record.url and not record.file_path else "text"


def read_item(source: object) -> Offer:
    if not isinstance(source, dict):
        raise InvalidInput("an item must be a JSON object")
    item_type: ItemType = _choice(source, "type", TYPES)
    metadata = source.get("metadata")
    if not isinstance(content := source.get("content"), str):
        raise InvalidInput("content is required, and must be a string")
    if not isinstance(metadata, dict):
        raise InvalidInput("metadata.createdAt is required")
    created_at = _instant(metadata, "createdAt")
    item_id = str(source["id"]) if type(source.get("id")) is int else _text(source, "id")
    if item_id and (len(item_id) > MAX_ID_CHARS or _CONTROL.search(item_id)):
        raise InvalidInput(f"id must be one line of at most {MAX_ID_CHARS} characters")
    record = Record(
        item_type,
        content,
        [Sighting(created_at, _USUAL_VIA[item_type])],
        title=_text(metadata, "title"),
        summary=_text(source, "summary"),
        url=_text(metadata, "sourceUrl"),
        file_path=_text(source, "filePath"),
        status=_choice(source, "status", STATUSES, "ready"),
        reason=_text(source, "reason"),
        id=item_id,
        created_at=created_at,
        forced=source.get("forced") is True,
    )
    offer = Offer(record)
    if "seen" in source:
        record.seen = [
            Sighting(_instant(seen, "at"), _choice(seen, "via", VIAS), _text(seen, "origin"))
            for seen in _objects(source, "seen")
        ] or record.seen
    if "marks" in source:
        record.marks = sorted(map(_mark, _objects(source, "marks")), key=lambda mark: mark.offset)
    if "pictures" in source:
        offer.pictures = list(map(_picture, _objects(source, "pictures")[:MAX_PICTURES]))
    record.metadata = _other_metadata(metadata, bool(offer.pictures))
    record.subtype = _choice(source, "subtype", SUBTYPES, _usual_subtype(record))
    return offer
