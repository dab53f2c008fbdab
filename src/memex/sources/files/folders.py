"""Which folders to read, and where a download in one came from."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from memex.desktop import folders as desktop
from memex.desktop.attributes import where_from
from memex.settings import Settings
from memex.sources.files.names import is_screenshot_folder_name
from memex.text.decoding import decode_text

Kind = Literal["screenshot", "download"]


@dataclass(frozen=True)
class Folder:
    path: Path
    kind: Kind
    # A shared place, such as the Desktop: only what is recognised as a screenshot counts.
    screenshots_only: bool = False


def find_folders(settings: Settings, kind: Kind) -> list[Folder]:
    """The configured folders, else the system's own. Some may not exist yet."""
    if kind == "download":
        paths = settings.download_dirs or (desktop.user_folder("Downloads"),)
        found = [Folder(path, kind) for path in paths]
    elif settings.screenshot_dirs:
        found = [Folder(path, kind) for path in settings.screenshot_dirs]
    else:
        shared = set(map(os.path.realpath, desktop.shared_folders()))
        found = [
            Folder(path, kind, screenshots_only=os.path.realpath(path) in shared)
            for path in _system_screenshot_paths()
        ]
    distinct: dict[str, Folder] = {}
    for folder in found:
        distinct.setdefault(os.path.realpath(folder.path), folder)
    return list(distinct.values())


def _system_screenshot_paths() -> list[Path]:
    paths = [*desktop.screenshot_folders(), desktop.user_folder("Desktop")]
    if desktop.on_macos():
        return paths
    # Older tools save straight into Pictures, and a service may not know the user's language.
    pictures = desktop.user_folder("Pictures")
    try:
        named = [path for path in pictures.iterdir() if is_screenshot_folder_name(path.name)]
        paths += sorted(path for path in named if path.is_dir())
    except OSError:
        pass
    return [*paths, pictures]


_WEB_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f]+", re.IGNORECASE)
_ZONE_ENTRY = re.compile(r"^(HostUrl|ReferrerUrl)=(\S+)", re.MULTILINE)
_MAX_ZONE_BYTES = 16 * 1024


def origin_url(path: Path) -> str | None:
    """The web address that the browser noted on the file, else the page that linked to it."""
    return next(iter(web_addresses(where_from(path) or _zone_addresses(path))), None)


def web_addresses(noted: Iterable[str]) -> list[str]:
    """Of what a browser noted. A file that a page made by itself has that page's site."""
    bare = (each.removeprefix("blob:").strip("\0 \n") for each in noted)
    return list(filter(_WEB_ADDRESS.fullmatch, bare))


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
    return [address for _, address in sorted(_ZONE_ENTRY.findall(decode_text(data)))]
