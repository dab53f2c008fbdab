"""Files that only their owner may read."""

import os


def owner_only(name: str, flags: int) -> int:
    """An `opener` for `open`: the file is private from the moment that it exists."""
    return os.open(name, flags, 0o600)
