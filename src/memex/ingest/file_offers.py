"""Turns a file, or the bytes of one, into an offer that is saved at once and read later."""

import hashlib
import io
import os
from pathlib import Path, PureWindowsPath

from memex.errors import HoldsSecrets
from memex.ingest.offers import Offer
from memex.model import NAMELESS, ItemType, Record, Sighting, subtype_by_suffix
from memex.privacy.files import secret_file_kind
from memex.privacy.secrets import SecretFilter
from memex.sources.files import origin_url
from memex.text.paths import path_text

_HEAD_BYTES = 64 << 10
# A larger file is known by its size and its two ends, since hashing a disk image takes minutes.
_HASHED_BYTES = 256 << 20


def _pending(item_type: ItemType, name: str, digest: str, size: int, seen: Sighting) -> Record:
    # Empty files would otherwise all be one item.
    digest = digest if size else hashlib.sha256(os.fsencode(name)).hexdigest()
    return Record(
        item_type,
        "",
        [seen],
        subtype=subtype_by_suffix(name) or "document",
        title=name,
        metadata={"sha256": digest},
        status="pending",
    )


def _refuse_secret_file(name: str, head: bytes) -> None:
    if kind := secret_file_kind(name, head.decode(errors="replace")):
        raise HoldsSecrets(kind)


def hash_of(file: io.BufferedReader) -> str:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if size <= _HASHED_BYTES:
        return hashlib.file_digest(file, "sha256").hexdigest()
    head = file.read(_HEAD_BYTES)
    file.seek(-_HEAD_BYTES, os.SEEK_END)
    return hashlib.sha256(b"%d" % size + head + file.read(_HEAD_BYTES)).hexdigest()


def offer_file(path: Path, item_type: ItemType, seen: Sighting, *, force: bool = False) -> Offer:
    """Raises OSError, and HoldsSecrets for a file that must not be kept even by name."""
    with path.open("rb") as file:
        if not force:
            _refuse_secret_file(path.name, file.read(_HEAD_BYTES))
        size = os.fstat(file.fileno()).st_size
        record = _pending(item_type, path.name, hash_of(file), size, seen)
    record.title, record.file_path = path_text(path.name), path_text(path)
    record.url, record.forced = origin_url(path), force
    return Offer(record, job="file")


def _redacted_if_text(data: bytes, secrets: SecretFilter) -> bytes:
    """Bytes wait on disk to be read, so what can be redacted beforehand is."""
    if b"\0" in data[:_HEAD_BYTES] or data.startswith(b"%PDF"):
        return data
    try:
        return secrets.redact(data.decode()).encode()
    except UnicodeDecodeError:
        return data


def offer_bytes(
    data: bytes, name: str, item_type: ItemType, seen: Sighting, secrets: SecretFilter
) -> Offer:
    """An upload or a copied image. Its name is only ever a title, never a path."""
    name = PureWindowsPath(name).name or NAMELESS
    _refuse_secret_file(name, data[:_HEAD_BYTES])
    record = _pending(item_type, name, hashlib.sha256(data).hexdigest(), len(data), seen)
    return Offer(record, job="upload", spool=[_redacted_if_text(data, secrets)])


def titled(offer: Offer, title: str | None) -> Offer:
    """Under the user's title, if there is one. The file's name still tells how to read it."""
    if title:
        offer.record.metadata["fileName"], offer.record.title = offer.record.title, title
    return offer


def is_nameless(file: Record) -> bool:
    return not file.file_path and Path(file.title or "").stem == NAMELESS
