"""The files beside the database: previews, thumbnails, and uploads that wait to be read.

Each is named after its item's key and written or removed inside that item's transaction. So a
crash can leave a file behind, but never one that deleting the item would miss.
"""

import os
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from memex.model import Picture

MAX_PICTURES = 4


def write_private(path: Path, data: bytes) -> None:
    """Write an owner-only file, all or nothing."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    partial = path.with_name(path.name + ".part")
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    path.with_name(path.name + ".part").unlink(missing_ok=True)


class Assets:
    def __init__(self, data_dir: Path) -> None:
        self.pictures_dir = data_dir / "assets"
        self.spool_dir = data_dir / "spool"

    def picture(self, key: int, number: int = 0, *, thumbnail: bool = False) -> Path:
        return self.pictures_dir / f"{key}-{number}{'-thumb' if thumbnail else ''}.png"

    def spooled(self, key: int, number: int = 0) -> Path:
        return self.spool_dir / f"{key}-{number}"

    def put_pictures(self, key: int, pictures: Sequence[Picture]) -> None:
        for number in range(MAX_PICTURES):
            paths = self.picture(key, number), self.picture(key, number, thumbnail=True)
            for index, path in enumerate(paths):
                if number < len(pictures):
                    write_private(path, pictures[number][index])
                else:
                    _remove(path)

    def put_spooled(self, key: int, files: Sequence[bytes]) -> None:
        for number in range(MAX_PICTURES):
            if number < len(files):
                write_private(self.spooled(key, number), files[number])
            else:
                _remove(self.spooled(key, number))

    def _files(self) -> Iterator[tuple[int, Path]]:
        for folder in (self.pictures_dir, self.spool_dir):
            for path in folder.glob("*-*"):
                if (key := path.name.partition("-")[0]).isdecimal():
                    yield int(key), path

    def remove(self, keys: Sequence[int]) -> None:
        if len(keys) <= 20:
            for key in keys:
                self.put_pictures(key, ())
                self.put_spooled(key, ())
            return
        doomed = set(keys)
        for key, path in self._files():
            if key in doomed:
                path.unlink(missing_ok=True)

    def keep_only(self, with_pictures: Container[int], with_jobs: Container[int]) -> None:
        for key, path in self._files():
            wanted = with_jobs if path.parent == self.spool_dir else with_pictures
            if key not in wanted or path.suffix == ".part":
                path.unlink(missing_ok=True)
