"""The names by which two records are known for the same item.

Names are worked out from a record's own fields, so they also hold for an export from elsewhere.
"""

import os
from typing import NamedTuple
from urllib.parse import unquote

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


def page_name(key: str, anchor: str = "") -> str:
    return f"url:{key}#{unquote(anchor)}" if anchor else f"url:{key}"


def note_name(note_id: str) -> str:
    return f"note:{note_id}"


def title_name(title: str) -> str:
    return f"title:{' '.join(title.split())}"


def fingerprint_name(fingerprint: str) -> str:
    return f"fingerprint:{fingerprint}"


def sighting_name(key: int, at: int, via: str) -> str:
    return f"seen:{key}:{at}:{via}"


def share_name(key: int) -> str:
    """For any share of this item, whenever it was."""
    return f"shared:{key}"


def new_id() -> str:
    return os.urandom(10).translate(_LETTER_OF_BYTE).decode()
