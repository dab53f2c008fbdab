"""The address at which others reach this vault."""

import json
import os

from memex.settings import Settings


def public_address(settings: Settings) -> str | None:
    """The one that is set, or else that of a running `memex tunnel`."""
    if settings.public_url:
        return settings.public_url
    try:
        tunnel = json.loads((settings.data_dir / "tunnel.json").read_bytes())
        os.kill(tunnel["pid"], 0)  # Sends nothing; it fails if a crash left the file behind.
        return str(tunnel["url"])
    except (OSError, ValueError, LookupError, TypeError):
        return None
