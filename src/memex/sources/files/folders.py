"""Which folders to read."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from memex.desktop import folders as desktop
from memex.settings import Settings
from memex.sources.files.names import is_screenshot_folder_name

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
