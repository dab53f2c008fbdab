"""What makes two records the same item.

Names are worked out from a record's own fields, so they also hold for an export from elsewhere.
"""

import os
from typing import NamedTuple, TypeGuard

from memex.model import Record
from memex.text.urls import url_identity

# Set in the metadata of a note that came from the TypeScript Memex and has not met its twin.
CARRIED_OVER = "carriedOver"
_LETTER_OF_BYTE = (b"abcdefghjkmnpqrstuvwxyz23456789" * 9)[:256]


class Identity(NamedTuple):
    # Whatever has this name is the same item.
    name: str | None = None
    # A path or a note's title: only a sync goes by it, and only where `name` is unknown.
    place: str | None = None

    @property
    def stays_forgotten(self) -> bool:
        """A forgotten file or note is still there, so a later date does not make it new."""
        return bool(self.name and self.name.startswith(("file:", "note:")))


def id_name(item_id: str) -> str:
    return f"id:{item_id}"


def text_name(text: str) -> str:
    return f"text:{text.strip()}"


def file_name(sha256: str) -> str:
    return f"file:{sha256}"


def path_name(path: str) -> str:
    return f"path:{path}"


def note_name(note_id: str) -> str:
    return f"note:{note_id}"


def title_name(title: str) -> str:
    return f"title:{' '.join(title.split())}"


def sighting_name(key: int, at: int, via: str) -> str:
    return f"seen:{key}:{at}:{via}"


def is_page(record: Record) -> bool:
    """A visited page or a saved link, as opposed to a file that came from an address."""
    return bool(
        record.url
        and record.type in ("history", "download")
        and not record.file_path
        and "sha256" not in record.metadata
    )


def _is_telling(text: str | None) -> TypeGuard[str]:
    """Different titles or paths can look alike once their secrets are redacted."""
    return bool(text and "[REDACTED: " not in text)


def identify(record: Record) -> Identity:
    metadata = record.metadata
    if record.url and is_page(record):
        return Identity(f"url:{url_identity(record.url)}")
    if "noteId" in metadata:
        title = None if record.file_path else record.title
        place = title_name(title) if _is_telling(title) else None
        return Identity(note_name(metadata["noteId"]), place)
    if CARRIED_OVER in metadata and _is_telling(record.title):
        return Identity(title_name(record.title))
    place = path_name(record.file_path) if _is_telling(record.file_path) else None
    if "sha256" in metadata:
        return Identity(file_name(metadata["sha256"]), place)
    if (
        not record.file_path
        and record.content.strip()
        and (
            record.type == "clipboard" or any(sighting.via == "shared" for sighting in record.seen)
        )
    ):
        return Identity(text_name(record.content))
    if record.id is None:
        fields = (record.type, record.title, record.url, record.file_path, record.content)
        return Identity("record:" + "\0".join(field or "" for field in fields), place)
    return Identity(None, place)


def new_id() -> str:
    return os.urandom(10).translate(_LETTER_OF_BYTE).decode()
