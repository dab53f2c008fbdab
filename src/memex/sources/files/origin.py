"""Where a download came from."""

import re
from pathlib import Path

from memex.desktop.attributes import where_from

_WEB_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f]+", re.IGNORECASE)
_ZONE_ENTRY = re.compile(r"^(HostUrl|ReferrerUrl)=(\S+)", re.MULTILINE)
_MAX_ZONE_BYTES = 16 * 1024


def origin_url(path: Path) -> str | None:
    """The web address that the browser noted on the file, else the page that linked to it."""
    for noted in where_from(path) or _zone_addresses(path):
        if address := _WEB_ADDRESS.fullmatch(noted.removeprefix("blob:").strip("\0 \n")):
            return address[0]
    return None


def _zone_addresses(path: Path) -> list[str]:
    """A file that came through Windows may bring its origin in a file beside it."""
    sidecar = Path(f"{path}:Zone.Identifier")
    try:
        if sidecar.is_symlink() or not sidecar.is_file():
            return []
        with sidecar.open("rb") as file:
            data = file.read(_MAX_ZONE_BYTES)
    except OSError:
        return []
    text = data.decode("utf-16" if data.startswith(b"\xff\xfe") else "utf-8", errors="replace")
    return [address for _, address in sorted(_ZONE_ENTRY.findall(text))]
