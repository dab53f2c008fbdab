"""The address at which others reach this vault."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memex.settings import Settings
from memex.store.assets import write_private
from memex.store.presence import TUNNEL_FILE, tunnel_address


@contextmanager
def announced(data_dir: Path, url: str) -> Iterator[None]:
    """Makes this process's tunnel known to `public_address` in other processes."""
    path = data_dir / TUNNEL_FILE
    facts = json.dumps({"url": url, "pid": os.getpid()}).encode()
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        write_private(path, facts)
        yield
    finally:
        with suppress(OSError):
            if path.read_bytes() == facts:  # A later tunnel may have taken the file over.
                path.unlink()


def public_address(settings: Settings) -> str | None:
    return settings.public_url or tunnel_address(settings.data_dir)
