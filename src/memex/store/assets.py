"""The files beside the database: previews, thumbnails, and uploads that wait to be read.

Each is named after its item's key. It is written before the transaction that needs it commits, and
removed only after the one that releases it has. So a crash can leave a file over, which the next
start removes, but never an item without its file.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import apsw

from memex.encryption.key import Key
from memex.errors import Unreadable
from memex.model import Picture
from memex.private_files import write_private
from memex.store import meta

MAX_PICTURES = 4
_RELEASED, _ALL = "files_released", "*"
# For more items than this, listing the folders is quicker than trying every name.
_FEW_ITEMS = 20


def _remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    path.with_name(path.name + ".part").unlink(missing_ok=True)


def release(sql: apsw.Connection, keys: Collection[int] | None) -> None:
    """Note that these items, or any item, may have files too many once this commits."""
    names = [_ALL] if keys is None else map(str, keys)
    meta.put(sql, _RELEASED, " ".join([meta.get(sql, _RELEASED) or "", *names]).strip())


def has_released(sql: apsw.Connection) -> bool:
    return bool(meta.get(sql, _RELEASED))


class Assets:
    def __init__(self, data_dir: Path, *, key: Key | None = None) -> None:
        self._key = key
        self.pictures_dir = data_dir / "assets"
        self.spool_dir = data_dir / "spool"

    @property
    def are_sealed(self) -> bool:
        """If so, their paths are of no use to other programs."""
        return self._key is not None

    def read(self, path: Path) -> bytes | None:
        """None if it is sealed, and damaged."""
        data = path.read_bytes()
        return self._key.unseal(path.name, data) if self._key else data

    def write(self, path: Path, data: bytes) -> None:
        write_private(path, self._key.seal(path.name, data) if self._key else data)

    def files(self) -> list[Path]:
        folders = (self.pictures_dir, self.spool_dir)
        return [path for folder in folders for path in folder.glob("[0-9]*-*")]

    def picture(self, key: int, number: int = 0, *, thumbnail: bool = False) -> Path:
        return self.pictures_dir / f"{key}-{number}{'-thumb' if thumbnail else ''}.png"

    def spooled(self, key: int, number: int = 0) -> Path:
        return self.spool_dir / f"{key}-{number}"

    def read_picture(self, key: int, number: int, *, thumbnail: bool = False) -> bytes | None:
        with suppress(OSError):
            return self.read(self.picture(key, number, thumbnail=thumbnail))
        return None

    def read_pictures(self, key: int) -> list[Picture]:
        pairs = (
            (self.read_picture(key, number), self.read_picture(key, number, thumbnail=True))
            for number in range(MAX_PICTURES)
        )
        return [Picture(preview, small) for preview, small in pairs if preview and small]

    def read_spooled(self, key: int) -> list[bytes]:
        paths = (self.spooled(key, number) for number in range(MAX_PICTURES))
        files = [self.read(path) for path in paths if path.exists()]
        if None in files:
            raise Unreadable("its upload was damaged on disk before it could be read")
        return [data for data in files if data is not None]

    def put_pictures(self, key: int, pictures: Sequence[Picture]) -> None:
        for number, picture in enumerate(pictures[:MAX_PICTURES]):
            self.write(self.picture(key, number), picture.preview)
            self.write(self.picture(key, number, thumbnail=True), picture.thumbnail)

    def put_spooled(self, key: int, files: Sequence[bytes]) -> None:
        for number in range(MAX_PICTURES):
            if number < len(files):
                self.write(self.spooled(key, number), files[number])
            else:
                _remove(self.spooled(key, number))

    def _keys_with_files(self) -> Iterator[int]:
        for folder in (self.pictures_dir, self.spool_dir):
            for path in folder.glob("*-*"):
                if (key := path.name.partition("-")[0]).isdecimal():
                    if path.suffix == ".part":
                        path.unlink(missing_ok=True)
                    yield int(key)

    def tidy(self, sql: apsw.Connection, keys: Collection[int] | None = None) -> None:
        """Remove what these items, or all, have no use for. It needs the write lock, and a
        transaction that has changed nothing: the vault must not fall back to needing a file."""
        if keys is None or len(keys) > _FEW_ITEMS:
            present = set(self._keys_with_files())
            keys = present if keys is None else present.intersection(keys)
        query = """SELECT (SELECT pictures FROM items WHERE key = ?1),
                          EXISTS (SELECT 1 FROM jobs WHERE item = ?1)"""
        for key in keys:
            pictures, has_job = sql.execute(query, (key,)).get
            for number in range(pictures or 0, MAX_PICTURES):
                _remove(self.picture(key, number))
                _remove(self.picture(key, number, thumbnail=True))
            if not has_job:
                self.put_spooled(key, ())

    def remove_released(self, sql: apsw.Connection) -> None:
        names = (meta.get(sql, _RELEASED) or "").split()
        self.tidy(sql, None if _ALL in names else set(map(int, names)))
        meta.put(sql, _RELEASED, None)
