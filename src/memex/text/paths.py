"""Paths as text. A byte that is not UTF-8 is spelled `\\xe9`, so that no two names look alike."""

import os
import re
from pathlib import Path

_SPELLED_BYTE = re.compile(rb"\\x([89a-f][0-9a-f])")


def path_text(path: Path | str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def path_from(text: str) -> Path:
    """The path that `path_text` gave this text for."""
    if os.path.lexists(text):
        return Path(text)
    spelled = _SPELLED_BYTE.sub(lambda found: bytes([int(found[1], 16)]), text.encode())
    return Path(os.fsdecode(spelled))
